"""Decide who may call, before any work is done or any body is read."""

import hashlib
import hmac
import re
from fnmatch import fnmatchcase

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from semuq._server.settings import Access
from semuq._server.web import Refusal, error_response, route_path

# No DNS record stands behind these, so no other site can point one of them at this server.
_FIXED_HOST = re.compile(r"localhost|[\d.]+|\[[\da-f:.]+\]")
_PORT = re.compile(r":\d*$")


class Guard:
    """ASGI middleware for all under `/v1/`. Pages and their files hold no secrets."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._key = None if access.api_key is None else _digest(access.api_key)
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (path := route_path(scope)) == "/healthz":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_work = path.startswith("/v1/")
        try:
            self._check_host(headers)
            if is_work or path == "/metrics":
                _check_origin(headers)
                self._check_key(headers)
            if is_work:
                self._check_load()
        except Refusal as refusal:
            return await error_response(scope, refusal)(scope, receive, send)
        self._in_flight += is_work
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_flight -= is_work

    def _check_host(self, headers: Headers) -> None:
        """Stop DNS rebinding, where a site re-points its own name here. A key stops it too."""
        host = _PORT.sub("", headers.get("host", "localhost").lower())
        if self._key is not None or _FIXED_HOST.fullmatch(host):
            return
        if not any(fnmatchcase(host, allowed.lower()) for allowed in self._access.allow_host or ()):
            message = f"this server does not answer to the name {host!r}; see --allow-host"
            raise Refusal(403, "unknown_host", message)

    def _check_key(self, headers: Headers) -> None:
        if self._key is None:
            return
        scheme, _, key = headers.get("authorization", "").partition(" ")
        given = (key.strip() if scheme.lower() == "bearer" else "", headers.get("x-api-key", ""))
        if not any(hmac.compare_digest(_digest(one), self._key) for one in given):
            message = "send this server's API key as 'Authorization: Bearer KEY' or in 'x-api-key'"
            raise Refusal(401, "invalid_api_key", message, {"www-authenticate": "Bearer"})

    def _check_load(self) -> None:
        if self._in_flight >= self._access.max_requests:
            message = f"{self._in_flight} requests are in flight, the limit (--max-requests)"
            raise Refusal(429, "too_many_requests", message, {"retry-after": "1"})


def _check_origin(headers: Headers) -> None:
    """Refuse what a browser sends for a page of another origin. Programs send neither header."""
    if site := headers.get("sec-fetch-site"):
        allowed = site in ("same-origin", "none")
    else:
        origin = headers.get("origin")
        allowed = origin is None or origin.partition("://")[2] == headers.get("host")
    if not allowed:
        raise Refusal(403, "cross_origin", "a web page from another origin cannot call this server")


def _digest(key: str) -> bytes:
    """Digests have one length, so comparing them does not give away the key's."""
    return hashlib.sha256(key.encode()).digest()
