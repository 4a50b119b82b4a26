"""`semuq audit`: does the guarantee still hold?"""

import json
from pathlib import Path
from typing import Annotated

import typer

from semuq._calibration.audit import ErrorRate
from semuq._calibration.drift import Shift
from semuq._cli.display import note
from semuq._cli.file_options import FileOptions
from semuq._cli.judge_options import JudgeOptions
from semuq._cli.options import JsonOption, ScorerOptions
from semuq._cli.trial_tables import print_table
from semuq._evaluation.auditing import Audit, audit_labelled
from semuq._evaluation.style import check_picture
from semuq._labels.labelled import read_verdicts
from semuq._scorer import method_of

BROKEN = 3
_HEADLINES = {
    "holds": "The guarantee holds: at most {} of accepted answers are wrong.",
    "no_evidence": "No evidence against the guarantee of at most {} wrong among accepted answers.",
    "drifted": "Drifted: these rows are not like those that the guarantee of {} was made on. "
    "Label some with `semuq review`, or calibrate again.",
    "broken": "Broken: more than {} of accepted answers are wrong. Calibrate again.",
}
_SHARES = {"accepted": "Accepted", "unscored": "No score, or a refusal", "scores": "Scores"}


def audit(
    file: Annotated[str, typer.Argument(help="Newer rows, with or without verdicts.")],
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Also give each of its values' rate. Repeatable."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the error rates and the scores.")
    ] = None,
    as_json: JsonOption = False,
    *,
    scorer: ScorerOptions,
    judge: JudgeOptions,
    layout: FileOptions,
) -> None:
    """Check a --calibration on newer rows. Exits with 3 on evidence against its guarantee."""
    if plot:
        check_picture(plot)
    labelled = read_verdicts(file, [method_of(scorer)], layout, judge)
    done = audit_labelled(labelled, scorer, by or [], plot)
    if as_json:
        print(json.dumps(done.to_dict(), indent=1))
    else:
        _show(done)
    if done.broken:
        raise typer.Exit(BROKEN)


def _show(done: Audit) -> None:
    print(_HEADLINES[done.finding].format(f"{done.risk * 100:g}%"))
    print(f"{done.accepted:,} of {done.rows:,} answers are accepted.", _errors(done.errors))
    if repeated := done.errors_with_repeats:
        print(f"With repeats counted, {repeated.wrong:,} of {repeated.labelled:,} are wrong.")
    print()
    drift = [_shift(name, shift, name in done.drifted) for name, shift in done.drift.items()]
    print_table(["Share of rows", "Calibration", "Now", "p", ""], drift)
    for column, groups in done.by.items():
        print_table(
            [column, "Rows", "Accepted", "Labelled", "Wrong", "95% interval", ""],
            (
                [
                    group.value[:60],
                    *(f"{n:,}" for n in (group.rows, group.accepted, group.errors.labelled)),
                    _share(group.errors.rate),
                    _interval(group.errors),
                    "above the risk" * group.above_risk,
                ]
                for group in groups
            ),
        )
    for line in done.notes:
        note(line)


def _errors(errors: ErrorRate) -> str:
    if not errors.labelled:
        return "None of them has a verdict, so only drift is checked."
    return (
        f"Of the {errors.labelled:,} with a verdict, {errors.wrong:,} are wrong: "
        f"{_share(errors.rate)} (95% interval {_interval(errors)})."
    )


def _shift(name: str, shift: Shift, drifted: bool) -> list[str]:
    title = _SHARES[name] + ("" if shift.at is None else f" up to {shift.at:.3f}")
    chance = "n/a" if shift.p_value is None else f"{shift.p_value:.2g}"
    return [title, _share(shift.then), _share(shift.now), chance, "drifted" * drifted]


def _share(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def _interval(errors: ErrorRate) -> str:
    return " to ".join(map(_share, errors.interval)) if errors.interval else "n/a"
