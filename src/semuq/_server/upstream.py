"""Pass a caller's request to the upstream, and its reply back."""

import re
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from starlette.requests import Request
from starlette.responses import Response

from semuq._sampling.backends.endpoint import Endpoint
from semuq._sampling.base import Sampler
from semuq._server.settings import ProxySettings
from semuq._server.web import Refusal
from semuq._transport.failures import CallError, TimedOutError
from semuq._transport.http import HttpLine
from semuq._transport.retrying import Transport

_SAMPLE_RETRIES = 2  # someone is waiting for the answer

_ONE_HOP = "connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade"
_ABOUT_THE_BYTES = "content-length|content-encoding|content-md5|etag"
_ROUTING = "host|forwarded|x-forwarded-.*|x-original-.*|x-rewrite-url"  # could steer a gateway
_NOT_SENT = re.compile(
    f"{_ONE_HOP}|{_ABOUT_THE_BYTES}|{_ROUTING}|accept-encoding|expect|cookie|origin|referer|sec-.*"
)
_NOT_FOR_SAMPLES = re.compile("accept|x-stainless-.*")
_NOT_RETURNED = re.compile(
    f"{_ONE_HOP}|{_ABOUT_THE_BYTES}|date|server|set-cookie|alt-svc|strict-transport-security"
    "|access-control-.*"
)


class Upstream:
    def __init__(self, settings: ProxySettings, *, callers_key_is_ours: bool) -> None:
        key = settings.upstream_key
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self.line = HttpLine(settings.upstream or "", headers, name="the upstream")
        self._private = ["authorization"] * callers_key_is_ours
        self._endpoint = Endpoint(Transport(self.line, sys.maxsize, _SAMPLE_RETRIES), {})

    def sampler(self, request: Request, body: Mapping[str, Any]) -> Sampler:
        """Draws with the model, fields and key that the caller's own request goes with."""
        sent = self._options(request)
        headers = {k: v for k, v in sent["headers"].items() if not _NOT_FOR_SAMPLES.fullmatch(k)}
        return self._endpoint.like(body, headers, sent["params"])

    @asynccontextmanager
    async def open(
        self, request: Request, path: str, body: bytes = b"", sent: Callable[[], Any] = tuple
    ) -> AsyncIterator[httpx2.Response]:
        """Gives the reply with its body unread. `sent` is called once the request has left."""

        async def content() -> AsyncIterator[bytes]:
            yield body
            sent()

        options = self._options(request)
        if body:
            options["headers"]["content-length"] = str(len(body))
        try:
            async with self.line.open(request.method, path, options, body and content()) as reply:
                yield reply
        except CallError as error:
            raise failure(error) from None

    def _options(self, request: Request) -> dict[str, dict[str, str]]:
        """The caller's headers and parameters, such as Azure's api-version."""
        headers = {
            name: value
            for name, value in request.headers.items()
            if value.isascii() and name not in self._private and not _NOT_SENT.fullmatch(name)
        }
        query = {name: value for name, value in request.query_params.items() if name != "explain"}
        return {"headers": headers, "params": query}


def failure(error: Exception) -> Refusal:
    """Names the kind of failure only, since the address may hold the operator's secrets."""
    if isinstance(error, TimedOutError | httpx2.TimeoutException):
        return Refusal(504, "upstream_timeout", "the upstream did not answer in time")
    return Refusal(502, "upstream_unreachable", "the connection to the upstream failed")


def with_headers(response: Response, reply: httpx2.Response) -> Response:
    """Give our response the upstream's headers: its content type, request id and rate limits."""
    response.raw_headers += [
        (name.lower(), value)
        for name, value in reply.headers.raw
        if not _NOT_RETURNED.fullmatch(name.decode("latin-1").lower())
    ]
    return response


async def unchanged(reply: httpx2.Response) -> Response:
    return with_headers(Response(await reply.aread(), reply.status_code), reply)
