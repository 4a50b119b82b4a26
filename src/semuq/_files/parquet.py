"""Parquet files, in and out."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from semuq._errors import InputError
from semuq._files.columns import Layout, names_of
from semuq._files.provider_logs import is_reply
from semuq._files.record import Record, chunks, rough_size, spooled
from semuq._files.values import as_text, valid_utf8

_ROWS_AT_ONCE = 256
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


def write_parquet(rows: Iterable[Mapping[str, Any]], path: Path, like: Mapping[str, Any]) -> None:
    """A column whose values have no one Parquet type is written as text, with lists as JSON."""
    types: dict[str, Any] = {}

    def convert(chunk: list[Mapping[str, Any]]) -> dict[str, Any]:
        names = dict.fromkeys(chain.from_iterable(chunk))
        columns = {name: [row.get(name) for row in chunk] for name in names}
        for name in names_of(("answer", "samples"), columns, Layout()):
            columns[name] = list(map(_printed_objects, columns[name]))
        for name in names_of(("schema", "tools"), columns, Layout()):
            columns[name] = [_printed_schema(value) for value in columns[name]]
        arrays = {name: _array(values) for name, values in columns.items()}
        for name, array in arrays.items():
            if name not in types:
                types[name] = pa.array([like.get(name)]).type
            types[name] = _widen(types[name], array.type)
        return arrays

    converted = map(convert, chunks(rows, _ROWS_AT_ONCE, rough_size))
    with spooled(filter(None, converted), path.parent) as batches:
        # Parquet has no type for a mapping without keys.
        types = {name: None if "struct<>" in str(kind) else kind for name, kind in types.items()}
        schema = pa.schema([(valid_utf8(n), kind or pa.string()) for n, kind in types.items()])
        fitted = (pa.record_batch(_fit(arrays, types), schema=schema) for arrays in batches())
        with pq.ParquetWriter(path, schema, compression="zstd") as writer:
            for group in chunks(fitted, 4096, lambda batch: batch.nbytes):
                writer.write_table(pa.Table.from_batches(group))


def _printed_objects(value: Any) -> Any:
    """As a Parquet struct, a JSON object would gain every other object's keys, and change."""
    if isinstance(value, list):
        return list(map(_printed_objects, value))
    return as_text(value) if isinstance(value, dict) and not _is_flat_reply(value) else value


def _printed_schema(value: Any) -> Any:
    first = value[0] if isinstance(value, list) and value else value
    return as_text(value) if isinstance(first, dict) else value


def _is_flat_reply(value: dict[str, Any]) -> bool:
    return is_reply(value) and not isinstance(value.get("content"), list)


def _array(values: list[Any]) -> Any:
    present = set(map(type, values)) - {type(None)}
    # PyArrow would make dates of times that follow a date, and 1.0 of True.
    if len(present) < 2 or present == {int, float}:
        with suppress(*_DOES_NOT_FIT):
            return pa.array(values)
    return _texts(values)


def _texts(values: list[Any]) -> Any:
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def _widen(kind: Any, other: Any) -> Any:
    """The type that holds both, or None."""
    if kind is None or kind == other:
        return kind
    try:
        schemas = [pa.schema([("", kind)]), pa.schema([("", other)])]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except _DOES_NOT_FIT:
        return None


def _fit(arrays: dict[str, Any], types: dict[str, Any]) -> list[Any]:
    absent = pa.nulls(len(next(iter(arrays.values()))))
    columns = ((arrays.get(name, absent), kind) for name, kind in types.items())
    return [
        _texts(array.to_pylist()) if kind is None else array.cast(kind, safe=False)
        for array, kind in columns
    ]
