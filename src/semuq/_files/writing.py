"""Write rows in the format of the file's name. The file appears whole or not at all."""

import csv
import gzip
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from semuq._errors import InputError
from semuq._files.cells import guard_formula
from semuq._files.record import spooled
from semuq._files.sources import is_path, suffix
from semuq._files.values import as_json, as_text
from semuq._support import replacing

Row = dict[str, Any]

_TEXT = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_BINARY = (".parquet", ".xlsx")


def check_output(path: Path, *inputs: Any) -> None:
    """Refuse, before any work is done, an output that cannot be written or is an input."""
    if path.is_dir():
        raise InputError(f"the output {path} is a folder; name a file, such as scores.jsonl")
    if suffix(path) not in _TEXT and path.suffix.lower() not in _BINARY:
        raise InputError(
            f"the output's name gives its format: end {path} in {', '.join(_TEXT)} "
            f"(each may be followed by .gz), {' or '.join(_BINARY)}"
        )
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    if path.exists() and not path.is_file():
        raise InputError(f"the output {path} is not a regular file")
    for source in map(Path, filter(is_path, inputs)):
        if _holds(source, path):
            raise InputError(f"the output {path} would overwrite or join the input; name another")


def _holds(source: Path, output: Path) -> bool:
    if str(source) == "-":
        return output.exists() and os.path.samestat(os.fstat(0), output.stat())
    if source.is_dir():
        return output.resolve().is_relative_to(source.resolve())
    return source.exists() and output.exists() and output.samefile(source)


def check_room(path: Path, rows: int) -> None:
    """Refuse more rows than the output's format can hold."""
    if suffix(path) == ".xlsx":
        from semuq._files.excel import MAX_ROWS, too_big

        if rows > MAX_ROWS:
            raise too_big(f"there are {rows:,} rows, and a sheet holds {MAX_ROWS:,}")


def merge(original: Row, added: Row, renamed: dict[str, str], stale: Collection[str] = ()) -> Row:
    """The user's columns, then `added`.

    One that clashes, or is `stale` and must not seem to describe what is added, gets a new name,
    which is noted in `renamed`.
    """
    if original.keys().isdisjoint(added) and original.keys().isdisjoint(stale):
        return {**original, **added}
    row = {}
    for name, value in original.items():
        new = name
        while new in added or new in stale or (new != name and new in original):
            new = renamed[name] = f"input_{new}"
        row[new] = value
    return {**row, **added}


def json_line(row: Row) -> str:
    return f"{as_json(row)}\n"


def write_rows(
    rows: Iterable[Row],
    path: Path,
    like: Mapping[str, Any] | None = None,
    widths: Mapping[str, int] | None = None,
) -> None:
    """`like` has a typical value for columns that may be all null, to fix their Parquet type.

    In Excel the columns that have `widths`, once every row has been seen, come first.
    """
    ending, zipped = suffix(path), path.suffix.lower() == ".gz"
    with replacing(path) as temporary:
        if ending in (".jsonl", ".ndjson", ".json"):
            with _open_text(temporary, zipped) as stream:
                stream.writelines(_json_array(rows) if ending == ".json" else map(json_line, rows))
        elif ending == ".parquet":
            from semuq._files.parquet import write_parquet

            write_parquet(rows, temporary, like or {})
        elif ending == ".xlsx":
            from semuq._files.excel import fitted, write_excel

            with _with_names(map(fitted, rows), path.parent) as table:
                write_excel(*table, temporary, {} if widths is None else widths)
        else:
            with _with_names(rows, path.parent) as table, _open_text(temporary, zipped) as stream:
                _write_csv(*table, stream, "\t" if ending == ".tsv" else ",")


@contextmanager
def _with_names(rows: Iterable[Row], folder: Path) -> Iterator[tuple[list[str], Iterator[Row]]]:
    """A table's header is known only once every row has been seen."""
    names: Row = {}

    def note(row: Row) -> Row:
        names.update(row)
        return row

    with spooled(map(note, rows), folder) as again:
        yield list(names), again()


def _write_csv(names: list[str], rows: Iterable[Row], stream: IO[str], separator: str) -> None:
    writer = csv.writer(stream, delimiter=separator)
    for cells in chain([names], (map(row.get, names) for row in rows)):
        writer.writerow(guard_formula(as_text(cell)) for cell in cells)


def _open_text(path: Path, zipped: bool) -> IO[str]:
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    return gzip.open(path, "wt", compresslevel=4, **text) if zipped else path.open("w", **text)


def _json_array(rows: Iterable[Row]) -> Iterator[str]:
    lines = (f"{',' if number else ''}\n{as_json(row)}" for number, row in enumerate(rows))
    return chain("[", lines, ["\n]\n"])
