"""The rule that accepts or rejects an answer. Calibrating and deploying run this same code."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semuq._codes import Flag
from semuq._results import Result

NEVER_ACCEPTED = frozenset({Flag.REFUSED, Flag.EMPTY_ANSWER})

# One line a row and one column a round: the score after that round, infinity where the answer can
# never be accepted, and NaN where the row has too few usable samples for the round.
Standings = NDArray[np.float64]
Indices = NDArray[np.intp]
Outcome = tuple[NDArray[np.bool_], Indices]  # which rows are accepted, and each one's last round


@dataclass(frozen=True, slots=True)
class Round:
    """With `samples` usable samples: accept, reject, or else go on. None means never."""

    samples: int
    accept_up_to: float | None
    reject_above: float | None


Rule = tuple[Round, ...]


def standing(result: Result, samples: int) -> float:
    """The score as a rule sees it, without the last digits, which differ between processors."""
    if result.n_samples < samples:
        return np.nan
    if result.uncertainty is None or not NEVER_ACCEPTED.isdisjoint(result.flags):
        return np.inf
    return round(result.uncertainty, 9)


def follow(rule: Rule, rows: int, standings: Callable[[int, Indices], Standings]) -> Outcome:
    """Take rows through the rounds. `standings(round, rows)` is asked only of undecided rows."""
    accepted, stopped = np.zeros(rows, dtype=bool), np.zeros(rows, dtype=np.intp)
    undecided = np.arange(rows)
    for number, step in enumerate(rule):
        now, stopped[undecided] = standings(number, undecided), number
        accepted[undecided] = now <= (-np.inf if step.accept_up_to is None else step.accept_up_to)
        rejected = now > (np.inf if step.reject_above is None else step.reject_above)
        undecided = undecided[np.isfinite(now) & ~accepted[undecided] & ~rejected]
    return accepted, stopped


def replay(rule: Rule, standings: Standings) -> Outcome:
    return follow(rule, len(standings), lambda number, rows: standings[rows, number])
