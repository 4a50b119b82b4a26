"""What every method is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, TypeVar, get_args

from semuq._codes import Reason
from semuq._errors import InputError
from semuq._results import Explanation
from semuq._rows import Row

Precision = Literal["int8", "float32"]
Options = TypeVar("Options")
Refit = Callable[[Sequence[Mapping[str, float]], Sequence[bool]], dict[str, Any]]


@dataclass(frozen=True)
class Setup:
    """`Scorer`'s arguments. None leaves a choice to the method; models are names or objects."""

    embedder: Any = None
    precision: Precision | None = None
    nli: Any = None
    device: str | None = None
    threads: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    llm: Any = None

    def __post_init__(self) -> None:
        if self.precision not in (None, *get_args(Precision)):
            raise InputError(f"precision must be 'int8' or 'float32', not {self.precision!r}")
        if self.threads is not None and (not isinstance(self.threads, int) or self.threads < 1):
            raise InputError(f"threads must be a whole number of at least 1, not {self.threads!r}")

    def parse_options(self, kind: type[Options]) -> Options:
        """Fill a dataclass from `options`, whose values may be text from the command line."""
        if not self.options:
            return kind()
        known = [option.name for option in fields(kind)]  # type: ignore[arg-type]
        if unknown := sorted(set(self.options) - set(known)):
            choices = ", ".join(known) or "none"
            raise InputError(f"unknown option {unknown[0]!r}; this method's options: {choices}")

        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(kind).validate_python(dict(self.options))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"option {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


@dataclass(frozen=True, slots=True)
class NoOptions:
    """For a method that has none."""


@dataclass(frozen=True, slots=True)
class Measure:
    """A score, or None with a stable `reason` code and a `message`."""

    value: float | None
    flags: tuple[str, ...] = ()
    explanation: Explanation | None = None
    reason: Reason | None = None
    message: str | None = None
    parts: dict[str, float] | None = None


class Method(ABC):
    """A released version's scores never change, since calibrations depend on them.

    Building one is cheap: models load on first use. `measure` is called from many threads.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    title: ClassVar[str] = ""  # in reports, where that is not its name
    min_samples: ClassVar[int] = 2
    takes_samples: ClassVar[bool] = False  # though it needs none; live calls then draw them
    uses_answer: ClassVar[bool] = False
    needs_answer: ClassVar[bool] = False  # without one that has content, there is no score
    needs_context: ClassVar[bool] = False
    takes_context: ClassVar[bool] = False  # though it needs none
    uses_logprobs: ClassVar[bool] = False  # live calls then ask for them
    uses_tokens: ClassVar[bool] = False  # their texts and their rivals too
    takes_vectors: ClassVar[bool] = False
    takes_calls: ClassVar[bool] = False  # for other methods a tool call is no answer
    finds_refusals: ClassVar[bool] = False  # it sets the flag `refused` itself
    one_scale: ClassVar[bool] = False  # 0 to 1, where 0.5 and up reads "probably does not agree"
    model: ClassVar[Literal["embedder", "nli"] | None] = None  # which of `Setup`'s it loads
    heavy: ClassVar[bool] = False  # seconds a row, not milliseconds
    holds_gil: ClassVar[bool] = False  # so only processes give it more cores
    calls_llm = False  # so a score waits on the network, and costs money
    borrows_llm = False  # it asks the LLM that is answering, so it must run beside that
    parts: ClassVar[tuple[str, ...]] = ()  # the names that `Measure.parts` may have
    # From rows' parts and which of their answers are wrong, the options that fit them best.
    refit: ClassVar[Refit | None] = None

    @abstractmethod
    def __init__(self, setup: Setup) -> None: ...

    @classmethod
    def identity(cls) -> dict[str, Any]:
        return {"method": cls.name, "method_version": cls.version}

    @classmethod
    def reads_samples(cls) -> bool:
        return cls.min_samples > 0 or cls.takes_samples

    @classmethod
    def reads_context(cls) -> bool:
        return cls.needs_context or cls.takes_context

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """All that the score depends on, as JSON values under the names of `Setup`'s fields."""

    @abstractmethod
    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        """Score rows that each have at least `min_samples` samples, independently."""
