"""Find the results that a journal already holds, wherever their rows now lie."""

import hashlib
import json
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from semuq._batch.journal import Journal
from semuq._files.record import Record, chunks, rough_size
from semuq._files.writing import Row

_ENCODER = json.JSONEncoder(default=str)
# How many bytes to hash in search of a run of rows that has moved, before giving it up.
_SEARCH_BYTES = 2**31


def inputs(record: Record) -> Row:
    """What the scorer is given."""
    return {"semuq_error": record.error} if record.error else record.fields


def row_key(record: Record) -> str:
    return _key(_ENCODER.encode(inputs(record)))


def with_chunk_results(
    records: Iterable[Record], journal: Journal, size: int
) -> Iterator[tuple[Record, Row | None]]:
    """Each record, with its result if the journal has one from the first release.

    That release keeps a chunk of rows under one digest of its number and all its rows, so a
    window slides over the input until it meets one of the next chunks.
    """
    records = iter(records)
    window: deque[tuple[Record, str, int]] = deque()
    stored, number, slid, hashed = journal.count_single(), 0, 0, 0
    while number < stored and hashed < _SEARCH_BYTES:
        for record in islice(records, size - len(window)):
            window.append((record, _ENCODER.encode(inputs(record)), rough_size(record.original)))
        chunk = next(chunks(window, size, lambda entry: entry[2]), None)
        if chunk is None:
            return
        rows = ", ".join(text for _, text, _ in chunk)
        near = {number + step for step in (0, 1, 2, slid // size, slid // size + 1)}
        keys = {n: _key(f"[{n}, [{rows}]]") for n in sorted(near) if n < stored}
        found = next((n for n, key in keys.items() if key in journal), None)
        if found is None:
            yield window.popleft()[0], None
            slid, hashed = slid + 1, hashed + len(rows) * len(keys)
        else:
            yield from ((window.popleft()[0], result) for result in journal.get(keys[found]))
            number, slid, hashed = found + 1, 0, 0
    yield from ((record, None) for record, _, _ in window)
    yield from ((record, None) for record in records)


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
