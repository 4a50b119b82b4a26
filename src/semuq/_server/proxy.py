"""`POST /v1/chat/completions`, in front of the operator's upstream."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from semuq._replies.chat import part
from semuq._server import events
from semuq._server.check import Check, Checker
from semuq._server.settings import Access
from semuq._server.upstream import Upstream, unchanged, with_headers
from semuq._server.web import (
    Attended,
    Refusal,
    encode,
    json_object,
    parse_json,
    read_body,
    wants_explanation,
)

# Providers add fields that can repeat the answer, so a withheld reply keeps only these.
_KEPT_WHEN_WITHHELD = ("id", "object", "created", "model", "system_fingerprint", "usage")


class Proxy:
    def __init__(self, checker: Checker, access: Access) -> None:
        self._checker = checker
        self._access = access
        self._fallback = checker.settings.fallback
        self.upstream = Upstream(checker.settings, callers_key_is_ours=access.api_key is not None)

    async def chat(self, request: Request) -> Response:
        # Another site's page cannot send this type without leave, even in an old browser.
        media_type = request.headers.get("content-type", "").partition(";")[0]
        if media_type.strip().lower() != "application/json":
            raise Refusal(415, "not_json", "send the header 'Content-Type: application/json'")
        explain = wants_explanation(request)
        body = await read_body(request, self._access.max_body_bytes)
        chat = parse_json(body)
        if not isinstance(chat, dict):
            raise Refusal(422, "invalid_request", "a chat request must be a JSON object")
        check = Check(self._checker, chat, self.upstream.sampler(request, chat), explain)
        return Attended(self._exchange(request, body, check))

    @asynccontextmanager
    async def _exchange(
        self, request: Request, body: bytes, check: Check
    ) -> AsyncIterator[Response]:
        try:
            # Samples start once the request has left, so that it is first in the upstream's queue.
            async with self.upstream.chat(request, body, check.start) as reply:
                if not reply.is_success:
                    yield await unchanged(reply)
                elif "text/event-stream" in reply.headers.get("content-type", ""):
                    async with aclosing(events.relay(reply, check, self._fallback)) as stream:
                        yield with_headers(StreamingResponse(stream, reply.status_code), reply)
                else:
                    yield await self._whole(reply, check)
        finally:
            check.cancel()

    async def _whole(self, reply: httpx2.Response, check: Check) -> Response:
        completion = json_object(await reply.aread())
        if not part(completion, "choices", list):  # such as an error that came with status 200
            return await unchanged(reply)
        verdict = await check.finish(completion)
        if verdict["withheld"]:
            completion = self._withheld(completion)
        body = encode({**completion, "semuq": verdict})
        return with_headers(Response(body, reply.status_code), reply)

    def _withheld(self, completion: dict[str, Any]) -> dict[str, Any]:
        message = {"role": "assistant", "content": self._fallback, "refusal": None}
        choices = [
            {"index": index, "message": message, "logprobs": None, "finish_reason": "stop"}
            for index in range(len(completion["choices"]))
        ]
        kept = {name: completion[name] for name in _KEPT_WHEN_WITHHELD if name in completion}
        return {**kept, "choices": choices}
