"""Check a calibration's guarantee on newer rows."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semuq._calibration.audit import ErrorRate, Finding, drifted, finding
from semuq._calibration.calibration import Calibration
from semuq._calibration.drift import Shift, shifts
from semuq._calibration.rule import standing
from semuq._calibration.safeguards import one_row_each, questions_of
from semuq._codes import Flag, Reason
from semuq._errors import CalibrationError, InputError
from semuq._evaluation.audit_plots import draw
from semuq._evaluation.panel import parsed
from semuq._evaluation.style import check_picture
from semuq._files.columns import Layout
from semuq._files.record import Record
from semuq._labels.fairness import only_right_are_marked
from semuq._labels.labelled import Labelled, read_verdicts
from semuq._labels.llm_judge import choose_judge
from semuq._results import Result
from semuq._scorer import CalibrationSource, Scorer, method_of

AUDIT_FORMAT = 1
_MOST_GROUPS = 200


class _Seen(NamedTuple):
    record: Record
    result: Result
    correct: bool | None


@dataclass(frozen=True)
class Group:
    """The rows with one value in a column. The guarantee is not about any one group."""

    value: str
    rows: int
    accepted: int
    errors: ErrorRate
    above_risk: bool


@dataclass(frozen=True, kw_only=True)
class Audit:
    """`rows` are distinct questions. `errors_with_repeats` counts every row, where they repeat."""

    finding: Finding
    broken: bool
    risk: float
    rows: int
    accepted: int
    errors: ErrorRate
    errors_with_repeats: ErrorRate | None
    by: dict[str, list[Group]]
    drift: dict[str, Shift]
    drifted: list[str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"semuq_format": AUDIT_FORMAT, **asdict(self)}


def audit(
    source: Any,
    calibration: CalibrationSource = None,
    *,
    scorer: Scorer | None = None,
    by: str | Iterable[str] = (),
    judge: Any = None,
    judge_model: str | None = None,
    judge_base_url: str | None = None,
    encoding: str | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Look for evidence against a calibration's guarantee in newer rows.

    Args:
        source: A file, frame or list of rows. Any of them may have `correct`, `gold` or a verdict
            from `semuq review`.
        calibration: A `Calibration` or its file.
        scorer: In its place, a scorer that has one, where that needs your own models.
        by: Columns, such as a topic, to give the error rate for each of their values.
        judge: How `gold` is used, as in `semuq.evaluate`.
        judge_model: The LLM judge's name.
        judge_base_url: The LLM judge's endpoint.
        encoding: The file's encoding, where that is not UTF-8.
        plot: A picture file for the error rates and the scores.

    Returns:
        What `semuq audit --json` prints. `finding` is "holds", "no_evidence", "drifted" or
        "broken", and `broken` is true for the last two.
    """
    if (calibration is None) == (scorer is None):
        raise InputError("give either a calibration, or a scorer that has one")
    scorer = scorer or Scorer(calibration=calibration)
    if plot:
        check_picture(Path(plot))
    chosen = choose_judge(judge, judge_model, judge_base_url)
    labelled = read_verdicts(source, [method_of(scorer)], Layout(encoding=encoding), chosen)
    columns = [by] if isinstance(by, str) else list(by)
    return audit_labelled(labelled, scorer, columns, Path(plot) if plot else None).to_dict()


def audit_labelled(
    labelled: Labelled, scorer: Scorer, by: Sequence[str], plot: Path | None
) -> Audit:
    if (calibration := scorer.calibration) is None:
        raise InputError("an audit needs the calibration that it checks (--calibration)")
    for column in by:
        _check_column(labelled.records, column)
    every, once, notes = _decide(labelled, scorer)
    standings = np.array([_standing(seen.result) for seen in once])
    accepted = np.array([bool(seen.result.accept) for seen in once])
    drift = shifts(calibration.evidence, standings, accepted)

    errors, repeated = _errors(once, calibration), _errors(every, calibration)
    blank = sum(seen.correct is None for seen in once if seen.result.accept)
    # A review's draw is fair, whatever it finds.
    partial = bool(blank and not labelled.fair and errors.wrong in (0, errors.labelled))
    fair = not (partial or (blank and only_right_are_marked(labelled)))
    fair = fair and repeated.wrong <= max(errors.wrong, calibration.risk * repeated.labelled)
    if partial and errors.labelled:
        notes.append(
            f"Every verdict on an accepted answer is the same, and {blank:,} have none. "
            "If only one kind of answer was marked, the error rate means nothing."
        )
    found = finding(calibration.risk, errors, drift, fair=fair)
    done = Audit(
        finding=found,
        broken=found in ("drifted", "broken"),
        risk=calibration.risk,
        rows=len(once),
        accepted=int(accepted.sum()),
        errors=errors,
        errors_with_repeats=None if repeated == errors else repeated,
        by={column: _groups(once, column, calibration) for column in by},
        drift=drift,
        drifted=drifted(drift),
        notes=notes,
    )
    if plot:
        rates = {f"{c}: {g.value}": g.errors for c, groups in done.by.items() for g in groups}
        draw(calibration, {"All": errors, **rates}, standings, plot)
    return done


