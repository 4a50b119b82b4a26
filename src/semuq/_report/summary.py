"""Trials brought together over their seeds."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TypeVar

from semuq._evaluation.comparison import Difference, Performance, Trial
from semuq._evaluation.panel import spelled
from semuq._methods import find_method

Key = TypeVar("Key", bound=Hashable)
T = TypeVar("T")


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


def grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups: dict[Key, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def headline(trials: Sequence[Trial]) -> dict[str, Performance]:
    """Each method and version once, by its label, with the first of its embedders."""
    first: dict[str, str] = {}
    for label, found in trials[0].methods.items():
        first.setdefault(printed_name(found, trials), label)
    return {label: trials[0].methods[label] for label in first.values()}


def printed_name(found: Performance, trials: Sequence[Trial]) -> str:
    """The method as papers spell it."""
    name = spelled(found.settings, (each.settings for each in trials[0].methods.values()))
    return name.replace(found.method, find_method(found.method).title or found.method)


def differences(line: Sequence[Trial]) -> list[Difference]:
    """Each pair of methods over a line's seeds.

    Seeds share questions, so the interval is the mean of theirs, and does not narrow with more.
    """
    names = {label: printed_name(found, line) for label, found in headline(line).items()}
    pairs = grouped(
        (d for trial in line for d in trial.differences if {d.first, d.second} <= names.keys()),
        lambda difference: (names[difference.first], names[difference.second]),
    )
    return [
        Difference(*pair, fmean(d.auroc for d in each), (fmean(lows), fmean(highs)))
        for pair, each in pairs.items()
        for lows, highs in [zip(*(d.interval for d in each), strict=True)]
    ]
