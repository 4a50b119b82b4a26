"""Rows as the user has them, from a file, a folder, a frame or Python objects."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from semuq._errors import InputError
from semuq._files.columns import Layout
from semuq._files.csv_rows import read_csv, read_questions
from semuq._files.json_rows import read_json
from semuq._files.record import Record
from semuq._files.text import FENCE, read_lines
from semuq._files.values import plain

_JSON = (".jsonl", ".ndjson", ".json")
_SEPARATED = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_JSON, *_SEPARATED, ".parquet", ".xlsx")
_STARTS_JSON = re.compile(r"""\s*[\[{]\s*(["'{}\[\]]|$)""")
_UNREAD: dict[bytes | str, str] = {
    ".eval": "an Inspect AI archive; turn it into JSON with `inspect log convert --to json`",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as a plain .xlsx",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"\xfd7zX": "compressed with xz; unpack it, or use gzip",
}


def suffix(path: Path) -> str:
    """The ending that names the format: .csv for both a.csv and A.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def data_files(folder: Path) -> list[Path]:
    """The files of rows in and below a folder, by name, but those like .hidden or _SUCCESS."""
    found = sorted(
        path
        for path in folder.rglob("*")
        if suffix(path) in _SUFFIXES and path.is_file()
        if not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
    )
    if not found:
        raise InputError(f"the folder has no files that end in {', '.join(_SUFFIXES)}")
    return found


def count_rows(path: Path) -> int | None:
    """About how many rows a file has, for a progress bar, where that is quick to tell."""
    with suppress(OSError, EOFError, ValueError, zlib.error):  # reading it will name the fault
        if path.is_file() and suffix(path) == ".parquet":
            import pyarrow.parquet

            return int(pyarrow.parquet.read_metadata(path).num_rows)
        zipped = path.suffix.lower() == ".gz"
        quick = path.is_file() and path.stat().st_size < (2**25 if zipped else 2**30)
        if quick and suffix(path) == ".jsonl":
            with gzip.open(path) if zipped else path.open("rb") as file:
                return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))
    return None


def read_source(source: Any, layout: Layout, questions: bool) -> Iterator[Record]:
    """Records that have no `fields` yet. With `questions`, plain text has one on each line."""
    if not is_path(source):
        return _object_rows(source)
    path = Path(source).expanduser()
    return _folder_rows(path, layout) if path.is_dir() else _file_rows(path, layout, questions)


def _folder_rows(folder: Path, layout: Layout) -> Iterator[Record]:
    for path in data_files(folder):
        name = path.relative_to(folder)
        try:
            for record in _file_rows(path, layout):
                record.place = f"{name}, {record.place}"
                yield record
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def _file_rows(path: Path, layout: Layout, questions: bool = False) -> Iterator[Record]:
    try:
        with ExitStack() as stack:
            # A copy of standard input, so that closing it leaves the real one open.
            name = os.dup(sys.stdin.fileno()) if str(path) == "-" else path
            stream: Any = stack.enter_context(open(name, "rb"))  # noqa: PTH123
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.open(stream))
            yield from _stream_rows(stream, suffix(path), layout, questions)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut short: {error}") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error


def _stream_rows(stream: Any, ending: str, layout: Layout, questions: bool) -> Iterator[Record]:
    start = stream.peek(4)[:4]
    if unread := _UNREAD.get(start) or _UNREAD.get(ending):
        raise InputError(f"the file is {unread}")
    if start not in (b"PAR1", b"PK\x03\x04"):
        return _text_rows(read_lines(stream, layout.encoding), ending, layout, questions)
    if not stream.seekable():
        raise InputError("Parquet and Excel cannot be read from a pipe; give the file's name")
    if start == b"PAR1":
        from semuq._files.parquet import read_parquet

        return read_parquet(stream)
    from semuq._files.excel import read_excel

    return read_excel(stream, layout)


def _text_rows(
    lines: Iterator[str], ending: str, layout: Layout, questions: bool
) -> Iterator[Record]:
    head = []
    for line in lines:
        head.append(line)
        if line.strip() and not line.startswith(FENCE):
            break
    lines = chain(head, lines)
    if ending in _JSON or (head and ending not in _SEPARATED and _STARTS_JSON.match(head[-1])):
        return read_json(lines, layout)
    if questions and ending not in _SEPARATED:
        return read_questions(lines, layout)
    return read_csv(lines, layout, _SEPARATED.get(ending, ","))


def _object_rows(source: Any) -> Iterator[Record]:
    for number, row in enumerate(_mappings(source), 1):
        if hasattr(row, "model_dump"):  # a reply of the OpenAI or Anthropic client
            row = row.model_dump()
        if isinstance(row, Mapping):
            yield Record(f"row {number}", plain(row))
        else:
            error = f"a row must be a mapping, not {row!r:.40}"
            yield Record(f"row {number}", error=error, text=row if isinstance(row, str) else None)


def _mappings(source: Any) -> Iterable[Any]:
    """Frames are known by their methods, so that neither pandas nor Polars is a dependency."""
    kind = type(source)
    if hasattr(kind, "collect_schema"):  # Polars, eager or lazy
        return source.lazy().collect().iter_rows(named=True)  # type: ignore[no-any-return]
    if hasattr(kind, "itertuples"):  # pandas
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        if source.columns.has_duplicates:
            raise InputError("the frame has two columns of one name; rename or drop one")
        names = list(source.columns)
        return (dict(zip(names, row, strict=True)) for row in source.itertuples(False, None))
    if hasattr(kind, "to_batches"):  # PyArrow
        return (row for batch in source.to_batches(1024) for row in batch.to_pylist())
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(f"expected a path, a frame or a list of rows, not {kind.__name__}")
    return source
