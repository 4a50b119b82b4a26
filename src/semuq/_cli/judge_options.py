"""Options of every command that needs to know which answers are right."""

from functools import partial
from typing import Annotated, Literal

import typer

from semuq._cli.options import Group
from semuq._labels.judges import Judge
from semuq._labels.llm_judge import choose_judge

_option = partial(typer.Option, rich_help_panel="Verdicts")


def _judge(
    judge: Annotated[
        Literal["string", "math", "llm"] | None,
        _option(help="Compare each answer with 'gold' instead of reading 'correct'."),
    ] = None,
    judge_model: Annotated[
        str | None, _option(help="The LLM judge: a model's name, or hf:ID to run it here.")
    ] = None,
    judge_base_url: Annotated[
        str | None, _option(help="The LLM judge's OpenAI-compatible endpoint.")
    ] = None,
) -> Judge | None:
    return choose_judge(judge, judge_model, judge_base_url)


JudgeOptions = Annotated[Judge | None, Group(_judge)]
