"""The logs of lm-evaluation-harness, Inspect AI and promptfoo, as plain columns."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from semuq._files.provider_logs import Failure, Row, at, provider_columns
from semuq._files.record import Record
from semuq._replies import CHAT, part


def unwrap(records: Iterable[Record]) -> Iterator[Record]:
    """Give any program's log as one record for each entry. Other records pass as they are."""
    seen: set[bytes] = set()
    for record in records:
        row = record.original
        if "doc_id" in row and "resps" in row:
            # Each of a task's filters repeats the document, with the same replies.
            key = ascii([row["doc_id"], row.get("arguments"), row["resps"]]).encode()
            if (document := hashlib.sha256(key).digest()[:16]) not in seen:
                seen.add(document)
                yield _harness_document(record, document)
        elif entries := _entries(row):
            run = [at(row, "eval", "task"), at(row, "eval", "model")]
            for number, entry in enumerate(entries, 1):
                yield _entry(Record(f"{record.place}, entry {number}", entry), run)
        else:
            yield _entry(record, None)


def _entries(log: Row) -> list[Row]:
    """Inspect AI and promptfoo each write a whole run as one object."""
    if "eval" not in log and "results" not in log:
        return []
    entries = part(log, "samples", list) or part(log.get("results", log), "results", list)
    entries = entries or part(log, "results", list)
    is_log = all(isinstance(e, dict) and (_is_epoch(e) or _is_test(e)) for e in entries)
    return entries if is_log else []


def _entry(record: Record, run: Any) -> Record:
    row = record.original
    if _is_epoch(row):
        columns, record.group = _inspect_epoch(row), ascii([run, row.get("id")])
    elif _is_test(row):
        columns = _promptfoo_test(row)
        record.group = ascii([columns["question"], columns["model"], row["promptIdx"]])
    elif not (columns := provider_columns(row) or {}):
        return record
    record.original, record.from_provider = columns, True
    return record


def _is_epoch(row: Row) -> bool:
    return "epoch" in row and isinstance(at(row, "output", "choices"), list)


def _is_test(row: Row) -> bool:
    return "promptIdx" in row and at(row, "prompt", "raw") is not None


def _inspect_epoch(row: Row) -> Row:
    failure = Failure.of(at(row, "error", "message") or "it has no reply")
    return {
        "id": row.get("id"),
        "question": row.get("input"),
        "model": row["output"].get("model"),
        **{name: row[name] for name in ("target", "epoch", "scores", "metadata") if row.get(name)},
        "samples": CHAT.read(row["output"]) or [failure],
    }


def _promptfoo_test(row: Row) -> Row:
    """A failed assertion sets `error` too, and its reply still counts."""
    output = at(row, "response", "output")
    ending = at(row, "response", "finishReason")
    if output is None:
        output = Failure.of(row.get("error") or at(row, "response", "error") or "it has no reply")
    elif isinstance(output, list) and output and all(at(call, "function") for call in output):
        output = {"role": "assistant", "tool_calls": output}
    elif isinstance(output, str) and ending:
        output = {"role": "assistant", "content": output, "finish_reason": ending}
    return {
        "question": row["prompt"]["raw"],
        "model": at(row, "provider", "label") or at(row, "provider", "id"),
        **{name: row[name] for name in ("vars", "success") if name in row},
        "samples": [output],
    }


def _harness_document(record: Record, key: bytes) -> Record:
    row = record.original
    arguments = row.get("arguments")
    prompt = at(arguments, "gen_args_0", "arg_0") or _first(_first(arguments))  # as older logs do
    replies = _first(row["resps"])
    if not (isinstance(replies, list) and all(isinstance(r, str | None) for r in replies)):
        replies, record.error = [], "'resps' holds the likelihoods of choices, not written answers"
    kept: Row = {name: row[name] for name in ("target", "doc") if name in row}
    record.original = {"id": row["doc_id"], "question": prompt, **kept, "samples": replies}
    record.from_provider, record.group = True, key.hex()
    return record


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None
