"""Options of the commands that draw samples."""

import json
from typing import Annotated, Any

import typer

from semuq._cli.options import Group, pairs
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT


def _llm(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="The LLM", **details)


BaseUrlOption = Annotated[
    str | None,
    _llm(
        "--base-url",
        metavar="URL",
        help="An OpenAI-compatible endpoint. Its key, if it needs one, is OPENAI_API_KEY.",
        show_default="OPENAI_BASE_URL",
    ),
]
ModelOption = Annotated[
    str | None,
    _llm(
        "--model",
        metavar="NAME",
        help="The endpoint's model, or hf:ID for a local one.",
        show_default="the endpoint's only model",
    ),
]
SystemOption = Annotated[str | None, _llm("--system", help="A system prompt.")]
SamplesOption = Annotated[
    int | None, _llm("-n", "--samples", metavar="M", help="Samples a question.", show_default="10")
]
TemperatureOption = Annotated[
    float | None, _llm("--temperature", help="Of the samples.", show_default="1")
]
TopPOption = Annotated[float | None, _llm("--top-p", help="Of the samples.", show_default="0.95")]
MaxTokensOption = Annotated[
    int | None, _llm("--max-tokens", help="A reply's limit, thinking included.", show_default="600")
]
SeedOption = Annotated[int | None, _llm("--seed", help="Each sample gets its own seed from this.")]
LogprobsOption = Annotated[
    bool, _llm("--logprobs", help="Also get token log-probabilities, which se and gnll need.")
]
ExtraBodyOption = Annotated[
    list[str] | None,
    _llm(
        "--extra-body",
        metavar="NAME=VALUE",
        help="A further field of each request, as text or JSON: reasoning_effort=none. Repeatable.",
    ),
]
ConcurrencyOption = Annotated[int, _llm("--concurrency", help="The most calls in flight.")]
TimeoutOption = Annotated[float, _llm("--timeout", help="Seconds to wait for one reply.")]


def _choices(
    base_url: BaseUrlOption = None,
    model: ModelOption = None,
    n: SamplesOption = None,
    system: SystemOption = None,
    temperature: TemperatureOption = None,
    top_p: TopPOption = None,
    max_tokens: MaxTokensOption = None,
    seed: SeedOption = None,
    logprobs: LogprobsOption = False,
    extra_body: ExtraBodyOption = None,
    concurrency: ConcurrencyOption = DEFAULT_CONCURRENCY,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
) -> dict[str, Any]:
    return {**locals(), "extra_body": request_fields(extra_body)}


LlmOptions = Annotated[dict[str, Any], Group(_choices)]  # as `ask` and `sample` take them


def request_fields(items: list[str] | None) -> dict[str, Any]:
    return {name: _value(text) for name, text in pairs(items).items()}


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
