"""What a request asks and a reply holds, whatever their wire format."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Token:
    """`top` holds the log-probabilities of the likeliest tokens at its place."""

    text: str
    logprob: float
    top: tuple[float, ...] = ()


@dataclass(slots=True)  # a frozen one takes three times as long to make, for every text scored
class Reply:
    """`text` is the final answer, and None when the reply is empty, refused, failed or a call.

    It begins at `start` in the text that was read. `preamble` is what is said beside `calls`.
    """

    text: str | None
    finish_reason: str | None = None
    logprobs: tuple[float, ...] | None = None
    after_thought: bool = False
    start: int = 0
    calls: tuple[ToolCall, ...] = ()
    preamble: str = ""
    tokens: tuple[Token, ...] | None = None

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Self:
        """From what `dataclasses.asdict` gave, in this version or an earlier one."""
        calls = tuple(ToolCall(**call) for call in stored.get("calls", ()))
        tokens = tuple(Token(**token) for token in stored.get("tokens") or ())
        return cls(**{**stored, "calls": calls, "tokens": tokens or None})

    @property
    def may_be_thinking(self) -> bool:
        """Cut before its closing tag, a model's thinking looks like any other cut reply."""
        return self.finish_reason == "length" and not self.after_thought

    def without_cut_thought(self) -> "Reply":
        """For a model that is known to think aloud."""
        return Reply(None, "length") if self.may_be_thinking else self


FAILED = Reply(None, "error")


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens as the LLM counted them, and the number of calls that it answered."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    requests: int = 0

    def __str__(self) -> str:
        return f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))


@dataclass(frozen=True, slots=True)
class Request:
    """`messages` are all that the model is shown, as a chat; empty where they cannot be read."""

    model: str | None
    messages: list[Mapping[str, Any]]
    max_tokens: int | None = None
    choices: Any = 1
    forces_call: bool = False
