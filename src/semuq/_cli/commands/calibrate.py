"""`semuq calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from semuq._best import Which
from semuq._cli.display import note
from semuq._cli.file_options import FileOptions
from semuq._cli.goal_options import GoalOptions
from semuq._cli.judge_options import JudgeOptions
from semuq._cli.options import UncalibratedScorerOptions
from semuq._evaluation.calibrating import Calibrator, read_for
from semuq._evaluation.calibration_output import check_output, save, summary


def calibrate(
    file: Annotated[str, typer.Argument(help="Rows with 'correct' or 'gold', or a review.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The calibration to write. Its plots go beside it."),
    ],
    goal: GoalOptions,
    reply: Annotated[
        Which | None,
        typer.Option(
            help="'best' certifies each row's best-supported reply, judged against 'gold'.",
            show_default="as in the rows",
        ),
    ] = None,
    *,
    scorer: UncalibratedScorerOptions,
    judge: JudgeOptions,
    layout: FileOptions,
) -> None:
    """Fit p_correct, and a threshold with a guaranteed error rate, on labelled rows."""
    check_output(output, file)
    done = Calibrator(scorer, goal).study(read_for(scorer, file, layout, judge, reply))
    written = save(done, output)
    for line in done.notes:
        note(line)
    print(summary(done.calibration))
    note(written)
