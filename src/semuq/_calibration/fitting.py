"""Curves over the score: the chance of being right, and when more samples would change nothing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from semuq._calibration.calibration import Curve
from semuq._calibration.rule import Round, Rule, Standings

SURE = 0.88
_SAMPLES_A_ROUND = 2
_KNOTS = 41
# Evidence that needs no samples rejects few rows, and with Platt's full doubt a dozen of them could
# never make an early rejection `SURE`.
_LITTLE_DOUBT = 0.1


def fit_chance(
    scores: Standings, outcomes: NDArray[np.bool_], ridge: float = 0.1, doubt: float = 1.0
) -> tuple[Standings, Standings]:
    """The distinct scores in order, and the outcome's chance at each.

    This is logistic regression on the score's rank, so it suits every method's scale, and its
    two parameters need few rows. The curve never rises.
    """
    values, place, counts = np.unique(scores, return_inverse=True, return_counts=True)
    rank = (counts.cumsum() - counts / 2) / len(scores)
    features = np.column_stack([np.ones(len(values)), rank - 0.5])
    # Platt's targets keep the fit finite where every outcome is the same.
    yes, no = outcomes.sum(), (~outcomes).sum()
    wins = np.bincount(place, np.where(outcomes, 1 - doubt / (yes + 2), doubt / (no + 2)))
    penalty = np.diag([1e-9, ridge])
    weights = np.zeros(2)
    for _ in range(50):  # Newton's method
        chance = _sigmoid(features @ weights)
        gradient = features.T @ (wins - counts * chance) - penalty @ weights
        curvature = (features.T * counts * chance * (1 - chance)) @ features + penalty
        step = np.linalg.solve(curvature, gradient)
        weights += step
        if np.abs(step).max() < 1e-8:
            break
    if weights[1] > 0:
        return values, np.full(len(values), wins.sum() / len(scores))
    return values, _sigmoid(features @ weights)


def fit_p_correct(standings: Standings, correct: NDArray[np.bool_]) -> Curve:
    """Points (score, chance that the answer is right), to be joined by straight lines."""
    scored = np.isfinite(standings)
    scores = standings[scored]
    values, chances = fit_chance(scores, correct[scored])
    knots = np.quantile(scores, np.linspace(0, 1, _KNOTS), method="inverted_cdf")
    kept = np.unique(np.searchsorted(values, knots))
    return tuple((float(values[i]), round(float(chances[i]), 4)) for i in kept)


def _sigmoid(logits: Standings) -> Standings:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def rounds_up_to(samples: int) -> tuple[int, ...]:
    return (*range(_SAMPLES_A_ROUND, samples, _SAMPLES_A_ROUND), samples)


def fit_rule(standings: Standings, rounds: Sequence[int], threshold: float) -> Rule:
    """Stop at a round once it foretells, with chance `SURE`, the last round's decision."""
    whole = standings[~np.isnan(standings[:, -1])]
    accepted = whole[:, -1] <= threshold
    doubt = _LITTLE_DOUBT if rounds[0] == 0 else 1
    rule = []
    for samples, scores in zip(rounds[:-1], whole.T, strict=False):
        known = np.isfinite(scores)
        if not known.any():
            rule.append(Round(samples, None, None))
            continue
        values, chances = fit_chance(scores[known], accepted[known], ridge=0.001, doubt=doubt)
        accept, undecided = values[chances >= SURE], values[chances > 1 - SURE]
        up_to = float(accept[-1]) if len(accept) else None
        rule.append(Round(samples, up_to, reject_above=_between(values, len(undecided))))
    return (*rule, Round(rounds[-1], threshold, threshold))


def _between(values: Standings, count: int) -> float | None:
    """A bound that the first `count` values stay below; None unless others lie above it."""
    return float(values[count - 1 : count + 1].mean()) if 0 < count < len(values) else None
