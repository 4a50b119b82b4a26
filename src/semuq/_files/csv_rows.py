"""Rows from CSV and TSV. Every cell stays text."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from semuq._errors import InputError
from semuq._files.cells import unguard_formula
from semuq._files.columns import Layout, bare
from semuq._files.grids import HEADER_WITHIN, Line, header_rank, read_grid
from semuq._files.record import Record
from semuq._files.text import FENCE, TOO_LONG, too_long
from semuq._support import MAX_LINE_BYTES

_SEPARATORS = ",\t;|"


def read_csv(lines: Iterator[str], layout: Layout, usual: str) -> Iterator[Record]:
    """The separator is the one that makes the best header. A single column has none."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = _bounded(lines)
    head = list(islice(lines, HEADER_WITHIN))
    separator, header = _header(head, layout, usual)
    # A space after the separator is layout if the header has it too, and otherwise is text.
    padded = any(name.startswith(" ") for name in header[1:])
    split = _split(chain(head, lines), separator if len(header) > 1 else "\x1f", padded)
    return read_grid(split, layout, ragged=False)


def read_questions(lines: Iterator[str], layout: Layout) -> Iterator[Record]:
    """One question a line, as it was typed, unless the text is a table with a header."""
    head = list(islice(lines, HEADER_WITHIN))
    _, header = _header(head, layout, ",")
    known, cells = header_rank(header, layout)
    # A question such as "Input, or output?" starts with a column's name.
    if known > 1 or (known and cells > 1 and not any(cell[:1] == " " for cell in header)):
        yield from read_csv(chain(head, lines), layout, ",")
        return
    filled = ((n, line.strip()) for n, line in enumerate(_bounded(chain(head, lines)), 1))
    filled = ((number, text) for number, text in filled if text and not text.startswith(FENCE))
    name = "question"
    for place, (number, text) in enumerate(filled):
        if place == 0 and (bare(text) == "questions" or header_rank([text], layout)[0]):
            name = text if "question" in layout.columns else name
        else:
            yield Record(f"line {number}", {name: text})


def _header(head: list[str], layout: Layout, usual: str) -> tuple[str, list[str]]:
    candidates = [
        (separator, next(csv.reader([line[: 2**16]], delimiter=separator), []))
        for line in head
        for separator in usual + _SEPARATORS
    ]
    return max(candidates, key=lambda found: header_rank(found[1], layout), default=(usual, []))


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
            if cells != [FENCE]:
                yield Line(f"line {start}", list(map(unguard_formula, cells)))
