"""What a request asks and a reply holds, whatever their wire format."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A function's name, and its arguments as the model wrote them."""

    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Token:
    """`top` holds the log-probabilities of the likeliest tokens at its place, the `rivals`."""

    text: str
    logprob: float
    top: tuple[float, ...] = ()
    rivals: tuple[str, ...] = ()


@dataclass(slots=True)  # a frozen one takes three times as long to make, for every text scored
class Reply:
    """`text` is the final answer, and None when the reply is empty, refused, failed or a call.

    It begins at `start` in the text that was read. `preamble` is what is said beside `calls`,
    or before a refusal.
    `finish_reason` is None or "stop" for a whole reply, and otherwise "length", "tool_calls",
    "refusal", "content_filter", "unreadable" or "error". `cause` is the provider's own word.
    """

    text: str | None
    finish_reason: str | None = None
    logprobs: tuple[float, ...] | None = None
    after_thought: bool = False
    start: int = 0
    calls: tuple[ToolCall, ...] = ()
    preamble: str = ""
    tokens: tuple[Token, ...] | None = None
    cause: str | None = None

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Self:
        """From what `dataclasses.asdict` gave, in this version or an earlier one."""
        calls = tuple(ToolCall(**call) for call in stored.get("calls", ()))
        tokens = tuple(Token(**token) for token in stored.get("tokens") or ())
        return cls(**{**stored, "calls": calls, "tokens": tokens or None})

    def stored(self) -> str | Json | None:
        """As a row holds it: its text, or an assistant message where it calls tools."""
        calls = [{"type": "function", "function": asdict(call)} for call in self.calls]
        message = {"role": "assistant", "content": self.preamble or None, "tool_calls": calls}
        return message if calls else self.text

    @property
    def failure(self) -> str | None:
        """What went wrong, where the fault is not the model's."""
        if self.finish_reason == "unreadable":
            return "a reply has a shape that semuq cannot read"
        ending = f" (it ended in {self.cause!r})" if self.cause not in (None, "error") else ""
        failed = self.finish_reason == "error"
        return f"the provider failed part-way through a reply{ending}" if failed else None

    @property
    def ran_out(self) -> bool:
        """It reached the token limit before it began to answer."""
        return self.finish_reason == "length" and self.text is None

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
    """What a caller's request asks of the model."""

    model: str | None
    messages: list[Mapping[str, Any]]  # what it is shown, as a chat; empty if unreadable
    max_tokens: int | None = None
    choices: Any = 1
    forces_call: bool = False
    structured: bool = False  # the reply must be JSON
    schema: Json | None = None
    tools: Json = field(default_factory=dict)  # each function's JSON Schema, by name
    acts: bool = False  # the provider may run tools that act, and would again for each sample
    stateful: bool = False  # a sample could see the conversation only by joining it
    sees_more: bool = False  # than `messages`: earlier turns, search results, images or files
