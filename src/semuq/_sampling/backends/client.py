"""Reach an endpoint through the user's own OpenAI or Anthropic client."""

import json
import sys
from collections.abc import Mapping
from typing import Any

import httpx2

from semuq._errors import InputError
from semuq._transport.http import as_json, no_reply, read_response, timeouts
from semuq._transport.retrying import Response
from semuq._transport.secrets import find_secrets
from semuq._transport.tasks import DaemonThreads, call_in


class ClientLine:
    """The client's own retries are off, since they also repeat a call that has no credit."""

    def __init__(self, client: Any, timeout: float) -> None:
        packages = {kind.__module__.partition(".")[0] for kind in type(client).__mro__}
        if not (known := packages & {"openai", "anthropic"}) or not hasattr(client, "post"):
            kind = type(client).__name__
            raise InputError(f"expected a client of the openai or anthropic package, not {kind}")
        self.is_anthropic = "anthropic" in known
        self._sdk = sys.modules[known.pop()]
        self._client, self._timeout = client, timeout
        self.name = client.base_url.netloc.decode()
        keys = {name: getattr(client, name, None) for name in ("api_key", "auth_token")}
        named = (keys, client.default_headers, client.default_query)
        self.secrets = find_secrets(str(client.base_url), *named)

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        more = {name: options[name] for name in ("headers", "params") if name in options}
        more |= {"max_retries": 0, "timeout": timeouts(self._timeout)}
        path = f"{'/v1' * self.is_anthropic}/{options['path']}"
        body = {} if request is None else {"body": json.loads(as_json(request))}
        send = self._client.post if body else self._client.get
        try:
            reply = await call_in(
                DaemonThreads(), send, path, cast_to=httpx2.Response, options=more, **body
            )
        except self._sdk.APIStatusError as error:
            reply = error.response
        except self._sdk.APIConnectionError as error:
            raise no_reply(error.__cause__ or error, self._timeout) from None
        return read_response(reply, options["path"])

    async def aclose(self) -> None:
        """The client is the user's to close."""
