"""Pass a caller's request to the upstream, and its reply back."""

import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from typing import Any

import httpx2
from starlette.requests import Request
from starlette.responses import Response

from semuq._errors import InputError
from semuq._sampling import transport
from semuq._sampling.base import Sampler
from semuq._sampling.client import read_response
from semuq._sampling.endpoint import Endpoint
from semuq._sampling.failures import CallError
from semuq._sampling.secrets import find_secrets
from semuq._server.settings import ProxySettings
from semuq._server.web import Refusal, encode

_TIMEOUT = httpx2.Timeout(600, connect=10).as_dict()  # the openai client waits 600 s too
_SAMPLE_RETRIES = 2  # someone is waiting for the answer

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
    """Also the sampler's `Line`: the openai client would double the cost of each call."""

    name = "the upstream"

    def __init__(self, settings: ProxySettings, *, callers_key_is_ours: bool) -> None:
        url = _base_url(settings.upstream or "")
        self._base = str(url.copy_with(query=None, fragment=None)).rstrip("/")
        self._own_query = dict(url.params)
        self._key = settings.upstream_key
        self._not_sent = (*_NOT_SENT, *["authorization"] * callers_key_is_ours)
        # The guard already bounds the requests in flight; a second queue would only delay them.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=64)
        self._client = httpx2.AsyncClient(limits=limits)
        self.secrets = find_secrets(str(url))
        self._endpoint = Endpoint(transport.Transport(self, sys.maxsize, _SAMPLE_RETRIES), {})

    def sampler(self, request: Request, chat: Mapping[str, Any]) -> Sampler:
        """Draws with the model, fields and key that the caller's own request goes with."""
        headers = {
            name: value
            for name, value in self._headers(request).items()
            if not _listed(name, ("accept", "x-stainless-"))
        }
        return self._endpoint.like(chat, headers, self._query(request))

    async def send(
        self, request: dict[str, Any] | None, options: Mapping[str, Any]
    ) -> transport.Response:
        """One of the sampler's calls: a chat request, or for None the list of models."""
        path, body = ("models", None) if request is None else ("chat/completions", encode(request))
        try:
            reply = await self._client.send(
                self._request(path, options["params"], options["headers"], body)
            )
        except httpx2.RequestError as error:
            raise CallError(failure(error).detail) from None
        return read_response(reply, "data" if request is None else "choices")

    async def models(self, request: Request) -> Response:
        async with self._open(request, "models") as reply:
            return await unchanged(reply)

    def chat(
        self, request: Request, body: bytes, sent: Callable[[], None]
    ) -> AbstractAsyncContextManager[httpx2.Response]:
        """Gives the reply with its body unread. `sent` is called once the request has left."""

        async def content() -> AsyncIterator[bytes]:
            yield body
            sent()

        length = {"content-length": str(len(body))}
        return self._open(request, "chat/completions", content(), length)

    async def aclose(self) -> None:
        await self._client.aclose()

    @asynccontextmanager
    async def _open(
        self,
        request: Request,
        path: str,
        content: AsyncIterator[bytes] | None = None,
        more_headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[httpx2.Response]:
        headers = {**self._headers(request), **(more_headers or {})}
        outgoing = self._request(path, self._query(request), headers, content)
        try:
            async with aclosing(await self._client.send(outgoing, stream=True)) as reply:
                yield reply
        except httpx2.RequestError as error:
            raise failure(error) from None

    def _request(
        self,
        path: str,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        content: bytes | AsyncIterator[bytes] | None,
    ) -> httpx2.Request:
        """Built apart from the client, whose jar would hand one caller's cookies to the next."""
        return httpx2.Request(
            "GET" if content is None else "POST",
            f"{self._base}/{path}",
            params=query or None,
            headers=headers,
            content=content,
            extensions={"timeout": _TIMEOUT},
        )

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
        return {**given, **self._own_query}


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
