"""Exact tests and intervals for counts, in plain NumPy so that the base install has them."""

import math

import numpy as np
from numpy.typing import NDArray


def p_value(accepted: int, wrong: int, risk: float) -> float:
    """The chance of so few wrong answers if their true rate were `risk`."""
    k = np.arange(wrong + 1)
    ways = _log_ways(accepted, wrong)
    return float(np.exp(ways + k * math.log(risk) + (accepted - k) * math.log1p(-risk)).sum())


def p_too_many(accepted: int, wrong: int, risk: float) -> float:
    """The chance of so many wrong answers if their true rate were `risk`."""
    return p_value(accepted, accepted - wrong, 1 - risk)


def fewest_rows(risk: float, confidence: float) -> int:
    """How many accepted rows the guarantee needs when none of them is wrong."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-risk))


def rate_interval(count: int, hits: int, tail: float) -> tuple[float, float]:
    """Clopper and Pearson's interval, which misses the true rate by at most `tail` each way."""
    return 1 - _upper_bound(count, count - hits, tail), _upper_bound(count, hits, tail)


def p_same_share(first: tuple[int, int], second: tuple[int, int]) -> float:
    """Fisher's exact test, as twice its smaller tail. Each side is its hits and its rows."""
    (seen, rows), (others, other_rows) = first, second
    hits = seen + others
    possible = np.arange(max(0, hits - other_rows), min(hits, rows) + 1)
    ways = _log_ways(rows, rows)[possible] + _log_ways(other_rows, other_rows)[hits - possible]
    chances = np.exp(ways - ways.max())
    smaller = min(chances[possible <= seen].sum(), chances[possible >= seen].sum())
    return min(1.0, float(2 * smaller / chances.sum()))


def p_same_spread(distance: float, rows: int, other_rows: int) -> float:
    """Kolmogorov and Smirnov's test, from the widest gap between two cumulative shares."""
    return min(1.0, 2 * math.exp(-2 * distance**2 * rows * other_rows / (rows + other_rows)))


def shares_up_to(scores: NDArray[np.float64], edges: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.searchsorted(np.sort(scores), edges, side="right") / len(scores)


def _log_ways(count: int, most: int) -> NDArray[np.float64]:
    """The logarithms of `count` choose 0, 1 ... `most`."""
    k = np.arange(most)
    return np.concatenate([[0.0], np.log((count - k) / (k + 1)).cumsum()])


def _upper_bound(count: int, hits: int, tail: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if p_value(count, hits, middle) > tail else (low, middle)
    return high
