"""When labels that arrive one by one may be tested.

Testing after every label, and stopping at the first pass, would certify a rule that is too
risky far more often than the confidence allows. So the labels are tested only at counts that
are fixed before the first one is given, and those tests share the chance of a false certificate.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from semuq._calibration.significance import fewest_rows

_FIRST, _GROWTH = 4, 1.5  # the first count is that many times the fewest rows that could pass
_SPENT, _SPENT_ON_ALL = 1 / 3, 3 / 4  # of the chance that earlier looks have left


class Look(NamedTuple):
    """The first `labels` labels are tested at this `confidence`."""

    labels: int
    confidence: float


def looks(risk: float, confidence: float, pool: int, at_once: bool = False) -> Iterator[Look]:
    """Endless looks whose chances of a false certificate add up to less than 1 - `confidence`.

    `pool` is how many rows there were to label at the start; one look falls on the last of them.
    With `at_once` there are other labels already, and the first look needs no new one.
    """
    left, last = 1 - confidence, -1
    labels = 0 if at_once else _FIRST * fewest_rows(risk, confidence)
    if not at_once and pool < fewest_rows(risk, 1 - left * _SPENT_ON_ALL):
        pool = 0  # so few could not pass
    while True:
        labels = pool if max(last, 0) < pool < labels else labels
        spent = left * (_SPENT_ON_ALL if labels == pool else _SPENT)
        yield Look(labels, 1 - spent)
        left, last = left - spent, labels
        labels = max(math.ceil(labels * _GROWTH), _FIRST * fewest_rows(risk, confidence))
