"""Reach a LangChain chat model as if it were an endpoint that gives one choice a call."""

from collections.abc import Mapping
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding
from pydantic import SecretStr

from semuq._errors import InputError
from semuq._transport.failures import CallError, framework_error
from semuq._transport.retrying import Response
from semuq._transport.secrets import keys_in_environment

_SETTINGS = ("temperature", "top_p", "seed", "logprobs", "top_logprobs")
_TOKEN_LIMITS = ("max_tokens", "max_output_tokens", "max_new_tokens", "num_predict")
_FINISH_REASONS = ("finish_reason", "stop_reason", "done_reason")


class ChatModelLine:
    def __init__(self, llm: Any) -> None:
        self._binding = llm if isinstance(llm, RunnableBinding) else None
        self._model = llm.bound if self._binding else llm
        if not isinstance(self._model, BaseChatModel):
            raise InputError(f"llm must be a chat model, not a {type(llm).__name__}")
        fields = vars(self._model)
        self.name = str(fields.get("model_name") or fields.get("model") or self._model.get_name())
        keys = (key.get_secret_value() for key in fields.values() if isinstance(key, SecretStr))
        self.secrets = keys_in_environment().union(keys)

    async def send(self, request: dict[str, Any] | None, options: Mapping[str, Any]) -> Response:
        assert request is not None  # the model always has a name, so no list is asked for
        llm = self._tuned(request)
        try:
            message = await llm.ainvoke(request["messages"])
        except Exception as error:  # each provider's package has its own errors
            raise framework_error(error) from None
        return Response(_completion(message))

    async def aclose(self) -> None:
        pass

    def _tuned(self, request: Mapping[str, Any]) -> Any:
        """A copy with our settings in place of its own, and without LangChain's global cache."""
        fields = type(self._model).model_fields
        lacking = [name for name in _SETTINGS if name in request and name not in fields]
        if refused := next(iter(lacking), "n" if "n" in request else None):
            raise CallError("the chat model has no such setting", 400, param=refused)
        limit = request.get("max_tokens") or request["max_completion_tokens"]
        ours = {name: request.get(name) for name in _SETTINGS} | dict.fromkeys(_TOKEN_LIMITS, limit)
        update = {name: value for name, value in ours.items() if name in fields}
        model = self._model.model_copy(update={**update, "cache": False})
        if not self._binding:
            return model
        kwargs = {name: value for name, value in self._binding.kwargs.items() if name not in ours}
        return self._binding.model_copy(update={"bound": model, "kwargs": kwargs})


def _completion(message: Any) -> dict[str, Any]:
    details, usage = message.response_metadata, message.usage_metadata or {}
    reason = str(next(filter(None, map(details.get, _FINISH_REASONS)), "stop"))
    calls = [*message.tool_calls, *message.invalid_tool_calls]
    reply = {**message.additional_kwargs, "content": message.text, "tool_calls": calls}
    choice = {"message": reply, "finish_reason": reason, "logprobs": details.get("logprobs")}
    tokens = {
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
    }
    return {"model": details.get("model_name"), "choices": [choice], "usage": tokens}
