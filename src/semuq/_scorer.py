"""The front door: rows in, results out."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from semuq._calibration import deciding
from semuq._calibration.calibration import Calibration
from semuq._codes import Flag, Reason
from semuq._errors import CalibrationError, InputError
from semuq._methods import DEFAULT_METHOD, find_method
from semuq._methods.base import Measure, Method, Precision, Setup
from semuq._results import Result
from semuq._rows import Row, is_blank, parse_row

CalibrationSource = Calibration | str | os.PathLike[str] | None
_ROWS_AT_ONCE = 256


class Scorer:
    """Scores sets of samples. It keeps nothing between calls, and threads can share it.

    Args:
        method: "match" (the default), "seu", "se", "dse", "kle" or "gnll". "seu@1" pins a version.
        embedder: A hub id, a folder, "st:ID", "openai:MODEL", or an object with `encode(texts)`.
        precision: "int8" (the default) or "float32", for `seu`'s encoder.
        nli: The classifier of "se", "dse" and "kle": a hub id, a folder or your own object.
        options: The method's own options, by name.
        calibration: A `Calibration` or its file. Adds `p_correct` and `accept`, supplies the
            settings that are left out, and raises `CalibrationError` for those that differ.
        device: Where PyTorch models run. By default a GPU is used if there is one.
        threads: The most threads that a model uses. By default, one a core.

    Models load on first use, or at once with a calibration.
    """

    def __init__(
        self,
        method: str | None = None,
        embedder: Any = None,
        *,
        precision: Precision | None = None,
        nli: Any = None,
        options: Mapping[str, Any] | None = None,
        calibration: CalibrationSource = None,
        device: str | None = None,
        threads: int | None = None,
        llm: Any = None,
    ) -> None:
        embedder, nli = (str(m) if isinstance(m, os.PathLike) else m for m in (embedder, nli))
        self._setup = Setup(embedder, precision, nli, device, threads, dict(options or {}), llm)
        self._calibration = _loaded(calibration)
        self._pinned = "@" in str(method) or calibration is not None
        if self._calibration is None:
            self._method = find_method(method or DEFAULT_METHOD)(self._setup)
        else:
            self._method = deciding.calibrated_method(self._calibration, method, self._setup)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy for another process has the same choices, and loads its own models."""
        choices = {**vars(self._setup), "calibration": self._calibration}
        return partial(Scorer, **choices), (f"{self._method.name}@{self._method.version}",)

    @property
    def method(self) -> str:
        return self._method.name

    @property
    def calibration(self) -> Calibration | None:
        return self._calibration

    @property
    def settings(self) -> dict[str, Any]:
        """The method, its version, and the models and options that its scores depend on."""
        return {**self._method.identity(), **self._method.settings()}

    def score(
        self,
        samples: Iterable[str | None] | None = None,
        question: Any = None,
        answer: str | None = None,
        *,
        context: Any = None,
        vectors: Any = None,
        sample_logprobs: Any = None,
        answer_logprobs: Any = None,
        explain: bool = False,
    ) -> Result:
        """Score one question's samples. `answer` is the reply that the user will see.

        Too few usable samples give a result without a score. An argument of the wrong kind raises
        `InputError`, and a row that the calibration does not cover raises `CalibrationError`.
        """
        fields = {
            "samples": samples,
            "question": question,
            "answer": answer,
            "context": context,
            "vectors": vectors,
            "sample_logprobs": sample_logprobs,
            "answer_logprobs": answer_logprobs,
        }
        return score_rows(self, [self._admit(fields)], explain)[0]

    def score_many(
        self, rows: Iterable[Mapping[str, Any]], *, explain: bool = False
    ) -> list[Result]:
        """Score mappings with the keys that `score` takes, or a pandas or Polars frame, in order.

        A bad row gets a result with a reason, and the others are scored.
        """
        if isinstance(rows, str | bytes | os.PathLike | Mapping):
            raise InputError(
                "score_many takes a list of rows; use score() for one, or read_rows() for a file"
            )
        if hasattr(rows, "columns"):
            from semuq._files.public import frame_rows

            rows = frame_rows(rows)
        results: list[Result] = []
        remaining = iter(rows)
        while chunk := [self._admit_or_refuse(row) for row in islice(remaining, _ROWS_AT_ONCE)]:
            scored = iter(score_rows(self, [row for row in chunk if isinstance(row, Row)], explain))
            results += [next(scored) if isinstance(row, Row) else row for row in chunk]
        return results

    def _admit(self, fields: Mapping[str, Any]) -> Row:
        row = parse_row(fields)
        if self._calibration:
            deciding.check_row(self._calibration, self._method, row)
        return row

    def _admit_or_refuse(self, fields: Mapping[str, Any]) -> Row | Result:
        try:
            return self._admit(fields)
        except InputError as error:
            return unscored(self, Reason.INVALID_ROW, str(error))
        except CalibrationError as error:
            return unscored(self, Reason.CALIBRATION_MISMATCH, str(error))


