"""Reading rows from Python."""

from collections.abc import Iterator, Mapping
from typing import Any

from semuq._files.columns import Layout
from semuq._files.reading import Need, read_records
from semuq._files.record import Record
from semuq._methods import find_method


def read_rows(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    id_pattern: str | None = None,
    encoding: str | None = None,
    method: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Give the rows of a file, folder or frame one by one, ready for `Scorer.score_many`.

    A row that cannot be read is given as `{"semuq_error": "line 3: ..."}`, which scores as
    `invalid_row`. A source that cannot be read at all raises `InputError`.

    Args:
        source: A path, "-" for standard input, a frame, or an iterable of mappings.
        columns: Maps a role to a column whose name is not a usual one: `{"samples": "runs"}`.
        sheet: The sheet of an Excel workbook.
        id_pattern: A regular expression whose first group is the part of an id that a
            question's rows share.
        encoding: The encoding of a text file, such as "cp1252". By default, UTF-8.
        method: The method that will score the rows. For one that needs no samples, such as
            "ground", rows that share a question stay apart.
    """
    layout = Layout(dict(columns or {}), sheet, id_pattern, encoding)
    return map(_row, read_records(source, layout, find_method(method) if method else None))


def frame_rows(frame: Any, need: Need = None) -> Iterator[dict[str, Any]]:
    """Rows that are only to be scored, so that an odd label costs none its score."""
    return map(_row, read_records(frame, need=need, labels=False))


def _row(record: Record) -> dict[str, Any]:
    return {"semuq_error": f"{record.place}: {record.error}"} if record.error else record.fields
