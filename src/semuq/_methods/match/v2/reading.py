"""The models that read replies, and the part of a prompt that they read them with."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from semuq._methods.match.v2 import claims
from semuq._methods.match.v2.fragments import Fragments
from semuq._models.reader.deep import DeepReader
from semuq._models.reader.labels import REFUSAL
from semuq._models.reader.quick import TABLE, QuickReader
from semuq._models.reader.readings import Readings
from semuq._models.reader.words import PIECES, Lexicon
from semuq._models.table import Table
from semuq._support import Lazy

Depth = Literal["deep", "fast", "multilingual"]

_QUESTION_CHARS = 300
_SHORTEST_QUESTION = 12

_fast = Lazy(lambda: Readers("fast", TABLE, 1))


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
    readers = _fast.get()
    if readers.fragments.read("", [text]):
        return False
    return bool(readers.quick.read(gist(question), [text]).kind.argmax() == REFUSAL)


class Readers:
    """The loaded models. `embedder` names the table that says which words are alike."""

    def __init__(self, depth: Depth, embedder: str, threads: int) -> None:
        given = None if embedder == TABLE else Table(embedder)
        self.quick = QuickReader(given)
        self.fragments = Fragments(self.quick)
        self.claims = claims.Claims(claims.Words(self.quick.table, self.quick.lexicon))
        self.table, self.lexicon = given or self.quick.table, self.quick.lexicon
        if self.table is not self.quick.table:
            self.table.rows[0] = 0
            self.lexicon = Lexicon(self.table.pieces)
        self.deep = None if depth == "fast" else DeepReader(depth, threads)
        # With a folder there may be no network, and most rows need no deep reader.
        if self.deep and not Path(embedder).expanduser().is_dir():
            self.deep.fetch()

    def for_comparing(self, texts: Sequence[str], readings: Readings) -> Readings:
        """With the words spelled in the table that they are compared by."""
        if self.lexicon is self.quick.lexicon:
            return readings
        words = readings.words.copy()
        words[:, :PIECES] = self.lexicon.rows(texts)[0][:, :PIECES]
        return replace(readings, words=words)
