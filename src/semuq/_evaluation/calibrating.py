"""Make a calibration from a user's labelled rows."""

import os
from functools import partial
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np

from semuq._calibration.calibration import Calibration
from semuq._calibration.certifying import Goal, Study, study
from semuq._errors import InputError
from semuq._evaluation.calibration_plots import draw
from semuq._evaluation.style import need_plots
from semuq._labels.labelled import Labelled, read_labelled
from semuq._labels.llm_judge import choose_judge
from semuq._rows import parse_row
from semuq._scorer import Scorer, method_of, score_rows, setup_of, shared_scorer


def calibrate(
    source: Any,
    *,
    risk: float = 0.1,
    confidence: float = 0.95,
    scorer: Scorer | None = None,
    n: int | None = None,
    adaptive: bool = False,
    judge: Any = None,
    judge_model: str | None = None,
    judge_base_url: str | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> Calibration:
    """Certify that, with probability `confidence`, at most `risk` of accepted answers are wrong.

    Args:
        source: A file, frame or list of rows with `samples`, and `correct` or `gold`.
        scorer: The method and models to calibrate; the default method if left out.
        n: The samples a question that will be used; by default as many as the rows have.
        adaptive: Also fit and certify a rule that stops sampling early.
        judge, judge_model, judge_base_url: How `gold` is used, as in `semuq.evaluate`.
        plot: A picture file for the reliability and risk-coverage plots.

    Raises `CalibrationError`, with what would help, if the rows cannot support the guarantee.
    """
    scorer, goal = scorer or shared_scorer(), Goal(risk, confidence, n, adaptive)
    if scorer.calibration:
        raise InputError("calibrate with a scorer that has no calibration of its own")
    if plot:
        need_plots()
    chosen = choose_judge(judge, judge_model, judge_base_url)
    done = study_labelled(read_labelled(source, [method_of(scorer)], None, chosen), scorer, goal)
    for note in done.notes:
        warn(note, stacklevel=2)
    if plot:
        draw(done, Path(plot))
    return done.calibration


def study_labelled(labelled: Labelled, scorer: Scorer, goal: Goal) -> Study:
    rows, correct, faults, notes = [], [], [], labelled.notes()
    for fields, right, place in zip(labelled.rows, labelled.correct, labelled.places, strict=True):
        try:
            rows.append(parse_row(fields))
            correct.append(right)
        except InputError as error:
            faults.append(f"{place}: {error}")
    if not rows:
        raise InputError(f"no row can be scored ({faults[0]})")
    if faults:
        notes.append(
            f"Left out: {len(faults):,} rows that cannot be read (the first: {faults[0]})."
        )
    asked = [(row.question, row.context) for row in rows if row.question]
    if repeats := len(asked) - len(set(asked)):
        notes.append(
            f"{repeats:,} rows repeat another's question. The guarantee needs independent rows: "
            "remove the repeats unless your traffic repeats as often."
        )
    scoring = method_of(scorer), setup_of(scorer), partial(score_rows, scorer)
    return study(rows, np.array(correct), goal, *scoring, labelled.judge, notes)
