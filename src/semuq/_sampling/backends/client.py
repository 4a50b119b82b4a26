"""Reach an endpoint through the user's own OpenAI client."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2
import openai

from semuq._errors import InputError
from semuq._transport.http import as_json, no_reply, read_response, timeouts
from semuq._transport.retrying import Response
from semuq._transport.secrets import find_secrets
from semuq._transport.tasks import call_in


class ClientLine:
    """The client's own retries are off, since they also repeat a call that has no credit."""

    def __init__(self, client: Any, threads: int, timeout: float) -> None:
        if not isinstance(client, openai.OpenAI | openai.AsyncOpenAI):
            raise InputError(f"expected an OpenAI client, not {type(client).__name__}")
        self._client, self._timeout, self._threads = client, timeout, ThreadPoolExecutor(threads)
        self.name = client.base_url.netloc.decode()
        named = ({"key": client.api_key}, client.default_headers, client.default_query)
        self.secrets = find_secrets(str(client.base_url), *named)

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        more = {**options, "max_retries": 0, "timeout": timeouts(self._timeout)}
        body = {} if request is None else {"body": json.loads(as_json(request))}
        send, path = self._client.post if body else self._client.get, f"/{more.pop('path')}"
        try:
            reply = await call_in(
                self._threads, send, path, cast_to=httpx2.Response, options=more, **body
            )
        except openai.APIStatusError as error:
            reply = error.response
        except openai.APIConnectionError as error:
            raise no_reply(error.__cause__ or error, self._timeout) from None
        return read_response(reply)

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
