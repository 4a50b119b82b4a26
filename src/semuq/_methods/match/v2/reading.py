"""Read all texts quickly, and spend the deep reader on the few that are left in doubt."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from semuq._methods.match.v2 import claims
from semuq._methods.match.v2.claims.places import sentences
from semuq._models.reader.deep import DeepReader
from semuq._models.reader.labels import ANSWER, NO_STANCE, REFUSAL
from semuq._models.reader.quick import TABLE, Floats, QuickReader, Readings
from semuq._models.reader.words import PIECES, STEM, STEMS, Lexicon, Words, places
from semuq._models.table import Table
from semuq._support import Lazy

Depth = Literal["deep", "fast"]

_QUESTION_CHARS = 300
_SHORTEST_QUESTION = 12
EXCERPT_CHARS = 400
DEEP_SHARE = 0.75  # of a reading that both readers have made
MOST_DEEP = 4  # texts of a row
SHARED = 1.0
DOUBT = 0.4
LONG = 50
POLAR = 2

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
        """Improve the readings in place."""
        if self.deep is None:
            return
        doubts = _doubts(readings)
        for text in np.argsort(-doubts, kind="stable")[:MOST_DEEP]:
            if doubts[text] > DOUBT:
                _reread(self.deep, question, texts[text], readings, text)


def share_focus(readings: Readings) -> None:
    """The other texts are evidence too. Where a text's own focus is unsure, its words gain from
    being in theirs."""
    focus, stems, starts = readings.focus, readings.words[:, STEM], readings.bounds[:-1]
    own = slice(starts[0], None)
    votes = np.bincount(stems[own], focus[own] ** 2, STEMS)
    votes[stems[: starts[0]]] = 0  # words of the question are in every text
    unsure = 1 - np.maximum.reduceat(focus, starts)
    gain = SHARED * unsure.repeat(np.diff(readings.bounds)) * np.minimum(votes[stems[own]], 1)
    focus[own] += gain * (1 - focus[own])


def _doubts(readings: Readings) -> Floats:
    """For each text, from 0 to 1: how unsure the quick reader is of what it says."""
    peaks = np.maximum.reduceat(readings.focus, readings.bounds[:-1])
    lost = (1 - peaks) * np.minimum(np.diff(readings.bounds) / LONG, 1)
    # The quick reader is sure of a yes or a no far more often than it is right.
    doubts: Floats = np.maximum(lost, POLAR * (1 - readings.stance[:, NO_STANCE]))
    return doubts * readings.kind[:, ANSWER]


def excerpt(text: str, readings: Readings, index: int, size: int) -> list[tuple[int, int]]:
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
    spans = excerpt(text, readings, index, EXCERPT_CHARS)
    # Each sentence keeps the space or the line break that follows it.
    found = deep.read(question, "".join(text[start : end + 1] for start, end in spans))
    origin = np.concatenate([np.arange(start, end + 1) for start, end in spans])
    own = readings.of(index)
    _, ends = places(readings.words[own])
    words = np.searchsorted(ends, origin[found.spans[:, 1] - 1], side="right")
    focus = np.zeros(len(ends) + 1, np.float32)
    np.maximum.at(focus, words, found.focus)
    for quick, slow in (
        (readings.focus[own], focus[:-1]),
        (readings.stance[index], found.stance),
        (readings.kind[index], found.kind),
    ):
        quick += DEEP_SHARE * (slow - quick)
