"""The distinct texts of one row: what each says, and how far any two agree."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from semuq._methods.match.v2.amounts import Placed, values_in_focus, with_values
from semuq._methods.match.v2.exact import final_results, same_value
from semuq._methods.match.v2.reading import Readers, excerpt, gist
from semuq._models.reader.labels import ANSWER, EXPOSITION, HEDGED, NO_CLAIM, REFUSAL
from semuq._models.reader.quick import Floats, Indices, Readings, strongest
from semuq._models.reader.words import Words

TRUST = {ANSWER: 1.0, HEDGED: 0.75, REFUSAL: 0.0, NO_CLAIM: 1.0, EXPOSITION: 1.0}
SMALL_TALK = 0.6  # the agreement of two texts that assert nothing
WITHOUT_RESULT = 0.5  # what is left of the agreement where only one text has a final result
_AT_ONCE = 12
_ANCHORS = 6
MOST_OPINIONS = 0
SURE = 0.9
OPINION = 0.5
_OPINION_CHARS = 160
_EXPOSITION_WORDS = 25


class Replies:
    """`texts` are distinct, and the first of them count most: all are compared with those."""

    def __init__(self, readers: Readers, question: str | None, texts: Sequence[str]) -> None:
        self.texts, self.question, self._readers = texts, gist(question), readers
        self.results = final_results(question, texts)
        self.is_open, self._deep = False, readers.deep
        if self.results and all(self.results):
            self.kinds = [ANSWER] * len(texts)
            return
        if not self.results and (bare := readers.bare(texts)):
            self.readings, self.kinds, self._deep = bare, [ANSWER] * len(texts), None
            return
        readings = self.readings
        long = readings.bounds[-1] - readings.bounds[0] > _EXPOSITION_WORDS * len(texts)
        self.is_open = bool(long and not self.results and readings.kind[:, EXPOSITION].mean() > 0.5)
        if not (self.is_open or self.results):
            readers.deepen(self.question, texts, readings)
        self.kinds = readings.kind.argmax(1).tolist()
        for text, result in enumerate(self.results or ()):
            self.kinds[text] = ANSWER if result else self.kinds[text]

    @cached_property
    def readings(self) -> Readings:
        return self._readers.quick.read(self.question, self.texts)

    @cached_property
    def trust(self) -> Floats:
        """How far each text agrees with itself: a refusal not at all."""
        return np.array([TRUST[kind] for kind in self.kinds], np.float32)

    @cached_property
    def agreement(self) -> Floats:
        """From 0 to 1 for two texts. To keep the cost linear, in a large row most pairs are NaN."""
        count = len(self.texts)
        if count <= _AT_ONCE:
            agreement = self.among(np.arange(count))
        else:
            agreement = np.full((count, count), np.nan, np.float32)
            for start in range(_ANCHORS, count, _AT_ONCE - _ANCHORS):
                some = np.r_[:_ANCHORS, start : min(start + _AT_ONCE - _ANCHORS, count)]
                agreement[np.ix_(some, some)] = self.among(some)
        if self._deep and count > 1 and not self.results:
            self._ask_again(agreement)
        return agreement

    def likeness(self, text: int) -> Floats:
        """The agreement with each text, whether or not they hedge. Two refusals are alike."""
        trust = np.minimum(self.trust[text], self.trust)
        both_decline = self.trust[text] + self.trust == 0
        likeness: Floats = self.agreement[text] / np.maximum(trust, 1e-9) + both_decline
        return likeness

    def complete(self, text: int, others: Sequence[int]) -> None:
        """Compare the text with those of the others that `agreement` left out."""
        unknown = [other for other in others if np.isnan(self.agreement[text, other])]
        for start in range(0, len(unknown), _AT_ONCE - 1):
            some = unknown[start : start + _AT_ONCE - 1]
            self.agreement[text, some] = self.among(np.array([text, *some]))[0, 1:]

    def among(self, some: Indices) -> Floats:
        """The agreement of every two of a few texts."""
        if len(some) == 1:
            return self.trust[some, None]
        results = self.results and [self.results[text] for text in some]
        if results and all(results):
            agreement = np.zeros((len(some), len(some)), np.float32)
        else:
            agreement = self.aligned(some)[0]
        for i, one in enumerate(results or ()):
            for j, other in enumerate((results or ())[:i]):
                left = agreement[i, j] * (WITHOUT_RESULT if one or other else 1)
                agreement[i, j] = agreement[j, i] = (
                    same_value(one, other) if one and other else left
                )
        if NO_CLAIM in self.kinds:
            idle = np.equal(self.kinds, NO_CLAIM)[some]
            agreement[idle] = agreement[:, idle] = 0
            agreement[np.ix_(idle, idle)] = SMALL_TALK
        agreement.flat[:: len(some) + 1] = 1
        trust = self.trust[some]
        agreement *= np.minimum(trust, trust[:, None])
        return agreement

    def aligned(self, some: Indices) -> tuple[Floats, Floats]:
        """`QuickReader.compare` for a few texts. The words are those of `strongest`."""
        chosen, focus = (part[some] for part in self.strongest)
        readings = self.readings
        return self._readers.quick.compare(
            self._words[chosen],
            readings.states[chosen],
            focus,
            readings.stance[some],
            self._readers.table.rows,
        )

    @cached_property
    def strongest(self) -> tuple[Indices, Floats]:
        return strongest(self.readings)

    @cached_property
    def _words(self) -> Words:
        words = self._readers.for_comparing(self.texts, self.readings)
        return with_values(words, [v for text in range(len(self.texts)) for v in self.values(text)])

    def values(self, text: int) -> list[Placed]:
        return values_in_focus(self.question, self.texts[text], self.readings, text)

    def _ask_again(self, agreement: Floats) -> None:
        """Let the deep reader compare the first text with those where the verdict is unclear."""
        assert self._deep
        unclear = np.abs(2 * agreement[0] - 1) + (np.array(self.kinds) != ANSWER)
        for text in np.argsort(unclear, kind="stable")[:MOST_OPINIONS]:
            if text and self.kinds[0] == ANSWER and unclear[text] < SURE:
                opinion = self._deep.compare(self.question, *map(self._point, (0, text)))
                agreement[0, text] += OPINION * (opinion - agreement[0, text])
                agreement[text, 0] = agreement[0, text]

    def _point(self, index: int) -> str:
        text = self.texts[index]
        spans = excerpt(text, self.readings, index, _OPINION_CHARS)
        return " ".join(text[start:end] for start, end in spans)
