"""`semuq ask`."""

import json
import sys
from typing import Annotated

import typer

from semuq._best import Which
from semuq._cli import options
from semuq._cli.display import note
from semuq._cli.llm_options import LlmOptions
from semuq._codes import Reason
from semuq._errors import ModelError
from semuq._scorer import setup_of


def ask(
    question: Annotated[str, typer.Argument(help="The question, or - to read standard input.")],
    context: Annotated[
        list[str] | None, typer.Option(help="A passage to answer from. Repeatable.")
    ] = None,
    reply: Annotated[
        Which | None,
        typer.Option(help="Show the first reply, or the best-supported one.", show_default="first"),
    ] = None,
    provider_tools: Annotated[
        bool,
        typer.Option("--provider-tools", help="Sample even if the provider's own tools may act."),
    ] = False,
    as_json: options.JsonOption = False,
    *,
    llm: LlmOptions,
    scorer: options.ScorerOptions,
) -> None:
    """Ask an LLM a question, and see how far its answer can be trusted."""
    from semuq import _ask
    from semuq._cli.answer_view import show_answer

    question = sys.stdin.read().strip() if question == "-" else question
    llm.update(context=context, reply=reply, device=setup_of(scorer).device)
    answer = _ask.ask(question, scorer=scorer, provider_tools=provider_tools, explain=True, **llm)
    if error := answer.sampling.get("error"):
        note(f"Some samples failed: {error}")
    if as_json:
        print(json.dumps(answer.to_dict()))
    else:
        show_answer(answer)
    if answer.reason == Reason.SCORER_UNAVAILABLE:
        raise ModelError(answer.message)
