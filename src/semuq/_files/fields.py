"""A row's columns under semuq's own keys."""

import datetime
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from semuq._errors import InputError
from semuq._files.cells import cell_text, list_or_text, parse_gold, parse_printed, parse_verdict
from semuq._files.columns import LABELS, Columns
from semuq._files.provider_logs import as_drawn, at
from semuq._files.record import Record
from semuq._files.values import as_text
from semuq._results import RESULT_FORMAT

_UQLM_FAILURE = "Unable to get response"


def read_fields(record: Record, columns: Columns) -> None:
    """Fill its `fields`, or its `error`; a label that cannot be read leaves the other fields.

    `parse_row` checks the values later.
    """
    row = record.original
    try:
        fields = record.fields = _evidence(row, columns)
        for role in LABELS:
            if name := columns.roles.get(role):
                if role == "gold":
                    fields[role] = parse_gold(row[name], name)
                elif fields.setdefault("correct", None) is None:
                    fields["correct"] = parse_verdict(row[name], role, name)
    except InputError as error:
        record.error = record.error or str(error)


def _evidence(row: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    version = str(row.get("semuq_format", ""))
    if version.isdecimal() and int(version[:9]) > RESULT_FORMAT:
        raise InputError(f"a newer semuq wrote this row (format {version}); upgrade to read it")
    roles = columns.roles
    fields = {role: _READERS[role](row[n], n) for role, n in roles.items() if role in _READERS}
    if columns.wide:
        fields["samples"] = [_one_reply(row[name]) for name in columns.wide]
    if columns.spare_context and not fields.get("context"):
        fields["context"] = _context(row[columns.spare_context], columns.spare_context)
    if fields.get("sampling") and row.get("error"):  # where `sample` notes a failure
        fields["error"] = row["error"]
    _read_messages(fields)
    return fields


def _read_messages(fields: dict[str, Any]) -> None:
    """Messages and JSON objects become what a live call would have given."""
    samples, answer = fields.get("samples"), fields.get("answer")
    samples = samples if isinstance(samples, list) and dict in map(type, samples) else []
    answer = answer if isinstance(answer, dict) else None
    if samples or answer is not None:
        for name, value in as_drawn(samples, answer).items():
            if name in ("samples", "answer") or not fields.get(name):
                fields[name] = value


def _one_reply(value: Any) -> Any:
    """A cell that holds one reply. In a table a message is printed."""
    if type(value) is str:
        if value[:1] == "{" and "assistant" in value:
            with suppress(InputError):
                message = parse_printed(value, "")
                return message if at(message, "role") == "assistant" else value
        return None if value == _UQLM_FAILURE else value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta | Decimal):
        return as_text(value)
    return cell_text(value)


def _answer(value: Any, _name: str) -> Any:
    """A reply that failed is an empty answer, which is not the same as giving none."""
    return "" if isinstance(value, str) and value == _UQLM_FAILURE else _one_reply(value)


def read_samples(value: Any, name: str) -> Any:
    if isinstance(value, str):
        value = parse_printed(value, name, numbers_as_text=True)
    return list(map(_one_reply, value)) if isinstance(value, list | tuple) else value


def _printed(value: Any, name: str) -> Any:
    return parse_printed(value, name) if isinstance(value, str) else value


def _sample_logprobs(value: Any, name: str) -> Any:
    """Joined rows of a CSV file bring each sample's list still printed."""
    entries = _printed(value, name)
    return [_printed(entry, name) for entry in entries] if isinstance(entries, list) else entries


def _context(value: Any, _name: str) -> Any:
    return list_or_text(value) if isinstance(value, str | list) else _one_reply(value)


def _question(value: Any, name: str) -> Any:
    """Only printed chat messages are a list; any other text is asked as it stands."""
    is_text = isinstance(value, str) and "role" not in value
    return value if is_text else _context(value, name)


def _settings(value: Any, name: str) -> Any:
    """A user's own column of this name may hold anything, and is then ignored."""
    with suppress(InputError):
        return _printed(value, name)
    return None


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "id": lambda value, _name: value,
    "question": _question,
    "context": _context,
    "answer": _answer,
    "samples": read_samples,
    "sample_logprobs": _sample_logprobs,
    "answer_logprobs": _printed,
    "answer_tokens": _printed,
    "vectors": _printed,
    "sampling": _settings,
    "schema": _settings,
    "tools": _settings,
}
