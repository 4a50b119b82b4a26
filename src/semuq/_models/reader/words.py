"""Split a text of any script into words, and describe each word as a row of integers."""

import re
import struct
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from semuq._replies.text import storable

# Scripts that put spaces between words. In the others, each character counts as a word, but for
# katakana, a run of which is a name or a borrowed word.
_LETTERS = (
    "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u037d\u0386-\u0588\u0591-\u05f2\u0620-\u065f"
    "\u066e-\u06d3\u06d5-\u06ef\u06fa-\u06ff\u0900-\u0963\u0970-\u09e3\u09f0-\u0dff\u10a0-\u11ff"
    "\u1200-\u135f\u1e00-\u1fff\u200c"
)
_MARKS = (
    "\u0300-\u036f\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u0f71-\u0fbc"
    "\u102b-\u103e\u17b4-\u17d3\u20d0-\u20ff\u3099\u309a\ufe00-\ufe0f\uff9e\uff9f"
    "\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"
)
# Every character falls in one match, so offsets are sums of lengths.
_WORD = re.compile(
    rf" ?(?:[{_LETTERS}]{{1,60}}(?:['’]t\b)?|\d{{1,30}}(?:[.,]\d{{1,30}}){{0,6}}(?![\ufe0f\u20e3])"
    rf"|['’](?:s|m|re|ve|ll|d)\b|[-*_=#`]{{2,60}}|[\U0001f1e6-\U0001f1ff]{{2}}"
    rf"|[ァ-ヺ][ァ-ヺー\u3099\u309a]{{1,30}}"
    rf"|</?[a-z][a-z\d]{{0,9}}(?: [a-z-]{{1,20}}=\"[^\"<>]{{0,200}}\"){{0,4}} ?/?>"
    rf"|\S(?:[{_MARKS}]|\u200d\S){{0,12}})|\s{{1,60}}"
)
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f]")
_SOFT_SOUNDS = b"aeiouyh"

# The columns of a word's row. Those from KEY to SKELETON are hashes.
PIECES = 4  # the first columns: its rows in the token table, then zeros
KEY, STEM, SKELETON, SHAPE, LENGTH, SPACE = range(PIECES, PIECES + 6)
_ROW = struct.Struct(f"={SPACE + 1}q")
STEMS = 1 << 15

# What a word looks like. SHAPE adds whether a space leads it, and whether it has several pieces.
BLANK, LINE_BREAK, SYMBOL, LOWER, CAPITAL, UPPER, CASELESS, NUMBER = range(LOOKS := 8)
SHAPES = 4 * LOOKS

MOST_KEPT = 200_000

Words = NDArray[np.int64]


def split(text: str) -> list[str]:
    """The text's words, symbols and line breaks, each with the space before it; at least one."""
    return _WORD.findall(text) or [""]


class Lexicon(dict[str, bytes]):
    """Remembers the rows of the words that it has met. `pieces` spells a word in a token table."""

    def __init__(self, pieces: Callable[[str], list[int]]) -> None:
        self._pieces = pieces

    def rows(self, texts: Sequence[str]) -> tuple[Words, list[int]]:
        """A row for each word of the texts, one text after another, and each text's word count."""
        words = list(map(split, texts))
        packed = b"".join(map(self.__getitem__, chain.from_iterable(words)))
        return np.frombuffer(packed, np.int64).reshape(-1, SPACE + 1), list(map(len, words))

    def __missing__(self, written: str) -> bytes:
        if len(self) > MOST_KEPT:
            self.clear()
        key, look, *hashes = describe(written)
        pieces, spaced = self._pieces(key) if key else [], written.startswith(" ")
        row = self[written] = _ROW.pack(
            *(*pieces, 0, 0, 0, 0)[:PIECES],
            *hashes,
            look + LOOKS * (spaced + 2 * (len(pieces) > 1)),
            len(written),
            spaced,
        )
        return row


def describe(written: str) -> tuple[str, int, int, int, int]:
    """A word's plain spelling and its look, then its KEY, STEM and SKELETON."""
    word = written.strip()
    key = _key(word)
    look = _look(word) if word else LINE_BREAK if "\n" in written else BLANK
    spelled = key.encode()
    whole = crc32(spelled)
    if is_milli := word.startswith("m") and word[1:2].isupper():
        whole = crc32(b"milli" + spelled)  # "mW" is not "MW"
    if look == NUMBER or is_milli:
        return key, look, whole, whole % STEMS, whole
    stem = crc32(key.removesuffix("s")[:5].encode()) % STEMS
    return key, look, whole, stem, crc32(_skeleton(spelled))


def key_hash(word: str) -> int:
    """What the word has in the column KEY."""
    return crc32(_key(word).encode())


def _key(word: str) -> str:
    """What is left of a word when case, accents and the form of its characters are set aside."""
    if word.isascii():
        return word.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold().replace("’", "'")))
    return storable(unicodedata.normalize("NFC", plain))


def _skeleton(word: bytes) -> bytes:
    """What spellings of one name have in common: the first letter, and which consonants follow."""
    rest = word[1:].translate(None, _SOFT_SOUNDS)
    return word[:1] + bytes(dict.fromkeys(rest)) if word.isascii() else word


def _look(word: str) -> int:
    first = word[0]
    if first.isupper():
        return UPPER if word.isupper() else CAPITAL
    if first.islower():
        return LOWER
    return NUMBER if first.isdigit() else CASELESS if first.isalpha() else SYMBOL


def places(words: Words) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each word of one text starts and ends, without the space before it."""
    ends = words[:, LENGTH].cumsum()
    return ends - words[:, LENGTH] + words[:, SPACE], ends
