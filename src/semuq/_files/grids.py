"""Rows from a grid of cells, where people put titles, gaps and repeated headers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from semuq._errors import InputError
from semuq._files.columns import ROLES, Layout, count_known, find_columns
from semuq._files.record import Record

HEADER_WITHIN = 50


class Line(NamedTuple):
    place: str
    cells: Sequence[Any]
    error: str | None = None


def header_rank(cells: Sequence[Any], layout: Layout) -> tuple[int, int]:
    """The header is the first row with the most known names, and then with the most cells."""
    names = [name for name in map(_name, cells) if name]
    # A question with a comma, under a header of one cell, must not pass for a wider header.
    sentences = sum(" " in name and name.endswith(("?", ".")) for name in names)
    return count_known((name for name in names if len(name) < 200), layout), len(
        names
    ) - 2 * sentences


def read_grid(lines: Iterable[Line], layout: Layout, *, ragged: bool) -> Iterator[Record]:
    """With `ragged`, cells past the header's end are kept; without it they make a bad row."""
    filled = (line for line in lines if line.error or any(map(_name, line.cells)))
    head = list(islice(filled, HEADER_WITHIN))
    if not head:
        return
    start = max(range(len(head)), key=lambda at: header_rank(head[at].cells, layout))
    header = head[start]
    if header.error:
        raise InputError(f"{header.place}: {header.error}")
    if start == len(head) - 1 and not header_rank(header.cells, layout)[0]:
        raise InputError("found no header with column names, such as question and samples")
    names = _unique(map(_name, header.cells))
    others = [role for role in ROLES if role != "answer"]
    answer = find_columns(names, layout, others).roles.get("answer")
    for place, cells, error in chain(head[start + 1 :], filled):
        if cells == header.cells:
            continue
        if not ragged and any(map(_name, cells[len(names) :])):
            error = error or (
                f"the row has {len(cells)} cells and the header has {len(names)}; "
                "a cell that holds the separator must be in double quotes"
            )
        columns = {
            name or f"column {number}": cell
            for number, (name, cell) in enumerate(zip_longest(names, cells), 1)
            if name or _name(cell)
        }
        if answer and columns[answer] is None:
            columns[answer] = ""  # a blank cell is an empty answer, in a workbook as in CSV
        yield Record(place, columns, error=error)


def _name(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _unique(names: Iterable[str]) -> list[str]:
    seen: dict[str, int] = {}
    unique = []
    for name in names:
        seen[name] = count = seen.get(name, 0) + 1
        unique.append(f"{name} (again {count - 1})" if name and count > 1 else name)
    return unique
