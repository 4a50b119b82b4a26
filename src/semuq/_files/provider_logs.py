"""Replies and requests as providers store them. `_replies` says what a reply holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from semuq._files.values import as_json
from semuq._replies import CHAT, FAILED, GEMINI, MESSAGES, RESPONSES, Reply, format_of, read_reply

Row = dict[str, Any]

_LINE_KEYS = {"id", "custom_id", "key", "method", "url", "body", "params", "request"}
_LINE_KEYS |= {"response", "result", "error", "status"}
_BODY_KEYS = {"object", "created", "choices", "usage", "system_fingerprint", "service_tier"}
_BODY_KEYS |= {"output", "output_text", "text", "content", "role", "stop_reason", "candidates"}


class Failure(NamedTuple):
    """Stands among the samples for a request that got no reply."""

    message: str

    @classmethod
    def of(cls, cause: Any) -> "Failure":
        return cls(f"the request failed: {cause!s:.200}")


def provider_columns(row: Row) -> Row | None:
    """A provider's line as plain columns, with replies as `samples`; None for any other row."""
    if "samples" in row:
        return None
    if ("custom_id" in row or "key" in row or "request" in row) and (columns := _batch_line(row)):
        name = row.get("custom_id", row.get("key", row.get("id")))
        return ({} if name is None else {"id": name}) | _without(row, _LINE_KEYS) | columns
    if not _BODY_KEYS.isdisjoint(row) and (columns := _replies(row)):
        return _without(row, _BODY_KEYS) | columns
    if isinstance(body := row.get("response"), dict) and (columns := _replies(body)):
        return _without(row, {"response"}) | columns
    return None


def _batch_line(row: Row) -> Row:
    """It holds a request, a reply or a failure. Vertex AI puts the request beside its outcome."""
    asked = _request(row.get("body") or row.get("params") or row.get("request"))
    body = at(row, "response", "body") or at(row, "result", "message") or row.get("response")
    status = at(row, "response", "status_code")
    if status in (200, None) and (columns := _replies(body)):
        return asked | columns
    if "custom_id" not in row and row.keys() - _LINE_KEYS - {"processed_time", "metadata"}:
        return {}  # a user's own row may have a `key` or a `request`
    failure = (
        at(row, "error", "message")
        or at(row, "error", "code")
        or at(row, "status", "message")
        or at(body, "error", "message")
        or at(row, "result", "error", "error", "message")
        or at(row, "result", "type")
        or (status and f"status {status}, with no reply that semuq can read")
        or (asked and row.get("status"))
    )
    return asked | {"samples": [Failure.of(failure)]} if failure else asked


def _request(body: Any) -> Row:
    if not isinstance(body, dict):
        return {}
    readers = {"contents": GEMINI, "input": RESPONSES, "system": MESSAGES}
    request = next((readers[key] for key in readers if key in body), CHAT).request(body)
    question = body.get("messages") or request.messages or body.get("prompt")
    if question is request.messages and len(question) == 1:
        question = question[0]["content"]
    asked = {"question": question, "schema": request.schema, "tools": request.tools}
    return {name: value for name, value in asked.items() if value and question}


def _replies(body: Any) -> Row:
    if (reader := format_of(body)) is None:
        return {}
    return {"model": body.get("model") or body.get("modelVersion"), "samples": reader.read(body)}


def as_drawn(samples: list[Any], answer: Any = None) -> Row:
    """Stored replies in the columns that drawing them would have filled, so they score alike.

    Their token limit is not known, so it is taken to have been meant to let them finish.
    """
    from semuq._sampling.base import Draw, Sampling
    from semuq._sampling.rows import drawn_fields

    first, *rest = replies = [_reply(item) for item in ["" if answer is None else answer, *samples]]
    error = next((item.message for item in samples if isinstance(item, Failure)), None)
    limit = {"max_tokens": Sampling().max_tokens} if samples else {}
    drawn = Draw(tuple(rest), used=limit, error=error)
    row = drawn_fields(Draw((first,)), drawn, any(reply.logprobs for reply in replies))
    row["sampling"] = {k: v for k, v in row["sampling"].items() if v and k not in limit}
    given = {"answer": answer is not None, "samples": bool(samples), "usage": False}
    return {k: v for k, v in row.items() if given.get(k, any(v or ()))}


def is_reply(value: Any) -> bool:
    """Whether a mapping is a model's message, and not a JSON object that the model wrote."""
    try:
        read_reply(value)
    except TypeError:
        return False
    return True


def _reply(item: Any) -> Reply:
    if item is None or isinstance(item, Failure):
        return FAILED
    if isinstance(item, Reply):
        return item
    return read_reply(item if isinstance(item, str) or is_reply(item) else as_json(item))


def at(value: Any, *keys: str) -> Any:
    """What lies under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _without(row: Row, keys: set[str]) -> Row:
    return {key: value for key, value in row.items() if key not in keys}
