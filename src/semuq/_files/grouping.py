"""Join rows that each hold a part of a question's samples, however far apart they lie."""

import hashlib
import pickle
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from semuq._errors import InputError, SemuqError
from semuq._files.cells import cell_text
from semuq._files.columns import Columns, Layout, bare
from semuq._files.fields import one_text
from semuq._files.record import Record
from semuq._limits import MAX_SAMPLES

# Samples of two models, or of two training steps, are not samples of one distribution.
_KEPT_APART = ("model", "step")

_GROUPS = """
    SELECT first, part FROM parts
    JOIN (SELECT {key} AS shared, min(rowid) AS first FROM parts GROUP BY 1) ON {key} = shared
    ORDER BY first, parts.rowid
"""


@dataclass(slots=True)
class _Part:
    place: str
    columns: dict[str, Any]
    samples: list[Any]
    logprobs: list[Any]
    error: str | None
    failure: str | None
    identity: tuple[str | None, str | None]  # the names of the id and question columns


def join_samples(
    records: Iterable[Record], layout: Layout, find: Callable[[dict[str, Any]], Columns]
) -> Iterator[Record]:
    """One record a question, in order of first appearance, with a column `samples`.

    Rows wait in a temporary database, so memory stays flat.
    """
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as db:
            db.execute("CREATE TABLE parts (id, question, part)")
            entries = (_entry(record, find(record.original), layout) for record in records)
            db.executemany("INSERT INTO parts VALUES (?, ?, ?)", entries)
            key = _choose_key(db)
            varying = {name for parts in _groups(db, key) for name in _varying(parts)}
            for parts in _groups(db, key):
                yield _join(parts, varying, key)
    except sqlite3.OperationalError as error:
        raise SemuqError(f"cannot sort the samples in the temporary folder: {error}") from error


def _entry(record: Record, found: Columns, layout: Layout) -> tuple[Any, Any, bytes]:
    roles, columns = found.roles, dict(record.original)
    if "samples" in roles:
        samples = columns.pop(roles["samples"])
        samples = samples if isinstance(samples, list) else [samples]
    else:
        name = _sample_column(columns, roles, layout)
        samples = [one_text(columns.pop(name))] if name else []
    logprobs = columns.pop(roles.get("sample_logprobs", ""), None)
    if "samples" not in roles or not isinstance(logprobs, list):
        logprobs = [logprobs] * len(samples)

    identity = roles.get("id"), roles.get("question")
    if identity[0] and layout.id_pattern:
        columns[identity[0]] = _shared_id(columns[identity[0]], layout.id_pattern)
    failure = record.fields.get("failure")
    part = _Part(record.place, columns, samples, logprobs, record.error, failure, identity)
    # A batch's requests and failures name no model, and still belong with its replies.
    names = () if "failure" in record.fields else columns
    apart = [cell_text(columns[name]) for name in names if bare(name) in _KEPT_APART]
    by_id, by_question = (_key(columns.get(name or ""), apart) for name in identity)
    return by_id, by_question, pickle.dumps(part)


def _sample_column(columns: dict[str, Any], roles: dict[str, str], layout: Layout) -> str | None:
    """Beside a column such as `response`, one called `sample` may only number the samples."""
    sample, answer = roles.get("sample"), roles.get("answer")
    if "sample" in layout.columns or "answer" in layout.columns or not (sample and answer):
        return sample or answer
    return answer if bare(sample) in ("sample", "text") else sample


def _shared_id(value: Any, pattern: str) -> Any:
    found = re.search(pattern, str(value))
    return value if found is None else found[min(found.re.groups, 1)]


def _key(value: Any, apart: list[Any]) -> bytes | None:
    text = "" if value is None else str(cell_text(value)).strip()
    return hashlib.sha256(ascii([text, apart]).encode()).digest()[:16] if text else None


def _choose_key(db: sqlite3.Connection) -> str:
    """The id, since prompts repeat; the question where each row has an id of its own."""
    for key in ("id", "question"):
        if db.execute(f"SELECT count({key}) > count(DISTINCT {key}) FROM parts").fetchone()[0]:
            return key
    parts = (pickle.loads(part) for (part,) in db.execute("SELECT part FROM parts"))
    if not any(len(part.samples) > 1 or part.failure for part in parts):
        raise InputError(
            "found one answer for each question, and a score needs several. Name the samples' "
            "column with --column samples=NAME; for one row a sample, name the column that a "
            r"question's rows share with --column id=NAME, or join ids such as q7-0 and q7-1 "
            r"with --id-pattern '(.+)-\d+'"
        )
    return "id"


def _groups(db: sqlite3.Connection, key: str) -> Iterator[list[_Part]]:
    rows = db.execute(_GROUPS.format(key=f"coalesce({key}, parts.rowid)"))
    for _, group in groupby(rows, key=lambda row: row[0]):
        # Twice the limit leaves room for a request beside each reply.
        yield [pickle.loads(part) for _, part in islice(group, 2 * MAX_SAMPLES + 1)]


def _varying(parts: list[_Part]) -> set[str]:
    first: dict[str, Any] = {}
    return {
        name
        for part in parts
        for name, value in part.columns.items()
        if not _blank(value) and first.setdefault(name, value) != value
    }


def _blank(value: Any) -> bool:
    return value is None or value == "" or value != value


def _join(parts: list[_Part], varying: set[str], key: str) -> Record:
    """Where a column differs within some question, its first value stays, beside them all."""
    columns: dict[str, Any] = {}
    for part in parts:
        columns |= {k: v for k, v in part.columns.items() if _blank(columns.get(k))}
    for name in [name for name in columns if name in varying]:
        columns[f"{name}_per_sample"] = [p.columns.get(name) for p in parts for _ in p.samples]
    columns["samples"] = [sample for part in parts for sample in part.samples]
    logprobs = [entry for part in parts for entry in part.logprobs]
    if not all(map(_blank, logprobs)):
        columns["sample_logprobs"] = logprobs
    place, error = _problem(parts, key) or (parts[0].place, None)
    return Record(place, columns, error=error)


def _problem(parts: list[_Part], key: str) -> tuple[str, str] | None:
    first = parts[0]
    for part in parts:
        if part.error:
            return part.place, part.error
    if len(parts) > 2 * MAX_SAMPLES:
        return first.place, f"the question has more samples than the limit of {MAX_SAMPLES:,}"
    if key == "id" and first.identity[1] in _varying(parts):
        return first.place, "rows with this id have different questions; try --column id="
    if all(sample is None for part in parts for sample in part.samples):
        return next(((part.place, part.failure) for part in parts if part.failure), None)
    return None
