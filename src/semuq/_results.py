"""What scoring returns."""

from dataclasses import asdict, dataclass
from typing import Any

RESULT_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Group:
    """Samples that agree. `members` are positions in the samples as they were given."""

    text: str
    share: float
    members: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Span:
    """A part of the answer: `answer[start:end] == text`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence of the answer, `answer[start:end]`, with its own uncertainty."""

    text: str
    start: int
    end: int
    uncertainty: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a row got its score. Groups come largest first."""

    groups: tuple[Group, ...]
    consensus: str
    unsupported: tuple[Span, ...] = ()
    sentences: tuple[Sentence, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """The score of one question. Higher is less certain; it is not a probability.

    Without a score, `uncertainty` is None, `reason` is a stable code and `message` explains it.
    `p_correct` and `accept` are set only with a calibration.
    """

    uncertainty: float | None
    reason: str | None = None
    message: str | None = None
    flags: tuple[str, ...] = ()
    n_samples: int
    method: str
    method_version: int
    p_correct: float | None = None
    accept: bool | None = None
    explanation: Explanation | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields of an output row, ready for JSON."""
        fields: dict[str, Any] = {
            "uncertainty": self.uncertainty,
            "reason": self.reason,
            "message": self.message,
            "flags": list(self.flags),
            "n_samples": self.n_samples,
            "method": self.method,
            "method_version": self.method_version,
            "semuq_format": RESULT_FORMAT,
        }
        if self.accept is not None:
            fields.update(p_correct=self.p_correct, accept=self.accept)
        if self.explanation is not None:
            fields["explanation"] = asdict(self.explanation)
        return fields
