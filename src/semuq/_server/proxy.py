"""The routes that ask the upstream for generated text, and add a verdict to its reply."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

import httpx2
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from semuq._replies import Format
from semuq._server import web
from semuq._server.relay import Relay
from semuq._server.settings import Access
from semuq._server.upstream import Upstream
from semuq._server.verdicts import PendingVerdict, Policy

_EVENTS, _JSON = "text/event-stream", "application/json"
_REFUSES_A_FIELD = (400, 403, 422)


class Proxy:
    """The route of one API."""

    def __init__(self, api: Format, upstream: Upstream, policy: Policy, access: Access) -> None:
        self._api, self._upstream, self._policy, self._access = api, upstream, policy, access

    async def handle(self, request: Request) -> Response:
        # Another site's page cannot send this type without leave, even in an old browser.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
            raise web.Refusal(415, "not_json", f"send the header 'Content-Type: {_JSON}'")
        explain = web.wants_explanation(request)
        data = await web.read_body(request, self._access.max_body_bytes)
        exchange = self._exchange(request, data, web.parse_object(data), explain)
        return web.Attended(exchange, self._policy.settings.longest_exchange)

    @asynccontextmanager
    async def _exchange(
        self, request: Request, data: bytes, body: dict[str, Any], explain: bool
    ) -> AsyncIterator[Response]:
        api, upstream = self._api, self._upstream
        sampler = upstream.sampler(request, body, api)
        pending = PendingVerdict(self._policy, api, body, sampler, explain)
        async with AsyncExitStack() as stack:
            stack.callback(pending.check.cancel)

            async def send(data: bytes) -> httpx2.Response:
                # Samples start once the request has left, so that it is first in the queue.
                call = upstream.open(request, api.path, data, pending.check.start)
                return await stack.enter_async_context(call)

            wider = api.with_logprobs(body) if pending.wants_logprobs else body
            reply = await send(web.encode(wider) if (added := wider != body) else data)
            if added and reply.status_code in _REFUSES_A_FIELD:  # ours must not cost the answer
                reply, added = await send(data), False
            if reply.is_redirect and pending.may_withhold:  # the client would follow it, unchecked
                message = "the upstream redirects; give its final address as --upstream"
                raise web.Refusal(502, "upstream_unreachable", message)
            relay = Relay(api, pending, upstream.hider, added)
            response = await self._response(reply, relay, bool(body.get("stream")), stack)
            yield upstream.with_headers(response, reply)

    async def _response(
        self, reply: httpx2.Response, relay: Relay, wants_stream: bool, stack: AsyncExitStack
    ) -> Response:
        status = reply.status_code
        if not reply.is_success:
            return Response(relay.error(await self._upstream.read(reply)), status)
        if _EVENTS in reply.headers.get("content-type", ""):
            pieces = await stack.enter_async_context(aclosing(self._upstream.pieces(reply)))
            stream = await stack.enter_async_context(aclosing(relay.stream(pieces)))
            return StreamingResponse(stream, status)
        data = await self._upstream.read(reply)
        if wants_stream and not web.json_object(data):  # clients read it whatever its label says
            events = [piece async for piece in relay.stream(_at_once(data))]
            return Response(b"".join(events), status, media_type=_EVENTS)
        scored = await relay.whole(data)
        return Response(scored or data, status, media_type=_JSON if scored else None)


async def _at_once(data: bytes) -> AsyncIterator[bytes]:
    yield data
