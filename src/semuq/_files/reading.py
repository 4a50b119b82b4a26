"""The one way in for rows: any source and any layout, as a stream of records."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

from semuq._errors import InputError
from semuq._files.columns import LABELS, Columns, Layout, find_columns, unmatched
from semuq._files.fields import read_fields
from semuq._files.record import Record
from semuq._files.sources import is_path, read_source
from semuq._files.tool_logs import unwrap
from semuq._methods.base import Method

Finder = Callable[[dict[str, Any]], Columns]
Need = str | Method | type[Method] | None

# How many rows may lack the needed column before the whole file is taken to lack it.
_LOOK_AHEAD = 1000
_EVIDENCE = {"samples", "vectors", "answer_logprobs", "answer_tokens"}


def read_records(
    source: Any, layout: Layout | None = None, need: Need = None, *, labels: bool = True
) -> Iterator[Record]:
    """Read a file, a folder, "-", a frame or an iterable of mappings.

    A bad row is a record with an error. `InputError` is for a source that cannot be read, or
    that lacks `need`: "question", "answer", "samples", or a method, for what it reads. Where
    samples are needed, rows that each hold one are joined. With no `need` they are too, unless
    no question has a second row and the answers come with other evidence. Without `labels`, the
    columns of gold answers and verdicts are left unread.
    """
    try:
        yield from _read(source, layout or Layout(), need, () if labels else LABELS)
    except InputError as error:
        if not is_path(source):
            raise
        raise InputError(f"{'standard input' if str(source) == '-' else source}: {error}") from None


def _read(source: Any, layout: Layout, need: Need, skip: Collection[str]) -> Iterator[Record]:
    role, shown_is_context = _role(need), getattr(need, "needs_context", False)
    find = _finder(layout, skip)
    records = read_source(source, layout, role == "question")
    records = map(_asked, unwrap(records)) if role == "question" else unwrap(records)
    head, in_parts = _survey(records, layout, role, find)
    records = chain(head, records)
    if in_parts:
        from semuq._files.grouping import join_samples

        records = join_samples(records, layout, find, role)
        named = {role: name for role, name in layout.columns.items() if "sample" not in role}
        find = _finder(replace(layout, columns=named | {"samples": "samples"}), skip)
    for record in records:
        read_fields(record, find(record.original))
        if shown_is_context and record.from_provider and not record.fields.get("context"):
            record.fields["context"] = record.fields.get("question")
        yield record


def _role(need: Need) -> str:
    """The role "evidence" takes an answer with samples or without, and "any" may take either."""
    if need is None or isinstance(need, str):
        return need or "any"
    return "samples" if need.min_samples else "evidence" if need.takes_samples else "answer"


def _finder(layout: Layout, skip: Collection[str]) -> Finder:
    @lru_cache(maxsize=256)
    def by_names(names: tuple[str, ...]) -> Columns:
        return find_columns(names, layout, skip)

    return lambda row: by_names(tuple(row))


def _asked(record: Record) -> Record:
    """A row that is only a text is a question, and a log's replies are not needed to ask again."""
    if record.text is not None:
        return Record(record.place, {"question": record.text})
    if record.from_provider:
        record.original.pop("samples", None)
    return record


def _survey(
    records: Iterator[Record], layout: Layout, need: str, find: Finder
) -> tuple[list[Record], bool]:
    """Read up to the first row with what is needed. Also tells whether rows must be joined."""
    head: list[Record] = []
    names: dict[str, None] = {}
    one_each = False
    joins = need not in ("question", "answer")
    wanted = {"question"} if need == "question" else _EVIDENCE
    wanted = wanted | {"answer"} if need in ("answer", "evidence") else wanted
    named_sample = need == "evidence" and bool(layout.columns.get("sample"))
    for record in records:
        head.append(record)
        names |= dict.fromkeys(record.original)
        found = find(record.original)
        roles = found.roles.keys() | ({"samples"} if found.wide else set())
        if record.from_provider and need != "question":
            return head, True
        if roles & wanted and not unmatched(names, layout):
            return head, joins and (layout.id_pattern is not None or named_sample)
        one_each |= bool(roles & {"sample", "answer"} and roles & {"id", "question"})
        if len(head) == _LOOK_AHEAD:
            break
    if head and not (one_each and joins and not unmatched(names, layout)):
        raise InputError(_what_is_lacking(head, names, layout, "samples" if joins else need))
    return head, bool(head)


def _what_is_lacking(head: list[Record], names: Collection[str], layout: Layout, need: str) -> str:
    if not names and head[0].error:
        return f"{head[0].place}: {head[0].error}"
    listed = f"{', '.join(map(repr, names)):.400}"
    if absent := unmatched(names, layout):
        return f"no column is called {absent[0]!r}; the columns are {listed}"
    return f"found no {need} in the columns {listed}; name the column with --column {need}=NAME"
