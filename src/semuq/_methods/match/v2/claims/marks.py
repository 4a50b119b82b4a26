"""Turn each word's fault into the spans to show."""

from collections.abc import Iterator

import numpy as np

from semuq._methods.match.v2.claims.places import Place
from semuq._methods.match.v2.claims.support import Claim, Floats
from semuq._results import Span

_OF_THE_WORST = 0.5
_SLIGHT = 0.5  # the weight of the words between two marks that one mark covers too


def marks(answer: str, place: Place, claim: Claim, faults: Floats) -> Iterator[Span]:
    """The words that are nearly as much at fault as the worst. A field or a row is marked whole."""
    if answer[place.start : place.end] != claim.text or not faults.any():
        yield Span(answer[place.start : place.end], place.start, place.end)
        return
    marked = np.flatnonzero(faults >= _OF_THE_WORST * faults.max())
    before = np.cumsum(claim.weights)
    apart = before[marked[1:] - 1] - before[marked[:-1]] > _SLIGHT
    for run in np.split(marked, np.flatnonzero(apart) + 1):
        start, end = (place.start + int(at) for at in (claim.starts[run[0]], claim.ends[run[-1]]))
        yield Span(answer[start:end], start, end)
