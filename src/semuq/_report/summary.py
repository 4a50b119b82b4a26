"""Trials brought together over their seeds."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TypeVar

from semuq._evaluation.comparison import Performance, Trial
from semuq._methods import find_method

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Estimate:
    """With one seed there is no error over seeds, so `error` is the bootstrap's, over rows."""

    auroc: float
    error: float
    seeds: int


def estimate(trials: Sequence[Trial], label: str) -> Estimate | None:
    """The mean AUROC over seeds; over LLMs too, where the trials have several."""
    by_seed = [
        defined
        for same_seed in grouped(trials, lambda trial: trial.seed).values()
        if (defined := [t.methods[label] for t in same_seed if t.methods[label].auroc is not None])
    ]
    means = [fmean(found.auroc or 0 for found in defined) for defined in by_seed]
    if len(means) > 1:
        return Estimate(fmean(means), stdev(means) / math.sqrt(len(means)), len(means))
    if means:
        errors = [found.auroc_standard_error or 0 for found in by_seed[0]]
        return Estimate(means[0], math.hypot(*errors) / len(errors), 1)
    return None


def is_defined(trial: Trial) -> bool:
    return any(found.auroc is not None for found in trial.methods.values())


def grouped(trials: Iterable[Trial], key: Callable[[Trial], Key]) -> dict[Key, list[Trial]]:
    groups: dict[Key, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def headline(trials: Sequence[Trial]) -> dict[str, Performance]:
    """Each method once, by its label, with the first of its embedders."""
    first: dict[str, str] = {}
    for label, found in trials[0].methods.items():
        first.setdefault(found.method, label)
    return {label: trials[0].methods[label] for label in first.values()}


def printed_name(method: str) -> str:
    """The method as papers spell it."""
    return find_method(method).title or method
