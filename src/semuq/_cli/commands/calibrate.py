"""`semuq calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from semuq._best import Which
from semuq._calibration.calibration import Calibration
from semuq._calibration.certifying import Goal
from semuq._cli.display import note
from semuq._cli.file_options import FileOptions
from semuq._cli.judge_options import JudgeOptions
from semuq._cli.options import UncalibratedScorerOptions
from semuq._errors import InputError, MissingExtraError
from semuq._evaluation.calibrating import Calibrator, read_for
from semuq._evaluation.calibration_plots import draw


def calibrate(
    file: Annotated[str, typer.Argument(help="Rows with 'correct' or 'gold', or a review.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The calibration to write. Its plots go beside it."),
    ],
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
    reply: Annotated[
        Which | None,
        typer.Option(
            help="'best' certifies each row's best-supported reply, judged against 'gold'.",
            show_default="as in the rows",
        ),
    ] = None,
    same_model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name of the rows' LLM. Repeatable."),
    ] = None,
    *,
    scorer: UncalibratedScorerOptions,
    judge: JudgeOptions,
    layout: FileOptions,
) -> None:
    """Fit p_correct, and a threshold with a guaranteed error rate, on labelled rows."""
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"cannot write {output}: name a file in a folder that exists")
    if output.resolve() == Path(file).resolve():
        raise InputError(f"{output} is the input; write the calibration to another file")
    calibrator = Calibrator(scorer, Goal(risk, confidence, n, adaptive, tuple(same_model or ())))
    done = calibrator.study(read_for(scorer, file, layout, judge, reply))
    done.calibration.save(output)
    for line in done.notes:
        note(line)
    print(_summary(done.calibration))
    picture = output.with_name(f"{output.stem}.plots.png")
    try:
        draw(done, picture)
        note(f"Wrote {output} and {picture}.")
    except MissingExtraError as error:
        note(f"Wrote {output}, but no plots. {error}")


def _summary(calibration: Calibration) -> str:
    evidence = calibration.evidence
    lines = [
        f"With {calibration.confidence * 100:g}% confidence, at most {calibration.risk * 100:g}% "
        "of accepted answers are wrong.",
        f"About {evidence.accepted_share:.0%} of answers will be accepted: "
        f"{calibration.scorer['method']} uncertainty up to {calibration.threshold:.4f} "
        f"with {calibration.n_samples or 'no'} samples.",
        f"Of {evidence.certifying_rows:,} certifying rows, {evidence.accepted:,} are accepted and "
        f"{evidence.wrong:,} of those are wrong.",
    ]
    if len(calibration.rounds) > 1:
        saved = 1 - evidence.mean_samples / calibration.n_samples
        lines.append(
            f"Replayed on these rows, it stops after {evidence.mean_samples:.1f} samples on "
            f"average, {saved:.0%} fewer."
        )
    return "\n".join(lines)
