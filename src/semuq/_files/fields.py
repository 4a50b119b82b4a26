"""A row's columns under semuq's own keys."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from semuq._errors import InputError
from semuq._files.cells import cell_text, list_or_text, parse_gold, parse_printed, parse_verdict
from semuq._files.columns import Columns
from semuq._files.provider_logs import as_drawn
from semuq._files.values import as_text
from semuq._replies import read_reply
from semuq._results import RESULT_FORMAT

_UQLM_FAILURE = "Unable to get response"


def read_fields(row: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    """Raises `InputError` for a cell that cannot be read. `parse_row` checks the values later."""
    version = str(row.get("semuq_format", ""))
    if version.isdecimal() and int(version[:9]) > RESULT_FORMAT:
        raise InputError(f"a newer semuq wrote this row (format {version}); upgrade to read it")
    fields: dict[str, Any] = {}
    for role, name in columns.roles.items():
        if role in ("correct", "wrong"):
            if fields.get("correct") is None:
                fields["correct"] = parse_verdict(row[name], role, name)
        elif role != "sample":
            fields[role] = _READERS[role](row[name], name)
    if columns.wide:
        fields["samples"] = [_one_text(row[name]) for name in columns.wide]
    if fields.get("sampling") and row.get("error"):  # where `sample` notes a failure
        fields["error"] = row["error"]
    if isinstance(samples := fields.get("samples"), list) and dict in map(type, samples):
        with suppress(TypeError):  # refused later, as a sample that is not text
            fields |= {
                k: v for k, v in as_drawn(samples).items() if k == "samples" or not fields.get(k)
            }
    return fields


def _one_text(value: Any) -> Any:
    """A cell that holds one reply."""
    if type(value) is str:
        return None if value == _UQLM_FAILURE else value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta | Decimal):
        return as_text(value)
    return cell_text(value)


def _answer(value: Any, _name: str) -> Any:
    """A reply that failed is an empty answer, which is not the same as giving none."""
    text = _one_text(value)
    with suppress(TypeError):
        text = read_reply(text).text if isinstance(text, Mapping) else text
    return "" if text is None and isinstance(value, str | Mapping) else text


def read_samples(value: Any, name: str) -> Any:
    if isinstance(value, str):
        value = parse_printed(value, name, numbers_as_text=True)
    return list(map(_one_text, value)) if isinstance(value, list | tuple) else value


def _numbers(value: Any, name: str) -> Any:
    return parse_printed(value, name) if isinstance(value, str) else value


def _sample_logprobs(value: Any, name: str) -> Any:
    """Joined rows of a CSV file bring each sample's list still printed."""
    entries = _numbers(value, name)
    return [_numbers(entry, name) for entry in entries] if isinstance(entries, list) else entries


def _context(value: Any, _name: str) -> Any:
    return list_or_text(value) if isinstance(value, str | list) else _one_text(value)


def _question(value: Any, name: str) -> Any:
    """Only printed chat messages are a list; any other text is asked as it stands."""
    is_text = isinstance(value, str) and "role" not in value
    return value if is_text else _context(value, name)


def _settings(value: Any, name: str) -> Any:
    """Only `sample` leaves a mapping here; a user's own column of this name is ignored."""
    with suppress(InputError):
        return _numbers(value, name)
    return None


_READERS = {
    "id": lambda value, _name: value,
    "question": _question,
    "context": _context,
    "answer": _answer,
    "samples": read_samples,
    "sample_logprobs": _sample_logprobs,
    "answer_logprobs": _numbers,
    "vectors": _numbers,
    "sampling": _settings,
    "gold": parse_gold,
}
