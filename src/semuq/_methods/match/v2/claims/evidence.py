"""Choose the few places in the passages that bear on a claim."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semuq._methods.match.v2.claims.places import Place, places, size, together
from semuq._methods.match.v2.claims.support import Claim, Floats, Index, Words
from semuq._methods.match.v2.claims.values import measures, unmatched

_BUDGET = 440  # bytes of evidence for one claim
_GAP = 130  # bytes between two chosen places that are read too
_GAP_PLACES = 5
_LEAST_GAIN = 0.06  # of the claim's weight
_AGAIN = 0.15  # a word already matched still counts, so that rival places are read side by side
_NEARBY = 0.3  # what a word counts for in the place before, or elsewhere in the passage
_ASKED = 0.4  # what the question counts for beside the claim


class Evidence(NamedTuple):
    """`chosen` places in reading order. The arrays have a row for each word of the claim."""

    chosen: list[Place]
    matches: Floats  # in each chosen place
    relevance: Floats  # of each chosen place, to the question
    anywhere: Floats
    phrased: Floats


class Passages:
    def __init__(self, reader: Words, passages: Sequence[str], asked: Claim) -> None:
        self._places = places(passages) or [Place(0, 0, 0, "")]
        self._index = Index(reader, [together([place]) for place in self._places])
        self._sizes = np.array([size(place.text) + 1 for place in self._places])
        owners = [place.passage for place in self._places]
        _, self._firsts, self._owners = np.unique(owners, True, True)
        self._fields = {(p.record, p.key): at for at, p in enumerate(self._places) if p.key}
        matches = self._index.matches(asked) ** 2
        self._relevance = _shares(asked, matches) @ self._in_context(matches)

    def evidence(self, claim: Claim) -> Evidence:
        matches = self._index.matches(claim)
        chosen = self._with_values(claim, self._choose(claim, matches**2))
        chosen = self._filled(self._with_rivals(chosen))
        return Evidence(
            [self._places[index] for index in chosen],
            matches[:, chosen],
            self._relevance[chosen],
            matches.max(axis=1),
            np.asarray(self._index.phrases(claim).any(axis=1), float),
        )

    def _in_context(self, matches: Floats) -> Floats:
        passage = np.maximum.reduceat(matches, self._firsts, axis=1)[:, self._owners]
        before = np.roll(matches, 1, axis=1)
        before[:, self._firsts] = 0
        widened: Floats = np.maximum(matches, _NEARBY * (passage + before))
        return widened

    def _choose(self, claim: Claim, matches: Floats) -> list[int]:
        """Greedily, by what each place adds for its size."""
        shares = _shares(claim, matches)
        asked = _ASKED * self._relevance / min(1, max(claim.weights.sum(), 0.1) / 2)
        chosen = [int(np.argmax(shares @ self._in_context(matches) + asked))]
        worth = (100 / (self._sizes + 50)) ** 0.4
        while True:
            covered = matches[:, chosen].max(axis=1, keepdims=True)
            gains = shares @ (np.maximum(matches - covered, 0) + _AGAIN * matches)
            gains = (gains + np.maximum(asked - asked[chosen].max(), 0)) * worth
            gains[chosen] = 0
            gains[self._sizes > _BUDGET + _GAP - self._sizes[chosen].sum()] = 0
            if gains.max() < _LEAST_GAIN or self._sizes[chosen].sum() > _BUDGET - _GAP:
                return sorted(chosen)
            chosen.append(int(gains.argmax()))

    def _with_values(self, claim: Claim, chosen: list[int]) -> list[int]:
        """With a neighbour that has one of the claim's values in other words, if that is needed."""
        near = {at + step for at in chosen for step in (-1, 1) if 0 <= at + step < len(self._sizes)}
        lacking = unmatched(measures(claim.text), together([self._places[at] for at in chosen]))
        for at in sorted(near - set(chosen)):
            if len(unmatched(lacking, self._places[at].text)) < len(lacking):
                return sorted([*chosen, at])
        return chosen

    def _with_rivals(self, chosen: list[int]) -> list[int]:
        """A field read in one record is read in the others too, or it could pass as theirs."""
        found = [self._places[index] for index in chosen]
        rivals = {self._fields.get((a.record, b.key), chosen[0]) for a in found for b in found}
        wider = sorted({*chosen, *rivals})
        return wider if self._sizes[wider].sum() <= _BUDGET + _GAP else chosen

    def _filled(self, chosen: list[int]) -> list[int]:
        """With what lies in the short gaps, such as the days between Monday and Friday."""
        room, filled = _BUDGET + _GAP - self._sizes[chosen].sum(), chosen[:1]
        for index in chosen[1:]:
            gap = self._sizes[filled[-1] + 1 : index]
            alike = self._places[index].record == self._places[filled[-1]].record
            if alike and 1 < len(gap) <= _GAP_PLACES and gap.sum() <= min(_GAP, room):
                room -= gap.sum()
                filled += range(filled[-1] + 1, index)
            filled.append(index)
        return filled


def _shares(claim: Claim, matches: Floats) -> Floats:
    """What each word counts for: the more, the rarer it is in the language and in the passages."""
    weights = claim.weights * np.log1p(matches.shape[1] / (1 + (matches > 0.5).sum(axis=1)))
    shares: Floats = weights / (weights.sum() + 1e-9)
    return shares
