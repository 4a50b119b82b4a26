"""Two texts that are the same but for a word disagree, until the words are shown to be alike."""

from typing import NamedTuple

from semuq._models.reader.readings import Readings
from semuq._models.reader.words import KEY, LOOKS, NUMBER, SHAPE, key_hash, places

MOST_SWAPPED = 2  # words
_REACH = 7  # words from the answer, within which a number is part of it: "10 a.m. to 4 p.m."
_PUNCTUATION = " \n\t.,;:!?'\"’“”()[]*_`-–—。、，！？"
_SIGNS = frozenset("<>=≤≥≠+−×÷/^#%")
_JOINING = frozenset(map(key_hash, [",", "and", "or", "&", "/", "\n"]))


class Swap(NamedTuple):
    weight: float = 0  # how surely it matters
    is_exact: bool = False  # one sign has taken another's place, which no reader may excuse


def find_swap(texts: tuple[str, str], readings: Readings, other: int) -> Swap:
    """Between the first text and another."""
    words = readings.words
    parts = readings.of(0), readings.of(other)
    one, two = (words[part, KEY].tolist() for part in parts)
    start = _shared(one, two)
    end = _shared(one[start:][::-1], two[start:][::-1])
    sizes = len(one) - start - end, len(two) - start - end
    if not min(sizes):
        return Swap()
    if max(sizes) > MOST_SWAPPED:
        changed = exchanged(one, two)
        return Swap(_weight(readings, changed) if changed else 0)
    found = []
    for text, part, size in zip(texts, parts, sizes, strict=True):
        starts, ends = places(words[part])
        swapped = text[starts[start] : ends[start + size - 1]].strip(_PUNCTUATION).lower()
        found.append(swapped.replace(" ", "").replace("-", ""))
    shorter, longer = sorted(found, key=len)
    if longer.startswith(shorter):
        return Swap()  # the same word, with an ending or spaced otherwise
    if _SIGNS.issuperset(shorter + longer):
        return Swap(1, is_exact=True)
    return Swap(_weight(readings, list(range(start, start + sizes[0]))) if start + end > 1 else 1)


def _shared(one: list[int], two: list[int]) -> int:
    pairs = enumerate(zip(one, two, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(one), len(two)))


def exchanged(one: list[int], two: list[int]) -> list[int]:
    """The places of words that have changed places, unless they are items of a list."""
    if len(one) != len(two):
        return []
    changed = [i for i, (a, b) in enumerate(zip(one, two, strict=True)) if a != b]
    half = len(changed) // 2
    first, second = changed[:half], changed[half:]
    if not 0 < half <= MOST_SWAPPED or [one[i] for i in changed] != [
        two[i] for i in second + first
    ]:
        return []
    listed = one[first[-1] + 1] in _JOINING and one[second[0] - 1] in _JOINING
    return [] if listed or first[-1] + 1 == second[0] else changed


def _weight(readings: Readings, changed: list[int]) -> float:
    """It is low only if the answer clearly lies in the words that the texts share."""
    focus = readings.focus[readings.of(0)] * readings.peaks[0]
    is_number = NUMBER in readings.words[changed, SHAPE] % LOOKS
    around = slice(max(changed[0] - _REACH, 0), changed[-1] + _REACH + 1)
    inside = float(focus[around if is_number else changed].max())
    focus[changed] = 0
    return max(inside, 1 - float(focus.max()) ** 4)
