"""The front door: rows in, results out."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from semuq._errors import InputError
from semuq._methods import DEFAULT_METHOD, find_method
from semuq._methods.base import Measure, Precision, Setup
from semuq._records import Result
from semuq._rows import Row, parse_row

_ROWS_AT_ONCE = 256


class Scorer:
    def __init__(
        self,
        method: str | None = None,
        embedder: Any = None,
        *,
        precision: Precision | None = None,
        nli: Any = None,
        options: Mapping[str, Any] | None = None,
        calibration: str | os.PathLike[str] | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        setup = Setup(embedder, precision, nli, device, threads, dict(options or {}))
        self._method = find_method(method or DEFAULT_METHOD)(setup)
        self.calibration = None

    @property
    def method(self) -> str:
        return self._method.name

    @property
    def settings(self) -> dict[str, Any]:
        method = self._method
        return {"method": method.name, "method_version": method.version, **method.settings()}

    def score(
        self,
        samples: Iterable[str | None] | None = None,
        question: str | None = None,
        answer: str | None = None,
        *,
        context: Any = None,
        vectors: Any = None,
        sample_logprobs: Any = None,
        answer_logprobs: Any = None,
        explain: bool = False,
    ) -> Result:
        row = parse_row(
            {
                "samples": samples,
                "question": question,
                "answer": answer,
                "context": context,
                "vectors": vectors,
                "sample_logprobs": sample_logprobs,
                "answer_logprobs": answer_logprobs,
            }
        )
        return self.score_rows([row], explain)[0]

    def score_many(
        self, rows: Iterable[Mapping[str, Any]], *, explain: bool = False
    ) -> list[Result]:
        results: list[Result] = []
        remaining = iter(rows)
        while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
            parsed = [_parse(fields) for fields in chunk]
            scored = iter(self.score_rows([r for r in parsed if isinstance(r, Row)], explain))
            results += [
                next(scored) if isinstance(row, Row) else unscored(self, "invalid_row", str(row))
                for row in parsed
            ]
        return results

    def score_rows(self, rows: Sequence[Row], explain: bool) -> list[Result]:
        method = self._method
        ready = [row for row in rows if len(row.samples) >= method.min_samples]
        measures = iter(method.measure(ready, explain) if ready else ())
        return [
            self._result(
                row,
                next(measures)
                if len(row.samples) >= method.min_samples
                else Measure(None, reason="too_few_samples", message="too few"),
            )
            for row in rows
        ]

    def _result(self, row: Row, measure: Measure) -> Result:
        flags = (
            measure.flags
            + ("missing_samples",) * bool(row.missing)
            + ("empty_answer",) * (row.answer == "")
        )
        return Result(
            uncertainty=measure.value,
            reason=measure.reason,
            message=measure.message,
            flags=flags,
            n_samples=len(row.samples),
            method=self._method.name,
            method_version=self._method.version,
            explanation=measure.explanation,
        )


def unscored(scorer: Scorer, reason: str, message: str) -> Result:
    """The result of a row that never reached the method."""
    return Result(
        uncertainty=None,
        reason=reason,
        message=message,
        n_samples=0,
        method=scorer._method.name,
        method_version=scorer._method.version,
        accept=None if scorer.calibration is None else False,
    )


def _parse(fields: Mapping[str, Any]) -> Row | InputError:
    try:
        return parse_row(fields)
    except InputError as error:
        return error


@cache
def default_scorer() -> Scorer:
    return Scorer()


def score(
    samples: Any = None, question: str | None = None, answer: str | None = None, **more: Any
) -> Result:
    return default_scorer().score(samples, question, answer, **more)
