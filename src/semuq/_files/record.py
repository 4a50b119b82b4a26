"""One row of a user's file, and ways to hold a stream of rows in bounded memory."""

import pickle
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_CHUNK_BYTES = 2**23


@dataclass(slots=True)
class Record:
    """`original` holds the user's columns, and `fields` the same row under semuq's own keys.

    A row that cannot be read has an `error`, which does not repeat its `place` ("line 12").
    `text` is a row that is only a text. The entries of a log that have one `group` belong together.
    """

    place: str
    original: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    text: str | None = None
    from_provider: bool = False
    group: str | None = None


def chunks(items: Iterable[T], most: int, size: Callable[[T], int]) -> Iterator[list[T]]:
    """Lists of `most` items, or fewer where they are very large."""
    chunk: list[T] = []
    held = 0
    for item in items:
        chunk.append(item)
        held += size(item)
        if len(chunk) == most or held > _CHUNK_BYTES:
            yield chunk
            chunk, held = [], 0
    if chunk:
        yield chunk


def rough_size(row: Mapping[str, Any]) -> int:
    """Characters, judging a list by its first item."""
    return sum(map(_rough_size, row.values()))


def _rough_size(value: Any) -> int:
    if type(value) is str:
        return len(value)
    return len(value) * _rough_size(value[0]) if type(value) is list and value else 8


@contextmanager
def spooled(items: Iterable[T], folder: Path) -> Iterator[Callable[[], Iterator[T]]]:
    """Take in every item. Each call of the result gives them back, from a temporary file."""
    with tempfile.TemporaryFile(dir=folder) as file:
        count = 0
        for item in items:
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
            count += 1

        def again() -> Iterator[T]:
            file.seek(0)
            return (pickle.load(file) for _ in range(count))

        yield again


def in_order(items: Iterable[T], key: Callable[[T], float]) -> Iterator[T]:
    """Sort in a temporary database. Equal keys keep their order."""
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE items (key, item)")
        entries = ((key(item), pickle.dumps(item)) for item in items)
        db.executemany("INSERT INTO items VALUES (?, ?)", entries)
        for (item,) in db.execute("SELECT item FROM items ORDER BY key, rowid"):
            yield pickle.loads(item)