def _decide(labelled: Labelled, scorer: Scorer) -> tuple[list[_Seen], list[_Seen], list[str]]:
    """Every readable row as the calibration decides it, and one of them for each question."""
    both = zip(labelled.records, labelled.verdicts, strict=True)
    readable = [(r, v, row) for r, v in both if r.fields and (row := parsed(r.fields))]
    if not readable:
        first = [f"{r.place}: {r.error or 'it is not a row'}" for r in labelled.records[:1]]
        raise InputError(f"there is no row to audit ({(first or ['the file is empty'])[0]})")
    records, verdicts, rows = zip(*readable, strict=True)
    results = scorer.score_many(record.fields for record in records)
    every = list(map(_Seen, records, results, (verdict.correct for verdict in verdicts)))
    outside = [seen for seen in every if seen.result.reason == Reason.CALIBRATION_MISMATCH]
    cause = outside and f"{outside[0].record.place}: {outside[0].result.message}"
    if len(outside) == len(every):
        raise CalibrationError(f"the calibration covers none of these rows ({cause})")

    # Of a question's rows, one with a verdict speaks for it.
    order = sorted(range(len(every)), key=lambda index: every[index].correct is None)
    questions = questions_of([rows[index] for index in order])
    labels = sum(seen.correct is not None for seen in every)
    picked = (*one_row_each(questions), *one_row_each(questions[:labels]))
    chosen = {questions[index]: index for index in picked}
    once = [every[order[index]] for index in chosen.values()]
    counts = {
        "cannot be read and are left out": len(labelled.records) - len(every),
        "repeat another's question and count once": len(every) - len(once),
        f"are not covered by the calibration (the first: {cause})": len(outside),
        "have no clear verdict": sum(v.correct is None and not v.blank for v in verdicts),
    }
    notes = [f"{count:,} rows {what}." for what, count in counts.items() if count]
    return every, once, labelled.origins() + notes


def _standing(result: Result) -> float:
    return np.nan if Flag.NEEDS_MORE_SAMPLES in result.flags else standing(result, 0)


def _errors(rows: Iterable[_Seen], calibration: Calibration) -> ErrorRate:
    verdicts = Counter(seen.correct for seen in rows if seen.result.accept)
    return ErrorRate.of(verdicts[True] + verdicts[False], verdicts[False], calibration.risk)


def _value(record: Record, column: str) -> str:
    value = record.original.get(column)
    return "(blank)" if value is None or not str(value).strip() else str(value).strip()


def _check_column(records: Sequence[Record], column: str) -> None:
    names = {name: None for record in records for name in record.original}
    if column not in names:
        listed = ", ".join(map(repr, names))
        raise InputError(f"no column is called {column!r}; the columns are {listed:.400}")
    if (count := len({_value(record, column) for record in records})) > _MOST_GROUPS:
        raise InputError(f"{column!r} has {count:,} values; the limit is {_MOST_GROUPS} groups")


def _groups(rows: Sequence[_Seen], column: str, calibration: Calibration) -> list[Group]:
    members = defaultdict(list)
    for seen in rows:
        members[_value(seen.record, column)].append(seen)
    groups = []
    for value, same in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
        errors, accepted = _errors(same, calibration), sum(bool(s.result.accept) for s in same)
        groups.append(Group(value, len(same), accepted, errors, errors.is_too_high(len(members))))
    return groups
