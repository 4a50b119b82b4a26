"""Excel workbooks, in and out."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter, range_boundaries

from semuq._errors import InputError, SemuqError
from semuq._files.columns import Layout
from semuq._files.grids import HEADER_WITHIN, Line, header_rank, read_grid
from semuq._files.record import Record
from semuq._files.values import as_text

MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_CELL_CHARS = 32_767
_MAX_EXACT = 10**15
# The format stores a character that XML lacks as _x001B_.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_CONTINUED = re.compile(r"(.+) \(continued \d+\)", re.DOTALL)


def read_excel(stream: IO[bytes], layout: Layout) -> Iterator[Record]:
    with _reading():
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for record in read_grid(_unmerged(_choose_sheet(book, layout)), layout, ragged=True):
            _rejoin(record.original)
            yield record


def _rejoin(row: dict[str, Any]) -> None:
    """Undo `fitted`."""
    for name in [name for name in row if name.endswith(")")]:
        if (found := _CONTINUED.fullmatch(name)) and found[1] in row and (rest := row.pop(name)):
            row[found[1]] = f"{row[found[1]]}{rest}"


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


def _unmerged(sheet: Any) -> Iterator[Line]:
    """A merged cell's value belongs to every row that it covers."""
    starts = _merged_cells(sheet)
    covering: dict[int, tuple[int, Any]] = {}
    for number, line in enumerate(_lines(sheet), 1):
        cells = dict(enumerate(line.cells))
        covering = {column: held for column, held in covering.items() if held[0] >= number}
        # A row that has nothing of its own is no row, and must not become a second sample.
        filled = any(cell is not None for cell in line.cells)
        cells |= {column: value for column, (_, value) in covering.items() if filled}
        covering |= {column: (last, cells.get(column)) for column, last in starts.get(number, ())}
        yield Line(line.place, [cells.get(i) for i in range(max(cells, default=-1) + 1)])


def _merged_cells(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each. openpyxl skips them when it streams."""
    starts: dict[int, list[tuple[int, int]]] = {}
    with _reading(), sheet._get_source() as xml:
        tail = b""
        while block := xml.read(2**20):
            for reference in _MERGED.findall(tail + block):
                left, top, _, bottom = range_boundaries(reference.decode())
                starts.setdefault(top, []).append((left - 1, bottom))
            tail = block[-100:]
    return starts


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


def fitted(row: dict[str, Any]) -> dict[str, Any]:
    """The row's cells. A text too long for one goes on in columns called "NAME (continued 1)"."""
    cells = {}
    for name, value in row.items():
        is_number = isinstance(value, int | float) and abs(value) < _MAX_EXACT
        is_date = isinstance(value, datetime.date) and getattr(value, "tzinfo", None) is None
        if value is None or is_number or is_date:
            cells[name] = value
        else:
            for number, piece in enumerate(_pieces(as_text(value))):
                cells[f"{name} (continued {number})" if number else name] = piece
    return cells


def _pieces(text: str) -> list[str]:
    # An escape takes seven characters, and Excel counts an emoji as two.
    size = _MAX_CELL_CHARS
    if len(text) > size // 7 and len(_escaped(text).encode("utf-16-le")) > 2 * size:
        size //= 7 if _TO_ESCAPE.search(text) else 1 if text.isascii() else 2
    return [text[start : start + size] for start in range(0, len(text) or 1, size)]


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def write_excel(
    names: Sequence[str], rows: Iterable[dict[str, Any]], path: Path, widths: Mapping[str, int]
) -> None:
    """Rows are `fitted`. The columns that have `widths` come first, and their text is wrapped."""
    if len(names) > _MAX_COLUMNS:
        raise too_big(f"there are more than {_MAX_COLUMNS:,} columns")
    names = [*widths, *(name for name in names if name not in widths)]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("semuq")
    sheet.freeze_panes = "A2"
    for number, name in enumerate(names, 1):
        width = widths.get(name) or min(max(len(name) + 5, 12), 40)
        sheet.column_dimensions[get_column_letter(number)].width = width
    wrapped = _styled(sheet, alignment=Alignment(vertical="top", wrap_text=True))
    unwrapped = _styled(sheet, alignment=Alignment(vertical="top"))
    styles = {name: wrapped if name in widths else unwrapped for name in names}
    count = 0
    try:
        heading = _styled(sheet, font=Font(bold=True), fill=PatternFill("solid", "E8ECF1"))
        sheet.append([_cell(sheet, as_text(name), heading) for name in names])
        for count, row in enumerate(rows, 1):
            if count > MAX_ROWS:
                raise too_big(f"there are more than {MAX_ROWS:,} rows")
            sheet.append([_cell(sheet, row.get(name), styles[name]) for name in names])
    except BaseException:
        sheet.close()
        raise
    if names:
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(names))}{count + 1}"
    book.save(path)


def _styled(sheet: Any, **look: Any) -> Any:
    """Looking a style up for each cell would take most of the time."""
    cell = WriteOnlyCell(sheet)
    for name, value in look.items():
        setattr(cell, name, value)
    return cell._style


def _cell(sheet: Any, value: Any, style: Any) -> Any:
    is_text = isinstance(value, str)
    cell = Cell(sheet, 1, 1, _escaped(value) if is_text else None, style)
    if is_text:
        cell.data_type = "s"  # never a formula
    else:
        cell.value = value
    return cell


def too_big(what: str) -> InputError:
    return InputError(f"too big for Excel: {what}. Write .jsonl, .csv or .parquet instead")
