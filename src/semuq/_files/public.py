"""Reading rows from Python."""

from collections.abc import Iterator, Mapping
from typing import Any

from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._files.record import Record


def read_rows(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    id_pattern: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Give the rows of a file, folder or frame one by one, ready for `Scorer.score_many`.

    `columns` maps a role to a column whose name is not a usual one: `{"samples": "runs"}`.
    `sheet` chooses an Excel sheet. `id_pattern` is a regular expression whose first group is the
    part of an id that a question's rows share. A row that cannot be read is given as
    `{"semuq_error": "line 3: ..."}`, which scores as `invalid_row`.
    """
    return map(_row, read_records(source, Layout(dict(columns or {}), sheet, id_pattern)))


def frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """Rows that are only to be scored, so that an odd label costs none its score."""
    return map(_row, read_records(frame, labels=False))


def _row(record: Record) -> dict[str, Any]:
    return {"semuq_error": f"{record.place}: {record.error}"} if record.error else record.fields
