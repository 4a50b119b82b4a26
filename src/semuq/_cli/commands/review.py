"""`semuq review`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from semuq._cli.display import note
from semuq._cli.file_options import FileOptions
from semuq._cli.goal_options import GoalOptions
from semuq._cli.judge_options import JudgeOptions
from semuq._cli.options import UncalibratedScorerOptions
from semuq._evaluation.calibration_output import check_output
from semuq._review.answers import Order
from semuq._review.desk import Desk
from semuq._server.settings import KEY_VARIABLES
from semuq._support import extra


def review(
    file: Annotated[Path, typer.Argument(help="Rows with answers. It is never written to.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The calibration to make.", show_default="beside FILE"),
    ] = None,
    order: Annotated[
        Order, typer.Option(help="doubtful is for triage: its labels never certify.")
    ] = "random",
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8001,
    api_key: Annotated[
        str | None,
        typer.Option(
            envvar=KEY_VARIABLES["api_key"],
            help="A key for the page's link.",
            show_default="none on loopback, else a random one",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, if run in a terminal.")] = True,
    *,
    goal: GoalOptions,
    scorer: UncalibratedScorerOptions,
    judge: JudgeOptions,
    layout: FileOptions,
) -> None:
    """Label answers on a local page, and make a calibration of them. A judge only proposes."""
    with extra("server", "semuq review"):
        from semuq._review.app import run

    output = output or file.resolve().with_name(f"{file.stem}.calibration.json")
    check_output(output, file)
    desk = Desk(file, output, scorer, goal, layout=layout, order=order, judge=judge)

    def ready(link: str) -> None:
        note(f"Review {file} at {link}")
        note(f"Each verdict is saved at once in {desk.file.path}. Stop with Ctrl-C at any time.")
        if browser and sys.stderr.isatty():
            typer.launch(link)

    run(desk, (host, port), api_key, note, ready)
