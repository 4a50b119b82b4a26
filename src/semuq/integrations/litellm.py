"""A LiteLLM guardrail that scores chat replies, and can withhold the doubtful ones."""

import sys
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from semuq._answer import Answer
from semuq._calibration.calibration import Calibration
from semuq._check import Check, Choices
from semuq._codes import Flag, Reason
from semuq._errors import InputError
from semuq._replies import CHAT, part
from semuq._results import Result
from semuq._sampling.backends.endpoint import Endpoint
from semuq._scorer import Scorer
from semuq._support import extra
from semuq._transport.failures import framework_error
from semuq._transport.retrying import Response, Transport
from semuq._transport.secrets import keys_in_environment
from semuq.integrations._watch import Watch, plain

with extra("litellm", "The LiteLLM hook"):
    import litellm
    from litellm.constants import OPENAI_CHAT_COMPLETION_PARAMS
    from litellm.exceptions import GuardrailRaisedException
    from litellm.integrations.custom_guardrail import CustomGuardrail
    from litellm.types.utils import ModelResponse, ModelResponseStream, all_litellm_params

__all__ = ["Guardrail"]

_CONCURRENCY = 256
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
        withhold_tool_calls: bool = False,
        same_model: Sequence[str] = (),
        provider_tools: bool = False,
        **more: Any,
    ) -> None:
        super().__init__(**more)
        if withhold and calibration is None:
            raise InputError("withhold needs a calibration, which says what is doubtful")
        loaded = Calibration.load(calibration).same_model(*same_model) if calibration else None
        scorer = Scorer(method, calibration=loaded)
        self._choices = Choices(scorer, n, reply="first", provider_tools=provider_tools)
        self._withhold, self._withhold_calls = withhold, withhold_tool_calls
        self._endpoint = Endpoint(Transport(_RouterLine(), _CONCURRENCY, retries=0), {})

    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any
    ) -> Any:
        # After a stream LiteLLM calls this too, when the reply has been scored and delivered.
        if isinstance(response, ModelResponse) and data.get("messages") and not data.get("stream"):
            answer, _ = await self._watch(data).finish(plain(response))
            self._judge([response], answer)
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
            chunks = self._watch(request_data).afollow(chunks, self._judge, _chunk)
        async for chunk in chunks:
            yield chunk

    def _watch(self, data: Mapping[str, Any]) -> Watch:
        # The proxy mixes its own entries into `data`. Samples carry what the caller sent for the
        # model, and the standard fields that the proxy's configuration added.
        sent = part(part(data, "proxy_server_request"), "body").keys() - all_litellm_params
        shaping = {*sent, *OPENAI_CHAT_COMPLETION_PARAMS, *_ROUTING} - {"secret_fields"}
        fields = {name: value for name, value in data.items() if name in shaping}
        # These say whose key is used, so that the samples are routed and billed as the reply is.
        metadata = data.get("metadata") or {}
        fields["caller"] = {k: v for k, v in metadata.items() if k.startswith("user_api_key")}
        request = CHAT.request(data)
        several = Reason.SEVERAL_CHOICES, "only one choice can be checked, so n must be 1"
        skip = several if self._withhold and request.choices != 1 else None
        check = Check(self._choices, self._endpoint.like(fields), request, skip=skip)
        check.start()
        return Watch(check, CHAT, hold_all=self._withhold)

    def _judge(self, replies: list[Any], answer: Answer) -> None:
        calls = answer.answer_call is not None or answer.reason == Reason.TOOL_CALL
        passes = (calls and not self._withhold_calls) or Flag.NO_CLAIM in answer.flags
        if self._withhold and not (answer.accept or passes):
            cause = answer.message or f"its uncertainty is {answer.uncertainty:.3f}"
            raise GuardrailRaisedException(
                self.guardrail_name,
                f"the answer was withheld: {cause}",
                blocked_content=answer.uncertainty is not None,
            )
        for reply in replies:
            reply.semuq = Result.to_dict(answer) | {"usage": asdict(answer.usage)}


def _chunk(event: dict[str, Any]) -> Any:
    return ModelResponseStream(**event)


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
