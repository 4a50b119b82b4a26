"""Choose the sampler for whatever the user names as the LLM."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from semuq._errors import InputError
from semuq._replies import CHAT, FORMATS, MESSAGES
from semuq._sampling.backends.endpoint import Endpoint
from semuq._sampling.backends.function import Function
from semuq._sampling.backends.two_models import TwoModels
from semuq._sampling.base import (
    DEFAULT_CONCURRENCY,
    DEFAULT_TIMEOUT,
    LOCAL,
    Api,
    Draw,
    Keep,
    Prompt,
    Sampler,
    Sampling,
    check_count,
)
from semuq._transport.http import provider_line
from semuq._transport.retrying import PATIENCE, RETRIES, Transport

_OURS = {"model", "messages", "input", "n", "seed", "temperature", "top_p", "max_tokens", "stream"}


class LLM:
    """An LLM to use many times. Give it to `ask`, `sample` or a judge.

    It keeps its connections, a local model's weights, and what it has learnt of the provider,
    from one call to the next. Threads and event loops can share it.

    Args:
        llm: An OpenAI or Anthropic client, a LangChain chat model, or an `LLMFunction`.
            Leave it out for an endpoint or a local model.
        model: The endpoint's model, or "hf:ID" for a local one. By default, the only one listed.
        base_url: The endpoint. By default OPENAI_BASE_URL, or for "messages" ANTHROPIC_BASE_URL.
        api_key: By default OPENAI_API_KEY, or for "messages" ANTHROPIC_API_KEY.
        api: "chat" (Chat Completions, the default), "responses", or "messages" (Anthropic's).
        extra_body: Further fields of each request, such as `tools` or `reasoning_effort`.
        sample_llm: Draws the samples instead: a model's name at the same endpoint, or any LLM.
        concurrency: The most calls in flight.
        timeout: Seconds to wait for one reply.
        device: Where a local model runs. By default a GPU is used if there is one.
    """

    def __init__(
        self,
        llm: Any = None,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        api: Api | None = None,
        extra_body: Mapping[str, Any] | None = None,
        sample_llm: Any = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        timeout: float = DEFAULT_TIMEOUT,
        device: str | None = None,
    ) -> None:
        self._choices = {name: value for name, value in locals().items() if name != "self"}
        self.api = MESSAGES.name if is_client(llm) and hasattr(llm, "messages") else api
        self.concurrency, self.extra_body = concurrency, dict(extra_body or {})
        self._sampler = connect(**self._choices)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy for another process makes its own connections."""
        return partial(LLM, **self._choices), ()

    def __repr__(self) -> str:
        return f"LLM(model={self._choices['model']!r})"  # the address may hold a key


@dataclass(frozen=True, slots=True)
class _Borrowed:
    """An `LLM`'s sampler, which stays open when its borrower has finished."""

    sampler: Sampler

    async def model(self) -> str | None:
        return await self.sampler.model()

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        return await self.sampler.draw(prompt, n, sampling, keep)

    async def aclose(self) -> None:
        pass


def is_client(llm: Any) -> bool:
    return (hasattr(llm, "chat") or hasattr(llm, "messages")) and not callable(llm)


def connect(
    llm: Any = None,
    *,
    base_url: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    api: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    sample_llm: Any = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,
    device: str | None = None,
    retries: int = RETRIES,
) -> Sampler:
    """Takes what `LLM` does, or an `LLM`."""
    check_count("concurrency", concurrency, 1)
    if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    if api not in (None, *FORMATS):
        raise InputError(f"api must be one of {', '.join(FORMATS)}, not {api!r}")
    if taken := sorted(_OURS.intersection(extra_body or ())):
        raise InputError(f"semuq sets {taken[0]!r} itself; it cannot be an extra request field")
    fields, format = {**(extra_body or {}), "model": model}, FORMATS[api or CHAT.name]
    transport = partial(Transport, concurrency=concurrency, retries=retries, timeout=timeout)
    sampler: Sampler
    if llm is None and not str(model).startswith(LOCAL):
        line = provider_line(format, base_url, api_key, timeout * PATIENCE)
        sampler = Endpoint(transport(line), fields, format)
    elif base_url or api_key or ((extra_body or api) and not is_client(llm)):
        raise InputError(
            "a base URL, key, API and extra request fields are for an endpoint; "
            "leave them out with this LLM"
        )
    elif is_client(llm):
        from semuq._sampling.backends.client import ClientLine

        client = ClientLine(llm, timeout * PATIENCE)
        if client.is_anthropic and api not in (None, MESSAGES.name):
            raise InputError(f"an Anthropic client speaks the messages API, not {api}")
        sampler = Endpoint(transport(client), fields, MESSAGES if client.is_anthropic else format)
    else:
        sampler = _other(llm, model, concurrency, device)
    return with_samples_from(sampler, sample_llm, device)


def _other(llm: Any, model: str | None, concurrency: int, device: str | None) -> Sampler:
    if llm is None:
        from semuq._sampling.backends.local import LocalModel

        return LocalModel(str(model), device)
    if isinstance(llm, LLM):
        if model not in (None, llm._choices["model"]):
            raise InputError("an LLM object has its own model; leave `model` out")
        return _Borrowed(llm._sampler)
    if hasattr(llm, "ainvoke"):
        from semuq._sampling.backends.langchain import ChatModelLine

        line = ChatModelLine(llm)
        return Endpoint(Transport(line, concurrency, retries=0), {"model": model or line.name})
    if callable(llm):
        return Function(llm, model, concurrency)
    raise InputError(
        "llm must be an LLM, a function, an OpenAI or Anthropic client or a LangChain chat model, "
        f"not {type(llm).__name__}; give a model's name as `model`"
    )


def with_samples_from(sampler: Sampler, llm: Any, device: str | None = None) -> Sampler:
    """`llm` is any LLM, or the name of a local model or of another at `sampler`'s endpoint."""
    if llm is None:
        return sampler
    if not isinstance(llm, str):
        return TwoModels(sampler, connect(llm))
    if llm.startswith(LOCAL):
        return TwoModels(sampler, connect(model=llm, device=device))
    if not isinstance(endpoint := _answerer(sampler), Endpoint):
        raise InputError(f"there is no endpoint to ask for {llm!r}; give the samples' LLM itself")
    return TwoModels(sampler, _Borrowed(endpoint.with_model(llm)))


async def sample_model(sampler: Sampler) -> str | None:
    """The name of the second model, where the samples come from one."""
    while isinstance(sampler, _Borrowed):
        sampler = sampler.sampler
    return await sampler.sample_model() if isinstance(sampler, TwoModels) else None


def for_other_questions(sampler: Sampler, model: str | None = None) -> Sampler | None:
    """The LLM that answers, free of one request's conversation, tools and response format.

    With `model`, that model at the same endpoint, or None where there is no endpoint.
    """
    if not isinstance(answerer := _answerer(sampler), Endpoint):
        return None if model else answerer
    return answerer.bare().with_model(model) if model else answerer.bare()


def _answerer(sampler: Sampler) -> Sampler:
    while isinstance(sampler, _Borrowed | TwoModels):
        sampler = sampler.sampler if isinstance(sampler, _Borrowed) else sampler.answers
    return sampler
