"""`semuq ask`."""

import json
import sys
from typing import Annotated

import typer

from semuq._cli import llm_options as llm
from semuq._cli import options
from semuq._cli.display import note
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT
from semuq._scorer import setup_of


def ask(
    question: Annotated[str, typer.Argument(help="The question, or - to read standard input.")],
    context: Annotated[
        list[str] | None, typer.Option(help="A passage to answer from. Repeatable.")
    ] = None,
    as_json: options.JsonOption = False,
    base_url: llm.BaseUrlOption = None,
    model: llm.ModelOption = None,
    n: llm.SamplesOption = None,
    system: llm.SystemOption = None,
    temperature: llm.TemperatureOption = None,
    top_p: llm.TopPOption = None,
    max_tokens: llm.MaxTokensOption = None,
    seed: llm.SeedOption = None,
    logprobs: llm.LogprobsOption = False,
    extra_body: llm.ExtraBodyOption = None,
    concurrency: llm.ConcurrencyOption = DEFAULT_CONCURRENCY,
    timeout: llm.TimeoutOption = DEFAULT_TIMEOUT,
    *,
    scorer: options.ScorerOptions,
) -> None:
    """Ask an LLM a question, and see how far its answer can be trusted."""
    from semuq import _ask
    from semuq._cli.answer_view import show_answer

    answer = _ask.ask(
        sys.stdin.read().strip() if question == "-" else question,
        model=model,
        base_url=base_url,
        context=context,
        system=system,
        n=n,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        seed=seed,
        logprobs=logprobs,
        extra_body=llm.request_fields(extra_body),
        scorer=scorer,
        explain=True,
        concurrency=concurrency,
        timeout=timeout,
        device=setup_of(scorer).device,
    )
    if error := answer.sampling.get("error"):
        note(f"Some samples failed: {error}")
    if as_json:
        print(json.dumps(answer.to_dict()))
    else:
        show_answer(answer)
