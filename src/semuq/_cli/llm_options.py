"""Options of the commands that draw samples."""

import json
from typing import Annotated, Any

import typer

from semuq._cli.options import Group, pairs
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, Api


def _llm(text: str, *names: str, metavar: str | None = None, default: str | bool = True) -> Any:
    panel = "The LLM"
    return typer.Option(
        *names, help=text, metavar=metavar, show_default=default, rich_help_panel=panel
    )


_URL = "The endpoint. Its key, if any, is OPENAI_API_KEY, or for messages ANTHROPIC_API_KEY."
_API = "What the endpoint speaks: Chat Completions, Responses, or Anthropic's Messages."
_SECOND = "Draw the samples from another model of the endpoint, or from hf:ID."
_MODEL = "The endpoint's model, or hf:ID for a local one."
_LIMIT = "A reply's limit, thinking included."
_LOGPROBS = "Also get token log-probabilities, which some methods need."
_EXTRA = "A further field of each request, as text or JSON: reasoning_effort=none. Repeatable."


def _choices(
    base_url: Annotated[str | None, _llm(_URL, metavar="URL", default="OPENAI_BASE_URL")] = None,
    model: Annotated[str | None, _llm(_MODEL, metavar="NAME", default="its only model")] = None,
    api: Annotated[Api | None, _llm(_API, default="chat")] = None,
    sample_llm: Annotated[str | None, _llm(_SECOND, "--sample-model", metavar="NAME")] = None,
    n: Annotated[
        int | None, _llm("How many.", "-n", "--samples", metavar="M", default="10")
    ] = None,
    system: Annotated[str | None, _llm("A system prompt.")] = None,
    temperature: Annotated[float | None, _llm("Of the samples.", default="1")] = None,
    top_p: Annotated[float | None, _llm("Of the samples.", default="0.95")] = None,
    max_tokens: Annotated[int | None, _llm(_LIMIT, default="600")] = None,
    seed: Annotated[int | None, _llm("Each sample gets its own seed from this.")] = None,
    logprobs: Annotated[bool, _llm(_LOGPROBS, "--logprobs")] = False,
    extra_body: Annotated[list[str] | None, _llm(_EXTRA, metavar="NAME=VALUE")] = None,
    concurrency: Annotated[int, _llm("The most calls in flight.")] = DEFAULT_CONCURRENCY,
    timeout: Annotated[float, _llm("Seconds to wait for one reply.")] = DEFAULT_TIMEOUT,
) -> dict[str, Any]:
    chosen = {name: value for name, value in locals().items() if value is not None}
    return {**chosen, "extra_body": {k: _value(text) for k, text in pairs(extra_body).items()}}


LlmOptions = Annotated[dict[str, Any], Group(_choices)]  # as `ask` and `sample` take them


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
