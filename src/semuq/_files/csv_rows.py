"""Rows from CSV and TSV. Every cell stays text."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from semuq._errors import InputError
from semuq._files.cells import unguard_formula
from semuq._files.columns import Layout
from semuq._files.grids import HEADER_WITHIN, Line, header_rank, read_grid
from semuq._files.record import Record
from semuq._files.text import FENCE, NOT_UTF8, TOO_LONG, not_utf8, too_long
from semuq._support import MAX_LINE_BYTES

_SEPARATORS = ",\t;|"


def read_csv(lines: Iterator[str], layout: Layout, usual: str) -> Iterator[Record]:
    """The separator is the one that makes the best header, and `usual` for a single column."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = _bounded(lines)
    head = list(islice(lines, HEADER_WITHIN))
    if head and not_utf8(head[0]):
        raise InputError(f"line 1: {NOT_UTF8}")
    candidates = [
        (separator, next(csv.reader([line[: 2**16]], delimiter=separator), []))
        for line in head
        for separator in usual + _SEPARATORS
    ]
    separator, header = max(
        candidates, key=lambda found: header_rank(found[1], layout), default=(usual, [])
    )
    # A space after the separator is layout if the header has it too, and otherwise is text.
    padded = any(name.startswith(" ") for name in header[1:])
    return read_grid(_split(chain(head, lines), separator, padded), layout, ragged=False)


def _bounded(lines: Iterator[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if too_long(line):
            raise InputError(f"line {number}: {TOO_LONG}")
        yield line


def _split(lines: Iterable[str], separator: str, padded: bool) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            end = reader.line_num
            yield Line(
                f"line {start}" if end == start else f"lines {start} to {end}",
                [],
                f'a double quote is not closed, or is not doubled ("") inside a cell: {error}',
            )
        else:
            if cells == [FENCE]:
                continue
            problem = NOT_UTF8 if not_utf8("".join(cells)) else None
            yield Line(f"line {start}", list(map(unguard_formula, cells)), problem)
