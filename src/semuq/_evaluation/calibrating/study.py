"""Score labelled rows as they would be scored in use, and certify a rule on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._calibration import deciding
from semuq._calibration.calibration import SAMPLING_SETTINGS, Calibration, Evidence
from semuq._calibration.curves import fit_p_correct
from semuq._calibration.guarantee import candidates, certify, split_rows
from semuq._calibration.rule import Standings, replay, standing
from semuq._calibration.stopping import rounds_up_to
from semuq._errors import CalibrationError, InputError
from semuq._evaluation.calibrating.advice import why_not_certified
from semuq._labels.labelled import Labelled
from semuq._methods.base import Method
from semuq._rows import Row, parse_row
from semuq._scorer import Scorer, score_rows
from semuq._support import MAX_SAMPLES


@dataclass(frozen=True)
class Study:
    """A calibration, the rows as its rule saw them, and what a person should know about them."""

    calibration: Calibration
    standings: Standings
    correct: NDArray[np.bool_]
    notes: list[str]


def check_request(scorer: Scorer, risk: float, confidence: float, n: int | None) -> None:
    for name, value in (("risk", risk), ("confidence", confidence)):
        if not 0 < value < 1:
            raise InputError(f"{name} must lie between 0 and 1, such as 0.1 for 10%, not {value}")
    if n is not None and not 2 <= n <= MAX_SAMPLES:
        raise InputError(f"the number of samples must be from 2 to {MAX_SAMPLES:,}, not {n}")
    if scorer.calibration:
        raise InputError("calibrate with a scorer that has no calibration of its own")


def study(
    labelled: Labelled,
    scorer: Scorer,
    risk: float,
    confidence: float,
    n: int | None,
    adaptive: bool,
) -> Study:
    """Raises `CalibrationError`, with what would help, where the rows cannot give the guarantee."""
    method = scorer._method
    rows, correct, notes = _parse(labelled)
    uses_answer = method.uses_answer and any(row.answer is not None for row in rows)
    size = _commonest([deciding.vector_size(method, row) for row in rows])
    count = n or _commonest([len(row.samples) + row.missing for row in rows])
    if not method.min_samples:
        count = 0
    rounds = rounds_up_to(count) if adaptive else (count,)

    standings, obstacles = _standings(scorer, rows, rounds)
    uncovered = [not _covered(method, row, uses_answer, size) for row in rows]
    standings[uncovered] = np.inf
    obstacles["without the answer or vectors that the others have"] = sum(uncovered)
    notes += [
        f"Never accepted: {k:,} of {len(rows):,} rows {why}." for why, k in obstacles.items() if k
    ]
    sampling = _sampling(rows, notes)

    found = candidates(standings, correct, rounds)
    certified = certify(found, risk, confidence)
    if certified is None:
        raise CalibrationError(
            "\n".join([why_not_certified(found, len(rows), risk, confidence), *notes])
        )

    accepted, stopped = replay(certified.rule, standings)
    calibration = Calibration(
        risk=risk,
        confidence=confidence,
        scorer=method.identity() if size else scorer.settings,
        probe=None if size else deciding.probe(method, scorer._setup),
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
            judge=labelled.judge,
        ),
    )
    return Study(calibration, standings, correct, notes)


def _parse(labelled: Labelled) -> tuple[list[Row], NDArray[np.bool_], list[str]]:
    rows, correct, faults = [], [], []
    for fields, right, place in zip(labelled.rows, labelled.correct, labelled.places, strict=True):
        try:
            rows.append(parse_row(fields))
            correct.append(right)
        except InputError as error:
            faults.append(f"{place}: {error}")
    if not rows:
        raise InputError(f"no row can be scored ({faults[0]})")
    notes = labelled.notes()
    if faults:
        notes.append(
            f"Left out: {len(faults):,} rows that cannot be read (the first: {faults[0]})."
        )
    asked = [(row.question, row.context) for row in rows if row.question]
    if repeats := len(asked) - len(set(asked)):
        notes.append(
            f"{repeats:,} rows repeat another's question. The guarantee needs independent rows: "
            "remove the repeats unless your traffic repeats as often."
        )
    return rows, np.array(correct, dtype=bool), notes


def _commonest(values: list[Any]) -> Any:
    return Counter(values).most_common(1)[0][0]


def _covered(method: Method, row: Row, uses_answer: bool, size: int | None) -> bool:
    if uses_answer and row.answer is None:
        return False
    return not row.samples or deciding.vector_size(method, row) == size


def _standings(
    scorer: Scorer, rows: Sequence[Row], rounds: Sequence[int]
) -> tuple[Standings, Counter[str]]:
    """The standings, and a count of why rows cannot be accepted after the last round."""
    standings = np.full((len(rows), len(rounds)), np.nan)
    for column, count in enumerate(rounds):
        reached = [index for index, row in enumerate(rows) if len(row.samples) >= count]
        results = score_rows(scorer, [rows[index].first(count) for index in reached])
        standings[reached, column] = [standing(result) for result in results]
    obstacles = Counter(
        f"without a score ({result.reason})"
        if result.reason
        else "with a refusal or an empty answer"
        for result in results
        if standing(result) == np.inf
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
