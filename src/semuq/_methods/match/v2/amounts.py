"""Let exact comparison, and not the networks, decide which numbers, dates and units are equal."""

from collections.abc import Sequence
from functools import lru_cache

from semuq._methods.match.v2.exact import Value, find_values, same_value
from semuq._models.reader.quick import Readings
from semuq._models.reader.words import KEY, LOOKS, NUMBER, SHAPE, Words, places

_STRONG = 0.3  # of the text's highest focus
_AROUND = 8  # words to each side of the focus, within which a value may begin and end
_MOST_WORDS = 60
_MOST_CLASSES = 32

Placed = tuple[Value, slice]  # a value, and its words among those of the readings

_values_in = lru_cache(maxsize=4096)(find_values)


def with_values(words: Words, found: Sequence[Placed]) -> Words:
    """The words, where those of each value are numbers, with one key for equal values."""
    if not found:
        return words
    words = words.copy()
    keys: list[tuple[Value, int]] = []
    # The fullest forms come first, or "1969" would join two different days of that year.
    for value, own in sorted(found, key=lambda item: -_fullness(item[0])):
        key = next((key for known, key in keys[:_MOST_CLASSES] if same_value(value, known)), None)
        if key is None:
            # It keeps the key of its digits, and so matches them where they are out of focus.
            key = int(words[own, KEY][(words[own, SHAPE] % LOOKS).argmax()])
            while any(key == taken for _, taken in keys):
                key += 1
            keys.append((value, key))
        words[own, KEY], words[own, SHAPE] = key, NUMBER
    return words


def _fullness(value: Value) -> int:
    return sum(part is not None for part in value.parts) + bool(value.unit)


def values_in_focus(question: str, text: str, readings: Readings, at: int) -> list[Placed]:
    own = readings.of(at)
    if own.stop - own.start <= 2 * _AROUND and not _values_in(text, question):
        return []
    starts, ends = places(readings.words[own])
    focus = readings.focus[own]
    best = int(focus.argmax())
    strong = focus >= _STRONG * focus[best]
    near = strong.nonzero()[0]
    first = max(near[0] - _AROUND, best - _MOST_WORDS, 0)
    last = min(near[-1] + _AROUND, best + _MOST_WORDS, len(focus) - 1)
    found = []
    for value in _values_in(text[starts[first] : ends[last]], question):
        start, end = ends.searchsorted([starts[first] + value.start + 1, starts[first] + value.end])
        if strong[start : end + 1].any():
            found.append((value, slice(own.start + start, own.start + end + 1)))
    return found
