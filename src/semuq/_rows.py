"""One question's input, checked once so that no method has to."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from semuq._errors import InputError
from semuq._replies import is_blank, message_text
from semuq._support import MAX_SAMPLES, MAX_TEXT_CHARS

Logprobs = tuple[float, ...]


class ToolCall(NamedTuple):
    name: str
    arguments: str


class Token(NamedTuple):
    text: str
    logprob: float
    top: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """Usable samples only; `positions`, `sample_logprobs` and `vectors` line up with them.

    `answer` is None when none was given, and "" when one was given and is blank. A row that
    brings `vectors` alone has an empty text for each. `sampling` is the record of the LLM and its
    settings that `ask` and `sample` leave in a row.
    """

    samples: tuple[str, ...]
    positions: tuple[int, ...]
    missing: int = 0
    question: str | None = None
    context: str | None = None
    answer: str | None = None
    sample_logprobs: tuple[Logprobs | None, ...] | None = None
    answer_logprobs: Logprobs | None = None
    vectors: NDArray[np.float64] | None = None
    sampling: Mapping[str, Any] | None = None
    passages: tuple[str, ...] = ()
    answer_calls: tuple[ToolCall, ...] = ()
    sample_calls: tuple[tuple[ToolCall, ...], ...] = ()
    answer_tokens: tuple[Token, ...] | None = None
    schema: Mapping[str, Any] | None = None
    tools: Mapping[str, Any] | None = None
    flags: tuple[str, ...] = ()  # what sampling noted
    failure: str | None = None  # why calls for samples failed
    wanted: int = 0  # how many samples a calibration's round asked for, where there are fewer

    def first(self, count: int) -> Self:
        """The row as it stood when `count` usable samples had been drawn."""
        if count >= len(self.samples):
            return replace(self, wanted=count) if self.failure else self
        return replace(
            self,
            samples=self.samples[:count],
            positions=self.positions[:count],
            missing=self.positions[count - 1] + 1 - count if count else 0,
            sample_logprobs=self.sample_logprobs and self.sample_logprobs[:count],
            sample_calls=self.sample_calls[:count],
            vectors=None if self.vectors is None else self.vectors[:count],
        )


def parse_row(fields: Mapping[str, Any]) -> Row:
    """Check a mapping with the documented keys. Raises `InputError`, naming the field."""
    if not isinstance(fields, Mapping):
        raise InputError(f"a row must be a mapping with 'samples', not {_kind(fields)}")
    if unreadable := fields.get("semuq_error"):  # left by `read_rows`
        raise InputError(unreadable)
    vectors = _items(fields.get("vectors"), "vectors")
    logprobs = _items(fields.get("sample_logprobs"), "sample_logprobs")
    given = _items(fields.get("samples"), "samples")
    if given is None:
        texts: list[str | None] = [""] * len(vectors or ())
        usable = [i for i, vector in enumerate(vectors or ()) if not _absent(vector)]
    else:
        texts = [_text(sample, "samples", i) for i, sample in enumerate(given)]
        usable = [i for i, text in enumerate(texts) if not is_blank(text)]
    for name, values in (("vectors", vectors), ("sample_logprobs", logprobs)):
        if values is not None and len(values) != len(texts):
            raise InputError(f"'{name}' has {len(values)} entries for {len(texts)} samples")

    answer = _text(fields.get("answer"), "answer")
    sampling = record if isinstance(record := fields.get("sampling"), Mapping) else {}
    flags: Any = sampling.get("flags")
    # `sample` leaves a failure in a column of its own.
    failure = sampling and (sampling.get("error") or fields.get("error"))
    return Row(
        samples=tuple(texts[i] or "" for i in usable),
        positions=tuple(usable),
        missing=len(texts) - len(usable),
        question=_prompt(fields.get("question"), "question"),
        context=_prompt(fields.get("context"), "context"),
        answer="" if answer is not None and is_blank(answer) else answer,
        sample_logprobs=None
        if logprobs is None
        else tuple(_logprobs(logprobs[i], f"sample_logprobs[{i}]") for i in usable),
        answer_logprobs=_logprobs(fields.get("answer_logprobs"), "answer_logprobs"),
        vectors=_vectors([vectors[i] for i in usable]) if vectors and usable else None,
        sampling=sampling or None,
        passages=_passages(fields.get("context")),
        sample_calls=((),) * len(usable),
        flags=tuple(f for f in flags if isinstance(f, str)) if _is_list(flags) else (),
        failure=failure if failure and isinstance(failure, str) else None,
    )


def _kind(value: object) -> str:
    return "null" if value is None else type(value).__name__


def _absent(value: object) -> bool:
    """None, or one of the ways in which pandas marks an empty cell."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ == "NAType"


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    # A set has already lost the repeats that the score counts.
    unordered_or_text = (str, bytes, Mapping, set, frozenset)
    return isinstance(value, Iterable) and not isinstance(value, unordered_or_text)


