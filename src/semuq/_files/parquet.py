"""Parquet files, in and out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from semuq._errors import InputError
from semuq._files.record import Record
from semuq._files.values import as_text, valid_utf8

Batch = list[dict[str, Any]]

_ROWS_AT_ONCE = 256
_ROW_GROUP_BYTES = 16 * 2**20
_DOES_NOT_FIT = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def read_parquet(stream: IO[bytes]) -> Iterator[Record]:
    try:
        # A buffer and no read-ahead, or a whole row group is held at once.
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        batches = file.iter_batches(_ROWS_AT_ONCE, use_threads=False)
        rows = (row for batch in batches for row in _python_rows(batch))
        for number, row in enumerate(rows, 1):
            yield Record(f"row {number}", row)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged or cut short: {error}") from error


def _python_rows(batch: Any) -> Any:
    """Python's own times stop at microseconds; pandas writes nanoseconds."""
    fields = [
        field.with_type(pa.timestamp("us", field.type.tz))
        if pa.types.is_timestamp(field.type)
        else field
        for field in batch.schema
    ]
    batch = batch.cast(pa.schema(fields), safe=False)
    # Asking for dictionaries is several times slower, even where there is no map.
    return batch.to_pylist(maps_as_pydicts="lossy" if "map<" in str(batch.schema.types) else None)


def write_parquet(
    names: Sequence[str],
    batches: Callable[[], Iterable[Batch]],
    path: Path,
    like: Mapping[str, Any],
) -> None:
    """A column whose values have no one Parquet type is written as text, with lists as JSON."""
    types = {name: pa.array([like.get(name)]).type for name in names}
    for batch in batches():
        types = {name: _widen(kind, _column(batch, name)) for name, kind in types.items()}
    types = {name: kind if _storable(kind) else None for name, kind in types.items()}
    schema = pa.schema([(valid_utf8(name), kind or pa.string()) for name, kind in types.items()])

    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        group, size = [], 0
        for batch in batches():
            arrays = [_array(_column(batch, name), kind) for name, kind in types.items()]
            group.append(pa.record_batch(arrays, schema=schema))
            size += group[-1].nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _column(batch: Batch, name: str) -> list[Any]:
    return [row.get(name) for row in batch]


def _widen(kind: Any, values: list[Any]) -> Any:
    """The type that holds `kind` and `values`, or None."""
    present = {type(value) for value in values if value is not None}
    # PyArrow would make dates of times that follow a date, and 1.0 of True.
    if kind is None or (len(present) > 1 and present != {int, float}):
        return None
    try:
        schemas = [pa.schema([("", kind)]), pa.schema([("", pa.array(values).type)])]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except _DOES_NOT_FIT:
        return None


def _storable(kind: Any) -> bool:
    """Parquet has no type for a mapping without keys."""
    return kind is not None and "struct<>" not in str(kind)


def _array(values: list[Any], kind: Any) -> Any:
    if kind is None:
        return pa.array([None if item is None else as_text(item) for item in values], pa.string())
    return pa.array(values).cast(kind, safe=False)
