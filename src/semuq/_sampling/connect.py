"""Choose the sampler for whatever the user names as the LLM."""

import math
import os
from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any

from semuq._errors import InputError
from semuq._sampling.backends.endpoint import Endpoint
from semuq._sampling.backends.function import Function
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, LOCAL, Sampler, check_count
from semuq._transport.http import openai_line
from semuq._transport.retrying import RETRIES, Line, Transport

_OURS = {"model", "messages", "n", "seed", "temperature", "top_p", "max_tokens", "stream"}


class LLM:
    """An LLM to use many times: it keeps its connections and what it learns of the provider.

    It takes what `ask` takes to name an LLM, and can be given wherever one is asked for.
    """

    def __init__(
        self,
        llm: Any = None,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        extra_body: Mapping[str, Any] | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        timeout: float = DEFAULT_TIMEOUT,
        device: str | None = None,
    ) -> None:
        self._choices = {name: value for name, value in locals().items() if name != "self"}
        self.concurrency, self.extra_body = concurrency, dict(extra_body or {})
        self._sampler = copy(connect(**self._choices))
        self._sampler.aclose = _stay_open  # type: ignore[method-assign]

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(LLM, **self._choices), ()


async def _stay_open() -> None:
    """Whoever borrows an `LLM` does not close it."""


def has_endpoint(base_url: str | None = None, api_key: str | None = None) -> bool:
    return any((base_url, api_key, os.getenv("OPENAI_BASE_URL"), os.getenv("OPENAI_API_KEY")))


def is_client(llm: Any) -> bool:
    return hasattr(llm, "chat") and not callable(llm)


def connect(
    llm: Any = None,
    *,
    base_url: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,
    extra_body: Mapping[str, Any] | None = None,
    device: str | None = None,
    retries: int = RETRIES,
) -> Sampler:
    """`llm` is an `LLM`, a function, a client or a LangChain model; `hf:ID` is a local model."""
    check_count("concurrency", concurrency, 1)
    if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    if taken := sorted(_OURS.intersection(extra_body or ())):
        raise InputError(f"semuq sets {taken[0]!r} itself; it cannot be an extra request field")
    fields = {**(extra_body or {}), "model": model}
    if llm is None and not str(model).startswith(LOCAL):
        if not has_endpoint(base_url, api_key):
            raise InputError("no LLM is set: give a base URL, OPENAI_API_KEY or a model as hf:ID")
        return Endpoint(Transport(openai_line(base_url, api_key, timeout), concurrency), fields)
    if base_url or api_key or (extra_body and not is_client(llm)):
        raise InputError("a base URL, key and extra fields are for an endpoint; leave them out")
    if is_client(llm):
        from semuq._sampling.backends.client import ClientLine

        line: Line = ClientLine(llm, concurrency, timeout)
        return Endpoint(Transport(line, concurrency, retries), fields)
    if llm is None:
        from semuq._sampling.backends.local import LocalModel

        return LocalModel(str(model), device)
    if hasattr(llm, "ainvoke"):
        from semuq._sampling.backends.langchain import ChatModelLine

        line = ChatModelLine(llm)
        return Endpoint(Transport(line, concurrency, retries=0), {"model": model or line.name})
    if isinstance(llm, LLM) or callable(llm):
        return llm._sampler if isinstance(llm, LLM) else Function(llm, model, concurrency)
    raise InputError(
        "llm must be an LLM, a function, an OpenAI client or a LangChain chat model, "
        f"not {type(llm).__name__}; give a model's name as `model`"
    )
