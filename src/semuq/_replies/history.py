"""Turn the messages of each wire format into a plain chat, and back."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from semuq._replies.base import Json, ToolCall
from semuq._replies.choices import read_call
from semuq._replies.text import part

_MEDIA = ("image", "audio", "file", "video")


def parts(content: Any) -> list[Any]:
    return list(content) if isinstance(content, list | tuple) else [content] if content else []


def shown_text(content: Any, depth: int = 4) -> str:
    """The words in a message's content, with those of its documents and search results."""
    if isinstance(content, Mapping):
        source = part(content, "source")
        plain = source.get("data") if source.get("type") == "text" else source.get("content")
        content = [*map(content.get, ("title", "text", "content", "stdout", "stderr")), plain]
    if isinstance(content, list | tuple) and depth:
        return "\n".join(filter(None, (shown_text(item, depth - 1) for item in content)))
    return content if isinstance(content, str) else ""


def has_media(messages: Any) -> bool:
    """Whether the model is shown something that is not text."""
    for message in parts(messages):
        for item in part(message, "content", list) + part(message, "output", list):
            for block in (item, *part(item, "content", list)):
                kind = part(block, "type", str)
                if any(word in kind for word in _MEDIA):
                    return True
                if kind == "document" and not shown_text({"source": block.get("source")}):
                    return True
    return False


def call_message(calls: list[Any], text: str = "") -> Json:
    """An assistant's turn, from its calls in any format."""
    made = [
        chat_call(read_call(call), part(call, "call_id", str) or part(call, "id", str))
        for call in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": made} if made else {})


def chat_call(call: ToolCall, call_id: str = "") -> Json:
    return {"id": call_id or new_id("call"), "type": "function", "function": asdict(call)}


def result_message(call_id: Any, output: Any) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": shown_text(output)}


def parsed_arguments(arguments: str) -> Any:
    """Arguments that were cut off stay text."""
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return arguments


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex}"
