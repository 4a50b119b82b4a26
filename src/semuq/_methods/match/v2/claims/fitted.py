"""The few coefficients that turn what is measured of a claim into its uncertainty."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

WEIGHTS = Path(__file__).with_name("weights.json")

Features = dict[str, Any]  # each a number, or an array with one for each claim


@cache
def coefficients() -> dict[str, Any]:
    found: dict[str, Any] = json.loads(WEIGHTS.read_bytes())
    return found


def weighed(features: Features, weights: Mapping[str, float]) -> Any:
    return weights["bias"] + sum(weights[name] * value for name, value in features.items())


def sigmoid(logit: Any) -> Any:
    return np.exp(-np.logaddexp(0, -logit))
