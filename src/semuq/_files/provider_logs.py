"""Replies and requests as OpenAI and Anthropic store them."""

from collections.abc import Mapping
from typing import Any

from semuq._replies.chat import content, part, read_choice, read_text

_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")
_BATCH_KEYS = ("id", "custom_id", "response", "error", "result", "method", "url", "body", "params")
_REPLY_KEYS = ("object", "created", "choices", "usage", "system_fingerprint", "service_tier")


def reply_text(reply: Any) -> Any:
    """The text of a sample that may be a choice or a message; None if it is no whole answer."""
    if not isinstance(reply, Mapping):
        return reply
    ending = str(reply.get("finish_reason") or reply.get("stop_reason"))
    if ending in _CUT_OFF:
        return None
    if isinstance(reply.get("message"), Mapping):
        return read_choice(reply).text
    if reply.keys() & {"content", "text", "role"}:
        return read_text(content(reply) or part(reply, "text", str), ending).text
    return reply  # refused later, as a sample that is not text


def unwrap(row: dict[str, Any]) -> tuple[dict[str, Any], str | None] | None:
    """A provider's line as plain columns, with why its request failed; None for any other row."""
    if "custom_id" in row and (found := _batch_line(row)):
        columns, failure = found
        return {"id": row["custom_id"], **_without(row, _BATCH_KEYS), **columns}, failure
    if _is_completion(row):
        return _without(row, _REPLY_KEYS) | _completion(row), None
    if _is_completion(row.get("response")) and "samples" not in row:
        return _without(row, ("response",)) | _completion(row["response"]), None
    return None


def _batch_line(row: dict[str, Any]) -> tuple[dict[str, Any], str | None] | None:
    request = row.get("body", row.get("params"))
    if prompt := _at(request, "messages") or _at(request, "prompt"):
        return {"question": prompt}, None
    body = _at(row, "response", "body")
    if _is_completion(body) and _at(row, "response", "status_code") in (200, None):
        return _completion(body), None
    if _at(row, "result", "type") == "succeeded":
        message = _at(row, "result", "message")
        return {"model": _at(message, "model"), "samples": [reply_text(message)]}, None
    status = _at(row, "response", "status_code")
    failure = (
        _at(row, "error", "message")
        or _at(row, "error", "code")
        or _at(body, "error", "message")
        or _at(row, "result", "error", "error", "message")
        or _at(row, "result", "type")
        or (status and f"status {status}, with no chat completion")
    )
    return ({"samples": [None]}, f"the request failed: {failure!s:.200}") if failure else None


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
    choices = body["choices"]
    columns = {"model": body.get("model"), "samples": list(map(reply_text, choices))}
    logprobs = [read_choice(choice).logprobs for choice in choices]
    if any(logprobs):
        columns["sample_logprobs"] = [entry and list(entry) for entry in logprobs]
    return columns


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _without(row: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in keys}
