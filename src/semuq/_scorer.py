"""The front door: rows in, results out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from semuq._calibration.calibration import Calibration
from semuq._calibration.deciding import calibrated_method, check_row, decide
from semuq._codes import Reason
from semuq._errors import CalibrationError, InputError
from semuq._measuring import measure, no_score
from semuq._methods import DEFAULT_METHOD, find_method
from semuq._methods.base import Method, Precision, Setup
from semuq._results import Result
from semuq._rows import Row, parse_row

CalibrationSource = Calibration | str | os.PathLike[str] | None
_ROWS_AT_ONCE = 256


class Scorer:
    """Scores answers. It keeps nothing between calls, and threads can share it.

    Models load on first use, or at once with a calibration.

    Args:
        method: "match" (the default), "ground", "logprob", "judge", "blend", "seu", "se", "dse",
            "kle" or "gnll". "match@1" pins a version.
        embedder: A hub id, a folder, "st:ID", "openai:MODEL", or an `Embedder`.
        precision: "int8" (the default) or "float32", for `seu`'s encoder.
        nli: The classifier of "se", "dse" and "kle": a hub id, a folder or an `NliModel`.
        options: The method's own options, by name.
        calibration: A `Calibration` or its file. Adds `p_correct` and `accept`, supplies the
            settings that are left out, and raises `CalibrationError` for those that differ.
        device: Where PyTorch models run. By default a GPU is used if there is one.
        threads: The most threads that a model uses. By default, one a core.
        llm: The LLM that "judge" asks: an `LLM`, a client or a function.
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
            self._method = calibrated_method(self._calibration, method, self._setup)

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
        samples: Iterable[Any] | None = None,
        question: Any = None,
        answer: Any = None,
        *,
        context: Any = None,
        vectors: Any = None,
        sample_logprobs: Any = None,
        answer_logprobs: Any = None,
        schema: Any = None,
        tools: Any = None,
        explain: bool = False,
    ) -> Result:
        """Score one question.

        Too little evidence gives a result without a score. An argument of the wrong kind raises
        `InputError`, and a row that the calibration does not cover raises `CalibrationError`.

        Args:
            samples: Further replies to the same question: texts or assistant messages.
            question: Text or chat messages.
            answer: The reply that the user will see: text, a message or a whole completion.
            context: The passages, records or messages that the answer should rest on.
            vectors: One for each sample, which `seu` uses in place of embedding them.
            sample_logprobs, answer_logprobs: Each token's log-probability, as numbers or as the
                provider gives them.
            schema: The JSON Schema or Pydantic model that the answer was asked to follow.
            tools: The request's tools.
            explain: Also fill `explanation`.
        """
        fields = {
            "samples": samples,
            "question": question,
            "answer": answer,
            "context": context,
            "vectors": vectors,
            "sample_logprobs": sample_logprobs,
            "answer_logprobs": answer_logprobs,
            "schema": schema,
            "tools": tools,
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

            rows = frame_rows(rows, self._method)
        results: list[Result] = []
        remaining = iter(rows)
        while chunk := [self._admit_or_refuse(row) for row in islice(remaining, _ROWS_AT_ONCE)]:
            scored = iter(score_rows(self, [row for row in chunk if isinstance(row, Row)], explain))
            results += [next(scored) if isinstance(row, Row) else row for row in chunk]
        return results

    def _admit(self, fields: Mapping[str, Any]) -> Row:
        row = parse_row(fields)
        if self._calibration:
            check_row(self._calibration, self._method, row)
        return row

    def _admit_or_refuse(self, fields: Mapping[str, Any]) -> Row | Result:
        try:
            return self._admit(fields)
        except InputError as error:
            return unscored(self, Reason.INVALID_ROW, str(error))
        except CalibrationError as error:
            return unscored(self, Reason.CALIBRATION_MISMATCH, str(error))


def score(
    samples: Iterable[Any] | None = None,
    question: Any = None,
    answer: Any = None,
    *,
    method: str | None = None,
    embedder: Any = None,
    calibration: CalibrationSource = None,
    context: Any = None,
    vectors: Any = None,
    sample_logprobs: Any = None,
    answer_logprobs: Any = None,
    schema: Any = None,
    tools: Any = None,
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
        schema=schema,
        tools=tools,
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


def score_rows(
    scorer: Scorer, rows: Sequence[Row], explain: bool = False, *, deciding: bool = False
) -> list[Result]:
    """Score rows that are already checked. `deciding` is for making or auditing a calibration."""
    method, calibration = scorer._method, scorer.calibration
    scored = partial(measure, method, explain=explain, deciding=deciding or bool(calibration))
    rows = rows if method.takes_calls else [row.without_calls() for row in rows]
    return decide(calibration, rows, scored) if calibration else scored(rows)


def unscored(scorer: Scorer, reason: str, message: str) -> Result:
    """The result of a row that never reached the method."""
    result = no_score(scorer._method, Reason(reason), message)
    return replace(result, accept=None if scorer.calibration is None else False)
