"""Join the parts' scores into one, and fit the weights that do it."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

PARTS = ("match", "ground", "logprob", "judge")
WEIGHTS = Path(__file__).with_name("weights.json")

_EDGE = 0.02  # keeps the logit of 0 and 1 finite, so that no part can be infinitely sure
_PRIOR = 2.0  # how firmly a fit holds to the weights that it starts from
_LEAST = 0.01


@cache
def shipped() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_bytes())
    return weights


def blended(parts: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """A weighted mean of logits, so one part alone keeps its score.

    Nothing outvotes the passages: a model can be wrong in the same way every time, and sure of it.
    """
    total = sum(weights[name] for name in parts)
    mean = sum(weights[name] * _logit(score) for name, score in parts.items()) / total
    score = (1 + 2 * _EDGE) / (1 + math.exp(-mean)) - _EDGE
    if (ground := parts.get("ground", 0.0)) >= 0.5:
        score = max(score, ground)
    return round(min(max(score, 0.0), 1.0), 9)


def fit_options(parts: Sequence[Mapping[str, float]], wrong: Sequence[bool]) -> dict[str, Any]:
    """The parts that most rows have, which then become required, and their weights."""
    names = [name for name in PARTS if 2 * sum(name in row for row in parts) > len(parts)]
    if not names:
        return {}
    whole = [at for at, row in enumerate(parts) if all(name in row for name in names)]
    start = {name: shipped()[name] for name in names}
    weights = fit_weights([parts[at] for at in whole], [wrong[at] for at in whole], start)
    return {"weights": weights, "parts": names}


def fit_weights(
    parts: Sequence[Mapping[str, float]], wrong: Sequence[bool], start: Mapping[str, float]
) -> dict[str, float]:
    """Logistic regression with positive weights, drawn towards `start`, one weight at a time."""
    table = np.array([[*(_logit(row[name]) for name in start), 1.0] for row in parts])
    table = table.reshape(-1, len(start) + 1)
    prior = np.array([*start.values(), 0.0])
    least = [_LEAST] * len(start) + [-math.inf]
    weights, labels = prior.copy(), np.array(wrong, float)
    for _ in range(200):
        for at, column in enumerate(table.T):
            errors = 1 / (1 + np.exp(-table @ weights)) - labels
            slope = errors @ column + _PRIOR * (weights[at] - prior[at])
            weights[at] = max(weights[at] - slope / (column @ column / 4 + _PRIOR), least[at])
    shares = weights[:-1] / weights[:-1].sum()
    return {name: round(float(share), 4) for name, share in zip(start, shares, strict=True)}


def _logit(score: float) -> float:
    return math.log((score + _EDGE) / (1 - score + _EDGE))