def _items(value: Any, name: str) -> list[Any] | None:
    if type(value) is not list:
        if _absent(value):
            return None
        if not _is_list(value):
            raise InputError(f"'{name}' must be a list, not {_kind(value)}")
        value = list(value)
    if len(value) > MAX_SAMPLES:
        raise InputError(f"'{name}' has {len(value):,} entries; the limit is {MAX_SAMPLES:,}")
    return value  # type: ignore[no-any-return]


def _text(value: object, name: str, index: int | None = None) -> str | None:
    if isinstance(value, str) and len(value) <= MAX_TEXT_CHARS:
        # Half of a surrogate pair, as a reply cut inside an emoji leaves, is not valid UTF-8.
        return str(value) if value.isascii() else value.encode("utf-8", "replace").decode()
    if _absent(value):
        return None
    if isinstance(value, Real | np.bool_):
        return str(value)
    place = name if index is None else f"{name}[{index}]"
    if isinstance(value, str):
        raise InputError(
            f"'{place}' has {len(value):,} characters; the limit is {MAX_TEXT_CHARS:,}"
        )
    raise InputError(f"'{place}' must be text, not {_kind(value)}")


def _prompt(value: Any, name: str) -> str | None:
    """Text, a list of passages or a chat history, as one text."""
    if value is None:
        return None
    if not isinstance(value, str) and _is_list(value):
        value = "\n".join(map(message_text, value))
    text = _text(value, name)
    return None if is_blank(text) else text


def _passages(value: Any) -> tuple[str, ...]:
    """Each passage, chat message or record as a text; a blank one keeps its place."""
    if _absent(value):
        return ()
    return tuple(
        message_text(item) or (json.dumps(item, ensure_ascii=False, default=str) if item else "")
        for item in (value if _is_list(value) else [value])
    )


def _logprobs(value: Any, name: str) -> Logprobs | None:
    """Token log-probabilities; None where there are none, or where one is only a marker."""
    if _absent(value):
        return None
    if not _is_list(value):
        raise InputError(f"'{name}' must be a list of token log-probabilities, not {_kind(value)}")
    numbers = [item.get("logprob") if isinstance(item, Mapping) else item for item in value]
    for number in numbers:
        # Rounding in a server can put a certain token a hair above zero.
        if not _absent(number) and (not isinstance(number, Real) or number > 1e-3):  # type: ignore[operator]
            raise InputError(f"'{name}' holds {number!r:.40}; a log-probability is at most 0")
    # OpenAI writes -9999 for a token whose probability it does not report.
    if not numbers or any(_absent(number) or number <= -9999 for number in numbers):  # type: ignore[operator]
        return None
    return tuple(min(float(number), 0.0) for number in numbers)  # type: ignore[arg-type]


def _vectors(values: list[Any]) -> NDArray[np.float64]:
    try:
        vectors = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        vectors = np.empty(0)
    if vectors.ndim != 2 or not vectors.size:
        raise InputError("'vectors' must hold one list of numbers for each sample, all one length")
    if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
        raise InputError("'vectors' holds a zero, infinite or NaN vector, which has no direction")
    return vectors
