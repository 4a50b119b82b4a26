"""Names, amounts and other fragments are their own answer, and are compared with no network.

On so few words, plain Python takes a fraction of the time that arrays do.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, combinations
from math import exp
from typing import NamedTuple

import numpy as np

from semuq._methods.match.v2.amounts import number_words, values_in
from semuq._methods.match.v2.claims.support import rarity
from semuq._methods.match.v2.exact import Value, same_value
from semuq._methods.match.v2.swaps import exchanged
from semuq._models.reader.quick import QuickReader
from semuq._models.reader.readings import Floats
from semuq._models.reader.words import LOWER, MOST_KEPT, NUMBER, describe, key_hash, split

_MOST_CHARS = 130
_STRAY_CHARS = 400
_SAMPLES_A_STRAY = 8  # among so many, one sample is too little of the score to be worth reading
# A sentence, a second line or a label; a sign, as in "C++" or "< 5"; a script that is not Latin.
_NEEDS_READING = re.compile(
    r"[.!?](?<![A-Z].)(?:\W|$)|\n\s*\S|: "
    r"|[<>=^]|[+#](?<=\w.)|-(?<=\w.)(?!\w)| [+*/] "
    r"|[^\0-\u024f\u2010-\u20cf]"
)
_SMALL_WORD = re.compile(r"(?<![\w'’-])[a-z]|[^\w\s.,!?'’*$-]|[^\0-\u024f]")
_BLANK_LINE = re.compile(r"(?<=[\w)]) *\n[ \t]*\n")
_WORD = re.compile(r"\w+")
_IDLE = frozenset(map(key_hash, "the a an and of in on 's".split()))
_SMALL = 0.02  # the weight of those, and the least of any word
_ENDING = re.compile(r"(?<=\w{3})(?:e?s|e|ed|ing|ern|(?<=a)n)$")
_ECHO = 0.1  # what a word of the question counts for
_SAME_STEM = 0.95
_LOOKS_ALIKE = 0.6  # for spellings of a name, and for words that only begin alike
# The costs of the lesser and the greater share that a text lacks, and of each having its own word.
_LESSER, _GREATER, _CLASH = 2.5, 0.05, 0.85


class _Word(NamedTuple):
    key: int
    stem: int
    skeleton: int
    weight: float  # 0 for punctuation
    is_numeral: bool
    spelling: str


class Fragment:
    __slots__ = ("keys", "only_echoes", "skeletons", "spelled", "stems", "total", "values", "words")

    def __init__(
        self,
        text: str,
        words: Sequence[_Word],
        written: Sequence[str],
        question: str,
        asked: set[str],
    ) -> None:
        self.keys = [word.key for word in words]
        self.values = values_in(text, question) if any(word.is_numeral for word in words) else []
        self.stems = {word.stem: word.spelling for word in words}
        self.spelled: list[set[int]] = [set() for _ in self.values]  # the keys of each one's words
        if self.values:
            words = self._outside_values(words, written)
        self.words = {
            word.key: (word, word.weight * _ECHO if word.spelling in asked else word.weight)
            for word in words
            if word.weight
        }
        self.skeletons = {word.skeleton for word in words}
        self.total = sum([weight for _, weight in self.words.values()], len(self.values))
        telling = self.total < 1 and "or" not in asked and [w for w in words if w.weight > _SMALL]
        self.only_echoes = bool(telling and all(word.spelling in asked for word in telling))

    def bears_on(self, text: str, plain: str, question: str) -> bool:
        """Whether a text of any length has one of its values, or the start of a telling word.
        `plain` is that text in its plain spelling."""
        telling = (w for w in self.stems.values() if w[:1].isalnum() and key_hash(w) not in _IDLE)
        if any(word[:4] in plain for word in telling):
            return True
        return any(same_value(a, b) for a in self.values for b in values_in(text, question))

    def agreement(self, other: "Fragment") -> float:
        one, has_own = self._lacking(other)
        two, has_other = other._lacking(self)
        if one + two == 0:
            return exp(-_LESSER) if exchanged(self.keys, other.keys) else 1.0
        lesser, greater = (one, two) if one < two else (two, one)
        return exp(-_LESSER * lesser - _GREATER * greater - _CLASH * (has_own and has_other))

    def _outside_values(self, words: Sequence[_Word], written: Sequence[str]) -> list[_Word]:
        kept = []
        for word, end in zip(words, accumulate(map(len, written)), strict=True):
            for value, keys in zip(self.values, self.spelled, strict=True):
                if value.start < end <= value.end:
                    keys.add(word.key)
                    break
            else:
                kept.append(word)
        return kept

    def _lacking(self, other: "Fragment") -> tuple[float, bool]:
        """The share of this text that the other lacks, and whether that holds a telling word."""
        lacking, has_own = 0.0, False
        for value, keys in zip(self.values, self.spelled, strict=True):
            # A name may spell a number in some language, as "Lima" does.
            is_word = value.spelled and keys <= other.words.keys()
            if not (is_word or any(same_value(value, each) for each in other.values)):
                lacking += 1 - _LOOKS_ALIKE * any(_ends(value, each) for each in other.values)
                has_own = True
        for key in self.words.keys() - other.words.keys():
            word, weight = self.words[key]
            like = other.stems.get(word.stem)
            if like and _ENDING.sub("", like) == _ENDING.sub("", word.spelling):
                lacking += weight * (1 - _SAME_STEM) * (like != word.spelling)
                continue
            alike = bool(like) or (len(word.spelling) > 4 and word.skeleton in other.skeletons)
            lacking += weight * (1 - _LOOKS_ALIKE * alike)
            has_own = has_own or word.weight > _SMALL
        return lacking / self.total, has_own


def likeness(fragments: Sequence[Fragment | None]) -> Floats:
    """Of every two. None is a text that has nothing in common with the others."""
    rows = [[1.0] * len(fragments) for _ in fragments]
    for (i, one), (j, other) in combinations(enumerate(fragments), 2):
        rows[i][j] = rows[j][i] = one.agreement(other) if one and other else 0
    return np.array(rows, np.float32)


class Fragments(dict[str, _Word]):
    """Remembers the words that it has met."""

    def __init__(self, quick: QuickReader) -> None:
        self._whole, self._cues = quick.table.whole, quick.cues
        self._rarity: list[float] = rarity(np.arange(len(quick.table.rows))).tolist()

    def read(
        self, question: str, texts: Sequence[str], counts: Sequence[int] | None = None
    ) -> list[Fragment | None] | None:
        """None unless all are fragments, but for one stray sample among many, if it has nothing in
        common with the others. `counts` is how many samples each text stands for."""
        if not is_fragment(texts[0]):
            return None
        short: list[str | None] = list(texts)
        if longer := [at for at, text in enumerate(texts) if at and not is_fragment(text)]:
            # A model that was not tuned to stop may run on, after a blank line, past its answer.
            if 2 * len(longer) > max(len(texts), sum(counts or ()) - 2):
                return None
            for at in longer:
                opening = _BLANK_LINE.split(texts[at], 1)[0]
                short[at] = opening if is_fragment(opening) else None
        asked = set(_WORD.findall(question.lower()))
        fragments: list[Fragment | None] = []
        stray = None
        for at, text in enumerate(short):
            fragments.append(self._plain(text, question, asked) if text else None)
            if fragments[-1] is None:
                is_rare = at and counts and counts[at] == 1 and sum(counts) >= _SAMPLES_A_STRAY
                if stray or not is_rare or len(stray := texts[at]) > _STRAY_CHARS:
                    return None
        if stray:
            plain = describe(stray)[0]
            if any(each.bears_on(stray, plain, question) for each in fragments if each):
                return None
        return fragments

    def _plain(self, text: str, question: str, asked: set[str]) -> Fragment | None:
        """None if it says nothing, or has a word that may mean yes, no or no idea."""
        written = split(text)
        fragment = Fragment(text, list(map(self.__getitem__, written)), written, question, asked)
        is_plain = fragment.total > 2 * _SMALL and self._cues.isdisjoint(fragment.keys)
        return fragment if is_plain else None

    def __missing__(self, written: str) -> _Word:
        if len(self) > MOST_KEPT:
            self.clear()
        plain, look, key, stem, skeleton = describe(written)
        row = self._whole(plain)
        if look < LOWER:
            weight = 0.0
        elif key in _IDLE and written != " A":
            weight = _SMALL
        else:
            weight = 1 if look > LOWER or row is None else self._rarity[row] + _SMALL
        is_numeral = look == NUMBER or key in number_words() or not written.isascii()
        word = _Word(key, stem, skeleton, weight, is_numeral, plain)
        self[written] = word
        return word


def is_fragment(text: str) -> bool:
    """A name or an amount may have a full stop after it."""
    if len(text) > _MOST_CHARS:
        return False
    found = _NEEDS_READING.search(text)
    return not found or (found[0][0] in ".!" and "\n" not in text and not _SMALL_WORD.search(text))


def _ends(one: Value, other: Value) -> bool:
    """Whether one is a range that begins or ends at the other."""
    span, point = (one, other) if one.kind == "range" else (other, one)
    return span.kind == "range" and point.kind == "number" and point.parts[0] in span.parts
