"""Two texts that are the same but for a word disagree, until the words are shown to be alike."""

from typing import NamedTuple

from semuq._models.reader.quick import Readings
from semuq._models.reader.words import CASELESS, KEY, LOOKS, SHAPE, Words, key_hash, places

MOST_SWAPPED = 2  # words
_PUNCTUATION = " \n\t.,;:!?'\"’“”()[]*_`-–—。、，！？"
_JOINING = frozenset(map(key_hash, [",", "and", "or", "&", "/", "\n"]))


class Swap(NamedTuple):
    """`words` is what each text has in the one place where they differ, or None where they differ
    for certain. `weight` is low if the answer clearly lies in the words that they share."""

    words: tuple[str, str] | None
    weight: float


def find_swap(texts: tuple[str, str], readings: Readings, words: Words, other: int) -> Swap | None:
    """Between the first text and another. In `words`, equal values have one key."""
    parts = readings.of(0), readings.of(other)
    one, two = (words[part, KEY].tolist() for part in parts)
    start = _shared(one, two)
    end = _shared(one[start:][::-1], two[start:][::-1])
    sizes = len(one) - start - end, len(two) - start - end
    if not min(sizes):
        return None
    if max(sizes) > MOST_SWAPPED:
        changed = _exchanged(one, two)
        return Swap(None, _weight(readings, changed)) if changed else None
    found, known = [], True
    for text, part, size in zip(texts, parts, sizes, strict=True):
        own = words[part]
        starts, ends = places(own)
        found.append(text[starts[start] : ends[start + size - 1]].strip(_PUNCTUATION).lower())
        own = own[start : start + size]
        known &= not (own[:, 1].any() or (own[:, SHAPE] % LOOKS == CASELESS).any())
    a, b = sorted(found, key=len)
    if not a or b.replace(" ", "").replace("-", "").startswith(a.replace(" ", "").replace("-", "")):
        return None  # the same word, with an ending or spaced otherwise
    # The table knows nothing of a word that it has to spell out.
    known = known and (a + b).replace(" ", "").isalpha()
    if known and not start + end:
        return None
    changed = list(range(start, start + sizes[0]))
    weight = _weight(readings, changed) if start + end > 1 else 1
    return Swap((a, b) if known else None, weight)


def _shared(one: list[int], two: list[int]) -> int:
    pairs = enumerate(zip(one, two, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(one), len(two)))


def _exchanged(one: list[int], two: list[int]) -> list[int]:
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
    focus = readings.focus[readings.of(0)].copy()
    inside = float(focus[changed].max())
    focus[changed] = 0
    return max(inside, 1 - float(focus.max()) ** 4)
