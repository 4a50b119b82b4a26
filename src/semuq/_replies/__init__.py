"""What a provider's reply says, whole or streamed. One file a wire format, and no I/O."""

from typing import Any

from semuq._replies.base import FAILED, Reply, Request, Token, ToolCall, Usage
from semuq._replies.chat import Chat as Format
from semuq._replies.chat import read_choice
from semuq._replies.streams import Event, EventParser, Tail
from semuq._replies.text import is_blank, message_text, part, read_text

__all__ = ["CHAT", "FAILED", "FORMATS", "Event", "EventParser", "Format", "Reply", "Request"]
__all__ += ["Tail", "Token", "ToolCall", "Usage", "is_blank", "message_text", "part", "read_reply"]

CHAT = Format()
FORMATS = {CHAT.name: CHAT}


def read_reply(value: Any) -> Reply:
    """A text, message, choice or completion, plain or an SDK's. Raises `TypeError` for others."""
    if isinstance(value, str):
        return read_text(value, strip=False)
    body = value.model_dump(warnings=False) if hasattr(value, "model_dump") else value
    if replies := CHAT.read(body):
        return replies[0]
    if isinstance(body, dict) and _is_reply(body):
        ending = body.get("finish_reason") or body.get("stop_reason")
        message = part(body, "message") or {"content": body.get("text"), **body}
        return read_choice({**body, "message": message, "finish_reason": ending})
    raise TypeError(f"a {type(value).__name__} is no reply")


def _is_reply(body: dict[str, Any]) -> bool:
    """A JSON answer may well have a key called "text" or "message"."""
    marked = body.keys() & {"finish_reason", "stop_reason", "tool_calls"}
    plain = body and body.keys() <= {"text", "content", "index", "token_ids", "cumulative_logprob"}
    return bool(marked or plain or (part(body, "message") or body).get("role") == "assistant")
