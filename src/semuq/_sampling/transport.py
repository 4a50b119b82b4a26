"""Make one call to an OpenAI-compatible endpoint, with retries and a bound on calls in flight."""

import asyncio
import json
import random
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from semuq._errors import InputError, SamplingError
from semuq._sampling.failures import CallError, read_error
from semuq._sampling.replies import part
from semuq._sampling.secrets import find_secrets, hidden_from_logs, redact
from semuq._sampling.streams import gather_events
from semuq._sampling.tasks import in_thread

FIRST_WAIT = 0.25
_LONGEST_BACKOFF = 8.0
_LONGEST_RETRY_AFTER = 300.0
_LONGEST_MESSAGE = 600


@dataclass(frozen=True, slots=True)
class Response:
    body: Any
    headers: Mapping[str, str]


class _TimedOutError(CallError):
    pass


class _UnreachableError(CallError):
    pass


class Transport:
    """Retries are ours, since the client's own would also repeat a call that has no credit."""

    def __init__(
        self,
        client: openai.OpenAI | openai.AsyncOpenAI,
        *,
        owned: bool,
        concurrency: int,
        timeout: float,
        retries: int,
    ) -> None:
        self._client = client
        self._owned = owned
        self._slots = asyncio.Semaphore(concurrency)
        self._threads = ThreadPoolExecutor(concurrency)
        self._timeout = timeout
        self._retries = retries
        self._reached = False
        url = str(client.base_url)
        self.host = urlsplit(url).netloc.rpartition("@")[2]
        self._secrets = find_secrets(
            url, {"key": client.api_key}, client.default_headers, client.default_query
        )

    def secrets(self, options: Mapping[str, Any]) -> frozenset[str]:
        return self._secrets | find_secrets(
            "", options.get("headers", {}), options.get("params", {})
        )

    async def call(self, path: str, body: Any, options: Mapping[str, Any]) -> Response:
        """POST `body`, or GET without one. `options` may hold `headers` and `params`.

        Raises `CallError`, or `SamplingError` where going on with other prompts is useless.
        """
        secrets = self.secrets(options)
        tries = 0
        while True:
            try:
                async with self._slots:
                    with hidden_from_logs(secrets):
                        return await self._send(path, body, options)
            except CallError as error:
                failure = error
            failure.message = redact(failure.message, secrets)[:_LONGEST_MESSAGE]
            tries += 2 if isinstance(failure, _TimedOutError) else 1
            await asyncio.sleep(self._wait(failure, tries))

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._owned and isinstance(self._client, openai.AsyncOpenAI):
            await self._client.close()

    def _wait(self, failure: CallError, tries: int) -> float:
        """Seconds until the next try; raises where there is none."""
        unreachable = isinstance(failure, _UnreachableError)
        self._reached |= failure.status is not None
        if failure.advice:
            raise SamplingError(f"{self.host} answered {failure} ({failure.advice})")
        # An address that has never answered is more likely wrong than busy.
        if unreachable and tries > (self._retries if self._reached else min(self._retries, 2)):
            raise SamplingError(f"cannot reach {self.host}: {failure}. Is the server running?")
        if not failure.passing or tries > self._retries:
            raise failure from None
        if failure.wait is not None and failure.wait > _LONGEST_RETRY_AFTER:
            raise SamplingError(f"{self.host} asks to wait {failure.wait:,.0f} s ({failure})")
        backoff = min(FIRST_WAIT * 2.0 ** (tries - 1), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
        return max(failure.wait or 0.0, backoff)

    async def _send(self, path: str, body: Any, options: Mapping[str, Any]) -> Response:
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout, 10))
        arguments = {
            "cast_to": httpx2.Response,
            "options": {**options, "max_retries": 0, "timeout": timeout},
        }
        send: Any = self._client.get
        if body is not None:
            send, arguments["content"] = self._client.post, _encode(body)
        try:
            if isinstance(self._client, openai.AsyncOpenAI):
                response = await send(path, **arguments)
            else:
                response = await in_thread(self._threads, send, path, **arguments)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            raise self._no_reply(error.__cause__ or error) from None
        self._reached = True
        return _read(response, "data" if body is None else "choices")

    def _no_reply(self, cause: BaseException) -> CallError:
        detail = str(cause) or type(cause).__name__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return _UnreachableError(detail)
        if isinstance(cause, httpx2.TimeoutException):
            return _TimedOutError(f"no reply in {self._timeout:g} s (raise the timeout)")
        return CallError(f"the connection was lost: {detail}")


def _encode(body: Any) -> bytes:
    try:
        return json.dumps(body, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"the request cannot be sent as JSON: {error}") from None


def _read(response: httpx2.Response, expected: str) -> Response:
    streamed = "event-stream" in response.headers.get("content-type", "")
    try:
        body = gather_events(response.content) if streamed else json.loads(response.content)
    except (ValueError, RecursionError):
        body = response.text.strip()
    if not response.is_success:
        raise read_error(response.status_code, body, response.headers)
    if isinstance(body, dict) and body.get("error"):
        raise read_error(200, body, response.headers)
    if not part(body, expected, list):
        # A web page will be one the next time too; an empty or broken reply may not.
        page = "html" in response.headers.get("content-type", "")
        raise CallError(
            f"the reply has no {expected!r}; is the base URL that of an OpenAI-compatible API?",
            final=page,
        )
    return Response(body, response.headers)
