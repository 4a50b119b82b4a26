"""Fit how the chance of an outcome falls as the score rises."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_KNOTS = 41


def fit_chance(
    scores: Floats, outcomes: NDArray[np.bool_], ridge: float = 0.1
) -> tuple[Floats, Floats]:
    """The distinct scores in order, and the outcome's chance at each.

    This is logistic regression on the score's rank, so it suits every method's scale, and its
    two parameters need few rows. The curve never rises.
    """
    values, place, counts = np.unique(scores, return_inverse=True, return_counts=True)
    rank = (counts.cumsum() - counts / 2) / len(scores)
    features = np.column_stack([np.ones(len(values)), rank - 0.5])
    # Platt's targets keep the fit finite where every outcome is the same.
    yes, no = outcomes.sum(), (~outcomes).sum()
    wins = np.bincount(place, np.where(outcomes, (yes + 1) / (yes + 2), 1 / (no + 2)))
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


def fit_p_correct(standings: Floats, correct: NDArray[np.bool_]) -> tuple[tuple[float, float], ...]:
    """Points (score, chance that the answer is right), to be joined by straight lines."""
    scored = np.isfinite(standings)
    scores = standings[scored]
    values, chances = fit_chance(scores, correct[scored])
    knots = np.quantile(scores, np.linspace(0, 1, _KNOTS), method="inverted_cdf")
    kept = np.unique(np.searchsorted(values, knots))
    return tuple((float(values[i]), round(float(chances[i]), 4)) for i in kept)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
