"""The routes that go straight to the upstream, with no check."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from fnmatch import fnmatchcase
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from semuq._server import web
from semuq._server.settings import Access, ProxySettings
from semuq._server.upstream import Upstream

# A step up, or what a server further on could decode or cut into one.
_LEAVES_ITS_ROUTE = re.compile(r"/\.+(/|$)|//|[\\%;\x00-\x20]")
_GIVES_NO_TEXT = re.compile(
    r"DELETE .*|\w+ /v1/(files(/[^/]+)?|rerank(ing)?|tokenize|audio/speech"
    r"|(uploads|vector_stores|images|fine_tuning)(/.*)?)"
)


class Passage:
    def __init__(self, upstream: Upstream, settings: ProxySettings, access: Access) -> None:
        self._upstream, self._settings, self._access = upstream, settings, access

    async def known(self, request: Request) -> Response:
        body = await web.read_body(request, self._access.max_body_bytes)
        if request.method == "POST":
            web.parse_object(body)
        return self._passed(request, body)

    async def other(self, request: Request) -> Response:
        """The operator's key would open files and account settings to every caller."""
        path = web.route_path(request.scope)
        line = f"{request.method} {path}"
        listed = self._settings.allow_route or ()
        if not path.startswith("/v1/"):
            raise web.Refusal(404, "not_found", "Not Found")
        if not any(fnmatchcase(line if " " in route else path, route) for route in listed):
            message = f"{line} is passed on only if the operator lists it with --allow-route"
            raise web.Refusal(404, "not_found", message)
        if self._settings.withholds and not _GIVES_NO_TEXT.fullmatch(line):
            message = f"{line} could give generated text unchecked, and this server withholds"
            raise web.Refusal(403, "unchecked_route", message)
        return self._passed(request, await web.read_body(request, self._access.max_body_bytes))

    def _passed(self, request: Request, body: bytes) -> Response:
        path = web.route_path(request.scope)
        if _LEAVES_ITS_ROUTE.search(path):
            raise web.Refusal(404, "not_found", "this path is not passed on")
        # A model's id may hold a slash, which clients escape.
        escapes = b"%2f" in request.scope.get("raw_path", b"").lower()
        first, slash, rest = path.removeprefix("/v1/").partition("/")
        route = quote(first) + slash + quote(rest, ":@" if escapes else ":@/")
        return web.Attended(self._exchange(request, route, body), self._settings.longest_exchange)

    @asynccontextmanager
    async def _exchange(self, request: Request, route: str, body: bytes) -> AsyncIterator[Response]:
        upstream = self._upstream
        async with upstream.open(request, route, body) as reply:
            if "text/event-stream" in reply.headers.get("content-type", ""):
                async with aclosing(upstream.pieces(reply)) as pieces:
                    yield upstream.with_headers(StreamingResponse(pieces, reply.status_code), reply)
            else:
                whole = Response(await upstream.read(reply), reply.status_code)
                yield upstream.with_headers(whole, reply)
