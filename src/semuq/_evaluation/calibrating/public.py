"""Calibrating from Python."""

import os
from pathlib import Path
from typing import Any
from warnings import warn

from semuq._calibration.calibration import Calibration
from semuq._evaluation.calibrating.plots import draw
from semuq._evaluation.calibrating.study import check_request, study
from semuq._evaluation.style import need_plots
from semuq._labels.labelled import read_labelled
from semuq._labels.llm_judge import choose_judge
from semuq._scorer import Scorer, shared_scorer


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
    scorer = scorer or shared_scorer()
    check_request(scorer, risk, confidence, n)
    if plot:
        need_plots()
    labelled = read_labelled(source, None, choose_judge(judge, judge_model, judge_base_url))
    done = study(labelled, scorer, risk, confidence, n, adaptive)
    for note in done.notes:
        warn(note, stacklevel=2)
    if plot:
        draw(done, Path(plot))
    return done.calibration
