"""Choose the sampler for whatever the user names as the LLM."""

import math
import os
from collections.abc import Mapping
from typing import Any

from semuq._errors import InputError
from semuq._sampling.base import (
    DEFAULT_CONCURRENCY,
    DEFAULT_RETRIES,
    DEFAULT_TIMEOUT,
    LOCAL,
    Sampler,
    check_count,
)
from semuq._sampling.endpoint import Endpoint
from semuq._sampling.function import Function
from semuq._sampling.transport import Transport


def has_endpoint(base_url: str | None = None, api_key: str | None = None) -> bool:
    variables = (os.environ.get(name) for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
    return any((base_url, api_key, *variables))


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
) -> Sampler:
    """`llm` is a function, an OpenAI client or a LangChain chat model; `hf:ID` is a local model."""
    check_count("concurrency", concurrency, 1)
    local = llm is None and str(model).startswith(LOCAL)
    if (llm is not None or local) and (base_url or api_key):
        raise InputError("a base URL and key are for an endpoint; leave them out with this LLM")
    if llm is None and not local and not has_endpoint(base_url, api_key):
        raise InputError(
            "no LLM is set: give a base URL, set OPENAI_API_KEY, or name a local model as hf:ID"
        )
    if (llm is None and not local) or is_client(llm):
        fields = {**_extra_fields(extra_body), "model": model}
        return connect_endpoint(
            llm, base_url, api_key, fields=fields, concurrency=concurrency, timeout=timeout
        )
    if extra_body:
        raise InputError("extra request fields are for an endpoint; leave them out with this LLM")
    if local:
        from semuq._sampling.local import LocalModel

        return LocalModel(str(model), device)
    if hasattr(llm, "ainvoke"):
        from semuq._sampling.langchain import ChatModelLine

        line = ChatModelLine(llm)
        return Endpoint(Transport(line, concurrency, retries=0), {"model": model or line.name})
    if callable(llm):
        return Function(llm, model, concurrency)
    raise InputError(
        "llm must be a function, an OpenAI client or a LangChain chat model, "
        f"not {type(llm).__name__}; give a model's name as `model`"
    )


def connect_endpoint(
    client: Any = None,
    base_url: str | None = None,
    api_key: str | None = None,
    *,
    fields: Mapping[str, Any] | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,
    retries: int = DEFAULT_RETRIES,
) -> Endpoint:
    """An endpoint, reached through the user's client or one of our own."""
    import openai

    from semuq._sampling.client import ClientLine, new_client

    if not isinstance(client, openai.OpenAI | openai.AsyncOpenAI | None):
        raise InputError(f"expected a client of the openai package, not {type(client).__name__}")
    if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    line = ClientLine(client or new_client(base_url, api_key), client is None, concurrency, timeout)
    return Endpoint(Transport(line, concurrency, retries), fields or {})


def _extra_fields(fields: Mapping[str, Any] | None) -> Mapping[str, Any]:
    ours = {"model", "messages", "n", "seed", "temperature", "top_p", "max_tokens", "stream"}
    if taken := sorted(ours.intersection(fields or ())):
        raise InputError(f"semuq sets {taken[0]!r} itself; it cannot be an extra request field")
    return fields or {}
