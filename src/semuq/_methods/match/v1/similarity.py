"""Let a word partly support the words that the embedding table places near it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from semuq._methods.match.v1.reading import Reading
from semuq._methods.match.v1.tokens import NAME

_MOST_WORDS = 1500  # of a row, the commonest first; the rest must match exactly

# Support rises from 0 to 1 as the cosine goes from the floor to the floor plus the ramp. Two
# things have a higher floor than two framing words, since Chile is near Peru in any table.
_FLOOR = 0.2
_FLOOR_FOR_THINGS = 0.45
_RAMP = 0.4


def link_similar_words(readings: Sequence[Reading]) -> None:
    """Add to each reading's `support` the near words that the other readings have."""
    terms = {
        key: term
        for reading in readings
        for key, term in reading.terms.items()
        if term.token.vector is not None
    }
    if len(terms) > _MOST_WORDS:
        counts = Counter(key for reading in readings for key in reading.terms if key in terms)
        terms = {key: terms[key] for key, _ in counts.most_common(_MOST_WORDS)}
    if len(terms) < 2:
        return
    keys, found = list(terms), list(terms.values())
    vectors = np.array([term.token.vector for term in found])
    floors = np.array([_FLOOR + (_FLOOR_FOR_THINGS - _FLOOR) * term.salience for term in found])
    above = vectors @ vectors.T - np.minimum.outer(floors, floors)
    above.flat[:: len(found) + 1] = 0
    rows, columns = np.nonzero(above > 0)
    similar: dict[str, list[tuple[str, float]]] = {}
    for i, j, by in zip(
        rows.tolist(), columns.tolist(), above[rows, columns].tolist(), strict=True
    ):
        kind = found[i].kind
        if not kind or kind == NAME or kind != found[j].kind:
            similar.setdefault(keys[i], []).append((keys[j], by / _RAMP if by < _RAMP else 1.0))
    for reading in readings:
        support = reading.support
        for key in similar.keys() & reading.terms.keys():
            for near, degree in similar[key]:
                if degree > support.get(near, 0.0):
                    support[near] = degree
