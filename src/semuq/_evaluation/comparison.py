"""Methods measured against one set of verdicts, on the rows that all of them scored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._evaluation import metrics
from semuq._evaluation.panel import Contender, Scored, Scores
from semuq._labels.labelled import Labelled

EVALUATION_FORMAT = 1
# With fewer right or wrong answers than this, a bootstrap interval is narrower than it should be.
_FEW = 10


@dataclass(frozen=True)
class Point:
    samples: int
    auroc: float
    seconds_per_question: float


@dataclass
class Performance:
    """`scored`, `unscored` and `flags` count all rows; the rest is over the compared rows.

    Where the metrics are None, `undefined` says why.
    """

    method: str
    embedder: str | None
    settings: dict[str, Any]
    scored: int
    unscored: dict[str, int]
    flags: dict[str, int]
    seconds_per_question: float | None = None
    auroc: float | None = None
    auroc_interval: tuple[float, float] | None = None
    auroc_standard_error: float | None = None
    aurac: float | None = None
    prr: float | None = None
    prr_half: float | None = None
    undefined: str | None = None
    by_samples: list[Point] = field(default_factory=list)


@dataclass(frozen=True)
class Difference:
    """The AUROC of `first` less that of `second`, with its paired interval."""

    first: str
    second: str
    auroc: float
    interval: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Methods compared on one LLM's answers to one data set.

    `rows` have a verdict; `compared` of them were scored by every method that scored any.
    """

    dataset: str = ""
    llm: str | None = None
    seed: int | None = None
    judge: dict[str, Any] | None
    rows: int
    compared: int
    accuracy: float | None
    methods: dict[str, Performance]
    differences: list[Difference]
    notes: list[str]


def compare(scores: Scores, labelled: Labelled, counts: Sequence[int]) -> Trial:
    """The headline figures are those at the last of `counts`."""
    correct = labelled.correct
    methods = {each.label: _coverage(each, rows) for each, rows in scores.items()}
    # A method that lacks its evidence altogether would otherwise leave no row for the others.
    rivals = {each.label: rows for each, rows in scores.items() if methods[each.label].scored}
    shared = [
        index
        for index, results in enumerate(zip(*rivals.values(), strict=True))
        if all(result.uncertainty is not None for row in results for result in row)
    ]
    right = np.array([correct[index] for index in shared], dtype=bool)
    undefined = metrics.why_undefined(right)

    resampled = {}
    for label, rows in rivals.items():
        by_count = list(zip(*(rows[index] for index in shared), strict=True))
        methods[label].undefined = undefined
        methods[label].seconds_per_question = _seconds(by_count[-1]) if shared else None
        if not undefined:
            resampled[label] = _measure(methods[label], by_count, right, counts)

    differences = [
        Difference(a, b, methods[a].auroc - methods[b].auroc, metrics.interval(one - other))  # type: ignore[operator]
        for (a, one), (b, other) in combinations(resampled.items(), 2)
    ]
    return Trial(
        judge=labelled.judge,
        rows=len(correct),
        compared=len(shared),
        accuracy=float(right.mean()) if shared else None,
        methods=methods,
        differences=differences,
        notes=labelled.notes() + _notes(methods, right, len(correct)),
    )


def _coverage(contender: Contender, rows: list[list[Scored]]) -> Performance:
    results = [row[-1] for row in rows]
    unscored = Counter(str(result.reason) for result in results if result.uncertainty is None)
    scored = len(results) - unscored.total()
    return Performance(
        method=contender.method,
        embedder=contender.embedder,
        settings=contender.scorer.settings,
        scored=scored,
        unscored=dict(unscored),
        flags=dict(Counter(flag for result in results for flag in result.flags)),
        undefined=None if scored else f"it scored no row ({_tally(unscored) or 'there are none'})",
    )


def _measure(
    found: Performance,
    by_count: list[tuple[Scored, ...]],
    right: NDArray[np.bool_],
    counts: Sequence[int],
) -> NDArray[np.float64]:
    """Fill in the metrics, and give the bootstrap's AUROCs."""
    values = np.array([[result.uncertainty for result in results] for results in by_count])
    found.by_samples = [
        Point(count, metrics.auroc(uncertainty, right), _seconds(results))
        for count, uncertainty, results in zip(counts, values, by_count, strict=True)
    ]
    resampled = metrics.resampled_aurocs(values[-1], right)
    found.auroc = found.by_samples[-1].auroc
    found.auroc_interval = metrics.interval(resampled)
    found.auroc_standard_error = float(resampled.std(ddof=1))
    found.aurac = metrics.aurac(values[-1], right)
    found.prr = metrics.prr(values[-1], right)
    found.prr_half = metrics.prr(values[-1], right, max_rejected=0.5)
    return resampled


def _seconds(results: Sequence[Scored]) -> float:
    return fmean(result.seconds for result in results)


def _tally(reasons: dict[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in reasons.items())


def _notes(methods: dict[str, Performance], right: NDArray[np.bool_], rows: int) -> list[str]:
    notes = []
    for label, found in methods.items():
        if not found.scored:
            notes.append(f"{label} has no metrics: {found.undefined}.")
        elif found.unscored:
            notes.append(f"{label} has no score on some rows ({_tally(found.unscored)}).")
        if cut := found.flags.get("truncated"):
            notes.append(f"{label} cut the text of {cut:,} rows at its model's limit.")
    if 0 < len(right) < rows:
        notes.append(
            f"Methods are compared on the {len(right):,} of {rows:,} rows that all scored."
        )
    if undefined := metrics.why_undefined(right):
        notes.append(f"The metrics are undefined: {undefined}.")
    elif (fewest := min(right.sum(), (~right).sum())) < _FEW:
        kind = "right" if fewest == right.sum() else "wrong"
        notes.append(f"With so few {kind} answers ({fewest}), the intervals are too narrow.")
    return notes
