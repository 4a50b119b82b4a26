"""Reach an endpoint through an OpenAI client: the user's, or one made from an address."""

import json
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from semuq._errors import InputError
from semuq._replies.chat import part
from semuq._replies.streams import gather_events
from semuq._sampling.failures import CallError, TimedOutError, UnreachableError, read_error
from semuq._sampling.secrets import find_secrets
from semuq._sampling.tasks import in_thread
from semuq._sampling.transport import Response

_OPENAI = "https://api.openai.com/v1"


class ClientLine:
    """The client's own retries are off, since they also repeat a call that has no credit."""

    def __init__(
        self, client: openai.OpenAI | openai.AsyncOpenAI, owned: bool, threads: int, timeout: float
    ) -> None:
        self._client = client
        self._owned = owned
        self._threads = ThreadPoolExecutor(threads)
        self._timeout = timeout
        url = str(client.base_url)
        self.name = urlsplit(url).netloc.rpartition("@")[2]
        self.secrets = find_secrets(
            url, {"key": client.api_key}, client.default_headers, client.default_query
        )

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout, 10))
        arguments = {
            "path": "/models",
            "cast_to": httpx2.Response,
            "options": {**options, "max_retries": 0, "timeout": timeout},
        }
        send: Any = self._client.get
        if request is not None:
            send = self._client.post
            arguments.update(path="/chat/completions", body=_plain(request))
        try:
            if isinstance(self._client, openai.AsyncOpenAI):
                response = await send(**arguments)
            else:
                response = await in_thread(self._threads, send, **arguments)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            raise self._no_reply(error.__cause__ or error) from None
        return read_response(response, "data" if request is None else "choices")

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._owned and isinstance(self._client, openai.AsyncOpenAI):
            await self._client.close()

    def _no_reply(self, cause: BaseException) -> CallError:
        detail = str(cause) or type(cause).__name__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return UnreachableError(detail)
        if isinstance(cause, httpx2.TimeoutException):
            return TimedOutError(f"no reply in {self._timeout:g} s (raise the timeout)")
        return CallError(f"the connection was lost: {detail}")


def new_client(base_url: str | None, api_key: str | None) -> openai.AsyncOpenAI:
    """Neither the address nor the key is quoted in an error, since either may be a secret."""
    address = (base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).strip()
    key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("the API key holds a line break or a character outside ASCII")
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and httpx2.URL(address).host and parts.port != 0
    except (ValueError, httpx2.InvalidURL):
        valid = False
    if not valid:
        raise InputError("the base URL must look like http://localhost:8080/v1 or https://HOST/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return openai.AsyncOpenAI(
        base_url=parts._replace(path=path, query="", fragment="").geturl(),
        default_query=dict(parse_qsl(parts.query)),
        api_key=key or "none",  # the client insists on one; a local server ignores it
    )


def _plain(request: dict[str, Any]) -> Any:
    """The request as JSON values. A history often holds the client's own reply objects."""
    try:
        text = json.dumps(request, ensure_ascii=False, allow_nan=False, default=_dump)
    except (TypeError, ValueError) as error:
        raise CallError(f"the request cannot be sent as JSON: {error}", final=True) from None
    return json.loads(text.encode("utf-8", "replace"))


def _dump(value: Any) -> Any:
    if not isinstance(value, openai.BaseModel):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.to_dict()


def read_response(response: httpx2.Response, expected: str) -> Response:
    kind = response.headers.get("content-type", "")
    try:
        body = (gather_events if "event-stream" in kind else json.loads)(response.content)
    except (ValueError, RecursionError):
        body = response.text.strip()
    if not response.is_success:
        raise read_error(response.status_code, body, response.headers)
    if isinstance(body, dict) and body.get("error"):
        raise read_error(200, body, response.headers)
    if not part(body, expected, list):
        # A web page will be one the next time too; an empty or broken reply may not.
        raise CallError(
            f"the reply has no {expected!r}; is the base URL that of an OpenAI-compatible API?",
            final="html" in kind or expected == "data",
        )
    return Response(body, response.headers)
