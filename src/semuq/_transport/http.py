"""The one HTTP client: for samples, embeddings and the proxy's upstream."""

import json
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2

from semuq._errors import InputError
from semuq._replies import FORMATS, MESSAGES, EventParser, Format
from semuq._transport.failures import CallError, TimedOutError, UnreachableError, read_error
from semuq._transport.retrying import Response
from semuq._transport.secrets import find_secrets
from semuq._transport.tasks import PerLoop

# Callers bound their own calls in flight; a second queue here would only delay them.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=256)
_ROUTE = re.compile(r"/chat/completions$|(?<=/v1)/(responses|messages)$")
_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


class HttpLine:
    """Its own `headers`, and the query of `base_url`, win over those of a call's `options`."""

    def __init__(
        self,
        base_url: str,
        headers: Mapping[str, str] | None = None,
        timeout: float = 600,
        name: str | None = None,
        follows_redirects: bool = False,
    ) -> None:
        try:
            url = httpx2.URL(base_url.strip())
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
            # The address is not quoted, since it may hold a key.
            raise InputError("the base URL must look like http://localhost:8080/v1")
        base = str(url.copy_with(query=None, fragment=None))
        self._base = _ROUTE.sub("", base.rstrip("/"))
        self._query, self._headers, self._timeout = dict(url.params), dict(headers or {}), timeout
        self._clients = PerLoop(
            lambda: httpx2.AsyncClient(limits=_LIMITS, follow_redirects=follows_redirects)
        )
        self.name = name or url.netloc.decode()
        self.secrets = find_secrets(str(url), self._headers)

    @asynccontextmanager
    async def open(
        self, method: str, path: str, options: Mapping[str, Any], content: Any = None
    ) -> AsyncIterator[httpx2.Response]:
        """Gives the reply with its body unread. Raises `CallError`, also while that is read."""
        # Built apart from the client, whose jar would hand one caller's cookies to the next.
        request = httpx2.Request(
            method,
            f"{self._base}/{path}",
            params={**options.get("params", {}), **self._query} or None,
            headers={**options.get("headers", {}), **self._headers},
            content=content,
            extensions={"timeout": timeouts(self._timeout).as_dict()},
        )
        try:
            async with aclosing(await self._clients.get().send(request, stream=True)) as reply:
                yield reply
        except httpx2.RequestError as error:
            raise no_reply(error, self._timeout) from None

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        method, content = ("GET", None) if request is None else ("POST", as_json(request))
        headers = {**options.get("headers", {}), "content-type": "application/json"}
        async with self.open(
            method, options["path"], {**options, "headers": headers}, content
        ) as r:
            await r.aread()
            return read_response(r, options["path"])

    async def aclose(self) -> None:
        if client := self._clients.pop():
            await client.aclose()


def has_endpoint(base_url: str | None = None, api_key: str | None = None, api: Any = None) -> bool:
    maker = "ANTHROPIC" if api == MESSAGES.name else "OPENAI"
    return any((base_url, api_key, os.getenv(f"{maker}_BASE_URL"), os.getenv(f"{maker}_API_KEY")))


def provider_line(
    format: Format, base_url: str | None, api_key: str | None, timeout: float
) -> HttpLine:
    """What is not given comes from the variables that the API's own client reads."""
    maker = "ANTHROPIC" if format is MESSAGES else "OPENAI"
    if not has_endpoint(base_url, api_key, format.name):
        raise InputError(
            f"no LLM is set: give a base URL, set {maker}_API_KEY, or name a local model as hf:ID"
        )
    key = (api_key or os.getenv(f"{maker}_API_KEY") or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("the API key holds a line break or a character outside ASCII")
    address = base_url or os.getenv(f"{maker}_BASE_URL") or f"https://api.{maker.lower()}.com/v1"
    headers = {"user-agent": "semuq", **format.key_headers(key or "none")}
    if format is MESSAGES:
        headers["anthropic-version"] = "2023-06-01"
        # Anthropic's client takes a base URL without the /v1, and people copy it from there.
        path, mark, query = address.strip().partition("?")
        address = f"{_ROUTE.sub('', path.rstrip('/')).removesuffix('/v1')}/v1{mark}{query}"
    else:
        headers |= {name: os.environ[known] for name, known in _ACCOUNT.items() if os.getenv(known)}
    # A redirect to another host loses the Authorization header, but would take x-api-key along.
    return HttpLine(address, headers, timeout, follows_redirects=format is not MESSAGES)


def timeouts(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, 10))


def no_reply(cause: BaseException, timeout: float) -> CallError:
    detail = str(cause) or type(cause).__name__
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
        return UnreachableError(detail)
    if isinstance(cause, httpx2.TimeoutException):
        return TimedOutError.after(timeout)
    return CallError(f"the connection was lost: {detail}")


def as_json(request: dict[str, Any]) -> bytes:
    """A history often holds a client's own reply objects."""
    try:
        text = json.dumps(
            request, ensure_ascii=False, allow_nan=False, default=lambda v: v.to_dict()
        )
    except (AttributeError, TypeError, ValueError) as error:
        raise CallError(f"the request cannot be sent as JSON: {error}", final=True) from None
    return text.encode("utf-8", "replace")


def read_response(response: httpx2.Response, path: str) -> Response:
    kind = response.headers.get("content-type", "")
    format = next((one for one in FORMATS.values() if one.path == path), None)
    if format and "event-stream" in kind:
        events = (parser := EventParser()).feed(response.content) + parser.close()
        body: Any = format.gather([e.data for e in events], any(e.done for e in events))
    else:
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            body = response.text.strip()
    if not response.is_success or (isinstance(body, dict) and body.get("error")):
        raise read_error(
            200 if response.is_success else response.status_code, body, response.headers
        )
    if not isinstance(body, dict) or (format and not format.choices(body)):
        # A web page will be one the next time too; an empty or broken reply may not.
        raise CallError(
            f"the reply is not one of /{path}; is the base URL right?", final="html" in kind
        )
    return Response(body, response.headers)
