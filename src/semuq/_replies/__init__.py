"""What a provider's reply says, whole or streamed. One file a wire format, and no I/O."""

from collections.abc import Mapping
from typing import Any

from semuq._replies.base import FAILED, Reply, Request, Token, ToolCall, Usage
from semuq._replies.chat import Chat
from semuq._replies.choices import read_choice
from semuq._replies.format import Format, Reader
from semuq._replies.gemini import Gemini
from semuq._replies.messages import Messages
from semuq._replies.responses import Responses
from semuq._replies.streams import Event, EventParser, Tail
from semuq._replies.text import is_blank, message_text, part, read_text
from semuq._replies.thinking import may_hold_thinking
from semuq._replies.tokens import read_tokens

__all__ = [
    "CHAT", "FAILED", "FORMATS", "GEMINI", "MESSAGES", "RESPONSES",
    "Event", "EventParser", "Format", "Reader", "Reply", "Request", "Tail", "Token", "ToolCall",
    "Usage", "format_of", "is_blank", "message_text", "part", "read_reply", "read_tokens",
]  # fmt: skip

CHAT, RESPONSES, MESSAGES, GEMINI = Chat(), Responses(), Messages(), Gemini()
FORMATS: dict[str, Format] = {one.name: one for one in (CHAT, RESPONSES, MESSAGES)}

_MARKS = {"finish_reason", "stop_reason", "tool_calls"}
_BARE = {"text", "content", "index", "token_ids", "cumulative_logprob"}


def format_of(body: Any) -> Reader | None:
    """The format of a stored reply; None for other data, such as a question with `choices`."""
    kind = part(body, "object", str)
    if "completion" in kind or any(map(_is_choice, CHAT.choices(body))):
        return CHAT
    items = {part(item, "type", str) for item in part(body, "output", list)}
    if kind == "response" or items & {"message", "function_call", "reasoning"}:
        return RESPONSES
    if MESSAGES.choices(body) and ("stop_reason" in body or body.get("role") == "assistant"):
        return MESSAGES
    return GEMINI if GEMINI.choices(body) else None


def read_reply(value: Any) -> Reply:
    """A text, a message, a choice or a whole reply, of any format, plain or an SDK's object.

    Raises `TypeError` for anything else, such as a JSON answer that has a key called "text".
    """
    if isinstance(value, str):
        plain = value[:1].isalnum() and value.isascii() and not may_hold_thinking(value)
        return Reply(value) if plain else read_text(value, None, False)
    body = value.model_dump(warnings=False) if hasattr(value, "model_dump") else value
    if isinstance(body, Mapping):
        if reader := format_of(body):
            return next(iter(reader.read(body)), FAILED)
        if replies := "finishReason" in body and GEMINI.read({"candidates": [body]}):
            return replies[0]
        if part(body, "message") and _is_choice(body):
            return read_choice(body)
        if _is_message(body):
            about = {**part(body, "response_metadata"), **body}  # where LangChain keeps them
            ending = about.get("finish_reason") or about.get("stop_reason")
            message = {**body, "content": body.get("content") or body.get("text"), "text": None}
            choice = {
                "message": message,
                "finish_reason": ending,
                "logprobs": about.get("logprobs"),
            }
            return read_choice(choice)
    raise TypeError(f"a {type(value).__name__} is no reply")


def _is_choice(value: Any) -> bool:
    marked = isinstance(value, Mapping) and value.keys() & _MARKS
    return bool(marked) or _is_message(part(value, "message"))


def _is_message(body: Mapping[str, Any]) -> bool:
    speaks = body.get("role") == "assistant" or (body.get("type") == "ai" and "content" in body)
    bare = body.keys() <= _BARE and isinstance(body.get("text", body.get("content")), str)
    return bool(speaks or bare or body.keys() & _MARKS)
