"""Score labelled rows as they would be scored in use, and certify a rule on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._calibration.calibration import SAMPLING_SETTINGS, Calibration, Evidence
from semuq._calibration.deciding import Score, other_kind, probe, vector_size
from semuq._calibration.fitting import fit_p_correct, rounds_up_to
from semuq._calibration.guarantee import candidates, certify, split_rows, why_not_certified
from semuq._calibration.rule import Standings, replay, standing
from semuq._errors import CalibrationError, InputError
from semuq._methods.base import Method, Setup
from semuq._rows import Row
from semuq._support import MAX_SAMPLES


@dataclass(frozen=True)
class Goal:
    """The guarantee that is asked for, and how samples will be drawn in use."""

    risk: float = 0.1
    confidence: float = 0.95
    n: int | None = None
    adaptive: bool = False

    def __post_init__(self) -> None:
        for name, value in (("risk", self.risk), ("confidence", self.confidence)):
            if not 0 < value < 1:
                raise InputError(
                    f"{name} must lie between 0 and 1, such as 0.1 for 10%, not {value}"
                )
        if (n := self.n) is not None and not 2 <= n <= MAX_SAMPLES:
            raise InputError(f"the number of samples must be from 2 to {MAX_SAMPLES:,}, not {n}")


@dataclass(frozen=True)
class Study:
    """A calibration, the rows as its rule saw them, and what a person should know about them."""

    calibration: Calibration
    standings: Standings
    correct: NDArray[np.bool_]
    notes: list[str]


def study(
    rows: Sequence[Row],
    correct: NDArray[np.bool_],
    goal: Goal,
    method: Method,
    setup: Setup,
    score: Score,
    judge: dict[str, Any] | None,
    notes: list[str],
) -> Study:
    """Raises `CalibrationError`, with what would help, where the rows cannot give the guarantee."""
    uses_answer = method.uses_answer and any(row.answer is not None for row in rows)
    size = mode(vector_size(method, row) for row in rows)  # type: ignore[type-var]
    count = (goal.n or mode(len(r.samples) + r.missing for r in rows)) if method.min_samples else 0
    rounds = rounds_up_to(count) if goal.adaptive else (count,)

    standings, obstacles = _standings(score, rows, rounds)
    uncovered = [bool(other_kind(method, row, uses_answer, size)) for row in rows]
    standings[uncovered] = np.inf
    obstacles["without the answer or vectors that the others have"] = sum(uncovered)
    notes += [
        f"Never accepted: {k:,} of {len(rows):,} rows {why}." for why, k in obstacles.items() if k
    ]
    sampling = _sampling(rows, notes)

    found = candidates(standings, correct, rounds)
    if (certified := certify(found, goal.risk, goal.confidence)) is None:
        advice = why_not_certified(found, len(rows), goal.risk, goal.confidence)
        raise CalibrationError("\n".join([advice, *notes]))

    accepted, stopped = replay(certified.rule, standings)
    calibration = Calibration(
        risk=goal.risk,
        confidence=goal.confidence,
        scorer=method.identity() | ({} if size else method.settings()),
        probe=None if size else probe(method, setup),
        uses_answer=uses_answer,
        vector_size=size,
        sampling=sampling,
        rule=certified.rule,
        p_correct=tuple(fit_p_correct(column, correct) for column in standings.T),
        evidence=Evidence(
            rows=len(rows),
            certifying_rows=len(split_rows(len(rows), len(rounds) > 1)[1]),
            accepted=certified.accepted,
            wrong=certified.wrong,
            accepted_share=round(float(accepted.mean()), 4),
            mean_samples=round(float(np.take(rounds, stopped).mean()), 2),
            judge=judge,
        ),
    )
    return Study(calibration, standings, correct, notes)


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


def _sampling(rows: Sequence[Row], notes: list[str]) -> dict[str, Any]:
    """The LLM's settings that the rows record and share."""
    shared = {}
    for name in SAMPLING_SETTINGS:
        recorded = (row.sampling.get(name) for row in rows if row.sampling)
        values = {value for value in recorded if isinstance(value, str | int | float)}
        if len(values) == 1:
            shared[name] = values.pop()
        elif values:
            notes.append(
                f"The rows differ in {name}, so it is not checked in use; "
                "the guarantee holds only for the same mix."
            )
    return shared
