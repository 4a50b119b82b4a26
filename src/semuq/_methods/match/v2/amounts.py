"""Let exact comparison, and not the networks, decide which numbers, dates and units are equal."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from semuq._methods.match.v2.exact import Value, find_literals, find_values, same_value
from semuq._methods.match.v2.exact.scan import openers
from semuq._models.reader.readings import Readings
from semuq._models.reader.words import (
    CASELESS,
    KEY,
    LOOKS,
    NUMBER,
    SHAPE,
    Words,
    key_hash,
    places,
)

Placed = tuple[Value, slice]  # a value, and its words among those of the readings

_STRONG = 0.3  # of the text's highest focus
_AROUND = 5  # words to each side of a numeral in focus, within which its value begins and ends
_MOST_CLASSES = 32
_MOST_NUMERALS = 128  # that are read as values; any more in focus are compared as words

values_in = lru_cache(maxsize=1024)(find_values)


@cache
def number_words() -> frozenset[int]:
    return frozenset(map(key_hash, openers()))


def values_in_focus(question: str, texts: Sequence[str], readings: Readings) -> list[Placed]:
    """Parsing is slow, so only the surroundings of words in focus that may be numerals are."""
    in_focus = readings.focus > _STRONG
    in_focus[:-1] |= in_focus[1:] & (readings.words[:-1, SHAPE] % LOOKS == NUMBER)  # before a unit
    literals = list(_literals(texts, readings))
    for _, own in literals:
        in_focus[own] = False
    (strong,) = in_focus.nonzero()
    spelled = number_words()
    numerals: dict[int, list[int]] = {}
    for word, row in zip(strong.tolist(), readings.words[strong].tolist(), strict=True):
        if row[SHAPE] % LOOKS >= CASELESS or row[KEY] in spelled:
            numerals.setdefault(int(readings.owners[word]), []).append(word)
    return literals + [
        found
        for text, own in numerals.items()
        for found in _values_at(
            question, texts[text], readings, readings.of(text), own[:_MOST_NUMERALS]
        )
    ]


def _literals(texts: Sequence[str], readings: Readings) -> Iterator[Placed]:
    """Those in focus, but for a link that only repeats the answer that stands beside it."""
    for at, text in enumerate(texts):
        if not (literals := find_literals(text)[:_MOST_NUMERALS]):
            continue
        own = readings.of(at)
        ends, keys = places(readings.words[own])[1], readings.words[:, KEY]
        found = [(value, _words_of(value, 0, ends, own)) for value in literals]
        outside = readings.focus[own] > _STRONG
        for _, words in found:
            outside[words.start - own.start : words.stop - own.start] = False
        beside = set(keys[own][outside].tolist())
        for value, words in found:
            best = words.start + readings.focus[words].argmax()
            if readings.focus[best] > _STRONG and keys[best] not in beside:
                yield value, words


def _words_of(value: Value, first: int, ends: NDArray[np.int64], own: slice) -> slice:
    """The value was found in the text from its character `first` on."""
    start, end = own.start + ends.searchsorted([first + value.start + 1, first + value.end])
    return slice(start, end + 1)


def _values_at(
    question: str, text: str, readings: Readings, own: slice, numerals: list[int]
) -> Iterator[Placed]:
    starts, ends = places(readings.words[own])
    runs = [[numerals[0]]]
    for word in numerals[1:]:
        if word - runs[-1][-1] > 2 * _AROUND:
            runs.append([])
        runs[-1].append(word)
    for run in runs:
        first = starts[max(run[0] - _AROUND - own.start, 0)]
        last = ends[min(run[-1] + _AROUND + 1, own.stop) - 1 - own.start]
        for value in values_in(text[first:last], question):
            words = _words_of(value, first, ends, own)
            if any(words.start <= word < words.stop for word in run):
                yield value, words


def with_values(words: Words, found: Sequence[Placed]) -> Words:
    """The words, where those of each value are numbers, with one key for equal values."""
    if not found:
        return words
    words = words.copy()
    known: list[tuple[Value, list[int]]] = []
    taken: set[int] = set()
    # The fullest forms come first, or "1969" would join two different days of that year.
    for value, own in sorted(found, key=lambda item: -_fullness(item[0])):
        codes = next((c for first, c in known[:_MOST_CLASSES] if same_value(value, first)), None)
        if codes is None:
            # It keeps the codes of its digits, and so matches them where they are out of focus.
            codes = max(words[own].tolist(), key=lambda word: word[SHAPE] % LOOKS)[KEY:SHAPE]
            if value.kind == "literal" and not value.key[-1].isalnum():  # "C#" is not "C"
                codes = [code + 1 for code in codes]
            while codes[0] in taken:
                codes = [code + len(known) for code in codes]
            taken.add(codes[0])
            known.append((value, codes))
        words[own, KEY : SHAPE + 1] = *codes, NUMBER
    return words


def main_values(readings: Readings) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For every two texts with most focus on a value: whether it is the same value, and whether
    they are rivals. They are if neither has the other's in focus, or if each has a value in focus
    that the other lacks altogether, as in "55 by 40 cm" and "45 by 40 cm"."""
    keys, share, starts = readings.words[:, KEY], readings.focus, readings.bounds[:-1]
    is_value, is_strong = readings.words[:, SHAPE] % LOOKS == NUMBER, share > _STRONG
    best = np.maximum.reduceat(np.arange(len(share)) * (share == 1), starts)
    both, main = is_value[best] & is_value[best, None], keys[best]
    apart = ~np.logical_or.reduceat((main[:, None] == keys) & is_strong, starts, 1)
    told = (is_value & is_strong).nonzero()[0][:_MOST_NUMERALS]
    lacked = ~np.logical_or.reduceat(keys[told, None] == keys, starts, 1)
    has_own = (np.arange(len(starts))[:, None] == readings.owners[told]) @ lacked
    rivals = both & ((apart & apart.T) | (has_own & has_own.T))
    return both & (main == main[:, None]) & ~rivals, rivals


def _fullness(value: Value) -> int:
    return sum(part is not None for part in value.parts) + bool(value.unit)
