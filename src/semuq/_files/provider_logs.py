"""Replies and requests as providers store them. `_replies` says what a reply holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from semuq._replies import FAILED, Reply, read_reply

_BATCH_KEYS = ("id", "custom_id", "response", "error", "result", "method", "url", "body", "params")
_REPLY_KEYS = ("object", "created", "choices", "usage", "system_fingerprint", "service_tier")


class Failure(NamedTuple):
    """Stands among the samples for a request that got no reply."""

    message: str


def unwrap(row: dict[str, Any]) -> dict[str, Any] | None:
    """A provider's line as plain columns; None for any other row."""
    if "custom_id" in row and (columns := _batch_line(row)):
        return {"id": row["custom_id"], **_without(row, _BATCH_KEYS), **columns}
    if _is_completion(row):
        return _without(row, _REPLY_KEYS) | _completion(row)
    if _is_completion(row.get("response")) and "samples" not in row:
        return _without(row, ("response",)) | _completion(row["response"])
    return None


def _batch_line(row: dict[str, Any]) -> dict[str, Any] | None:
    request = row.get("body", row.get("params"))
    if prompt := _at(request, "messages") or _at(request, "prompt"):
        return {"question": prompt}
    body, status = _at(row, "response", "body"), _at(row, "response", "status_code")
    if _is_completion(body) and status in (200, None):
        return _completion(body)
    if _at(row, "result", "type") == "succeeded":
        message = _at(row, "result", "message")
        return {"model": _at(message, "model"), "samples": [message]}
    failure = (
        _at(row, "error", "message")
        or _at(row, "error", "code")
        or _at(body, "error", "message")
        or _at(row, "result", "error", "error", "message")
        or _at(row, "result", "type")
        or (status and f"status {status}, with no chat completion")
    )
    return {"samples": [Failure(f"the request failed: {failure!s:.200}")]} if failure else None


def _is_completion(value: Any) -> bool:
    """A multiple-choice question has `choices` too."""
    choices = _at(value, "choices")
    if not isinstance(choices, list):
        return False
    return "completion" in str(value.get("object")) or any(
        isinstance(choice, Mapping) and choice.keys() & {"message", "finish_reason"}
        for choice in choices
    )


def _completion(body: Mapping[str, Any]) -> dict[str, Any]:
    return {"model": body.get("model"), "samples": body["choices"]}


def as_drawn(samples: list[Any]) -> dict[str, Any]:
    """Stored replies in the columns that drawing them would have filled, so they score alike."""
    from semuq._sampling.base import Draw, Sampling
    from semuq._sampling.rows import drawn_fields

    replies = tuple(map(_reply, samples))
    error = next((item.message for item in samples if isinstance(item, Failure)), None)
    draw = Draw(replies, used={"max_tokens": Sampling().max_tokens}, error=error)
    row = drawn_fields(Draw((Reply(""),)), draw, any(reply.logprobs for reply in replies))
    row["sampling"] = {k: v for k, v in row["sampling"].items() if v and k != "max_tokens"}
    return {name: value for name, value in row.items() if name.startswith("sampl") and value}


def _reply(item: Any) -> Reply:
    return FAILED if item is None or isinstance(item, Failure) else read_reply(item)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _without(row: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in keys}
