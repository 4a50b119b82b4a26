"""The distinct texts of one row: what each says, and how far any two agree."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from semuq._methods.match.v2.amounts import Placed, main_values, values_in_focus, with_values
from semuq._methods.match.v2.exact import final_results, same_value
from semuq._methods.match.v2.reading import Readers, gist, share_focus
from semuq._methods.match.v2.swaps import MOST_SWAPPED, find_swap
from semuq._models.reader.labels import (
    ANSWER,
    EXPOSITION,
    HEDGED,
    KINDS,
    NO_CLAIM,
    NO_STANCE,
    REFUSAL,
)
from semuq._models.reader.quick import Floats, Indices, Readings, strongest
from semuq._models.reader.words import Words

TRUST = {ANSWER: 1.0, HEDGED: 0.75, REFUSAL: 0.0, NO_CLAIM: 1.0, EXPOSITION: 1.0}
_SOFTEN = 0.55  # a power of the network's verdict, which leaves room for what follows
_SMALL_TALK = 0.6  # the agreement of two texts that assert nothing
_WORKING = 0.3  # the part of two solutions' agreement that the numbers in their steps make up
_NUMBERS = re.compile(r"\d+")
_WITHOUT_RESULT = 0.5  # what is left of the agreement where only one text has a final result
_RIVAL = 0.2  # where the two answers are different values
_SWAPPED = 0.2  # and where a word has been swapped for one that is not like it
# Small talk may be let through unchecked, so a text is taken for it only at long odds.
_PRIORS = np.where(np.arange(KINDS) == NO_CLAIM, 0.2, 1)
_AT_ONCE = 12
_ANCHORS = 6
_EXPOSITION_WORDS = 25


class Replies:
    """`texts` are distinct, and the first of them count most: all are compared with those."""

    def __init__(self, readers: Readers, question: str | None, texts: Sequence[str]) -> None:
        self.texts, self.question, self._readers = texts, gist(question), readers
        self.results = final_results(question, texts)
        self.is_open = False
        if self.results and all(self.results):
            self.kinds = [ANSWER] * len(texts)
            return
        if not self.results and (bare := readers.quick.bare(texts)):
            self.readings, self.kinds = bare, [ANSWER] * len(texts)
            return
        readings = self.readings
        long = readings.bounds[-1] - readings.bounds[0] > _EXPOSITION_WORDS * len(texts)
        self.is_open = bool(long and not self.results and readings.kind[:, EXPOSITION].mean() > 0.5)
        if not (self.is_open or self.results):
            readers.deepen(self.question, texts, readings)
            share_focus(readings)
        self.kinds = self._read_kinds()

    def _read_kinds(self) -> list[int]:
        kinds: list[int] = (self.readings.kind * _PRIORS).argmax(1).tolist()
        if idle := [text for text, kind in enumerate(kinds) if kind == NO_CLAIM]:
            # A chatty message must not make small talk of its reply, so that is read alone too.
            alone = self._readers.quick.read("", [self.texts[text] for text in idle]).kind
            for text, kind in zip(idle, alone.argmax(1).tolist(), strict=True):
                kinds[text] = kind
        results = self.results or [None] * len(kinds)
        return [ANSWER if result else kind for kind, result in zip(kinds, results, strict=True)]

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
        if not self.results:
            self._weigh_swaps(agreement)
        return agreement

    def _weigh_swaps(self, agreement: Floats) -> None:
        sizes = np.diff(self.readings.bounds)
        close = (abs(sizes - sizes[0]) < MOST_SWAPPED) & (agreement[0] > _SWAPPED)
        for other in close.nonzero()[0][1:_AT_ONCE].tolist():
            texts = self.texts[0], self.texts[other]
            if swap := find_swap(texts, self.readings, self._words, other):
                alike = (
                    Replies(self._readers, None, swap.words).agreement[0, 1] if swap.words else 0
                )
                agreement[0, other] *= (
                    1 - (1 - _SWAPPED) * swap.weight * min(2 * (1 - alike), 1) ** 2
                )
                agreement[other, 0] = agreement[0, other]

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
        results = [self.results[text] for text in some] if self.results else []
        if results and all(results):
            agreement = np.zeros((len(some), len(some)), np.float32)
        else:
            agreement = self.aligned(some)[0]
        numbers = [set(_NUMBERS.findall(self.texts[text])) for text in some] if results else []
        for (i, one), (j, other) in combinations(enumerate(results), 2):
            if one and other:
                same, a, b = same_value(one, other), numbers[i], numbers[j]
                working = len(a & b) / len(a | b) if a and b else same
                agreement[i, j] = agreement[j, i] = same + _WORKING * (working - same)
            elif one or other:
                agreement[i, j] = agreement[j, i] = agreement[i, j] * _WITHOUT_RESULT
        if NO_CLAIM in self.kinds:
            idle = np.equal(self.kinds, NO_CLAIM)[some]
            agreement[idle] = agreement[:, idle] = 0
            agreement[np.ix_(idle, idle)] = _SMALL_TALK
        agreement.flat[:: len(some) + 1] = 1
        trust = self.trust[some]
        agreement *= np.minimum(trust, trust[:, None])
        return agreement

    def aligned(self, some: Indices) -> tuple[Floats, Floats]:
        """`QuickReader.compare` for a few texts. The words are those of `strongest`."""
        chosen, focus = self.strongest[0][some], self.strongest[1][some]
        words, readings = self._words[chosen], self.readings
        agreement, matched = self._readers.quick.compare(
            words, readings.states[chosen], focus, readings.stance[some], self._readers.table.rows
        )
        # The network's verdict is nearly all or nothing. The share of a focus that the other text
        # has grades it, unless both texts say yes or no, which they may do in any words.
        covered = (matched * focus).sum(2) / focus.sum(1)
        lacking = 1 - np.maximum(covered, covered.T)
        wordy = readings.stance[some, NO_STANCE]
        agreement **= _SOFTEN
        agreement *= 1 - lacking * np.maximum(wordy, wordy[:, None])
        if self.values:
            equal, rivals = main_values(words, focus)
            agreement[equal & (np.maximum(wordy, wordy[:, None]) > 0.5)] **= 0.6
            agreement[rivals] *= _RIVAL
        return agreement, matched

    @cached_property
    def strongest(self) -> tuple[Indices, Floats]:
        return strongest(self.readings)

    @cached_property
    def _words(self) -> Words:
        return with_values(self._readers.for_comparing(self.texts, self.readings), self.values)

    @cached_property
    def values(self) -> list[Placed]:
        return values_in_focus(self.question, self.texts, self.readings, *self.strongest)
