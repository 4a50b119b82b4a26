"""Score labelled rows as they would be scored in use, and certify a rule on them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semuq._calibration import safeguards
from semuq._calibration.calibration import Calibration, Evidence
from semuq._calibration.deciding import Score, as_stored, extras_of, other_kind, probe, vector_size
from semuq._calibration.fitting import fit_p_correct, rounds_up_to
from semuq._calibration.guarantee import Candidate, Split, candidates, certify, why_not_certified
from semuq._calibration.rule import Indices, Standings, replay, standing
from semuq._calibration.significance import shares_up_to
from semuq._errors import CalibrationError, InputError
from semuq._methods.base import Method, Setup
from semuq._rows import Row
from semuq._support import MAX_SAMPLES

_UNLABELLED_SCORED = 300
_EDGES = 20


@dataclass(frozen=True)
class Goal:
    """The guarantee that is asked for, and how samples will be drawn in use."""

    risk: float = 0.1
    confidence: float = 0.95
    n: int | None = None
    adaptive: bool = False
    same_model: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in (("risk", self.risk), ("confidence", self.confidence)):
            if not 0 < value < 1:
                raise InputError(
                    f"{name} must lie between 0 and 1, such as 0.1 for 10%, not {value}"
                )
        if (n := self.n) is not None and not 2 <= n <= MAX_SAMPLES:
            raise InputError(f"the number of samples must be from 2 to {MAX_SAMPLES:,}, not {n}")


class Scoring(NamedTuple):
    method: Method
    setup: Setup
    score: Score


@dataclass(frozen=True)
class Cohort:
    """Labelled rows, and the unlabelled ones that somebody chose them from.

    `confidence` is that of their test, where it is one of several looks at the labels.
    """

    rows: Sequence[Row]
    correct: NDArray[np.bool_]
    unlabelled: Sequence[Row] = ()
    judge: dict[str, Any] | None = None
    notes: Sequence[str] = ()
    confidence: float | None = None


@dataclass(frozen=True)
class Study:
    """A calibration, the rows as its rule saw them, and what a person should know about them."""

    calibration: Calibration
    standings: Standings
    correct: NDArray[np.bool_]
    notes: list[str]


def study(cohort: Cohort, goal: Goal, scoring: Callable[[Mapping[str, Any]], Scoring]) -> Study:
    """Raises `CalibrationError`, with what would help, where the rows cannot give the guarantee.

    `scoring(options)` gives the method with those options changed.
    """
    rows, correct = cohort.rows, cohort.correct
    questions = safeguards.questions_of(rows)
    method, setup, score = scoring({})
    count = sample_count(method, rows, goal)
    rounds = rounds_up_to(count) if goal.adaptive else (count,)
    if goal.adaptive and count and not method.min_samples:
        rounds = (0, *rounds)
    split = Split.of(questions, sets_aside=len(rounds) > 1 or type(method).refit is not None)
    if options := _refit(method, score, cohort, split.aside, count):
        method, setup, score = scoring(options)

    uses_answer = method.uses_answer and any(row.answer is not None for row in rows)
    size = mode(vector_size(method, row) for row in rows)
    standings, obstacles = _standings(score, rows, rounds)
    if len(rounds) > 1 and not np.isfinite(standings[:, 0]).any() and rounds[0] == 0:
        rounds, standings = rounds[1:], standings[:, 1:]  # there is no evidence but the samples
    if len(others := cohort.unlabelled) > len(rows) / 10:
        others = others[:: -(-len(others) // _UNLABELLED_SCORED)]
        safeguards.check_selection(standings[:, -1], _standings(score, others, (count,))[0][:, 0])
    uncovered = [bool(other_kind(method, row, uses_answer, size)) for row in rows]
    standings[uncovered] = np.inf
    obstacles["without the answer or vectors that the others have"] = sum(uncovered)
    scored = list(compress(rows, map(any, np.isfinite(standings))))
    sampling, models, mixed = safeguards.shared_sampling(scored, goal.same_model)
    notes = [*cohort.notes, *safeguards.warnings(rows, questions), *_notes(rows, obstacles, mixed)]

    found = candidates(standings, correct, rounds, split)
    confidence = cohort.confidence or goal.confidence
    if (certified := certify(found, goal.risk, confidence)) is None:
        claim = (
            f"these {len(split.distinct):,} rows cannot show, with {goal.confidence * 100:g}% "
            f"confidence, that at most {goal.risk * 100:g}% of accepted answers are wrong."
        )
        advice = why_not_certified(found, len(split.distinct), goal.risk, confidence)
        raise CalibrationError("\n".join([claim, *advice, *notes]))
    accepted = split.distinct[replay(certified.rule, standings[split.distinct])[0]]
    safeguards.check_mix(rows, mixed, accepted, accepted[~correct[accepted]], goal.risk)

    standings, correct = standings[split.distinct], correct[split.distinct]
    calibration = Calibration(
        risk=goal.risk,
        confidence=goal.confidence,
        scorer=method.identity() | ({} if size else as_stored(method.settings())),
        probe=None if size else probe(method, setup),
        uses_answer=uses_answer,
        vector_size=size,
        extras=extras_of(method, scored),
        sampling=sampling,
        models=models,
        rule=certified.rule,
        p_correct=tuple(fit_p_correct(column, correct) for column in standings.T),
        evidence=evidence_of(certified, standings, len(split.certifying), cohort.judge),
    )
    return Study(calibration, standings, correct, notes)


def sample_count(method: Method, rows: Sequence[Row], goal: Goal) -> int:
    if not method.reads_samples():
        return 0
    return goal.n or mode(len(row.samples) + row.missing for row in rows)


def _refit(
    method: Method, score: Score, cohort: Cohort, aside: Indices, count: int
) -> Mapping[str, Any]:
    """A method's own weights are fitted to labels, so only to rows that certify nothing."""
    if (refit := type(method).refit) is None:
        return {}
    results = score([cohort.rows[index].first(count) for index in aside])
    scored = [
        (result.parts, not right)
        for result, right in zip(results, cohort.correct[aside], strict=True)
        if result.parts and np.isfinite(standing(result, count))
    ]
    return refit([parts for parts, _ in scored], [wrong for _, wrong in scored]) if scored else {}


