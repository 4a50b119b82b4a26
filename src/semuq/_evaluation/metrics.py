"""How well uncertainty finds wrong answers. Wrong answers are the positive class throughout.

Every function needs both right and wrong answers: ask `why_undefined` first. They are plain NumPy
so that `semuq evaluate` runs in the base install.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Scores = Sequence[float] | NDArray[np.float64]
Labels = Sequence[bool] | NDArray[np.bool_]

RESAMPLES = 1000


def why_undefined(correct: Labels) -> str | None:
    """Why these rows cannot rank a method, or None when they can."""
    right = int(np.sum(correct))
    if len(correct) == 0:
        return "no row has both a verdict and a score"
    if right in (0, len(correct)):
        kind = "right" if right else "wrong"
        return f"every answer is {kind}, and the metrics need both right and wrong answers"
    return None


def auroc(uncertainty: Scores, correct: Labels) -> float:
    """The chance that a wrong answer scores above a right one; a tie counts half."""
    ranks, right = _ranks(uncertainty), np.asarray(correct, dtype=bool)
    return _area(ranks[right], ranks[~right])


def resampled_aurocs(uncertainty: Scores, correct: Labels) -> NDArray[np.float64]:
    """AUROC on bootstrap resamples, drawn within each class so that every one is defined.

    The same labels always give the same resamples, so two methods' results pair up: the
    `interval` of their difference is the paired interval.
    """
    ranks, right = _ranks(uncertainty), np.asarray(correct, dtype=bool)
    classes = ranks[right], ranks[~right]
    random = np.random.default_rng(0)
    return np.array(
        [_area(*(random.choice(rows, len(rows)) for rows in classes)) for _ in range(RESAMPLES)]
    )


def interval(resampled: NDArray[np.float64]) -> tuple[float, float]:
    """The middle 95% of a bootstrap distribution."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)


def aurac(uncertainty: Scores, correct: Labels) -> float:
    """The mean, over k, of the accuracy on the k most certain answers."""
    return float(_accuracy_curve(uncertainty, correct).mean())


def prr(uncertainty: Scores, correct: Labels, max_rejected: float = 1.0) -> float:
    """The share of an oracle's gain in AURAC over chance that the scores achieve."""
    right = np.asarray(correct, dtype=np.float64)
    # An oracle gains nothing until one answer is rejected, so that point is always included.
    start = min(int(len(right) * (1 - max_rejected)), len(right) - 2)
    achieved, oracle = (
        _accuracy_curve(scores, correct)[start:].mean() for scores in (uncertainty, -right)
    )
    return float((achieved - right.mean()) / (oracle - right.mean()))


def _ranks(uncertainty: Scores) -> NDArray[np.intp]:
    # Scores that differ only by rounding error, such as one sum taken in two orders, are ties.
    return np.unique(np.round(uncertainty, 12), return_inverse=True)[1]


def _area(right_ranks: NDArray[np.intp], wrong_ranks: NDArray[np.intp]) -> float:
    right_at = np.bincount(right_ranks, minlength=wrong_ranks.max() + 1)
    beaten = np.cumsum(right_at) - right_at / 2
    return float(beaten[wrong_ranks].mean() / len(right_ranks))


def _accuracy_curve(uncertainty: Scores, correct: Labels) -> NDArray[np.float64]:
    """Tied rows take their group's accuracy, so the order of the rows does not matter."""
    ranks = _ranks(uncertainty)
    sizes = np.bincount(ranks)
    accuracy = np.bincount(ranks, weights=np.asarray(correct, dtype=np.float64)) / sizes
    return np.cumsum(np.repeat(accuracy, sizes)) / np.arange(1, len(ranks) + 1)
