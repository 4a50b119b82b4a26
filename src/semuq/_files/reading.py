"""The one way in for rows: any source and any layout, as a stream of records."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

from semuq._errors import InputError
from semuq._files.columns import LABELS, Columns, Layout, find_columns, unmatched
from semuq._files.fields import read_fields
from semuq._files.provider_logs import unwrap
from semuq._files.record import Record
from semuq._files.sources import is_path, read_source
from semuq._methods.base import Method

Finder = Callable[[dict[str, Any]], Columns]

# How many rows may lack the needed column before the whole file is taken to lack it.
_LOOK_AHEAD = 1000
_EVIDENCE = {"samples", "vectors", "answer_logprobs"}


def read_records(
    source: Any,
    layout: Layout | None = None,
    need: str | Method = "samples",
    *,
    labels: bool = True,
) -> Iterator[Record]:
    """Read a file, a folder, "-", a frame or an iterable of mappings.

    A bad row is a record with an error. `InputError` is for a source that cannot be read, or
    that lacks `need`: a role, or what a method reads. Where samples are needed, rows that each hold
    one are joined. Without `labels`, the columns of gold answers and verdicts are left unread.
    """
    if not isinstance(need, str):
        need = "samples" if need.min_samples else "answer"
    try:
        yield from _read(source, layout or Layout(), need, () if labels else LABELS)
    except InputError as error:
        if not is_path(source):
            raise
        raise InputError(f"{'standard input' if str(source) == '-' else source}: {error}") from None


read_rows = read_records


def _read(source: Any, layout: Layout, need: str, skip: Collection[str]) -> Iterator[Record]:
    find = _finder(layout, skip)
    records: Iterator[Record] = map(_unwrapped, read_source(source, layout))
    head, in_parts = _survey(records, layout, need, find)
    records = chain(head, records)
    if in_parts:
        from semuq._files.grouping import join_samples

        records = join_samples(records, layout, find)
        named = {role: name for role, name in layout.columns.items() if "sample" not in role}
        find = _finder(replace(layout, columns=named | {"samples": "samples"}), skip)
    for record in records:
        try:
            record.fields = read_fields(record.original, find(record.original))
        except InputError as error:
            record.fields, record.error = {}, record.error or str(error)
        yield record


def _finder(layout: Layout, skip: Collection[str]) -> Finder:
    @lru_cache(maxsize=256)
    def by_names(names: tuple[str, ...]) -> Columns:
        return find_columns(names, layout, skip)

    return lambda row: by_names(tuple(row))


def _unwrapped(record: Record) -> Record:
    if columns := unwrap(record.original):
        record.original, record.from_provider = columns, True
    return record


def _survey(
    records: Iterator[Record], layout: Layout, need: str, find: Finder
) -> tuple[list[Record], bool]:
    """Read up to the first row with what is needed. Also tells whether rows must be joined."""
    head: list[Record] = []
    names: dict[str, None] = {}
    one_each = False
    for record in records:
        head.append(record)
        names |= dict.fromkeys(record.original)
        found = find(record.original)
        roles = found.roles.keys() | ({"samples"} if found.wide else set())
        if record.from_provider and need != "question":
            return head, True
        wanted = {need} if need == "question" else _EVIDENCE | {need}
        if roles & wanted and not unmatched(names, layout):
            return head, need == "samples" and layout.id_pattern is not None
        one_each |= bool(roles & {"sample", "answer"} and roles & {"id", "question"})
        if len(head) == _LOOK_AHEAD:
            break
    if head and not (one_each and need == "samples" and not unmatched(names, layout)):
        raise InputError(_what_is_lacking(head, names, layout, need))
    return head, bool(head)


def _what_is_lacking(head: list[Record], names: Collection[str], layout: Layout, need: str) -> str:
    if not names and head[0].error:
        return f"{head[0].place}: {head[0].error}"
    listed = f"{', '.join(map(repr, names)):.400}"
    if absent := unmatched(names, layout):
        return f"no column is called {absent[0]!r}; the columns are {listed}"
    return f"found no {need} in the columns {listed}; name the column with --column {need}=NAME"
