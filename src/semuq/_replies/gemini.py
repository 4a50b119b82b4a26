"""Gemini's own API, as its batches store it."""

from collections.abc import Mapping
from typing import Any

from semuq._replies.base import Json, Request
from semuq._replies.format import Reader, token_limit
from semuq._replies.history import parts, shown_text
from semuq._replies.text import part

_NOT_THE_ANSWER = {"executableCode", "codeExecutionResult", "inlineData", "thoughtSignature"}


class Gemini(Reader):
    name = "gemini"
    counts = (
        "usageMetadata",
        ("promptTokenCount",),
        ("candidatesTokenCount", "thoughtsTokenCount"),
    )

    def choices(self, body: Any) -> list[Any]:
        if part(_camel(body), "promptFeedback").get("blockReason"):
            return [{"finish_reason": "content_filter"}]
        candidates = map(_camel, part(body, "candidates", list))
        return [_choice(one) for one in candidates if one.keys() & {"content", "finishReason"}]

    def request(self, body: Mapping[str, Any]) -> Request:
        fields = _camel(body)
        turns = [("system", fields.get("systemInstruction"))]
        for turn in parts(fields.get("contents")):
            turns.append(("assistant" if part(turn, "role", str) == "model" else "user", turn))
        messages: list[Mapping[str, Any]] = [
            {"role": role, "content": shown_text(part(turn, "parts", list) or turn)}
            for role, turn in turns
            if turn
        ]
        limit = token_limit(_camel(fields.get("generationConfig")), "maxOutputTokens")
        return Request(fields.get("model"), messages, limit)


def _choice(candidate: Json) -> Json:
    content, calls = [], []
    for given in part(part(candidate, "content"), "parts", list):
        piece = _camel(given)
        if "functionCall" in piece:
            calls.append(piece["functionCall"])
        elif not piece.get("thought") and ("text" in piece or not piece.keys() & _NOT_THE_ANSWER):
            content.append(given)
    message = {"content": content, "tool_calls": calls}
    return {"message": message, "finish_reason": candidate.get("finishReason")}


def _camel(value: Any) -> Json:
    """Google's Python client writes the same fields in snake case, with nulls for the absent."""
    fields = {}
    for name, item in value.items() if isinstance(value, Mapping) else ():
        first, *rest = str(name).split("_")
        if item is not None:
            fields[first + "".join(map(str.title, rest))] = item
    return fields
