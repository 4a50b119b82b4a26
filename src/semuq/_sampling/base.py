"""What is asked of an LLM, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Messages = Sequence[Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Sampling:
    """Temperature 0 asks for the greedy answer. A seed is stepped so that no two samples share one."""

    temperature: float = 1.0
    top_p: float = 0.95
    max_tokens: int = 600
    seed: int | None = None
    logprobs: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    """A final answer without its thinking text; None when it is empty, refused or failed."""

    text: str | None
    finish_reason: str | None = None
    logprobs: tuple[float, ...] | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    requests: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.requests + other.requests,
        )


@dataclass(frozen=True, slots=True)
class Draw:
    """As many replies as were asked for. `error` says why any of them failed.

    `used` holds the model and the settings that were really sent.
    """

    replies: tuple[Reply, ...]
    usage: Usage = Usage()
    used: Mapping[str, Any] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    error: str | None = None


class Sampler(Protocol):
    async def draw(self, messages: Messages, n: int, sampling: Sampling) -> Draw:
        """Raises `SamplingError` only where no other prompt could succeed either."""

    async def aclose(self) -> None: ...
