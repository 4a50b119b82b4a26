"""Rows from JSON Lines and JSON, one at a time however large the file is."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from semuq._errors import InputError
from semuq._files.columns import Layout, count_known
from semuq._files.record import Record
from semuq._files.text import FENCE, TOO_LONG, too_long
from semuq._support import MAX_LINE_BYTES, MAX_NESTING

_DECODER = json.JSONDecoder(strict=False)
_TOO_DEEP = f"the row is nested deeper than the limit of {MAX_NESTING} levels"
_NOT_ROWS = ("choices", "content", "tool_calls", "reductions")
_GAP = re.compile(r"[\s,]*")
# Files that were joined with `cat` have a byte-order mark at the start of later lines too.
_PADDING = " \t\r\n\ufeff\x1a"


def read_json(lines: Iterator[str], layout: Layout) -> Iterator[Record]:
    """The first two lines tell JSON Lines from JSON, since files are often named as the other."""
    lines = ("\n" if line.startswith((FENCE, "//", "#")) else line for line in lines)
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        filled += filter(None, [line.strip(_PADDING)])
        if len(filled) == 2:
            break
    lines = chain(head, lines)
    records = _Document(lines).rows() if filled and _is_document(*filled) else _line_rows(lines)
    first = list(islice(records, 2))
    if len(first) == 1 and (rows := _table(first[0].original, layout)) is not None:
        return (_record(f"row {number}", row) for number, row in enumerate(rows, 1))
    return chain(first, records)


def _is_document(first: str, second: str = "") -> bool:
    if first.startswith("["):
        return not (second and first.endswith("]"))
    goes_on = second.startswith(('"', "]", "}")) or first.endswith("[")
    return first.startswith("{") and not first.endswith("}") and goes_on


def _line_rows(lines: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        place = f"line {number}"
        if too_long(line):
            while too_long(next(lines, "")):
                pass
            yield Record(place, error=TOO_LONG)
        elif text := line.strip(_PADDING):
            yield _line_row(place, text.removesuffix(","))


def _line_row(place: str, text: str) -> Record:
    try:
        return _record(place, _DECODER.decode(text), text)
    except RecursionError:
        return Record(place, error=_TOO_DEEP)
    except ValueError as error:
        return Record(place, error=_not_json(error))


def _not_json(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[error.pos : error.pos + 30]
        return f"not valid JSON: {error.msg.removesuffix(' at')} at {near or 'its end'!r}"
    return f"not valid JSON: {error}"


def _record(place: str, value: Any, text: str = "") -> Record:
    if not isinstance(value, dict):
        error = f'a row must be an object, {{"samples": ...}}, not {text:.40}'
        return Record(place, error=error, text=value if isinstance(value, str) else None)
    if text.count("[") + text.count("{") > MAX_NESTING and too_deep(value):
        return Record(place, error=_TOO_DEEP)
    return Record(place, value)


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for item in chain.from_iterable(inside) if isinstance(item, dict | list)]
    return bool(level)


def _table(whole: dict[str, Any], layout: Layout) -> list[Any] | None:
    """The rows inside a file's only object: {"data": [...]}, or a table as pandas writes it."""
    columns, data = whole.get("columns"), whole.get("data")
    if _list_of(str, columns) and _list_of(list, data):
        return [dict(zip(whole["columns"], row, strict=False)) for row in whole["data"]]
    if "custom_id" in whole or "promptIdx" in whole or "epoch" in whole:
        return None  # one line of a log
    known = count_known(whole, layout)
    if _list_of(dict, list(whole.values())):
        if any(count_known(row, layout) for row in whole.values()):
            return None if known else [{"id": key} | row for key, row in whole.items()]
        index = dict.fromkeys(chain.from_iterable(whole.values()))
        return [{name: cells.get(key) for name, cells in whole.items()} for key in index]
    tables = [
        value
        for name, value in whole.items()
        if _list_of(dict, value) and name not in _NOT_ROWS and not count_known([name], layout)
        if count_known(value[0], layout) > known or not known
    ]
    return tables[0] if len(tables) == 1 else None


def _list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


class _Document:
    """A JSON array, or objects that each span lines, decoded a value at a time."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._text = ""
        self._at = 0
        self._line = 1

    def rows(self) -> Iterator[Record]:
        in_array, number = False, 0
        while char := self._next_char():
            if char == ("]" if in_array else "["):
                in_array = not in_array
                self._move(self._at + 1)
                continue
            number += 1
            value, end = self._decode()
            yield _record(f"row {number} (line {self._line})", value, self._text[self._at : end])
            self._move(end)
        if in_array:
            raise InputError(f"line {self._line}: the file ends before the closing ]; is it cut?")

    def _next_char(self) -> str:
        while True:
            gap = _GAP.match(self._text, self._at)
            self._move(gap.end() if gap else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise InputError(f"line {self._line}: {_TOO_DEEP}") from None
            except ValueError as error:
                broken_at = getattr(error, "pos", self._at)
                line = self._line + self._text.count("\n", self._at, broken_at)
                if len(self._text) - self._at > MAX_LINE_BYTES:
                    raise InputError(f"line {line}: {_not_json(error)}, or {TOO_LONG}") from None
                if not self._read_more():
                    raise InputError(f"line {line}: {_not_json(error)}") from None

    def _read_more(self) -> bool:
        """At least double what is held, so that a long value is decoded only a few times."""
        pieces = [self._text[self._at :]]
        wanted = max(len(pieces[0]), 2**16)
        while wanted > 0 and (line := next(self._lines, "")):
            pieces.append(line)
            wanted -= len(line)
        self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to
