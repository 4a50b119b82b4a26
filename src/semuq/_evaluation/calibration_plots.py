"""The reliability and risk-coverage plots of a calibration, on its own rows."""

from pathlib import Path
from typing import Any

import numpy as np

from semuq._calibration.certifying import Study
from semuq._calibration.rule import replay
from semuq._evaluation import style


def draw(study: Study, target: Path) -> None:
    with style.figure(7.2, 3.3) as figure:
        left, right = figure.subplots(1, 2)
        _reliability(left, study)
        _risk_coverage(right, study)
        style.save(figure, target)


def _reliability(axes: Any, study: Study) -> None:
    final = study.standings[:, -1]
    scored = ~np.isnan(final)
    predicted = np.interp(final[scored], *np.transpose(study.calibration.p_correct[-1]))
    bins = np.unique(np.minimum(predicted * 10, 9).astype(int), return_inverse=True)[1]
    sizes = np.bincount(bins)
    claimed, observed = (np.bincount(bins, v) / sizes for v in (predicted, study.correct[scored]))
    axes.plot([0, 1], [0, 1], **style.GUIDE)
    errors = np.sqrt(claimed * (1 - claimed) / sizes)
    axes.errorbar(claimed, observed, errors, marker="o", capsize=2)
    axes.set(title="Reliability", xlim=(0, 1), ylim=(0, 1))
    axes.set(xlabel="p_correct", ylabel="Share right (± 1 standard error)")


def _risk_coverage(axes: Any, study: Study) -> None:
    calibration, final, wrong = study.calibration, study.standings[:, -1], ~study.correct
    acceptable = np.isfinite(final)
    ties = np.unique(final[acceptable], return_inverse=True)[1]
    counts = np.bincount(ties).cumsum()
    rates = np.bincount(ties, wrong[acceptable]).cumsum() / counts
    axes.plot(counts / len(final), rates, label="Any threshold")
    axes.axhline(calibration.risk, label="Guaranteed", **style.GUIDE)
    accepted, _ = replay(calibration.rule, study.standings)
    axes.plot(accepted.mean(), wrong[accepted].mean(), "o", markersize=7, label="Certified rule")
    axes.set(title="Risk and coverage", xlim=(0, 1), ylim=(0, None))
    axes.set(xlabel="Share of answers accepted", ylabel="Error rate of accepted answers")
    axes.legend(loc="lower right")
