"""Kernel language entropy: the von Neumann entropy of a graph kernel over the samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from semuq._errors import InputError
from semuq._methods.base import Measure, Setup
from semuq._methods.entailment import (
    Grouping,
    Inquiry,
    NliMethod,
    NliOptions,
    cluster,
    entropy,
    explanation,
)
from semuq._models.nli import Inference, Pair
from semuq._rows import Row

_HARD_WEIGHTS = {"contradiction": 0.0, "neutral": 0.5, "entailment": 1.0}


@dataclass(frozen=True, slots=True)
class KLEOptions(NliOptions):
    weights: Literal["soft", "hard"] = "soft"
    laplacian: Literal["plain", "normalised"] = "plain"
    kernel: Literal["heat", "matern"] = "heat"
    t: float = 0.3
    nu: float = 1.0
    kappa: float = 1.0
    scaled: bool = False


class KLE(NliMethod[KLEOptions]):
    name = "kle"
    version = 1
    title = "KLE"
    options_type = KLEOptions

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        for name in ("t", "nu", "kappa"):
            if not 0 < getattr(self.options, name) <= 1000:
                raise InputError(f"option {name}: must be above 0 and at most 1000")

    def inquire(self, row: Row, texts: list[str], explain: bool) -> Inquiry[Measure]:
        pairs = list(permutations(dict.fromkeys(texts), 2))
        found = dict(zip(pairs, (yield pairs), strict=True))
        weight = {pair: self._weight(inference) for pair, inference in found.items()}
        # A text entails itself, so the model is never asked about one.
        one_way = np.array([[weight.get((a, b), 1.0) for b in texts] for a in texts])
        value = kernel_entropy(one_way + one_way.T, self.options)
        because = explanation(row, _groups(texts, found)) if explain else None
        return Measure(value, explanation=because)

    def _weight(self, inference: Inference) -> float:
        if self.options.weights == "hard":
            return _HARD_WEIGHTS[inference.label]
        return inference.entailment + inference.neutral / 2


def kernel_entropy(weights: NDArray[np.float64], options: KLEOptions) -> float:
    """KLE of the graph with these symmetric edge weights, whose diagonal is ignored."""
    count = len(weights)
    weights = weights * (1 - np.eye(count))
    degrees = weights.sum(axis=1)
    laplacian = np.diag(degrees) - weights
    if options.laplacian == "normalised":
        root = np.sqrt(np.where(degrees > 0, degrees, 1))
        laplacian /= np.outer(root, root)

    values, vectors = np.linalg.eigh(laplacian)
    if options.kernel == "heat":
        spectrum = np.exp(-options.t * values)
    else:
        spectrum = (1 + values * options.kappa**2 / (2 * options.nu)) ** -options.nu
    kernel = (vectors * spectrum) @ vectors.T

    root = np.sqrt(kernel.diagonal())
    eigenvalues = np.linalg.eigvalsh(kernel / np.outer(root, root) / count)
    value = entropy(eigenvalues[eigenvalues > 1e-8])
    return value / math.log(count) if options.scaled else value


def _groups(texts: list[str], found: Mapping[Pair, Inference]) -> list[int]:
    """The groups that dse would form, from the inferences at hand."""
    inquiry = cluster(texts, Grouping())
    try:
        pairs = next(inquiry)
        while True:
            pairs = inquiry.send([found[pair] for pair in pairs])
    except StopIteration as stop:
        return list(stop.value)
