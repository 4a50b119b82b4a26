"""Tell a claim from a greeting, an offer of help or "the passages do not say", by its words."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from semuq._methods.match.v2.claims.fitted import sigmoid
from semuq._methods.match.v2.claims.support import Claim, Floats, pairs
from semuq._models.reader.words import STEM

WEIGHTS = Path(__file__).with_name("chatter.npy")
SLOTS = 1 << 14
_TRAITS = 8


def asserts(claim: Claim) -> float:
    """The chance that the sentence asserts something."""
    slots, values = features(claim)
    return float(sigmoid(_weights()[slots] @ values))


def features(claim: Claim) -> tuple[NDArray[np.int64], Floats]:
    """Some traits of the whole sentence, then its stems and their pairs, as slots and values."""
    count, last = len(claim.rows), claim.text.rstrip("*_ ")[-1:]
    traits = [1, np.log1p(count), np.log1p(claim.weights.sum()), claim.names.any()]
    traits += [claim.numbers.any(), last in "?？؟", last in "!！", last in ":："]
    hashes = np.concatenate([claim.rows[:, STEM], pairs(claim.rows)])
    slots = np.concatenate([np.arange(_TRAITS), _TRAITS + hashes * 40503 // 7 % (SLOTS - _TRAITS)])
    return slots, np.concatenate([traits, np.full(2 * count, max(count, 1) ** -0.5)])


@cache
def _weights() -> Floats:
    weights: Floats = np.load(WEIGHTS).astype(float)
    return weights
