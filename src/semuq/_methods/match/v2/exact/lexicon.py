"""Look up number words, units and names of months. `training/lexicon.py` writes the table."""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Generic, NamedTuple, TypeVar

Entry = TypeVar("Entry")

# Thai, Chinese, Japanese and Korean put no space after a number or a unit.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Unlike `\w`, this has the vowel signs of Indian scripts.
LETTER = rf"(?:[^\W\d_²³{UNSPACED}]|[\u0300-\u036f\u064b-\u0652\u0900-\u0963])"
_HEAD = re.compile(rf"[a-zA-Z]++(?![^\0-\x7f])|(?>{LETTER}{{1,48}})|.", re.DOTALL)
_JOINED = re.compile(rf"{LETTER}(?:{LETTER}|['’]{LETTER}{{2}})|[a-zA-Z]\d")
_LONGEST = 48


class Unit(NamedTuple):
    """An amount in this unit is `amount * size + zero` in the base unit of its dimension."""

    dimension: str
    size: float
    zero: float = 0


class Phrases(Generic[Entry]):
    """Find the longest of many phrases that starts at a place in a text."""

    def __init__(self, entries: Mapping[str, Entry], cased: bool = False) -> None:
        self._cased = cased
        self._by_head: dict[str, list[tuple[str, Entry]]] = {}
        for phrase in sorted(entries, key=len, reverse=True):
            if head := _HEAD.match(phrase):
                self._by_head.setdefault(head[0], []).append((phrase, entries[phrase]))
        self.heads = frozenset(self._by_head)

    def at(self, text: str, start: int) -> tuple[Entry, int] | None:
        """The entry and where its phrase ends."""
        head = _HEAD.match(text, start)
        phrases = head and self._by_head.get(head[0] if self._cased else fold(head[0]))
        if not phrases:
            return None
        window = text[start : start + _LONGEST]
        if not self._cased:
            window = fold(window).replace("-", " ")
        for phrase, entry in phrases:
            if window.startswith(phrase) and not _JOINED.match(window, len(phrase) - 1):
                return entry, start + len(phrase)
        return None


def fold(text: str) -> str:
    """Lower case, of the same length."""
    return text.replace("İ", "i").lower()


class Lexicon:
    def __init__(self) -> None:
        tables = json.loads(files(__package__).joinpath("lexicon.json").read_bytes())
        sizes = [Unit(*size) for size in tables["sizes"]]
        self.numbers: Phrases[tuple[float, bool]] = Phrases(tables["numbers"])
        self.scales: Phrases[int] = Phrases(tables["scales"])
        self.months: Phrases[int] = Phrases(tables["months"])
        self.weekdays: Phrases[int] = Phrases(tables["weekdays"])
        self.units = Phrases({name: sizes[i] for name, i in tables["units"].items()})
        self.symbols = Phrases({s: sizes[i] for s, i in tables["symbols"].items()}, cased=True)


@cache
def lexicon() -> Lexicon:
    return Lexicon()
