"""Find every value in a text."""

import re
import string
from functools import cache

from semuq._methods.match.v2.exact.dates import read_date, read_time
from semuq._methods.match.v2.exact.formulas import find_formulas
from semuq._methods.match.v2.exact.lexicon import LETTER, fold, lexicon
from semuq._methods.match.v2.exact.numerals import ARTICLE, HAN_DIGITS, PERIODS, ROMANS, VULGAR
from semuq._methods.match.v2.exact.quantities import read_quantity, whole_number
from semuq._methods.match.v2.exact.values import Value, version_key

_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_ENGLISH_OPENERS = frozenset(
    "half quarter dozen hundred thousand million billion noon midday midnight".split()
)
_PHONE = re.compile(
    r"(?:(?<=\()\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}\b|(?:(?<=\+)\d|0)[\d ()-]{7,16}\d"
)
_WORD = re.compile(rf"(?>{LETTER}+)")
_NUMBER = re.compile(rf"[\d{VULGAR}{HAN_DIGITS}十]\d*+|[星周週]|.(?=曜日|요일)")
_ASCII_NUMBER = re.compile(r"[0-9]++")
_WORD_BEFORE = re.compile(r"(?<![A-Za-z])(?:[A-Za-z]{1,24}_?|[A-Z]{1,8}-)\Z")
_VERSION_WORD = re.compile(r"(?i)\b(?:version|versión|versão|release|ver\.|v\.?) ?\Z")
_VERSION = re.compile(r"\d{1,9}(?:\.\d{1,9}){0,5}(?:-?(?:a|b|rc|alpha|beta|dev)\.?\d{0,4}\b)?")
_DOTTED = re.compile(r"(?!\d{1,3}(?:\.\d{3})+(?![\d.]\d))\d{1,9}\.\d{1,9}\.\d")
_IDENTIFIER = re.compile(r"[A-Za-z\d_]++(?>(?:-(?=[A-Z]*\d)[A-Za-z\d]++)*)")
_CODE = re.compile(r"\d{2,}-\d{2,}-\d|0\d\d|\d+[A-Za-z]{1,3}\d+[A-Za-z]|\d{61}|0x[\da-fA-F]")
_LIST_MARK = re.compile(r"(?m)^[ #*]*\d\d?[.)]\** +\S")


def find_values(text: str, question: str | None = None) -> list[Value]:
    """The values in order of place. They never overlap.

    Where `question` asks for a version, 3.10 is read as one.
    """
    if len(text) < 5 and text.isascii() and text.isdecimal() and not text.startswith("0"):
        return [whole_number(text)]  # the commonest case, in a tenth of the time
    values: list[Value] = []
    formulas = find_formulas(text)
    versions = bool(question and "version" in question.lower())
    floor = 0
    for at in _starts(text):
        while formulas and formulas[0].start <= at:
            values.append(formulas.pop(0))
            floor = values[-1].end
        if at >= floor and (value := _read(text, at, floor, versions)):
            while formulas and formulas[0].start < value.end:
                del formulas[0]
            values.append(value)
            floor = value.end
    return values + formulas


@cache
def openers() -> frozenset[str]:
    """The words, in lower case, with which a value may start."""
    words = lexicon()
    return _ENGLISH_OPENERS.union(
        ROMANS, words.numbers.heads, words.months.heads, words.weekdays.heads
    )


def _starts(text: str) -> list[int]:
    """The places at which a value may start, found without a loop over the words."""
    folded = fold(text)
    if text.isascii():
        starts = [found.start() for found in _ASCII_NUMBER.finditer(text)]
        words = folded.encode().translate(_SPACES).decode().split()
    else:
        starts = [found.start() for found in _NUMBER.finditer(text)]
        words = _WORD.findall(folded)
    if not PERIODS.isdisjoint(words):
        starts += [article.start() for article in ARTICLE.finditer(text)]
    for word in openers().intersection(words):
        at = folded.find(word)
        while at >= 0:
            if not (at and folded[at - 1].isalpha() and _WORD.match(folded, at - 1)):
                starts.append(at)
            at = folded.find(word, at + len(word))
    return sorted(starts)


def _read(text: str, at: int, floor: int, versions: bool) -> Value | None:
    if not text[at].isdecimal():
        return read_date(text, at) or read_time(text, at) or read_quantity(text, at, floor)
    if _LIST_MARK.match(text, text.rfind("\n", max(at - 6, 0), at) + 1, at + 8) and (
        not text[max(at - 6, 0) : at].rpartition("\n")[2].strip(" #*")
    ):
        return None
    if at > floor and text[at - 1] == "." and not text[at - 2 : at - 1].strip(" ($=-−"):
        return read_quantity(text, at - 1, floor)
    return _read_named(text, at, floor, versions) or _read_unnamed(text, at, floor)


def _read_named(text: str, at: int, floor: int, versions: bool) -> Value | None:
    """A version or an identifier that the letters before it give away: "v2.1", "AB-1234"."""
    window = max(at - 26, floor), at
    named = _VERSION_WORD.search(text, *window)
    if (named or versions) and (found := _VERSION.match(text, at)) and (named or "." in found[0]):
        start = named.start() if named and len(named[0]) == 1 else at
        return Value(start, found.end(), "version", version_key(found[0]))
    if at > floor and text[at - 1] != " " and (word := _WORD_BEFORE.search(text, *window)):
        money = read_quantity(text, at, floor) if len(word[0]) in (2, 3) else None
        if money and money.start < at:
            return money
        return None if word[0] == "x" else _identifier(text, word.start())
    return None


def _read_unnamed(text: str, at: int, floor: int) -> Value | None:
    if dated := read_date(text, at) or read_time(text, at):
        return dated
    if phone := _PHONE.match(text, at):
        return Value(at, phone.end(), "identifier", "#" + re.sub(r"\D", "", phone[0]))
    if _DOTTED.match(text, at) and (found := _VERSION.match(text, at)):
        return Value(at, found.end(), "version", version_key(found[0]))
    return _identifier(text, at) if _CODE.match(text, at) else read_quantity(text, at, floor)


def _identifier(text: str, at: int) -> Value | None:
    found = _IDENTIFIER.match(text, at)
    return found and Value(at, found.end(), "identifier", "#" + found[0].upper().replace("-", ""))
