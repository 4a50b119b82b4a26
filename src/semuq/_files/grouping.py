"""Join rows that each hold a part of a question's samples, however far apart they lie."""

import hashlib
import pickle
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from semuq._errors import InputError, SemuqError
from semuq._files.cells import cell_text
from semuq._files.columns import Columns, Layout, bare, reply_columns
from semuq._files.fields import read_samples
from semuq._files.provider_logs import Failure, as_drawn
from semuq._files.record import Record
from semuq._support import MAX_SAMPLES

# Samples of two models, or of two training steps, are not samples of one distribution.
_KEPT_APART = ("model", "step")
# Twice the limit leaves room for a request beside each reply.
_MOST_PARTS = 2 * MAX_SAMPLES

_GROUPS = """
    SELECT first, part FROM (
        SELECT rowid AS at, min(rowid) OVER (PARTITION BY coalesce({key}, rowid)) AS first
        FROM parts
    ) CROSS JOIN parts ON parts.rowid = at
    ORDER BY first, at
"""


@dataclass(slots=True)
class _Part:
    """`samples` is None where the row's one sample is still among its `columns`."""

    place: str
    columns: dict[str, Any]
    roles: dict[str, str]
    samples: list[Any] | None
    error: str | None
    from_provider: bool


def join_samples(
    records: Iterable[Record], layout: Layout, find: Callable[[dict[str, Any]], Columns], need: str
) -> Iterator[Record]:
    """One record a question, in order of first appearance, with a column `samples`.

    Unless the `need` is "samples", a reply that is to be scored by itself becomes the `answer`.
    Rows wait in a temporary database, so memory stays flat.
    """
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as db:
            db.execute("CREATE TABLE parts (id, question, part)")
            entries = (_entry(record, find(record.original), layout) for record in records)
            db.executemany("INSERT INTO parts VALUES (?, ?, ?)", entries)
            key = "id" if need == "answer" else _choose_key(db, need)
            varying, column = _survey(_groups(db, key), layout) if key != "NULL" else (set(), "")
            for parts in _groups(db, key):
                if key == "NULL" and parts[0].samples is None:
                    yield Record(parts[0].place, parts[0].columns, error=parts[0].error)
                else:
                    yield _join(parts, key, varying, column, need)
    except sqlite3.OperationalError as error:
        raise SemuqError(f"cannot sort the samples in the temporary folder: {error}") from error


def _entry(record: Record, found: Columns, layout: Layout) -> tuple[Any, Any, bytes]:
    roles, columns = found.roles, record.original
    part = _Part(record.place, columns, roles, None, record.error, record.from_provider)
    if "samples" in roles or found.wide or part.from_provider:
        _take_samples(part, found)
    if "id" in roles and layout.id_pattern:
        columns[roles["id"]] = _shared_id(columns[roles["id"]], layout.id_pattern)

    if record.group:
        return record.group, None, pickle.dumps(part)
    apart = [cell_text(value) for name, value in columns.items() if bare(name) in _KEPT_APART]
    # A batch's requests and failures name no model, and still belong with its replies.
    by_id = _key(columns.get(roles.get("id", "")), [] if part.from_provider else apart)
    return by_id, _key(columns.get(roles.get("question", "")), apart), pickle.dumps(part)


def _take_samples(part: _Part, found: Columns) -> None:
    name, samples = found.roles.get("samples", ""), None
    try:
        wide = [part.columns.pop(column) for column in found.wide]
        samples = read_samples(wide or part.columns.pop(name, None), name)
    except InputError as error:
        part.error = part.error or str(error)
    part.samples = samples if isinstance(samples, list) else []


def _shared_id(value: Any, pattern: str) -> Any:
    found = re.search(pattern, str(value))
    return value if found is None else found[min(found.re.groups, 1)]


def _key(value: Any, apart: list[Any]) -> bytes | None:
    text = _comparable(value)
    return hashlib.sha256(ascii([text, apart]).encode()).digest()[:16] if text else None


def _comparable(value: Any) -> str:
    """A cell as text, without the differences that nobody sees; "" if it is blank."""
    text = cell_text(value)
    return "" if text is None else " ".join(unicodedata.normalize("NFC", str(text)).split())


def _choose_key(db: sqlite3.Connection, need: str) -> str:
    """The id, since prompts repeat; the question where each row has an id of its own.

    "NULL" joins nothing.
    """
    for key in ("id", "question"):
        if db.execute(f"SELECT count({key}) > count(DISTINCT {key}) FROM parts").fetchone()[0]:
            return key
    names: dict[str, Any] = {}
    for (stored,) in db.execute("SELECT part FROM parts"):
        part = pickle.loads(stored)
        if len(part.samples or ()) > 1:
            return "id"
        if need != "samples" and _has_evidence(part.roles, part.samples or []):
            return "NULL"
        if part.from_provider and part.error:
            raise InputError(f"{part.place}: {part.error}")
        names |= part.columns
    raise InputError(
        "found one answer for each question, and a score needs several; the columns are "
        f"{', '.join(map(repr, names)):.300}. Name the samples with --column samples=NAME. For "
        "one row a sample, name what a question's rows share with --column id=NAME, or join ids "
        r"such as q7-0 and q7-1 with --id-pattern '(.+)-\d+'. "
        "To check single answers against their passages, use --method ground"
    )