def _standings(
    score: Score, rows: Sequence[Row], rounds: Sequence[int]
) -> tuple[Standings, Counter[str]]:
    """The standings, and a count of why rows cannot be accepted after the last round."""
    standings = np.full((len(rows), len(rounds)), np.nan)
    for column, count in enumerate(rounds):
        reached = [index for index, row in enumerate(rows) if len(row.samples) >= count]
        results = score([rows[index].first(count) for index in reached])
        standings[reached, column] = [standing(result, count) for result in results]
    obstacles = Counter(
        f"without a score ({result.reason})"
        if result.reason
        else "with a refusal or an empty answer"
        for result in results
        if standing(result, count) == np.inf
    )
    obstacles[f"with fewer than {count} usable samples"] = len(rows) - len(reached)
    return standings, obstacles


def _notes(rows: Sequence[Row], obstacles: Counter[str], mixed: Sequence[str]) -> list[str]:
    return [
        f"Never accepted: {k:,} of {len(rows):,} rows {why}." for why, k in obstacles.items() if k
    ] + [f"The rows differ in {name}; the guarantee holds only for the same mix." for name in mixed]


def evidence_of(
    certified: Candidate, standings: Standings, certifying: int, judge: dict[str, Any] | None
) -> Evidence:
    accepted, stopped = replay(certified.rule, standings)
    deciding = standings[np.arange(len(standings)), stopped]
    scores = deciding[np.isfinite(deciding)]
    # Edges lie between the scores, whose last digits differ from one processor to the next.
    values = np.append(np.unique(scores), scores.max() + 0.01)
    ranked = np.quantile(scores, np.linspace(0, 1, _EDGES + 1), method="inverted_cdf")
    below = np.unique(np.searchsorted(values, ranked))
    edges = (values[below] + values[below + 1]) / 2
    return Evidence(
        rows=len(standings),
        certifying_rows=certifying,
        accepted=certified.accepted,
        wrong=certified.wrong,
        accepted_share=round(float(accepted.mean()), 4),
        mean_samples=round(float(np.mean([certified.rule[last].samples for last in stopped])), 2),
        judge=judge,
        unscored=len(standings) - len(scores),
        scores=tuple(
            zip(edges.tolist(), shares_up_to(scores, edges).round(4).tolist(), strict=True)
        ),
    )
