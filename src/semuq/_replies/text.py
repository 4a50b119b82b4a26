"""Find the final answer in a text, and the text in a value of any shape."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from semuq._replies.base import Reply

_OPENS_THOUGHT = re.compile(r"\s*<(?:think|thinking|thought)>")
_THOUGHT = re.compile(r".*</(?:think|thinking|thought)>\s*", re.DOTALL)
_NO_ANSWER = ("content_filter", "refusal", "error", "tool_calls")


def read_text(text: str, finish_reason: str | None = None, strip: bool = True) -> Reply:
    """The text after any thinking. The opening tag is often in the prompt, not the reply."""
    thought = _THOUGHT.match(text) if "</" in text else None
    start = thought.end() if thought else len(text) - len(text.lstrip()) if strip else 0
    text = text[start:].rstrip() if strip or thought else text
    if (
        finish_reason in _NO_ANSWER
        or is_blank(text)
        or ("<" in text and _OPENS_THOUGHT.match(text))
    ):
        return Reply(None, finish_reason, None, bool(thought))
    # Half of a surrogate pair, as a reply cut inside an emoji leaves, cannot be stored.
    text = text if text.isascii() else text.encode("utf-8", "replace").decode()
    return Reply(text, finish_reason, None, bool(thought), start)


def first_token(answer: str, tokens: Sequence[bytes]) -> int:
    """Where the answer starts among tokens that include the thinking; past the end if nowhere."""
    before = b"".join(tokens).rfind(answer.encode())
    for index, token in enumerate(tokens if before >= 0 else ()):
        before -= len(token)
        if before < 0:
            return index
    return len(tokens)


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
    found = value.get(key) if isinstance(value, Mapping) else None
    return found if isinstance(found, kind) else kind()
