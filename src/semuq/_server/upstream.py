"""Pass a caller's request to the upstream, and its reply back without the operator's secrets."""

import asyncio
import re
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, Literal

import httpx2
from starlette.requests import Request
from starlette.responses import Response

from semuq._replies import CHAT, Format
from semuq._sampling.backends.endpoint import Endpoint
from semuq._sampling.base import Sampler
from semuq._server.hiding import Hider
from semuq._server.settings import ProxySettings
from semuq._server.web import Refusal, format_for
from semuq._transport.failures import CallError, TimedOutError
from semuq._transport.http import HttpLine
from semuq._transport.retrying import Transport
from semuq._transport.secrets import find_secrets, hidden_from_logs
from semuq._transport.tasks import PerLoop

MAX_REPLY_BYTES = 256 * 2**20
_SAMPLE_RETRIES = 2  # someone is waiting for the answer

_ONE_HOP = "connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade"
_ABOUT_THE_BYTES = "content-length|content-encoding|content-md5|(content-|repr-)?digest|etag"
_STEERS_A_GATEWAY = "host|x-original-.*|x-rewrite-url|x-(http-)?method(-override)?"
_CALLERS_ADDRESS = (
    r".*forwarded.*|via|(.*[-_]|.*client|.*socket|.*real)ip(v[46])?|.*[-_]addr(ess)?"
    "|cf-ip.*|cloudfront-viewer-.*|x-vercel-ip-.*"
)
_FROM_A_BROWSER = "cookie|origin|referer|sec-.*"
_NOT_SENT = re.compile(
    f"{_ONE_HOP}|{_ABOUT_THE_BYTES}|{_STEERS_A_GATEWAY}|{_CALLERS_ADDRESS}|{_FROM_A_BROWSER}"
    "|accept-encoding|expect"
)
_IP_ADDRESS = re.compile(r"(\d+\.){3}\d+(:\d+)?(,.*)?")
_NOT_FOR_SAMPLES = re.compile("accept|x-stainless-.*")
_NOT_RETURNED = re.compile(
    f"{_ONE_HOP}|{_ABOUT_THE_BYTES}|date|server|set-cookie|alt-svc|strict-transport-security"
    "|access-control-.*|x-semuq-.*"
)


class _StaggeredLine(HttpLine):
    """Samples' calls begin one turn of the loop apart.

    Begun together they advance in step, so all leave at the time of the last, and their replies
    then queue to be read. Staggered, each reply is read while the later ones are still awaited.
    """

    _turn = PerLoop(asyncio.Lock)

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Any:
        async with self._turn.get():
            await asyncio.sleep(0)
        return await super().send(request, options)


class Upstream:
    def __init__(self, settings: ProxySettings, api_key: str | None) -> None:
        self._key, self._api_key = settings.upstream_key, api_key
        self._line = _StaggeredLine(
            settings.upstream or "", {}, settings.upstream_timeout, "the upstream"
        )
        self._endpoint = Endpoint(Transport(self._line, sys.maxsize, _SAMPLE_RETRIES), {})
        self._secrets = self._line.secrets | find_secrets("", {"key": self._key})
        self.hider = Hider(self._secrets)

    @property
    def whose_key(self) -> Literal["operator", "caller", "none"]:
        return "operator" if self._key else "none" if self._api_key else "caller"

    def sampler(self, request: Request, body: Mapping[str, Any], api: Format) -> Sampler:
        """Draws with the model, fields and key that the caller's own request goes with."""
        sent = self._options(request)
        headers = {k: v for k, v in sent["headers"].items() if not _NOT_FOR_SAMPLES.fullmatch(k)}
        return self._endpoint.like(body, headers, sent["params"], api)

    @asynccontextmanager
    async def open(
        self, request: Request, path: str, body: bytes, sent: Callable[[], Any] = tuple
    ) -> AsyncIterator[httpx2.Response]:
        """Gives the reply with its body unread. `sent` is called once the request has left."""

        async def content() -> AsyncIterator[bytes]:
            yield body
            sent()

        options = self._options(request)
        if body:
            options["headers"]["content-length"] = str(len(body))
        try:
            with hidden_from_logs(self._secrets):
                call = self._line.open(request.method, path, options, body and content())
                async with call as reply:
                    yield reply
        except CallError as error:
            raise failure(error) from None

    async def pieces(self, reply: httpx2.Response) -> AsyncGenerator[bytes]:
        """The reply's body as it comes. Nothing else reads it, so nothing else can leak a key."""
        size = 0
        async with aclosing(self.hider.in_stream(reply.aiter_bytes())) as pieces:
            async for piece in pieces:
                if (size := size + len(piece)) > MAX_REPLY_BYTES:
                    message = f"the upstream's reply is over {MAX_REPLY_BYTES:,} bytes"
                    raise Refusal(502, "reply_too_large", message)
                yield piece

    async def read(self, reply: httpx2.Response) -> bytes:
        data = b"".join([piece async for piece in self.pieces(reply)])
        return data if reply.is_success else self.hider.in_error(data)

    def with_headers(self, response: Response, reply: httpx2.Response) -> Response:
        """Add the upstream's headers to ours: its content type, request id and rate limits."""
        taken = _one_hop(reply.headers.get_list("connection")) | set(response.headers)
        for raw_name, value in reply.headers.raw:
            name = raw_name.decode("latin-1").lower()
            if name not in taken and not _NOT_RETURNED.fullmatch(name):
                response.raw_headers.append((raw_name.lower(), self.hider.in_error(value)))
        if not reply.is_success:  # says that the error is the upstream's, and who can mend a 401
            response.headers.append("x-semuq-upstream-key", self.whose_key)
        return response

    async def aclose(self) -> None:
        await self._line.aclose()

    def _options(self, request: Request) -> dict[str, Any]:
        """The caller's headers, with the operator's key in place of theirs, and parameters."""
        private = _one_hop(request.headers.getlist("connection"))
        if self._api_key:
            private.add("authorization")
        headers = {
            name: value
            for name, value in request.headers.items()
            if name not in private and value != self._api_key and _may_be_sent(name, value)
        }
        if self._key:
            headers |= format_for(request.scope).key_headers(self._key)
            if "authorization" in request.headers:  # some servers take only this, on every route
                headers |= CHAT.key_headers(self._key)
        query = request.query_params
        params = {name: query.getlist(name) for name in query if name != "explain"}
        single = {name: values[0] for name, values in params.items() if len(values) == 1}
        return {"headers": headers, "params": params | single}


def failure(error: Exception) -> Refusal:
    """Names the kind of failure only, since the address may hold the operator's secrets."""
    if isinstance(error, TimedOutError | httpx2.TimeoutException):
        message = "the upstream did not answer in time (--upstream-timeout)"
        return Refusal(504, "upstream_timeout", message)
    return Refusal(502, "upstream_unreachable", "the connection to the upstream failed")


def _may_be_sent(name: str, value: str) -> bool:
    is_address = _IP_ADDRESS.fullmatch(value) and "version" not in name
    return value.isascii() and not is_address and not _NOT_SENT.fullmatch(name)


def _one_hop(connection: list[str]) -> set[str]:
    """The headers that `Connection` names (RFC 9110, 7.6.1)."""
    return {name.strip().lower() for value in connection for name in value.split(",")}
