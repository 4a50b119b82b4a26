"""Excel workbooks, in and out."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from semuq._errors import InputError, SemuqError
from semuq._files.columns import Layout
from semuq._files.grids import HEADER_WITHIN, Line, header_rank, read_grid
from semuq._files.record import Record
from semuq._files.values import as_text

_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_CHARS = 32_767
_MAX_EXACT = 10**15
# The format stores a character that XML lacks as _x001B_.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)


def read_excel(stream: IO[bytes], layout: Layout) -> Iterator[Record]:
    with _reading():
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        yield from read_grid(_lines(_choose_sheet(book, layout)), layout, ragged=True)


@contextmanager
def _reading() -> Iterator[None]:
    """openpyxl warns of styles that it drops, and has no one error for a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SemuqError:
        raise
    except Exception as error:
        raise InputError(f"not an Excel workbook (.xlsx), or a damaged one: {error}") from error


def _choose_sheet(book: Any, layout: Layout) -> Any:
    titles = ", ".join(repr(sheet.title) for sheet in book.worksheets)
    if layout.sheet is not None:
        for sheet in book.worksheets:
            if sheet.title.strip().casefold() == layout.sheet.strip().casefold():
                return sheet
        raise InputError(f"no sheet is called {layout.sheet!r}; the sheets are {titles}")

    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    known = [_known_names(sheet, layout) for sheet in sheets]
    # One known name may be a word in a page of notes; two are a table.
    enough = min(max(known, default=0), 2)
    tables = [sheet for sheet, count in zip(sheets, known, strict=True) if count >= enough]
    if not tables or (enough and len(tables) > 1):
        raise InputError(f"choose a sheet with --sheet NAME; the sheets are {titles}")
    return tables[0]


def _known_names(sheet: Any, layout: Layout) -> int:
    head = islice(_lines(sheet), HEADER_WITHIN)
    return max((header_rank(line.cells, layout)[0] for line in head), default=0)


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # many programs write a wrong size
    rows = enumerate(sheet.iter_rows(), 1)
    while True:
        with _reading():
            lines = [Line(f"row {n}", list(map(_value, row))) for n, row in islice(rows, 64)]
        if not lines:
            return
        yield from lines


def _value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":  # every #N/A is alike, and must not count as agreement
        return None
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def write_excel(names: Sequence[str], rows: Iterable[dict[str, Any]], path: Path) -> None:
    if len(names) > _MAX_COLUMNS:
        raise _too_big(f"there are more than {_MAX_COLUMNS:,} columns")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("semuq")
    sheet.freeze_panes = "A2"
    try:
        sheet.append([_cell(sheet, name, "the header") for name in names])
        for number, row in enumerate(rows, 2):
            if number > _MAX_ROWS:
                raise _too_big(f"there are more than {_MAX_ROWS:,} rows")
            sheet.append([_cell(sheet, row.get(name), f"row {number}, {name!r}") for name in names])
    except BaseException:
        sheet.close()
        raise
    book.save(path)


def _cell(sheet: Any, value: Any, place: str) -> Any:
    if value is None or (isinstance(value, int | float) and abs(value) < _MAX_EXACT):
        return value
    if isinstance(value, datetime.date) and getattr(value, "tzinfo", None) is None:
        return value
    text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value))
    if len(text) > _MAX_CELL_CHARS:
        raise _too_big(
            f"{place} has {len(text):,} characters, and a cell holds {_MAX_CELL_CHARS:,}"
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula
    return cell


def _too_big(what: str) -> InputError:
    return InputError(f"too big for Excel: {what}. Write .jsonl, .csv or .parquet instead")
