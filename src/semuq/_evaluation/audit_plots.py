"""An audit's picture: the error rates beside the guarantee, and the scores then and now."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from semuq._calibration.audit import ErrorRate
from semuq._calibration.calibration import Calibration
from semuq._calibration.rule import Standings
from semuq._evaluation import style

_MOST_RATES = 16
_BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 3, "columnspacing": 1}


def draw(
    calibration: Calibration, rates: Mapping[str, ErrorRate], standings: Standings, target: Path
) -> None:
    known = [(name, errors) for name, errors in rates.items() if errors.labelled][:_MOST_RATES]
    with style.figure(8 if known else 4.8, max(3.6, 1.4 + 0.3 * len(known))) as figure:
        *left, right = figure.subplots(1, 2 if known else 1, squeeze=False)[0]
        for axes in left:
            _error_rates(axes, known, calibration.risk)
        _scores(right, calibration, standings[np.isfinite(standings)])
        style.save(figure, target)


def _error_rates(axes: Any, rates: list[tuple[str, ErrorRate]], risk: float) -> None:
    for place, (_, errors) in enumerate(rates):
        axes.plot(errors.interval, [place, place], color=style.COLOURS[0])
        axes.plot(errors.rate, place, "o", color=style.COLOURS[0], clip_on=False)
    axes.axvline(risk, label="Guaranteed", **style.GUIDE)
    names = (f"{textwrap.fill(name[:48], 24)} ({errors.labelled:,})" for name, errors in rates)
    axes.set_yticks(range(len(rates)), list(names))
    axes.set(title="Accepted answers that are wrong", xlabel="Share, with its 95% interval")
    axes.set(xlim=(0, None), ylim=(len(rates) - 0.5, -0.5))
    axes.legend(**_BELOW)


def _scores(axes: Any, calibration: Calibration, scores: Standings) -> None:
    if len(scores):
        axes.ecdf(scores, label="These rows")
    if calibration.evidence.scores:
        axes.plot(*np.transpose(calibration.evidence.scores), "o", label="The calibration's")
    axes.axvline(calibration.threshold, label="Threshold", **style.GUIDE)
    axes.set(title="Scores", xlabel="Uncertainty", ylabel="Share at or below", ylim=(0, 1.03))
    axes.legend(**_BELOW)
