"""Options of every command that makes a calibration."""

from typing import Annotated

import typer

from semuq._calibration.certifying import Goal
from semuq._cli.options import Group


def _goal(
    risk: Annotated[
        float, typer.Option(help="The largest share of accepted answers that may be wrong.")
    ] = 0.1,
    confidence: Annotated[float, typer.Option(help="How sure the guarantee is.")] = 0.95,
    n: Annotated[
        int | None,
        typer.Option("-n", help="The samples a question in use.", show_default="as in the rows"),
    ] = None,
    adaptive: Annotated[
        bool, typer.Option("--adaptive", help="Also certify a rule that stops sampling early.")
    ] = False,
    same_model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name of the rows' LLM. Repeatable."),
    ] = None,
) -> Goal:
    return Goal(risk, confidence, n, adaptive, tuple(same_model or ()))


GoalOptions = Annotated[Goal, Group(_goal)]
