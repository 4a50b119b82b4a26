"""Rows with a verdict on their answer, from `correct` or from `gold` and a judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from semuq._errors import InputError
from semuq._files.columns import Layout
from semuq._files.reading import read_rows
from semuq._files.record import Record
from semuq._files.sources import is_path
from semuq._labels.judges import STRING_JUDGE, Case, Judge, Verdict, verdicts
from semuq._methods.base import Method


@dataclass(frozen=True)
class Labelled:
    """`rows` are ready for `Scorer.score_many`; `correct` and `places` line up with them.

    `skipped` has a "place: why" for each row without a verdict. `judge` is the settings of the
    judge, or None where every verdict came from `correct`.
    """

    rows: list[Mapping[str, Any]]
    correct: list[bool]
    places: list[str]
    skipped: list[str]
    judge: dict[str, Any] | None

    @classmethod
    def of(
        cls,
        rows: Sequence[Mapping[str, Any]],
        places: Sequence[str],
        found: Sequence[Verdict],
        judge: Judge | None,
    ) -> Self:
        kept = [index for index, verdict in enumerate(found) if verdict.correct is not None]
        return cls(
            rows=[rows[index] for index in kept],
            correct=[bool(found[index].correct) for index in kept],
            places=[places[index] for index in kept],
            skipped=[f"{place}: {v.why}" for place, v in zip(places, found, strict=True) if v.why],
            judge=judge.settings if judge else None,
        )

    def notes(self) -> list[str]:
        """What a person should be told about the verdicts."""
        notes = []
        if self.judge is not None:
            notes.append(f"Verdicts come from 'gold' and the {self.judge['judge']} judge.")
        if self.skipped:
            total = len(self.rows) + len(self.skipped)
            notes.append(
                f"{len(self.skipped):,} of {total:,} rows have no verdict and are left out "
                f"(the first: {self.skipped[0]})."
            )
        return notes


def read_labelled(
    source: Any, methods: Sequence[Method], layout: Layout | None, judge: Judge | None
) -> Labelled:
    """Read what `read_rows` takes. Raises `InputError` where no row gets a verdict.

    A judge decides every row that has `gold`. Without one `correct` decides, and a source with no
    `correct` at all gets the string judge.
    """
    sampled = any(method.min_samples or method.uses_logprobs for method in methods)
    records = list(read_rows(source, layout, need="samples" if sampled else "answer"))
    if judge is None and all(record.fields.get("correct") is None for record in records):
        judge = STRING_JUDGE
    judged = judge_records(judge, records) if judge else {}
    found = [judged.get(i) or _given(record) for i, record in enumerate(records)]

    rows, places = [record.fields for record in records], [record.place for record in records]
    labelled = Labelled.of(rows, places, found, judge if judged else None)
    if not labelled.rows:
        cause = labelled.skipped[0] if labelled.skipped else "there are no rows"
        name = f" of {source}" if is_path(source) else ""
        raise InputError(
            f"no row{name} has a verdict ({cause}). Rows need 'correct', or 'answer' and 'gold'; "
            "name other columns with --column correct=NAME or --column gold=NAME"
        )
    return labelled


def judge_records(judge: Judge, records: Sequence[Record]) -> dict[int, Verdict]:
    """The verdict on each record, by its index, that has an answer and accepted answers."""
    cases = {
        index: Case(str(record.fields["answer"]), tuple(record.fields["gold"]))
        for index, record in enumerate(records)
        if judgeable(record)
    }
    return dict(zip(cases, verdicts(judge, list(cases.values())), strict=True))


def judgeable(record: Record) -> bool:
    fields = record.fields
    return not record.error and bool(fields.get("gold")) and fields.get("answer") is not None


def _given(record: Record) -> Verdict:
    if record.error:
        return Verdict(None, record.error)
    if (label := record.fields.get("correct")) is not None:
        return Verdict(label)
    if not record.fields.get("gold"):
        return Verdict(None, "it has neither 'correct' nor 'gold'")
    if record.fields.get("answer") is None:
        return Verdict(None, "it has 'gold' but no 'answer' to judge")
    return Verdict(None, "it has no 'correct'; choose a judge to use its 'gold'")
