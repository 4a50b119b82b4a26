"""Measure each kind of evidence that a row has, and join the scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Any

from semuq._codes import Reason
from semuq._errors import InputError
from semuq._methods import find_method
from semuq._methods.base import Measure, Method, Setup
from semuq._methods.blend.weighing import PARTS, blended, fit_options, shipped
from semuq._methods.judge import JudgeOptions
from semuq._methods.match.v2.claims.places import sentences
from semuq._replies import is_blank
from semuq._results import Explanation
from semuq._rows import Row
from semuq._support import Memory

_METHODS = {"match": "match@2", "ground": "ground@1", "logprob": "logprob@1", "judge": "judge@1"}
_REMEMBERED = 16_384


@dataclass(frozen=True, slots=True)
class BlendOptions:
    """With `parts`, only those are measured, and a row that lacks one gets no score."""

    weights: dict[str, float] = field(default_factory=dict)
    parts: list[str] | str | None = None
    judge: bool = False  # ask the LLM that is answering, where no other is named


class Blend(Method):
    name = "blend"
    version = 1
    min_samples = 0
    takes_samples = takes_context = takes_calls = uses_answer = one_scale = True
    uses_logprobs = uses_tokens = True
    parts = PARTS
    refit = fit_options

    def __init__(self, setup: Setup) -> None:
        rest = dict(setup.options)
        own, for_judge = (_take(rest, kind) for kind in (BlendOptions, JudgeOptions))
        options = replace(setup, options=own).parse_options(BlendOptions)
        self._weights = _checked(shipped() | options.weights)
        self._required = _named(options.parts)
        judged = options.judge or bool(for_judge) or setup.llm is not None
        wanted = self._required or (PARTS if judged else PARTS[:-1])
        for_ground = {"reader": "fast"} if rest.get("reader") == "fast" else {}
        setups = {
            "match": replace(setup, options=rest),
            "ground": replace(setup, embedder=None, options=for_ground),
            "logprob": replace(setup, options=rest),
            "judge": replace(setup, options=for_judge),
        }
        built = {name: find_method(_METHODS[name])(setups[name]) for name in {"match", *wanted}}
        self._match, self._methods = built["match"], {name: built[name] for name in wanted}
        self.calls_llm = "judge" in wanted
        self.borrows_llm = self.calls_llm and built["judge"].borrows_llm
        self._memory = Memory[Measure](_REMEMBERED)

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        weights = {name: self._weights[name] for name in self._methods}
        options = {"weights": weights, "parts": self._required, "judge": "judge" in self._methods}
        for method in (*(m for n, m in self._methods.items() if n != "logprob"), self._match):
            settings |= method.settings()
            options |= settings.get("options", {})
        return settings | {"options": options}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        found: list[dict[str, Measure]] = [{} for _ in rows]
        for name in self._methods:
            lacks = [_lack(name, row) for row in rows]
            ready = [row for row, lack in zip(rows, lacks, strict=True) if lack is None]
            measures = iter(self._measure_part(name, ready, explain))
            for row, lack, parts in zip(rows, lacks, found, strict=True):
                # Before any sample is drawn the rest is scored, for a calibration's first round.
                undrawn = name == "match" and not (row.samples or row.missing)
                if lack is None or (self._required and not undrawn):
                    parts[name] = lack or next(measures)
        return [self._total(row, parts) for row, parts in zip(rows, found, strict=True)]

    def _measure_part(self, name: str, rows: list[Row], explain: bool) -> list[Measure]:
        """What is costly and needs no samples is measured once, however many rounds a row takes."""
        method = self._methods[name]
        if name in ("match", "logprob"):
            return method.measure(rows, explain) if rows else []
        return self._memory.recall(
            [(name, explain, r.question, r.answer, r.answer_calls, r.passages) for r in rows],
            lambda new: method.measure([rows[at] for at in new], explain),
            lambda measure: measure.value is not None,
        )

    def _total(self, row: Row, found: dict[str, Measure]) -> Measure:
        """A part that fails leaves no score, since the rest alone could read as confidence."""
        scores = {name: part.value for name, part in found.items() if part.value is not None}
        if failed := [part for name, part in found.items() if name not in scores]:
            return failed[0]
        if not scores:
            return _no_evidence(row)
        flags = tuple(chain.from_iterable(part.flags for part in found.values()))
        why = _explanation({name: p.explanation for name, p in found.items() if p.explanation})
        return Measure(blended(scores, self._weights), flags, why, parts=scores)


def _take(options: dict[str, Any], kind: type) -> dict[str, Any]:
    return {each.name: options.pop(each.name) for each in fields(kind) if each.name in options}


def _named(parts: list[str] | str | None) -> list[str] | None:
    if parts is None:
        return None
    names = {name.strip() for name in (parts.split(",") if isinstance(parts, str) else parts)}
    if not names or not names <= set(PARTS):
        raise InputError(f"option parts: choose among {', '.join(PARTS)}, not {parts!r}")
    return [name for name in PARTS if name in names]


def _checked(weights: dict[str, float]) -> dict[str, float]:
    for name, weight in weights.items():
        if name not in PARTS or not 0 < weight < math.inf:
            raise InputError(
                f"option weights: give a number above 0 for any of {', '.join(PARTS)}, not "
                f"{name}={weight}; to leave a part out, list the others in the option parts"
            )
    return weights


def _lack(name: str, row: Row) -> Measure | None:
    """Why the row has no evidence of this kind, if it has none."""
    if name == "match":
        lacks = len(row.samples) < 2
        reason, what = Reason.TOO_FEW_SAMPLES, "at least 2 usable samples"
    elif not (row.answer or (row.answer_calls and name == "judge")):
        lacks, what = True, "an 'answer' with text"
        reason = Reason.NO_ANSWER if row.answer is None else Reason.EMPTY_ANSWER
    elif name == "logprob":
        lacks = not row.answer_logprobs
        reason, what = Reason.NO_LOGPROBS, "the answer's log-probabilities"
    else:
        lacks = name == "ground" and not any(_informs(text, row) for text in row.passages)
        reason, what = Reason.NO_CONTEXT, "'context', the answer's passages"
    return Measure(None, (), None, reason, f"blend's part {name} needs {what}") if lacks else None


def _informs(passage: str, row: Row) -> bool:
    """A live request's passages include its last message, which may be a bare question."""
    return not is_blank(passage) and (passage != row.question or len([*sentences(passage)]) > 1)


def _no_evidence(row: Row) -> Measure:
    message = "blend needs 2 usable samples, or an answer with passages or log-probabilities"
    return Measure(
        None, (), None, Reason.EMPTY_ANSWER if row.answer == "" else Reason.TOO_FEW_SAMPLES, message
    )


def _explanation(found: dict[str, Explanation]) -> Explanation | None:
    """That of the samples, with the passages' sentences and marks where there are passages."""
    first, ground = next(iter(found.values()), None), found.get("ground")
    if first is None or ground is None:
        return first
    others = [
        span
        for span in first.unsupported
        if not any(mark.start < span.end and span.start < mark.end for mark in ground.unsupported)
    ]
    marks = sorted([*ground.unsupported, *others], key=lambda span: span.start)
    return replace(first, unsupported=tuple(marks), sentences=ground.sentences)
