"""Pass a request for generated text upstream, and give back the reply with its verdict."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager

import httpx2
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from semuq._replies import CHAT, Event, EventParser, Tail
from semuq._server import web
from semuq._server.settings import Access
from semuq._server.upstream import Upstream, failure, unchanged, with_headers
from semuq._server.verdicts import PendingVerdict, Policy


class Proxy:
    def __init__(self, policy: Policy, access: Access) -> None:
        self._policy = policy
        self._access = access
        self._fallback = policy.settings.fallback
        self.upstream = Upstream(policy.settings, callers_key_is_ours=access.api_key is not None)

    async def models(self, request: Request) -> Response:
        async with self.upstream.open(request, "models") as reply:
            return await unchanged(reply)

    async def chat(self, request: Request) -> Response:
        # Another site's page cannot send this type without leave, even in an old browser.
        media_type = request.headers.get("content-type", "").partition(";")[0]
        if media_type.strip().lower() != "application/json":
            raise web.Refusal(415, "not_json", "send the header 'Content-Type: application/json'")
        explain = web.wants_explanation(request)
        body = await web.read_body(request, self._access.max_body_bytes)
        if not isinstance(chat := web.parse_json(body), dict):
            raise web.Refusal(422, "invalid_request", "a chat request must be a JSON object")
        pending = PendingVerdict(self._policy, chat, self.upstream.sampler(request, chat), explain)
        return web.Attended(self._exchange(request, body, pending))

    @asynccontextmanager
    async def _exchange(
        self, request: Request, body: bytes, pending: PendingVerdict
    ) -> AsyncIterator[Response]:
        try:
            # Samples start once the request has left, so that it is first in the upstream's queue.
            async with self.upstream.open(request, CHAT.path, body, pending.check.start) as reply:
                if not reply.is_success:
                    yield await unchanged(reply)
                elif "text/event-stream" in reply.headers.get("content-type", ""):
                    async with aclosing(self._stream(reply, pending)) as stream:
                        yield with_headers(StreamingResponse(stream, reply.status_code), reply)
                else:
                    yield await self._whole(reply, pending)
        finally:
            pending.check.cancel()

    async def _whole(self, reply: httpx2.Response, pending: PendingVerdict) -> Response:
        body = web.json_object(await reply.aread())
        if not CHAT.read(body):  # such as an error that came with status 200
            return await unchanged(reply)
        verdict = await pending.on(body)
        if verdict["withheld"]:
            body = CHAT.replaced(body, self._fallback)
        scored = web.encode({**body, "semuq": verdict})
        return with_headers(Response(scored, reply.status_code), reply)

    async def _stream(
        self, reply: httpx2.Response, pending: PendingVerdict
    ) -> AsyncGenerator[bytes]:
        """Tokens go on as they come, unless the answer may be withheld: then all of them wait."""
        tail = Tail[bytes](CHAT, hold_all=pending.may_withhold)
        done = False
        # Read on past [DONE]: only a reply that was read to its end frees its connection.
        async with aclosing(_events(reply)) as events:
            async for event in events:
                if done := done or event.done:
                    continue
                if event.data.get("error"):  # clients raise it, and read no further
                    yield b"".join([*([] if pending.may_withhold else tail.held), event.raw])
                    return
                if ready := tail.add(event.data, event.raw):
                    yield b"".join(ready)

        body = tail.body(done)
        verdict = await pending.on(body)
        if verdict["withheld"]:
            held, closing = [], CHAT.events(CHAT.replaced(body, self._fallback))
        else:
            held, closing = tail.held, tail.closing
        cut = len(held) - len(tail.closing)
        as_sent = {id(event): raw for event, raw in zip(tail.closing, held[cut:], strict=False)}
        last = [as_sent.get(id(e)) or CHAT.encode(e) for e in CHAT.scored(closing, body, verdict)]
        yield b"".join([*held[:cut], *last, CHAT.end])


async def _events(reply: httpx2.Response) -> AsyncGenerator[Event]:
    """A broken connection becomes an error event."""
    parser = EventParser()
    try:
        async for data in reply.aiter_bytes():
            for event in parser.feed(data):
                yield event
        for event in parser.close():
            yield event
    except httpx2.RequestError as error:
        body = web.error_body(failure(error))
        yield Event(CHAT.encode(body), body)
