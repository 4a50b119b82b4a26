"""The rule that accepts or rejects an answer. Calibrating and deploying run this same code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semuq._results import Result

NEVER_ACCEPTED = frozenset({"refused", "empty_answer"})

# One line a row and one column a round: the score after that round, infinity where the answer can
# never be accepted, and NaN where the row has too few usable samples for the round.
Standings = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Round:
    """With `samples` usable samples: accept, reject, or else go on. None means never."""

    samples: int
    accept_up_to: float | None
    reject_above: float | None

    def accepts(self, standing: Standings | float) -> NDArray[np.bool_]:
        return np.less_equal(standing, -np.inf if self.accept_up_to is None else self.accept_up_to)

    def rejects(self, standing: Standings | float) -> NDArray[np.bool_]:
        bound = np.finfo(float).max if self.reject_above is None else self.reject_above
        return np.greater(standing, bound)


Rule = tuple[Round, ...]


def standing(result: Result) -> float:
    """The score as a rule sees it, without the last digits, which differ between processors."""
    if result.uncertainty is None or not NEVER_ACCEPTED.isdisjoint(result.flags):
        return np.inf
    return round(result.uncertainty, 9)


def replay(
    rule: Sequence[Round], standings: Standings
) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    """Which rows are accepted, and the round at which each stops."""
    accepts = np.column_stack([r.accepts(s) for r, s in zip(rule, standings.T, strict=True)])
    stops = accepts | np.column_stack(
        [r.rejects(s) for r, s in zip(rule, standings.T, strict=True)]
    )
    stops[:, -1] = True
    stopped = stops.argmax(axis=1)
    return accepts[np.arange(len(stopped)), stopped], stopped
