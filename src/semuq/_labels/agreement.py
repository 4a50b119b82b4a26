"""How often a judge agrees with verdicts that are already known, such as people's."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from semuq._errors import InputError
from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._labels.judges import Judge
from semuq._labels.labelled import case_of, judge_records


@dataclass(frozen=True)
class Agreement:
    """The shares are of the rows that got a verdict, and None where there is none to take.

    `kappa` is Cohen's: 0 for the agreement that chance would give, 1 for agreement on every row.
    """

    rows: int
    unusable: int
    no_verdict: int
    agreement: float | None
    kappa: float | None
    right_called_wrong: int
    wrong_called_right: int
    first_without_verdict: str | None


def agreement(judge: Judge, source: Any, layout: Layout, limit: int | None = None) -> Agreement:
    """`limit` rows are taken at even steps through the source, which may be sorted by system."""
    records = list(read_records(source, layout, need="answer"))
    usable = [r for r in records if case_of(r) and r.fields.get("correct") is not None]
    if not usable:
        raise InputError(f"no row of {source} has all of 'answer', 'gold' and 'correct'")
    count = min(limit or len(usable), len(usable))
    chosen = [usable[step * len(usable) // count] for step in range(count)]

    found = judge_records(judge, chosen)
    cells = Counter((chosen[i].fields["correct"], verdict.correct) for i, verdict in found.items())
    missing = [f"{chosen[i].place}: {v.why}" for i, v in found.items() if v.correct is None]
    judged = count - len(missing)
    same = cells[True, True] + cells[False, False]
    known, said = (cells[True, True] + cells[other] for other in ((True, False), (False, True)))
    by_chance = known * said + (judged - known) * (judged - said)
    return Agreement(
        rows=count,
        unusable=len(records) - len(usable),
        no_verdict=len(missing),
        agreement=same / judged if judged else None,
        kappa=(same * judged - by_chance) / room if (room := judged**2 - by_chance) else None,
        right_called_wrong=cells[True, False],
        wrong_called_right=cells[False, True],
        first_without_verdict=missing[0] if missing else None,
    )