def score(
    samples: Iterable[str | None] | None = None,
    question: Any = None,
    answer: str | None = None,
    *,
    method: str | None = None,
    embedder: Any = None,
    calibration: CalibrationSource = None,
    context: Any = None,
    vectors: Any = None,
    sample_logprobs: Any = None,
    answer_logprobs: Any = None,
    explain: bool = False,
) -> Result:
    """Score one question's samples, as `Scorer(...).score(...)` does.

    Models given by name stay loaded between calls. `vectors` make "seu" the default method.
    """
    if calibration is None and method is None and vectors is not None:
        method = "seu"
    return shared_scorer(method, embedder, calibration).score(
        samples,
        question,
        answer,
        context=context,
        vectors=vectors,
        sample_logprobs=sample_logprobs,
        answer_logprobs=answer_logprobs,
        explain=explain,
    )


def shared_scorer(
    method: str | None = None,
    embedder: Any = None,
    calibration: CalibrationSource = None,
) -> Scorer:
    """The same scorer for the same choices, so that models given by name load once."""
    make = _remembered if isinstance(embedder, str | os.PathLike | None) else Scorer
    return make(method, embedder, calibration=_loaded(calibration))


_remembered = lru_cache(maxsize=8)(Scorer)


def chosen_scorer(scorer: Any, method: str | None, calibration: CalibrationSource) -> Scorer:
    """For functions that take a scorer, or else a method and a calibration."""
    if scorer is None:
        return shared_scorer(method, None, calibration)
    if not isinstance(scorer, Scorer):
        raise InputError(f"scorer must be a semuq.Scorer, not {type(scorer).__name__}")
    if method or calibration:
        raise InputError("give method and calibration to the Scorer, or leave the scorer out")
    return scorer


def _loaded(calibration: CalibrationSource) -> Calibration | None:
    if calibration is None or isinstance(calibration, Calibration):
        return calibration
    return Calibration.load(calibration)


def method_of(scorer: Scorer) -> Method:
    """For its traits and its version."""
    return scorer._method


def is_pinned(scorer: Scorer) -> bool:
    """Whether the user chose the method's version, and not just the newest."""
    return scorer._pinned


def setup_of(scorer: Scorer) -> Setup:
    return scorer._setup


def score_rows(scorer: Scorer, rows: Sequence[Row], explain: bool = False) -> list[Result]:
    """Score rows that are already checked."""
    measure = partial(_measure, scorer._method, explain=explain)
    if scorer.calibration is None:
        return measure(rows)
    return deciding.decide(scorer.calibration, rows, measure)


def unscored(scorer: Scorer, reason: str, message: str) -> Result:
    """The result of a row that never reached the method."""
    result = _result(scorer._method, Row((), ()), Measure(None, (), None, Reason(reason), message))
    return replace(result, accept=None if scorer.calibration is None else False)


def _measure(method: Method, rows: Sequence[Row], explain: bool) -> list[Result]:
    obstacles = [_obstacle(method, row) for row in rows]
    ready = [row for row, obstacle in zip(rows, obstacles, strict=True) if obstacle is None]
    measures = iter(method.measure(ready, explain) if ready else ())
    return [
        _result(method, row, obstacle or next(measures))
        for row, obstacle in zip(rows, obstacles, strict=True)
    ]


def _obstacle(method: Method, row: Row) -> Measure | None:
    """Why the row can have no score, if there is a reason."""
    if method.needs_answer and row.answer is None:
        return Measure(None, reason=Reason.NO_ANSWER, message=f"{method.name} needs an 'answer'")
    if method.needs_answer and not (row.answer or row.answer_calls):
        return Measure(None, reason=Reason.EMPTY_ANSWER, message="the answer is empty")
    if method.needs_context and all(map(is_blank, row.passages)):
        message = f"{method.name} needs 'context', the passages that the answer should rest on"
        return Measure(None, reason=Reason.NO_CONTEXT, message=message)
    if not method.min_samples:
        return None
    usable = len(row.samples)
    # The few samples that an outage leaves can easily agree, which must not read as confidence.
    if row.failure and usable < max(method.min_samples, row.missing, row.wanted):
        return Measure(None, reason=Reason.SAMPLING_FAILED, message=row.failure)
    if usable < method.min_samples:
        message = (
            f"{usable} of {usable + row.missing} samples can be used (empty ones cannot), "
            f"and {method.name} needs at least {method.min_samples}"
        )
        return Measure(None, reason=Reason.TOO_FEW_SAMPLES, message=message)
    if Flag.UNFINISHED in row.flags:
        message = "every sample reached the token limit, perhaps while still thinking; raise it"
        return Measure(None, reason=Reason.UNFINISHED, message=message)
    if not row.samples[0] and not method.takes_vectors:
        message = f"{method.name} needs the samples' text; score vectors with the method seu"
        return Measure(None, reason=Reason.NO_TEXT, message=message)
    return None


def _result(method: Method, row: Row, measure: Measure) -> Result:
    if measure.value is not None and not math.isfinite(measure.value):
        measure = Measure(None, measure.flags, None, Reason.NOT_FINITE, "the score overflowed")
    flags = measure.flags
    if row.missing:
        flags += (Flag.MISSING_SAMPLES,)
    if row.answer == "":
        flags += (Flag.EMPTY_ANSWER,)
    return Result(
        uncertainty=measure.value,
        reason=measure.reason and str(measure.reason),
        message=measure.message,
        flags=tuple(dict.fromkeys(map(str, flags + row.flags))),
        n_samples=len(row.samples),
        method=method.name,
        method_version=method.version,
        explanation=measure.explanation,
        parts=measure.parts,
    )
