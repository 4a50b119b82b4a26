"""When more samples would not change the decision. No labels are used."""

from collections.abc import Sequence

import numpy as np

from semuq._calibration.curves import fit_chance
from semuq._calibration.rule import Round, Rule, Standings

SURE = 0.88
_SAMPLES_A_ROUND = 2


def rounds_up_to(samples: int) -> tuple[int, ...]:
    return (*range(_SAMPLES_A_ROUND, samples, _SAMPLES_A_ROUND), samples)


def fit_rule(standings: Standings, rounds: Sequence[int], threshold: float) -> Rule:
    """Stop at a round once it foretells, with chance `SURE`, the last round's decision."""
    whole = standings[~np.isnan(standings[:, -1])]
    accepted = whole[:, -1] <= threshold
    rule = []
    for samples, scores in zip(rounds[:-1], whole.T, strict=False):
        known = np.isfinite(scores)
        if not known.any():
            rule.append(Round(samples, None, None))
            continue
        values, chances = fit_chance(scores[known], accepted[known], ridge=0.001)
        accept, undecided = values[chances >= SURE], values[chances > 1 - SURE]
        rule.append(
            Round(
                samples,
                accept_up_to=float(accept[-1]) if len(accept) else None,
                reject_above=_between(values, len(undecided)),
            )
        )
    return (*rule, Round(rounds[-1], threshold, threshold))


def _between(values: Standings, count: int) -> float | None:
    """A bound that the first `count` values stay below; None unless others lie above it."""
    return float(values[count - 1 : count + 1].mean()) if 0 < count < len(values) else None
