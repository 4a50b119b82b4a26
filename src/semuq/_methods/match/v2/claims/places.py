"""Cut texts into the places that a claim can rest on: sentences, table rows, fields of records."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sentencex import get_sentence_boundaries  # type: ignore[import-untyped]

from semuq._replies.text import storable

# Sizes are in bytes of UTF-8, which follow the number of tokens in any script better than letters.
LONGEST = 400
_LONGEST_NAME = 60

# A line, without its list marker. It goes on past a break that falls in mid-sentence.
_LINE = re.compile(r"(?:(?:[-*+•>]|#+|\d{1,2}[.)])[ \t]+)*(\S.*(?:(?<=[\w, \r])\n(?=[a-z]).*)*)")
_PAUSE = re.compile(r".*[;；。।]|.*[,，、]\s?(?!\d)|.*\s", re.DOTALL)
_RULE = re.compile(r"[|:\s-]+")
_TOKEN = re.compile(
    r"""[\s,]*+(?:(?P<open>[\[{])|(?P<close>[\]}])"""
    r"""|(?P<value>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w.+-]++)(?P<key>\s*+:)?)"""
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9]{2})(?=[A-Z])|_+")
_HOURS = re.compile(r"\d\d?:\d\d?-\d\d?:\d\d?")  # minutes stored as a number lack their zero
_YES, _NO = ("true", "True", "yes", "Yes"), ("false", "False", "no", "No", "none")
_UNKNOWN = ("null", "None", "")


_Field = tuple[int, int, str, str, str]


class Place(NamedTuple):
    """`passages[passage][start:end]`, and the `text` that it reads as out of its surroundings."""

    passage: int
    start: int
    end: int
    text: str
    record: str = ""  # the name of the record, for a field of one
    key: str = ""


def together(chosen: Sequence[Place]) -> str:
    """Places as one text, in which a record is named once before its fields."""
    parts, record = [], ""
    for place in chosen:
        parts += [place.record, place.text] if place.record not in ("", record) else [place.text]
        record = place.record
    return " ".join(parts)


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence or item of a list. A very long one comes in parts."""
    for line in _LINE.finditer(text):
        # The splitter takes neither line breaks for spaces, nor half of a surrogate pair.
        plain, first = storable(line[1].replace("\n", " ")), line.start(1)
        for found in get_sentence_boundaries("en", plain):
            start, sentence = first + found["start_index"], found["text"].rstrip()
            if sentence[:1].strip() and size(sentence) <= LONGEST:
                yield start, start + len(sentence)
            else:
                yield from _parts(text, start, start + len(sentence))


def places(passages: Sequence[str]) -> list[Place]:
    return [
        Place(index, *place)
        for index, text in enumerate(passages)
        for place in _fields(text) or _prose(text)
    ]


def _parts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        part = text[start : min(end, start + LONGEST)]
        part = part[: len(part.encode(errors="replace")[:LONGEST].decode(errors="ignore"))]
        if start + len(part) < end and (pause := _PAUSE.match(part, len(part) // 2)):
            part = part[: pause.end()]
        if part.strip():
            yield start + len(part) - len(part.lstrip()), start + len(part.rstrip())
        start += len(part)


def _prose(text: str) -> Iterator[tuple[int, int, str]]:
    """Sentences. The cells of a Markdown table are read with their columns' names."""
    columns: list[str] = []
    before = ""
    for start, end in sentences(text):
        reading = text[start:end]
        if "|" not in reading:
            yield start, end, reading
        elif _RULE.fullmatch(reading):
            columns = before.strip("|").split("|")
        elif len(cells := reading.strip("|").split("|")) == len(columns):
            named = (f"{a.strip()}: {b.strip()}" for a, b in zip(columns, cells, strict=True))
            yield start, end, ", ".join(named) + "."
        else:
            yield start, end, reading
        before = reading


@dataclass(slots=True)
class _Container:
    record: str  # the name of the record that it lies in
    path: str  # the keys that lead to it from there
    keyless: bool  # an object in a list has no key, so it goes by the name that it holds
    name: str = ""

    def within(self, key: str) -> tuple[str, str]:
        """The record and the path of what it holds under a key."""
        if self.name:
            return f"{self.record} {self.path} ({self.name})".strip()[-2 * _LONGEST_NAME :], key
        return self.record, f"{self.path} {key}".strip()[-2 * _LONGEST_NAME :]

    def note(self, key: str, raw: str) -> None:
        """A record goes by its name or title, or else by its first short text."""
        fitting = self.keyless and key and raw[0] in "\"'" and len(raw) < _LONGEST_NAME
        if fitting and (not self.name or key in ("name", "title")):
            self.name = _read(raw)


def _fields(text: str) -> list[_Field]:
    """Each value of JSON records, or of Python's print of them; nothing for any other text."""
    found: list[_Field] = []
    stack = [_Container("", "", False)]
    key, start, at = "", 0, 0
    while (token := _TOKEN.match(text, at)) and (len(stack) > 1 or token["open"]):
        at = token.end()
        if token["key"]:
            key, start = _WORD_BREAK.sub(" ", _read(token["value"])).lower(), token.start("value")
            continue
        if token["open"]:
            stack.append(_Container(*stack[-1].within(key), token["open"] == "{" and not key))
        elif token["close"]:
            stack.pop()
        else:
            stack[-1].note(key, token["value"])
            found += _values(token, stack[-1], key, start if key else token.start("value"))
        key = ""
    return [] if text[at:].strip() else found


def _values(token: re.Match[str], container: _Container, key: str, start: int) -> list[_Field]:
    """A switch is read as a sentence, which the verifier follows far better than "key: false"."""
    raw, (record, path) = token["value"], container.within(key)
    lead = path and f"{path}: "
    if len(raw) >= 2 * _LONGEST_NAME and raw[0] in "\"'":
        first, inner = token.start("value") + 1, raw[1:-1]
        lines = re.sub(r"\\.", lambda escape: "\n\n" if escape[0] == "\\n" else escape[0], inner)
        return [
            (first + a, first + b, lead + _read(f'"{inner[a:b]}"'), record, "")
            for a, b in sentences(lines)
        ]
    value = _read(raw)
    if _HOURS.fullmatch(value):
        value = re.sub(r":(\d)\b", r":0\1", value)
    text = f"{lead}{value.removesuffix('.')}."
    if key and value in _YES + _NO:
        text = f"{path.removesuffix(key).strip()}: it has {'no ' * (value in _NO)}{key}.".lstrip(
            ": "
        )
    return [] if value in _UNKNOWN else [(start, token.end(), text, record, path)]


def _read(raw: str) -> str:
    with suppress(ValueError):
        if raw[0] == '"':
            return str(json.loads(raw, strict=False))
    return raw.strip("\"'")
