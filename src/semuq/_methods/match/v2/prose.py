"""Texts that need reading: what the networks find in them, and how alike any two are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semuq._methods.match.v2.amounts import Placed, main_values, values_in_focus, with_values
from semuq._methods.match.v2.claims.places import sentences
from semuq._methods.match.v2.reading import Readers
from semuq._methods.match.v2.swaps import MOST_SWAPPED, find_swap
from semuq._models.reader.labels import EXPOSITION, KINDS, NO_CLAIM, NO_STANCE
from semuq._models.reader.readings import Floats, Readings
from semuq._models.reader.words import CAPITAL, CASELESS, KEY, LOOKS, LOWER, SHAPE, STEM, places
from semuq._support import once

_SURE = 0.85  # a verdict of the network that is as good as certain
# The verdict is nearly all or nothing, so it is graded by what the more complete text lacks of
# the other: of its focus, anywhere; of its focus, in focus; of the words near its focus, in focus.
_GATES, _ANYWHERE = [1, 0, 3], [1, 0, 0]
_COSTS = np.array([0.5, 0.2, 0.12], np.float32)[:, None, None]
_EQUAL = 0.6  # the power of the likeness where the two answers are the same value
_RIVAL = 0.2  # what is left of the likeness where the two answers are different values
_SWAPPED = 0.2  # and where a word has been swapped for another
# Small talk may be let through unchecked, so a text is taken for it only at long odds.
_PRIORS = np.where(np.arange(KINDS) == NO_CLAIM, 0.2, 1)
_EXPOSITION_WORDS = 25
_MOST_WORDS = 3000  # of a text, that are compared
_MOST_SWAPS = 12
_ANSWER = 0.7  # the focus of the words that are plainly a text's answer
_COMMONEST = 4000  # the row of the table up to which words are common ones


class Prose:
    def __init__(self, readers: Readers, question: str, texts: Sequence[str]) -> None:
        self.question, self.texts, self._readers = question, texts, readers
        self.readings = readers.quick.read(question, texts)
        # The network's, on the first text and each other one, unless a value or a sign has decided.
        self.verdicts: dict[int, float] = {}

    def is_open(self) -> bool:
        """Whether they reply to a request with no single answer."""
        if len(self.readings.words) <= _EXPOSITION_WORDS * len(self.texts):
            return False
        return 2 * sum(self.readings.kind[:, EXPOSITION].tolist()) > len(self.texts)

    def kinds(self) -> list[int]:
        kinds: list[int] = (self.readings.kind * _PRIORS).argmax(1).tolist()
        if idle := [text for text, kind in enumerate(kinds) if kind == NO_CLAIM]:
            # A chatty message must not make small talk of its reply, so that is read alone too.
            alone = self._readers.quick.read("", [self.texts[text] for text in idle]).kind
            for text, kind in zip(idle, alone.argmax(1).tolist(), strict=True):
                kinds[text] = kind
        return kinds

    @once
    def values(self) -> list[Placed]:
        return values_in_focus(self.question, self.texts, self.readings)

    @once
    def compared(self) -> Readings:
        """The readings, in which equal values are equal words."""
        readings = self._readers.for_comparing(self.texts, self.readings)
        if not self.values:
            return readings
        return replace(readings, words=with_values(readings.words, self.values))

    def likeness(self, some: Sequence[int]) -> Floats:
        """Of every two of a few texts."""
        readings = self.compared
        if len(some) < len(self.texts) or some[0] or len(readings.words) > _MOST_WORDS:
            readings = readings.only(some, _MOST_WORDS)
        verdicts, shares = self._readers.quick.compare(readings, self._readers.table.rows)
        shares = shares[:, _GATES, _ANYWHERE].transpose(1, 0, 2)
        wordy = readings.stance[:, NO_STANCE]  # a yes or a no may be said in any words
        wordy = np.maximum(wordy, wordy[:, None])
        lacking = (1 - np.maximum(shares, shares.transpose(0, 2, 1))) * wordy
        alike: Floats = np.minimum(verdicts / _SURE, 1) * np.multiply.reduce(1 - _COSTS * lacking)
        first = dict(zip(some, verdicts[0].tolist(), strict=True))
        if self.values:
            equal, rivals = main_values(readings)
            alike[equal & (wordy > 0.5)] **= _EQUAL
            alike[rivals] *= _RIVAL
            for at in (equal[0] | rivals[0]).nonzero()[0].tolist():
                del first[some[at]]
        if some[0] == 0:
            owners = self.readings.owners
            named = {int(owners[own.start]) for v, own in self.values if v.kind == "literal"}
            self.verdicts |= {t: p for t, p in first.items() if not named >= {0, t}}
        return alike

    def are_rival_names(self, other: int) -> bool:
        """Whether the first text and another have most focus on different names."""
        words, focus, of = self.compared.words, self.readings.focus, self.readings.of
        one, two = (words[of(text)][focus[of(text)].argmax(), KEY] for text in (0, other))
        return one != two and self._is_name(0) and self._is_name(other)

    def _is_name(self, text: int) -> bool:
        """Whether its focus is mostly names, numbers and rare words that the question lacks."""
        own = self.readings.of(text)
        words, weights = self.readings.words[own], self.readings.focus[own] ** 2
        looks, is_rare = words[:, SHAPE] % LOOKS, words[:, 1] > 0
        names = (looks > LOWER) & (looks != CASELESS)
        if looks[0] == CAPITAL and words[0, 0] < _COMMONEST:  # it only begins the sentence
            names[0] = False
        names = (names | is_rare) & ~self.readings.echoes[own]
        weights = weights * (looks >= LOWER) * self.readings.gates[own, 0]
        return bool(weights @ names > weights.sum() / 2)

    def excerpt(self, index: int, size: int) -> str:
        """A text's likeliest sentences, in order, up to `size` characters if there are several:
        those with most focus, and those that name the first text's answer, if only to deny it."""
        text, readings = self.texts[index], self.readings
        if len(text) <= size:
            return text
        own, first = readings.of(index), readings.of(0)
        answer = (readings.focus[first] > _ANSWER) & ~readings.echoes[first]
        named = np.isin(readings.words[own, STEM], readings.words[first][answer, STEM])
        focus = np.maximum(readings.focus[own], _ANSWER * named)
        starts, ends = places(readings.words[own])
        # Only the neighbourhood of the best word is searched, so a long text costs no more.
        best = int(starts[focus.argmax()])
        near = max(best - 3 * size, 0)
        spans = [(near + a, near + b) for a, b in sentences(text[near : best + 3 * size])]
        strength = [focus[(starts < b) & (ends > a)].max(initial=0) for a, b in spans]
        kept: list[tuple[int, int]] = []
        for place in np.argsort(np.negative(strength), kind="stable"):
            start, end = spans[place]
            if not kept or end - start <= size:
                kept.append((start, end))
                size -= end - start
        return " ".join(text[start:end] for start, end in sorted(kept))

    def weigh_swaps(self, alike: Floats) -> None:
        """Lower, in place, the first text's likeness to those that differ from it by a swap."""
        bounds = self.readings.bounds[: _MOST_SWAPS + 1].tolist()
        for other, found in enumerate(alike[0, 1:_MOST_SWAPS].tolist(), 1):
            longer_by = bounds[other + 1] - bounds[other] - bounds[1]
            if found > _SWAPPED and abs(longer_by) < MOST_SWAPPED:
                swap = find_swap((self.texts[0], self.texts[other]), self.compared, other)
                alike[0, other] = alike[other, 0] = found * (1 - (1 - _SWAPPED) * swap.weight)
                if swap.is_exact:
                    self.verdicts.pop(other, None)
