"""Certify a rule: Learn then Test with an exact binomial test, in a fixed sequence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from semuq._calibration.fitting import fit_rule
from semuq._calibration.rule import Indices, Rule, Standings, replay
from semuq._calibration.safeguards import one_row_each
from semuq._calibration.significance import fewest_rows, p_value

_STEPS = 50  # candidate thresholds: each accepts another fiftieth of the rows
_FIRST_SHARE = 0.2
_FITTING_SHARE, _FITTING_ROWS = 0.25, 200
_MOST_GROWTH = 200


@dataclass(frozen=True, slots=True)
class Candidate:
    """A rule and its record on the certifying rows. `expected` is known without their labels.

    `with_repeats` is its accepted and wrong rows again, where each repeat of a question counts.
    """

    rule: Rule
    expected: float
    accepted: int
    wrong: int
    with_repeats: tuple[int, int] | None = None

    def p_value(self, risk: float) -> float:
        """Repeats must neither pass for evidence, nor hide an error that is often asked for."""
        records = (self.accepted, self.wrong), self.with_repeats
        return max(p_value(*record, risk) for record in records if record)


@dataclass(frozen=True, slots=True)
class Split:
    """One row for each question: those `aside` for whatever is fitted, and those `certifying`.

    A plain threshold is only a rank among the scores, and needs no rows set aside.
    """

    distinct: Indices
    aside: Indices
    certifying: Indices
    with_repeats: Indices  # every row of the certifying questions

    @classmethod
    def of(cls, questions: Indices, sets_aside: bool) -> Self:
        distinct = one_row_each(questions)
        order = distinct[np.random.default_rng(0).permutation(len(distinct))]
        cut = min(round(len(order) * _FITTING_SHARE), _FITTING_ROWS) if sets_aside else 0
        with_repeats = np.flatnonzero(np.isin(questions, questions[order[cut:]]))
        return cls(distinct, order[:cut], order[cut:], with_repeats)


def candidates(
    standings: Standings,
    correct: NDArray[np.bool_],
    rounds: Sequence[int],
    split: Split | None = None,
) -> list[Candidate]:
    """The rules to test, strictest first. Without a `split`, each row is its own question."""
    split = split or Split.of(np.arange(len(standings)), sets_aside=len(rounds) > 1)
    shaping = standings[split.aside if len(rounds) > 1 else split.certifying]
    final = np.sort(shaping[np.isfinite(shaping[:, -1]), -1])
    ranks = np.ceil(np.linspace(0, len(final), _STEPS + 1)[1:]).astype(int)
    found = []
    for threshold in np.unique(final[ranks - 1]).tolist() if len(final) else ():
        rule = fit_rule(shaping, rounds, threshold)
        accepted = replay(rule, standings)[0]
        once, repeated = (
            (int(accepted[rows].sum()), int((accepted & ~correct)[rows].sum()))
            for rows in (split.certifying, split.with_repeats)
        )
        expected = (final <= threshold).sum() * len(split.certifying) / len(shaping)
        found.append(Candidate(rule, expected, *once, None if repeated == once else repeated))
    return found


def sequence(found: Sequence[Candidate], risk: float, confidence: float) -> Sequence[Candidate]:
    """The candidates in the order of testing.

    Testing ends at the first failure, and a candidate that accepts few rows fails by chance. So
    the first accepts a fifth of the rows that can be accepted, within what such a test needs.
    """
    fewest = fewest_rows(risk, confidence)
    most = found[-1].expected if found else 0
    # Where other rows placed the thresholds, `expected` is only an estimate, and needs room.
    least = 2 * fewest if found and len(found[0].rule) > 1 else fewest
    start = min(max(_FIRST_SHARE * most, least), 20 * fewest, most)
    return [candidate for candidate in found if candidate.expected >= start]


def certify(found: Sequence[Candidate], risk: float, confidence: float) -> Candidate | None:
    """The last candidate to pass before the first that fails."""
    passed = None
    for candidate in sequence(found, risk, confidence):
        if candidate.p_value(risk) > 1 - confidence:
            break
        passed = candidate
    return passed


def why_not_certified(
    found: Sequence[Candidate], rows: int, risk: float, confidence: float
) -> list[str]:
    """What the rows show instead, and what would help."""
    if not any(candidate.accepted for candidate in found):
        return ["Not one of them could be accepted."]
    first = sequence(found, risk, confidence)[0]
    lines = [f"Of the {first.accepted:,} most certain answers, {first.wrong:,} are wrong."]
    if first.with_repeats and p_value(first.accepted, first.wrong, risk) <= 1 - confidence:
        lines.append("With their repeats, {1:,} of {0:,} are wrong.".format(*first.with_repeats))
    elif needed := _rows_needed(first, rows, risk, confidence):
        lines.append(f"More rows would help: about {needed:,} in all, if that rate holds.")
    elif first.accepted < (fewest := fewest_rows(risk, confidence)):
        lines.append(f"That is too few to tell: even with none wrong, it takes {fewest:,}.")
    else:
        lines.append(
            "At that rate more rows will not help: the model is often wrong even when its score "
            "is low, or the labels are too strict."
        )
    supported = (percent / 100 for percent in range(math.floor(risk * 100) + 1, 100))
    if lowest := next((higher for higher in supported if certify(found, higher, confidence)), None):
        lines.append(f"The lowest risk that they support is {lowest:g}.")
    return lines


def _rows_needed(first: Candidate, rows: int, risk: float, confidence: float) -> int | None:
    if not first.wrong:
        return math.ceil(rows * fewest_rows(risk, confidence) / max(first.accepted, 1))
    growth = 1.0
    while (growth := growth * 1.1) < _MOST_GROWTH:
        accepted, wrong = round(first.accepted * growth), math.ceil(first.wrong * growth)
        if wrong < risk * accepted and p_value(accepted, wrong, risk) <= 1 - confidence:
            return math.ceil(rows * growth / 10) * 10
    return None