def _has_evidence(roles: Container[str], replies: list[Any]) -> bool:
    """Whether one answer could be scored without samples."""
    return "context" in roles or any(getattr(reply, "logprobs", None) for reply in replies)


def _groups(db: sqlite3.Connection, key: str) -> Iterator[list[_Part]]:
    rows = db.execute(_GROUPS.format(key=key))
    for _, group in groupby(rows, key=lambda row: row[0]):
        yield [pickle.loads(part) for _, part in islice(group, _MOST_PARTS + 1)]


def _survey(groups: Iterable[list[_Part]], layout: Layout) -> tuple[set[str], str]:
    """The columns that differ within some question, and the one that holds the samples."""
    varying: set[str] = set()
    worded: set[str] = set()
    names: dict[str, Any] = {}
    roles: dict[str, str] = {}
    for parts in groups:
        for name, values in _differences(parts).items():
            varying.add(name)
            if name not in worded and any(char.isalpha() for char in "".join(values)):
                worded.add(name)
        for part in parts:
            if part.samples is None:
                names |= part.columns
                roles |= part.roles
    if not names or "sample" in layout.columns:
        return varying, roles.get("sample", "")
    free = [name for name in names if name not in layout.columns.values()]
    worded -= {roles.get("id"), roles.get("question")}
    return varying, _sample_column(reply_columns(free), varying, worded)


def _sample_column(candidates: list[str], varying: set[str], worded: set[str]) -> str:
    """A column that repeats one answer on every row would read as perfect agreement."""
    if worded or len(candidates) > 1:
        # Then a column `sample` without words only numbers the samples.
        candidates = [name for name in candidates if name in worded or bare(name) != "sample"]
    live = [name for name in candidates if name in varying]
    if len(live) == 1 or (candidates and not live and not worded):
        return (live or candidates)[0]
    choices = ", ".join(map(repr, live or sorted(worded or varying)))
    raise InputError(
        f"a question has several rows, which differ in {choices:.300}; "
        "name the column that holds one sample with --column sample=NAME"
    )


def _differences(parts: list[_Part]) -> dict[str, set[str]]:
    seen: dict[str, set[str]] = {}
    for part in parts:
        for name, value in part.columns.items():
            if text := _comparable(value):
                seen.setdefault(name, set()).add(text)
    return {name: values for name, values in seen.items() if len(values) > 1}


def _join(parts: list[_Part], key: str, varying: set[str], column: str, need: str) -> Record:
    """Where a column differs within some question, its first value stays, beside them all."""
    place, error = _problem(parts, key) or (parts[0].place, None)
    columns: dict[str, Any] = {}
    samples: list[Any] = []
    logprobs: list[Any] = []
    owners: list[dict[str, Any]] = []
    for part in parts:
        own = [part.columns.pop(column, None)] if part.samples is None else part.samples
        given = part.columns.pop(part.roles.get("sample_logprobs", ""), None)
        logprobs += given if part.samples and isinstance(given, list) else [given] * len(own)
        samples += own
        owners += [part.columns] * len(own)
        columns |= {k: v for k, v in part.columns.items() if columns.get(k) in (None, "")}
    for name in [name for name in columns if name in varying]:
        columns[f"{name}_per_sample"] = [owner.get(name) for owner in owners]
    from_provider = any(part.from_provider for part in parts)
    if from_provider and samples:
        roles = {role for part in parts for role in part.roles}
        alone = len(samples) == 1 and need != "samples" and _has_evidence(roles, samples)
        first_answers = "answer" not in roles and (alone or need == "answer")
        columns |= as_drawn(samples[1:], samples[0]) if first_answers else as_drawn(samples)
    else:
        columns["samples"] = samples
    if any(logprobs):
        columns["sample_logprobs"] = logprobs
    return Record(place, columns, error=error, from_provider=from_provider)


def _problem(parts: list[_Part], key: str) -> tuple[str, str] | None:
    first = parts[0]
    for part in parts:
        if part.error:
            return part.place, part.error
    if len(parts) > _MOST_PARTS:
        return first.place, f"the question has more samples than the limit of {MAX_SAMPLES:,}"
    if first.samples is None and not _comparable(first.columns.get(first.roles.get(key, ""))):
        return first.place, f"the row has no {key}, which says whose sample it is"
    question = first.roles.get("question", "")
    if len({_comparable(part.columns.get(question)) for part in parts} - {""}) > 1:
        return first.place, "rows with this id differ in their question; --column id= ignores ids"
    placed = [(part.place, sample) for part in parts for sample in part.samples or ()]
    if placed and all(isinstance(sample, Failure) for _, sample in placed):
        return placed[0][0], placed[0][1].message
    return None
