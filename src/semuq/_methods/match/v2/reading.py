"""Read all texts quickly, and spend the deep reader on the few that are left in doubt."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from semuq._methods.match.v2 import claims
from semuq._methods.match.v2.claims.places import sentences
from semuq._models.reader.deep import DeepReader
from semuq._models.reader.labels import NO_STANCE, REFUSAL
from semuq._models.reader.quick import KEPT_WORDS, TABLE, QuickReader, Readings
from semuq._models.reader.words import PIECES, STEM, STEMS, Lexicon, Words, places
from semuq._models.table import Table
from semuq._support import Lazy

Depth = Literal["deep", "fast"]

_QUESTION_CHARS = 300
_SHORTEST_QUESTION = 12
_EXCERPT_CHARS = 400
_CLEAR = 0.9  # the focus that some word has where the quick reader is sure
_POLAR = 0.8  # a text may be a yes or a no if the chance that it is neither is below this
_MOST_DEEP = 4  # texts of a row
_DEEP = 0.6  # the deep reader's share of the focus
_ODDS_A_VOTE = 12

_quick = Lazy(QuickReader)


def gist(question: str | None) -> str:
    """A prompt may be mostly passages and instructions. The question is in the line that has the
    last question mark. Without one, it is the first line or the last, whichever is shorter."""
    question = (question or "").strip()
    if "\n" not in question and len(question) <= _QUESTION_CHARS:
        return question
    if not (asked := max(map(question.rfind, "?？؟")) + 1):
        first, last = question.partition("\n")[0], question.rpartition("\n")[2]
        return min(first, last, key=len)[:_QUESTION_CHARS]
    start = question.rfind("\n", 0, max(asked - _SHORTEST_QUESTION, 0)) + 1
    return question[max(asked - _QUESTION_CHARS, start) : asked]


def declines(text: str, question: str | None) -> bool:
    """Whether the text refuses to answer, for methods that cannot tell. Runs no transformer."""
    quick = _quick.get()
    readings = quick.bare([text]) or quick.read(gist(question), [text])
    return bool(readings.kind.argmax() == REFUSAL)


class Readers:
    """The loaded models. `embedder` names the table that says which words are alike."""

    def __init__(self, depth: Depth, embedder: str, threads: int) -> None:
        self.quick = QuickReader()
        self.deep = None if depth == "fast" else DeepReader(threads)
        self.claims = claims.Claims(claims.Words(self.quick.table, self.quick.lexicon))
        self.table, self.lexicon = self.quick.table, self.quick.lexicon
        if embedder != TABLE:
            self.table = Table(embedder)
            self.table.rows[0] = 0
            self.lexicon = Lexicon(self.table.pieces)

    def for_comparing(self, texts: Sequence[str], readings: Readings) -> Words:
        """The words of the readings, spelled in the table that they are compared by."""
        if self.lexicon is self.quick.lexicon:
            return readings.words
        words = readings.words.copy()
        words[readings.bounds[0] :, :PIECES] = self.lexicon.rows(texts)[0][:, :PIECES]
        return words

    def deepen(self, question: str, texts: Sequence[str], readings: Readings) -> None:
        """Improve in place the first few readings that have no clear focus, or a yes or a no."""
        if self.deep is None:
            return
        peaks = np.maximum.reduceat(readings.focus, readings.bounds[:-1])
        lost = (peaks < _CLEAR) & (np.diff(readings.bounds) > KEPT_WORDS)
        if len(texts) > _MOST_DEEP:  # so many samples mend each other's mistakes
            lost[1:] = False
        doubtful = lost | (readings.stance[:, NO_STANCE] < _POLAR)
        for text in (doubtful & (readings.kind.argmax(1) != REFUSAL)).nonzero()[0][:_MOST_DEEP]:
            _reread(self.deep, question, texts[text], readings, text)


def share_focus(readings: Readings) -> None:
    """The other texts are evidence too: a word's odds of being in focus grow with its focus in
    them. A rival that a text plainly dismisses has odds too low to gain."""
    first = readings.bounds[0]
    focus, stems = readings.focus[first:], readings.words[first:, STEM]
    votes = np.bincount(stems, focus**2, STEMS)
    votes[readings.words[:first, STEM]] = 0  # words of the question are in every text
    gain = _ODDS_A_VOTE * (votes[stems] - focus**2).clip(0, 2)
    focus *= (1 + gain) / (1 + focus * gain)


def _excerpt(text: str, readings: Readings, index: int, size: int) -> list[tuple[int, int]]:
    """The places of the sentences with most focus, in order, up to `size` characters in all."""
    if len(text) <= size:
        return [(0, len(text))]
    own = readings.of(index)
    starts, ends = places(readings.words[own])
    focus = readings.focus[own]
    # Only the neighbourhood of the best word is searched, so the cost does not grow with the text.
    best = int(starts[focus.argmax()])
    first = max(best - 5 * size, 0)
    spans = [(first + a, first + b) for a, b in sentences(text[first : best + 5 * size])]
    strength = [focus[(starts < b) & (ends > a)].max(initial=0) for a, b in spans]
    kept: list[tuple[int, int]] = []
    for place in np.argsort(np.negative(strength), kind="stable"):
        start, end = spans[place]
        if not kept or end - start <= size:
            kept.append((start, end))
            size -= end - start
    return sorted(kept) or [(0, 0)]


def _reread(deep: DeepReader, question: str, text: str, readings: Readings, index: int) -> None:
    spans = _excerpt(text, readings, index, _EXCERPT_CHARS)
    # Each sentence keeps the space or the line break that follows it.
    found = deep.read(question, "".join(text[start : end + 1] for start, end in spans))
    origin = np.concatenate([np.arange(start, end + 1) for start, end in spans])
    own = readings.of(index)
    _, ends = places(readings.words[own])
    words = np.searchsorted(ends, origin[found.spans[:, 1] - 1], side="right")
    focus = np.zeros(len(ends) + 1, np.float32)
    np.maximum.at(focus, words, found.focus)
    readings.focus[own] = (1 - _DEEP) * readings.focus[own] + _DEEP * focus[:-1]
    readings.kind[index] = (readings.kind[index] + found.kind) / 2
    readings.stance[index] = (readings.stance[index] + found.stance) / 2
