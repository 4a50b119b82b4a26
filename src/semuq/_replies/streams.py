"""Put a streamed reply together."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from semuq._replies.chat import content, part


@dataclass
class _Choice:
    pieces: list[str] = field(default_factory=list)
    others: dict[str, Any] = field(default_factory=dict)
    tokens: list[Any] = field(default_factory=list)
    finish_reason: str | None = None

    def add(self, choice: Any) -> None:
        delta = part(choice, "delta")
        self.pieces.append(content(delta))
        # Of refusals, tool calls and reasoning, it is enough to know that there were some.
        self.others.update({key: value for key, value in delta.items() if value})
        self.tokens += part(part(choice, "logprobs"), "content", list)
        self.finish_reason = part(choice, "finish_reason", str) or self.finish_reason


class Gatherer:
    """Takes chunks, whose choices may be interleaved or absent, and gives one completion."""

    def __init__(self) -> None:
        self._choices: defaultdict[int, _Choice] = defaultdict(_Choice)
        self._fields: dict[str, Any] = {}

    def add(self, chunk: Any) -> None:
        if isinstance(chunk, dict):
            self._fields.update({key: value for key, value in chunk.items() if value})
        for choice in part(chunk, "choices", list):
            self._choices[part(choice, "index", int)].add(choice)

    def completion(self) -> dict[str, Any]:
        """A choice that never finished was broken off, and counts as failed."""
        choices = [
            {
                "index": index,
                "message": {**choice.others, "content": "".join(choice.pieces)},
                "logprobs": {"content": choice.tokens},
                "finish_reason": choice.finish_reason or "error",
            }
            for index, choice in sorted(self._choices.items())
        ]
        return {**self._fields, "choices": choices}


def gather_events(body: bytes) -> dict[str, Any]:
    """The completion in a whole stream of server-sent events."""
    gatherer = Gatherer()
    for line in body.splitlines():
        name, _, data = line.partition(b":")
        if name == b"data" and data.strip() not in (b"", b"[DONE]"):
            gatherer.add(json.loads(data))
    return gatherer.completion()
