"""Certify a rule: Learn then Test with an exact binomial test, in a fixed sequence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semuq._calibration.fitting import fit_rule
from semuq._calibration.rule import Indices, Rule, Standings, replay

_STEPS = 50  # candidate thresholds: each accepts another fiftieth of the rows
_FIRST_SHARE = 0.2
_FITTING_SHARE, _FITTING_ROWS = 0.25, 200
_MOST_GROWTH = 200


@dataclass(frozen=True, slots=True)
class Candidate:
    """A rule and its record on the certifying rows. `expected` is known without their labels."""

    rule: Rule
    expected: float
    accepted: int
    wrong: int


def p_value(accepted: int, wrong: int, risk: float) -> float:
    """The chance of so few wrong answers if their true rate were `risk`."""
    k = np.arange(wrong + 1)
    ways = np.concatenate([[0.0], np.log((accepted - k[:-1]) / k[1:]).cumsum()])
    return float(np.exp(ways + k * math.log(risk) + (accepted - k) * math.log1p(-risk)).sum())


def fewest_rows(risk: float, confidence: float) -> int:
    """How many accepted rows the guarantee needs when none of them is wrong."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-risk))


def split_rows(count: int, adaptive: bool) -> tuple[Indices, Indices]:
    """The rows whose scores shape the candidates, and the rows whose labels test them.

    A plain threshold is a rank among the scores, so one set of rows serves for both. A stopping
    rule is fitted, so it is tested on other rows.
    """
    order = np.random.default_rng(0).permutation(count)
    cut = min(round(count * _FITTING_SHARE), _FITTING_ROWS)
    return (order[:cut], order[cut:]) if adaptive else (order, order)


def candidates(
    standings: Standings, correct: NDArray[np.bool_], rounds: Sequence[int]
) -> list[Candidate]:
    """The rules to test, strictest first."""
    fitting, testing = split_rows(len(standings), adaptive=len(rounds) > 1)
    final = np.sort(standings[fitting, -1])
    final = final[np.isfinite(final)]
    ranks = np.ceil(np.linspace(0, len(final), _STEPS + 1)[1:]).astype(int)
    found = []
    for threshold in np.unique(final[ranks - 1]).tolist() if len(final) else ():
        rule = fit_rule(standings[fitting], rounds, threshold)
        accepted, _ = replay(rule, standings[testing])
        expected = (final <= threshold).sum() * len(testing) / len(fitting)
        wrong = (accepted & ~correct[testing]).sum()
        found.append(Candidate(rule, expected, int(accepted.sum()), int(wrong)))
    return found


def sequence(found: Sequence[Candidate], risk: float, confidence: float) -> Sequence[Candidate]:
    """The candidates in the order of testing.

    Testing ends at the first failure, and a candidate that accepts few rows fails by chance. So
    the first accepts a fifth of the rows that can be accepted, within what such a test needs.
    """
    fewest = fewest_rows(risk, confidence)
    most = found[-1].expected if found else 0
    start = min(max(_FIRST_SHARE * most, fewest), 20 * fewest, most)
    return [candidate for candidate in found if candidate.expected >= start]


def certify(found: Sequence[Candidate], risk: float, confidence: float) -> Candidate | None:
    """The last candidate to pass before the first that fails."""
    passed = None
    for candidate in sequence(found, risk, confidence):
        if p_value(candidate.accepted, candidate.wrong, risk) > 1 - confidence:
            break
        passed = candidate
    return passed


def why_not_certified(found: Sequence[Candidate], rows: int, risk: float, confidence: float) -> str:
    lines = [
        f"these {rows:,} rows cannot show, with {confidence * 100:g}% confidence, "
        f"that at most {risk * 100:g}% of accepted answers are wrong."
    ]
    if not any(candidate.accepted for candidate in found):
        return f"{lines[0]} Not one of them could be accepted."
    first = sequence(found, risk, confidence)[0]
    lines.append(f"Of the {first.accepted:,} most certain answers, {first.wrong:,} are wrong.")
    if needed := _rows_needed(first, rows, risk, confidence):
        lines.append(f"More rows would help: about {needed:,} in all, if that rate holds.")
    else:
        lines.append(
            "At that rate more rows will not help: the model is often wrong even when it is "
            "consistent, or the labels are too strict."
        )
    supported = (percent / 100 for percent in range(math.floor(risk * 100) + 1, 100))
    if lowest := next((higher for higher in supported if certify(found, higher, confidence)), None):
        lines.append(f"The lowest risk that they support is {lowest:g}.")
    return "\n".join(lines)


def _rows_needed(first: Candidate, rows: int, risk: float, confidence: float) -> int | None:
    if not first.wrong:
        return math.ceil(rows * fewest_rows(risk, confidence) / max(first.accepted, 1))
    growth = 1.0
    while (growth := growth * 1.1) < _MOST_GROWTH:
        accepted, wrong = round(first.accepted * growth), math.ceil(first.wrong * growth)
        if wrong < risk * accepted and p_value(accepted, wrong, risk) <= 1 - confidence:
            return math.ceil(rows * growth / 10) * 10
    return None
