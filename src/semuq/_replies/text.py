"""Find the final answer in a text, and the text in a value of any shape."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from semuq._replies.base import Reply
from semuq._replies.thinking import answer_span, may_hold_thinking

_NO_ANSWER = ("content_filter", "refusal", "error", "tool_calls", "unreadable")


def read_text(text: str, finish_reason: str | None = None, strip: bool = True) -> Reply:
    """The text after any thinking."""
    if finish_reason in _NO_ANSWER:
        return Reply(None, finish_reason)
    if (span := answer_span(text) if may_hold_thinking(text) else (0, 0)) is None:
        return Reply(None, "length", None, True)
    start, end = span
    if thought := start > 0:
        text = text[start:end]
    elif strip:
        start, text = len(text) - len(text.lstrip()), text.strip()
    if is_blank(text):
        return Reply(None, finish_reason, None, thought)
    return Reply(text if text.isascii() else storable(text), finish_reason, None, thought, start)


def storable(text: str) -> str:
    """Half of a surrogate pair, as a reply cut inside an emoji leaves, is not valid UTF-8."""
    return text.encode("utf-8", "replace").decode()


def is_blank(text: str | None) -> bool:
    """Whether there is nothing to read: no text, or only spaces and invisible characters."""
    for char in text or "":
        if char.isalnum() or unicodedata.category(char) not in ("Zs", "Zl", "Zp", "Cc", "Cf"):
            return False
    return True


def message_text(message: Any) -> str:
    """The text of a chat message, of a list of content parts, or of a retrieved passage."""
    if isinstance(message, Mapping):
        message = message.get("content", message.get("text", message.get("page_content")))
    if isinstance(message, Iterable) and not isinstance(message, str | Mapping):
        parts = (item.get("text") if isinstance(item, Mapping) else item for item in message)
        return "\n".join(item for item in parts if isinstance(item, str))
    return message if isinstance(message, str) else ""


def is_history(value: Any) -> bool:
    messages = value if isinstance(value, Sequence) else ()
    return bool(messages) and all(isinstance(m, Mapping) and "role" in m for m in messages)


def part(value: Any, key: str, kind: type = dict) -> Any:
    """`value[key]` where that is a `kind`, or else an empty one: servers send any shape."""
    found = value.get(key) if isinstance(value, dict | Mapping) else None
    return found if isinstance(found, kind) else kind()
