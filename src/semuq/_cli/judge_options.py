"""Options of every command that needs to know which answers are right."""

from typing import Annotated, Any, Literal

import typer


def _verdicts(name: str, help: str) -> Any:
    return typer.Option(name, help=help, rich_help_panel="Verdicts")


JudgeOption = Annotated[
    Literal["string", "math", "llm"] | None,
    _verdicts("--judge", "Compare each answer with 'gold' instead of reading 'correct'."),
]
JudgeModelOption = Annotated[
    str | None,
    _verdicts("--judge-model", "The LLM judge: a model's name, or hf:ID to run it here."),
]
JudgeUrlOption = Annotated[
    str | None, _verdicts("--judge-base-url", "The LLM judge's OpenAI-compatible endpoint.")
]
