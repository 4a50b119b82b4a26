"""What scoring returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

RESULT_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Group:
    """Samples that agree with each other.

    Attributes:
        members: Their positions in the samples as they were given.
        agrees: Whether they say what the answer says; None where the method cannot tell.
        gist: The words of `text` that answer the question, where the method finds them.
    """

    text: str
    share: float
    members: tuple[int, ...]
    agrees: bool | None = None
    gist: str = ""


@dataclass(frozen=True, slots=True)
class Span:
    """A part of the answer: `answer[start:end] == text`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Source:
    """The place that supports a sentence, or contradicts it: `context[passage][start:end]`."""

    passage: int
    text: str
    start: int
    end: int
    contradicts: bool = False


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence of the answer, `answer[start:end]`, with its own uncertainty."""

    text: str
    start: int
    end: int
    uncertainty: float
    source: Source | None = None


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another value that samples give for a field, and the share of the samples that give it."""

    value: Any
    share: float


@dataclass(frozen=True, slots=True)
class Field:
    """A field of a structured answer. `path` is a JSON Pointer."""

    path: str
    value: Any
    uncertainty: float
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a row got its score.

    Attributes:
        groups: The samples that agree with each other, largest group first.
        consensus: The best-supported text.
        unsupported: The words of the answer that the evidence disputes.
        sentences: Each sentence of the answer, with its own uncertainty.
        focus: The words of the answer that answer the question.
        fields: Each field of a JSON answer or a tool call.
    """

    groups: tuple[Group, ...]
    consensus: str
    unsupported: tuple[Span, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    focus: tuple[Span, ...] = ()
    fields: tuple[Field, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """The score of one question. Higher is less certain; it is not a probability.

    Without a score, `uncertainty` is None, `reason` is a stable code and `message` explains it.
    `p_correct` and `accept` are set only with a calibration. `parts` holds the score from each
    kind of evidence that `blend` used.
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
    parts: dict[str, float] | None = field(default=None, hash=False)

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
        if self.parts is not None:
            fields["parts"] = dict(self.parts)
        if self.explanation is not None:
            fields["explanation"] = asdict(self.explanation)
        return fields
