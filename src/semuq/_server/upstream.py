"""Pass a caller's request to the upstream, and its reply back."""

import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2
import openai
from starlette.requests import Request
from starlette.responses import Response

from semuq._errors import InputError
from semuq._sampling.base import Sampler
from semuq._sampling.connect import connect_endpoint
from semuq._server.settings import ProxySettings
from semuq._server.wire import Refusal

_SECONDS = 600  # as long as the openai client itself waits
_SAMPLE_RETRIES = 2  # someone is waiting for the answer
# The client would add these itself, some from the operator's OPENAI_* variables.
_NOT_FROM_OUR_CLIENT = dict.fromkeys(
    ("authorization", "openai-organization", "openai-project"), openai.omit
)

_ONE_HOP = ("connection", "keep-alive", "proxy-", "te", "trailer", "transfer-encoding", "upgrade")
_ABOUT_THE_BYTES = ("content-length", "content-encoding", "content-md5", "etag")
# Names, or prefixes that end in a hyphen. Those that route could steer a gateway to another host.
_NOT_SENT = (
    *_ONE_HOP,
    *_ABOUT_THE_BYTES,
    *("host", "forwarded", "x-forwarded-", "x-original-", "x-rewrite-url"),
    *("accept-encoding", "expect", "cookie", "origin", "referer", "sec-"),
)
_NOT_RETURNED = (
    *_ONE_HOP,
    *_ABOUT_THE_BYTES,
    *("date", "server", "set-cookie", "alt-svc", "strict-transport-security", "access-control-"),
)


class Upstream:
    def __init__(self, settings: ProxySettings, *, callers_key_is_ours: bool) -> None:
        self._url = _base_url(settings.upstream)
        self._key = settings.upstream_key
        self._not_sent = (*_NOT_SENT, *["authorization"] * callers_key_is_ours)
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(_SECONDS, connect=10),
            # The guard already bounds the requests in flight; a second queue would only delay them.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
            # A jar that keeps nothing, so that one caller's cookies never go with the next.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
        client = openai.AsyncOpenAI(
            base_url=self._url.copy_with(query=None), api_key="unused", http_client=self._client
        )
        self._endpoint = connect_endpoint(
            client, concurrency=sys.maxsize, timeout=_SECONDS, retries=_SAMPLE_RETRIES
        )

    def sampler(self, request: Request, chat: Mapping[str, Any]) -> Sampler:
        """Draws with the model, fields and key that the caller's own request goes with."""
        headers = {
            name: value
            for name, value in self._headers(request).items()
            if not _listed(name, ("accept", "user-agent", "x-stainless-"))
        }
        return self._endpoint.like(chat, {**_NOT_FROM_OUR_CLIENT, **headers}, self._query(request))

    def _headers(self, request: Request) -> dict[str, str]:
        """The caller's headers, with the operator's key in place of theirs if there is one."""
        headers = {
            name: value
            for name, value in request.headers.items()
            if not _listed(name, self._not_sent) and value.isascii()
        }
        if self._key:
            headers["authorization"] = f"Bearer {self._key}"
        return headers

    def _query(self, request: Request) -> dict[str, str]:
        """The caller's parameters, such as Azure's api-version, under the operator's own."""
        given = {name: value for name, value in request.query_params.items() if name != "explain"}
        return {**given, **self._url.params}

    @asynccontextmanager
    async def open(
        self, request: Request, path: str, body: bytes = b"", sent: Callable[[], None] | None = None
    ) -> AsyncIterator[httpx2.Response]:
        """Give the reply with its body unread. `sent` is called once the request has left."""

        async def content() -> AsyncIterator[bytes]:
            yield body
            if sent:
                sent()

        try:
            async with self._client.stream(
                request.method,
                self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}"),
                params=self._query(request) or None,
                headers={**self._headers(request), "content-length": str(len(body))},
                content=content(),
            ) as reply:
                yield reply
        except httpx2.RequestError as error:
            raise failure(error) from None

    async def aclose(self) -> None:
        await self._endpoint.aclose()
        await self._client.aclose()


def failure(error: httpx2.RequestError) -> Refusal:
    """Names the kind of failure only, since the address may hold the operator's secrets."""
    kind = type(error).__name__
    if isinstance(error, httpx2.TimeoutException):
        return Refusal(504, "upstream_timeout", f"the upstream did not answer in time ({kind})")
    return Refusal(502, "upstream_unreachable", f"the connection to the upstream failed ({kind})")


def with_headers(response: Response, reply: httpx2.Response) -> Response:
    """Give our response the upstream's headers: its content type, request id and rate limits."""
    response.raw_headers += [
        (name.lower(), value)
        for name, value in reply.headers.raw
        if not _listed(name.decode("latin-1").lower(), _NOT_RETURNED)
    ]
    return response


async def unchanged(reply: httpx2.Response) -> Response:
    return with_headers(Response(await reply.aread(), reply.status_code), reply)


def _listed(name: str, names: tuple[str, ...]) -> bool:
    return any(name == one or (one[-1] == "-" and name.startswith(one)) for one in names)


def _base_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("--upstream must be a base URL such as http://localhost:8080/v1")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions"))
