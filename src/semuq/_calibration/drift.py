"""Do newer rows score as the calibration's did? No labels are needed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semuq._calibration.calibration import Evidence
from semuq._calibration.rule import Standings
from semuq._calibration.significance import p_same_share, p_same_spread, shares_up_to


@dataclass(frozen=True)
class Shift:
    """A share then and now. `then` and `p_value` are None where the calibration did not keep it.

    For the scores it is the share at or below the score `at`, where the two differ most.
    """

    then: float | None
    now: float | None
    p_value: float | None = None
    at: float | None = None


def shifts(then: Evidence, standings: Standings, accepted: NDArray[np.bool_]) -> dict[str, Shift]:
    """`standings` has each row's score in the round that decided it."""
    scores = standings[np.isfinite(standings)]

    def share(before: int | None, now: int) -> Shift:
        if before is None:
            return Shift(None, now / len(standings))
        p_value = p_same_share((before, then.rows), (now, len(standings)))
        return Shift(before / then.rows, now / len(standings), p_value)

    return {
        "accepted": share(round(then.accepted_share * then.rows), int(accepted.sum())),
        "unscored": share(then.unscored, len(standings) - len(scores)),
        "scores": _spread(then, scores),
    }


def _spread(then: Evidence, scores: Standings) -> Shift:
    if not (then.scores and len(scores)):
        return Shift(None, None)
    edges, before = np.transpose(then.scores)
    now = shares_up_to(scores, edges)
    widest = np.abs(now - before).argmax()
    distance = abs(now[widest] - before[widest])
    p_value = p_same_spread(distance, then.rows - (then.unscored or 0), len(scores))
    return Shift(float(before[widest]), float(now[widest]), p_value, float(edges[widest]))
