"""The distinct texts of one row: what each does, and how far any two agree."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from semuq._methods.match.v2.doubts import Doubts
from semuq._methods.match.v2.exact import Value, final_results, same_value
from semuq._methods.match.v2.fragments import likeness
from semuq._methods.match.v2.initialisms import spelled_out
from semuq._methods.match.v2.prose import Prose
from semuq._methods.match.v2.reading import Readers, gist
from semuq._models.reader.labels import ANSWER, EXPOSITION, HEDGED, NO_CLAIM, REFUSAL
from semuq._models.reader.readings import Floats
from semuq._support import once

TRUST = {ANSWER: 1.0, HEDGED: 0.75, REFUSAL: 0.0, NO_CLAIM: 1.0, EXPOSITION: 1.0}
AT_ONCE = 12  # texts that are all compared with each other
_ANCHORS = 6
_SMALL_TALK = 0.6  # the agreement of two texts that assert nothing
_WORKING = 0.3  # the part of two solutions' agreement that the numbers in their steps make up
_NUMBERS = re.compile(r"\d+")
_WITHOUT_RESULT = 0.25  # what is left of the agreement where only one text has a final result


class Replies:
    """`texts` are distinct, and the first of them count most: all are compared with those.

    With `counts`, how many samples each text stands for, a deep reader may be asked.
    """

    def __init__(
        self,
        readers: Readers,
        question: str | None,
        texts: Sequence[str],
        counts: Sequence[int] | None = None,
    ) -> None:
        self.texts, self._counts = texts, counts
        self._readers, self._question = readers, gist(question)
        self.results = results = final_results(question, texts)
        self._spelled = texts = texts if results else spelled_out(self._question, texts)
        self._fragments = None if results else readers.fragments.read(self._question, texts, counts)
        self.is_open = False
        if self._fragments:  # one that only repeats the question may well be no answer
            self.kinds = [HEDGED if f and f.only_echoes else ANSWER for f in self._fragments]
        elif not results:
            self.kinds, self.is_open = self._prose.kinds(), self._prose.is_open()
        else:
            kinds = [ANSWER] * len(texts) if all(results) else self._prose.kinds()
            self.kinds = [ANSWER if r else kind for kind, r in zip(kinds, results, strict=True)]

    @once
    def prose(self) -> Prose:
        """Of the texts as they are written."""
        if self._spelled is self.texts:
            return self._prose
        return Prose(self._readers, self._question, self.texts)

    @once
    def _prose(self) -> Prose:
        return Prose(self._readers, self._question, self._spelled)

    @once
    def agreement(self) -> Floats:
        """From 0 to 1 for two texts: how alike they are, times the lesser trust in them. To keep
        the cost linear, in a large row most pairs are NaN."""
        if HEDGED not in self.kinds and REFUSAL not in self.kinds:
            return self._alike
        trust = np.array([TRUST[kind] for kind in self.kinds], np.float32)
        agreement: Floats = self._alike * np.minimum(trust, trust[:, None])
        return agreement

    def likeness(self, text: int) -> Floats:
        """The agreement with each text, whether or not they hedge. Two refusals are alike."""
        declines = np.equal(self.kinds, REFUSAL)
        either, both = declines | declines[text], declines & declines[text]
        found: Floats = np.where(either, both, self._alike[text])
        return found

    def complete(self, text: int, others: Sequence[int]) -> None:
        """Compare the text with those of the others that were left out."""
        unknown = [other for other in others if np.isnan(self._alike[text, other])]
        for start in range(0, len(unknown), AT_ONCE - 1):
            some = unknown[start : start + AT_ONCE - 1]
            self._alike[text, some] = self._among([text, *some])[0, 1:]

    @once
    def _alike(self) -> Floats:
        if self.results or self._fragments or len(self.texts) == 1:
            return self._most_pairs()
        deep = None if self.is_open else self._readers.deep
        doubts = deep and self._counts and Doubts(deep, self._prose, self.kinds, self._counts)
        if doubts:
            doubts.settle_stances()
        alike = self._most_pairs()
        self._prose.weigh_swaps(alike)
        if doubts:
            doubts.settle_pairs(alike)
        return alike

    def _most_pairs(self) -> Floats:
        if (count := len(self.texts)) <= AT_ONCE:
            return self._among(range(count))
        alike = np.full((count, count), np.nan, np.float32)
        for start in range(_ANCHORS, count, AT_ONCE - _ANCHORS):
            some = [*range(_ANCHORS), *range(start, min(start + AT_ONCE - _ANCHORS, count))]
            alike[np.ix_(some, some)] = self._among(some)
        return alike

    def _among(self, some: Sequence[int]) -> Floats:
        if self._fragments:
            return likeness([self._fragments[text] for text in some])
        results = [self.results[text] for text in some] if self.results else []
        if len(some) == 1 or (results and all(results)):
            alike = np.zeros((len(some), len(some)), np.float32)
        else:
            alike = self._prose.likeness(some)
        if results:
            _weigh_results(alike, results, [self.texts[text] for text in some])
        if NO_CLAIM in self.kinds:
            idle = np.array([self.kinds[text] == NO_CLAIM for text in some])
            alike[idle] = alike[:, idle] = 0
            alike[np.ix_(idle, idle)] = _SMALL_TALK
        alike.flat[:: len(some) + 1] = 1
        return alike


def _weigh_results(alike: Floats, results: Sequence[Value | None], texts: Sequence[str]) -> None:
    numbers = [set(_NUMBERS.findall(text)) for text in texts]
    for (i, one), (j, other) in combinations(enumerate(results), 2):
        if one and other:
            same, a, b = same_value(one, other), numbers[i], numbers[j]
            working = len(a & b) / len(a | b) if a and b else same
            alike[i, j] = alike[j, i] = same + _WORKING * (working - same)
        elif one or other:
            alike[i, j] = alike[j, i] = alike[i, j] * _WITHOUT_RESULT
