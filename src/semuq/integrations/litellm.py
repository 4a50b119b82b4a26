"""A LiteLLM guardrail that scores chat replies, and can withhold the doubtful ones."""

import sys
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from dataclasses import asdict
from typing import Any

from semuq._check import Answer, Check, Choices
from semuq._codes import Reason
from semuq._errors import InputError
from semuq._replies import CHAT
from semuq._results import Result
from semuq._sampling.backends.endpoint import Endpoint
from semuq._scorer import Scorer
from semuq._support import extra
from semuq._transport.failures import framework_error
from semuq._transport.retrying import Response, Transport
from semuq._transport.secrets import keys_in_environment
from semuq.integrations._streams import afollow, finished

with extra("litellm", "The LiteLLM hook"):
    import litellm
    from litellm.exceptions import GuardrailRaisedException
    from litellm.integrations.custom_guardrail import CustomGuardrail
    from litellm.types.utils import ModelResponse, ModelResponseStream

__all__ = ["Guardrail"]

_CONCURRENCY = 256
# The proxy mixes its own objects into a request, so the fields that shape an answer are listed.
_SHAPING = ("tools", "tool_choice", "response_format", "stop", "reasoning_effort", "thinking")
_ROUTING = ("model", "user", "api_base", "api_key", "api_version")


class Guardrail(CustomGuardrail):
    """Use with `mode: post_call`. Its arguments are the entry's `litellm_params`."""

    def __init__(
        self,
        *,
        method: str | None = None,
        calibration: str | None = None,
        n: int | None = None,
        withhold: bool = False,
        **more: Any,
    ) -> None:
        super().__init__(**more)
        if withhold and calibration is None:
            raise InputError("withhold needs a calibration, which says what is doubtful")
        self._choices = Choices(Scorer(method, calibration=calibration), n)
        self._withhold = withhold
        self._endpoint = Endpoint(Transport(_RouterLine(), _CONCURRENCY, retries=0), {})

    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any
    ) -> Any:
        # After a stream LiteLLM calls this too, when the reply has been scored and delivered.
        if isinstance(response, ModelResponse) and data.get("messages") and not data.get("stream"):
            self._judge([response], await finished(self._check(data), response.model_dump()))
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: dict[str, Any]
    ) -> AsyncGenerator[Any, None]:
        # The proxy's other APIs stream through here too; only a chunk tells them apart.
        rest = aiter(response)
        if (first := await anext(rest, None)) is None:
            return
        chunks = _joined([first], rest)
        if isinstance(first, ModelResponseStream) and request_data.get("messages"):
            chunks = afollow(chunks, self._check(request_data), self._judge)
            if self._withhold:  # nothing may be sent until the whole reply has passed
                chunks = _joined([chunk async for chunk in chunks], chunks)
        async for chunk in chunks:
            yield chunk

    def _check(self, data: Mapping[str, Any]) -> Check:
        fields = {name: data[name] for name in _SHAPING + _ROUTING if name in data}
        # These say whose key is used, so that the samples are routed and billed as the reply is.
        metadata = data.get("metadata") or {}
        fields["caller"] = {k: v for k, v in metadata.items() if k.startswith("user_api_key")}
        check = Check(self._choices, self._endpoint.like(fields), CHAT.request(data))
        check.start()
        return check

    def _judge(self, replies: list[Any], answer: Answer) -> None:
        if self._withhold and not answer.accept and answer.reason != Reason.TOOL_CALL:
            cause = answer.message or f"its uncertainty is {answer.uncertainty:.3f}"
            raise GuardrailRaisedException(
                self.guardrail_name,
                f"the answer was withheld: {cause}",
                blocked_content=answer.uncertainty is not None,
            )
        for reply in replies:
            reply.semuq = Result.to_dict(answer) | {"usage": asdict(answer.usage)}


async def _joined(read: list[Any], rest: AsyncIterator[Any]) -> AsyncIterator[Any]:
    for chunk in read:
        yield chunk
    async for chunk in rest:
        yield chunk


class _RouterLine:
    """Calls go to the proxy's router, past its cache. Guardrails do not run there again."""

    name = "LiteLLM"

    def __init__(self) -> None:
        self.secrets = keys_in_environment()

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        fields = dict(request or {})
        fields.update(
            metadata=dict(fields.pop("caller")), cache={"no-cache": True, "no-store": True}
        )
        router = getattr(sys.modules.get("litellm.proxy.proxy_server"), "llm_router", None)
        try:
            response = await (router or litellm).acompletion(**fields)
        except Exception as error:  # LiteLLM's errors share no base of their own
            raise framework_error(error) from None
        return Response(response.model_dump())

    async def aclose(self) -> None:
        pass
