"""What is asked of an LLM, and what comes back."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Literal, Protocol

from semuq._errors import InputError
from semuq._replies import Reply, Usage
from semuq._support import MAX_SAMPLES

Messages = Sequence[Mapping[str, Any]]
Prompt = str | Messages
Api = Literal["chat", "responses", "messages"]

LOCAL = "hf:"
DEFAULT_SAMPLES = 10
DEFAULT_CONCURRENCY = 16
DEFAULT_TIMEOUT = 120.0
SEEDS = 2**31  # the range that every provider takes


@dataclass(frozen=True, slots=True)
class Sampling:
    """Temperature 0 asks for the greedy answer.

    `drawn` counts the samples that this prompt already has, so that new ones repeat no seed.
    """

    temperature: float = 1.0
    top_p: float = 0.95
    max_tokens: int = 600
    seed: int | None = None
    logprobs: bool = False
    drawn: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.temperature, Real) and 0 <= self.temperature < math.inf):
            raise InputError(f"temperature must be a number from 0 up, not {self.temperature!r}")
        if not (isinstance(self.top_p, Real) and 0 < self.top_p <= 1):
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p!r}")
        check_count("max_tokens", self.max_tokens, 1)
        if self.seed is not None:
            check_count("seed", self.seed, 0)

    def settings(self, position: int = 0) -> dict[str, Any]:
        """The settings of the sample at `position` in a draw, under OpenAI's names."""
        settings = {
            "temperature": float(self.temperature),
            "top_p": float(self.top_p),
            "max_tokens": int(self.max_tokens),
        }
        if self.seed is not None:
            settings["seed"] = int(self.seed + self.drawn + position) % SEEDS
        return settings

    def trimmed(self, reply: Reply) -> Reply:
        """Only the answer keeps its tokens' texts: a sample's would swell journals for nothing."""
        return replace(reply, tokens=None) if reply.tokens and self.temperature else reply


@dataclass(frozen=True, slots=True)
class Draw:
    """As many replies as were asked for. `error` says why any of them failed.

    `used` holds the model and the settings that were really sent; None is one that was not.
    """

    replies: tuple[Reply, ...] = ()
    usage: Usage = field(default_factory=Usage)
    used: Mapping[str, Any] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    error: str | None = None

    def __add__(self, other: "Draw") -> "Draw":
        return Draw(
            self.replies + other.replies,
            self.usage + other.usage,
            {**other.used, **self.used},
            tuple(dict.fromkeys(self.flags + other.flags)),
            self.error or other.error,
        )


Keep = Callable[[Draw], None]


class LLMFunction(Protocol):
    """Your own LLM: a function or object, sync or async, that gives one new reply a call.

    The prompt is text or a list of chat messages. The reply is text, None, or an assistant message
    or provider's reply, which may call tools. The function is also given those of `temperature`,
    `top_p`, `max_tokens` and `seed` that it names as parameters.
    """

    def __call__(self, prompt: Any, /) -> Any: ...


class Sampler(Protocol):
    async def model(self) -> str | None:
        """The LLM's name, where it has one."""

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        """Raises `SamplingError` only where no other prompt could succeed either.

        `keep` is given the part of the draw that each call brings, as soon as it is paid for.
        """

    async def aclose(self) -> None: ...


def as_messages(prompt: Prompt) -> list[Mapping[str, Any]]:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)


def checked_sampling(n: int | None, **settings: Any) -> tuple[int, Sampling]:
    """The number of samples and their settings, from a user's choices; None is the default."""
    n = DEFAULT_SAMPLES if n is None else n
    check_count("the number of samples", n, 2, MAX_SAMPLES)
    sampling = Sampling(**{name: value for name, value in settings.items() if value is not None})
    if sampling.temperature == 0:
        raise InputError("samples need a temperature above 0: at 0 they agree, right or wrong")
    return int(n), sampling


def check_count(name: str, value: object, least: int, most: float = math.inf) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"from {least} up" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
