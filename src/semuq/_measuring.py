"""Run a method on rows, under every rule about when a row gets no score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from semuq._codes import Flag, Reason
from semuq._errors import ModelError
from semuq._methods.base import Measure, Method
from semuq._replies import is_blank
from semuq._results import Explanation, Result, Sentence, Span
from semuq._rows import Row

Obstacle = tuple[Reason, str]
Placed = TypeVar("Placed", Span, Sentence)


def measure(method: Method, rows: Sequence[Row], explain: bool, deciding: bool) -> list[Result]:
    """When `deciding`, refusals are flagged whatever the method, since none may be accepted."""
    obstacles = [_lacks_answer(method, row) or _lacks_samples(method, row) for row in rows]
    ready = [row for row, obstacle in zip(rows, obstacles, strict=True) if obstacle is None]
    measures = iter(method.measure(ready, explain) if ready else ())
    results = []
    for row, obstacle in zip(rows, obstacles, strict=True):
        found = Measure(None, (), None, *obstacle) if obstacle else next(measures)
        if deciding and not method.finds_refusals and found.value is not None and _refuses(row):
            found = replace(found, flags=(*found.flags, Flag.REFUSED))
        results.append(_result(method, row, found))
    return results


def no_score(method: Method, reason: Reason, message: str) -> Result:
    return _result(method, Row((), ()), Measure(None, reason=reason, message=message))


def _lacks_answer(method: Method, row: Row) -> Obstacle | None:
    if row.answer_calls and not method.takes_calls:
        return Reason.TOOL_CALL, "the reply is a tool call"
    if method.needs_answer and row.answer is None:
        return Reason.NO_ANSWER, f"{method.name} needs an 'answer'"
    if method.needs_answer and not (row.answer or row.answer_calls):
        return Reason.EMPTY_ANSWER, "the answer is empty"
    if method.needs_context and all(map(is_blank, row.passages)):
        return Reason.NO_CONTEXT, f"{method.name} needs 'context', the answer's passages"
    return None


def _lacks_samples(method: Method, row: Row) -> Obstacle | None:
    """The few samples that an outage or a limit leaves can easily agree, which is no confidence."""
    if not method.reads_samples():
        return None
    usable = len(row.samples)
    counted = f"{usable} of {usable + row.missing} samples"
    most_lost = row.unanswered and row.missing > usable
    unfinished = Flag.UNFINISHED in row.flags and usable + row.missing > 0
    if row.failure and usable < max(method.min_samples, row.missing, row.wanted):
        return Reason.SAMPLING_FAILED, row.failure
    if unfinished or (most_lost and Flag.CUT_OFF in row.flags):
        cause = "most samples reached the token limit, perhaps while still thinking; raise it"
        return Reason.UNFINISHED, cause
    if usable < method.min_samples:
        needs = f"{method.name} needs at least {method.min_samples}"
        return Reason.TOO_FEW_SAMPLES, f"{counted} can be used (empty ones cannot), and {needs}"
    if most_lost:
        others = "the others were withheld, broke off or called a tool"
        return Reason.TOO_FEW_SAMPLES, f"only {counted} hold an answer; {others}"
    if usable and not (row.samples[0] or any(row.sample_calls) or method.takes_vectors):
        return Reason.NO_TEXT, f"{method.name} needs the samples' text; score vectors with seu"
    return None


@cache
def _finder_of_refusals() -> Callable[[str, str | None], bool]:
    from semuq._methods.match.v2.reading import declines

    try:
        declines("No.", None)
    except ModelError:  # someone with models of their own may have no way to the hub
        from semuq._methods.match.v1.refusals import without_declining

        return lambda text, _: without_declining(text) is not None
    return declines


def _refuses(row: Row) -> bool:
    declines = _finder_of_refusals()
    refusals = {t for t in {row.answer, *row.samples} if t and declines(t, row.question)}
    return row.answer in refusals or 2 * sum(t in refusals for t in row.samples) > len(row.samples)


def _result(method: Method, row: Row, found: Measure) -> Result:
    if found.value is not None and not math.isfinite(found.value):
        found = Measure(None, found.flags, None, Reason.NOT_FINITE, "the score overflowed")
    flags = found.flags
    if row.missing:
        flags += (Flag.MISSING_SAMPLES,)
    if row.answer == "" and not row.answer_calls:
        flags += (Flag.EMPTY_ANSWER,)
    why = found.explanation
    return Result(
        uncertainty=found.value,
        reason=found.reason and str(found.reason),
        message=found.message,
        flags=tuple(dict.fromkeys(map(str, flags + row.flags))),
        n_samples=len(row.samples),
        method=method.name,
        method_version=method.version,
        explanation=_shifted(why, row.answer_start) if why and row.answer_start else why,
        parts=found.parts,
    )


def _shifted(why: Explanation, by: int) -> Explanation:
    """Positions count from the start of the answer as it was given, with its thinking."""

    def moved(items: Sequence[Placed]) -> tuple[Placed, ...]:
        return tuple(replace(item, start=item.start + by, end=item.end + by) for item in items)

    marks, focus = moved(why.unsupported), moved(why.focus)
    return replace(why, unsupported=marks, focus=focus, sentences=moved(why.sentences))
