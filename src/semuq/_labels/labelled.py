"""Rows with a verdict on their answer: from `correct`, from `gold` and a judge, or a review's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from semuq._batch.journal import digest
from semuq._errors import InputError
from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._files.record import Record
from semuq._files.sources import is_path
from semuq._labels.judges import STRING_JUDGE, Case, Judge, Verdict, answer_text, verdicts
from semuq._labels.verdict_file import Entry, VerdictFile, answer_key, standing_verdicts
from semuq._methods.base import Method

_REVIEWED = {
    "right": Verdict(True),
    "wrong": Verdict(False),
    "skip": Verdict(None, "it was skipped in the review"),
}


@dataclass(frozen=True)
class Labelled:
    """Every record of a source, its `own` verdict if it has one, and the `entries` of its review.

    `judge` is the settings of the judge, or None where no verdict came from one.
    """

    records: Sequence[Record]
    own: Sequence[Verdict]
    judge: dict[str, Any] | None = None
    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def of(cls, records: Sequence[Record], judge: Judge | None) -> Self:
        judged = judge_records(judge, records) if judge else {}
        own = [judged.get(index) or _given(record) for index, record in enumerate(records)]
        return cls(records, own, judge.settings if judge and judged else None)

    def reviewed(self, entries: list[Entry]) -> Self:
        """The same rows with these entries."""
        changed = replace(self, entries=entries)
        vars(changed).update(keys=self.keys, unlabelled=self.unlabelled)
        return changed

    @cached_property
    def keys(self) -> list[str]:
        return [answer_key(record) for record in self.records]

    @cached_property
    def fair(self) -> dict[str, Entry]:
        return standing_verdicts(self.entries, "fair")

    @cached_property
    def verdicts(self) -> Sequence[Verdict]:
        """A person's verdict in the review's fair draw stands above the row's own."""
        if not self.fair:
            return self.own
        return [
            _REVIEWED[self.fair[key].verdict] if key in self.fair else own
            for key, own in zip(self.keys, self.own, strict=True)
        ]

    @property
    def rows(self) -> list[Mapping[str, Any]]:
        """The rows that have a verdict, ready for `Scorer.score_many`."""
        both = zip(self.records, self.verdicts, strict=True)
        return [record.fields for record, verdict in both if verdict.correct is not None]

    @property
    def correct(self) -> list[bool]:
        return [verdict.correct for verdict in self.verdicts if verdict.correct is not None]

    @property
    def skipped(self) -> list[str]:
        """A "place: why" for each row without a verdict."""
        both = zip(self.records, self.verdicts, strict=True)
        return [f"{record.place}: {v.why}" for record, v in both if v.correct is None]

    @cached_property
    def has_own(self) -> bool:
        return any(verdict.correct is not None for verdict in self.own)

    @cached_property
    def unlabelled(self) -> set[str]:
        """The keys of the readable rows that have no verdict of their own."""
        rows = zip(self.keys, self.records, self.own, strict=True)
        return {key for key, record, own in rows if record.fields and own.correct is None}

    @property
    def pool(self) -> int:
        """How many answers there were to label when the fair draw began."""
        began = (entry.pool for entry in self.entries if entry.kind == "fair")
        return next(began, len(self.unlabelled))

    @property
    def drawn(self) -> list[str]:
        """The keys that the fair draw has added to the rows' own verdicts, in its order."""
        return [key for key in self.fair if key in self.unlabelled]

    def queue(self) -> list[int]:
        """The rows that the fair draw has yet to show, in a random order that their content fixes.

        Copies of an answer are shown once. Rows with a verdict of their own come last.
        """
        seen: Counter[str] = Counter()
        ranked = []
        for index, key in enumerate(self.keys):
            seen[key] += 1
            if self.records[index].fields and key not in self.fair:
                ranked.append((key not in self.unlabelled, digest([key, seen[key]]), key, index))
        first: dict[str, int] = {}
        for *_, key, index in sorted(ranked):
            first.setdefault(key, index)
        return list(first.values())

    def origins(self) -> list[str]:
        """Where the verdicts come from, unless that is the rows themselves."""
        notes = []
        if self.judge is not None:
            notes.append(f"Verdicts come from 'gold' and the {self.judge['judge']} judge.")
        if lapsed := self.entries and len(self.fair.keys() - set(self.keys)):
            notes.append(f"{lapsed:,} of the review's verdicts are on answers that are not here.")
        for kind, name in (("triage", "from triage"), ("model", "that a model proposed")):
            if unused := len(standing_verdicts(self.entries, kind).keys() - self.fair.keys()):  # type: ignore[arg-type]
                notes.append(f"{unused:,} verdicts {name} are not used: they are no fair draw.")
        return notes

    def notes(self) -> list[str]:
        """What a person should be told about the verdicts."""
        if not (skipped := self.skipped):
            return self.origins()
        count = f"{len(skipped):,} of {len(self.records):,} rows have no verdict"
        return [*self.origins(), f"{count} and are left out (the first: {skipped[0]})."]


def read_verdicts(
    source: Any,
    methods: Sequence[Method],
    layout: Layout | None,
    judge: Judge | None,
    *,
    default_judge: bool = True,
) -> Labelled:
    """Read what `read_rows` takes, with the verdict file beside it. No row need have a verdict.

    A judge decides every row that has `gold`. Without one `correct` decides, and a source with no
    `correct` at all and no review gets the string judge, as its `default_judge`.
    """
    need = max(methods, key=lambda method: method.min_samples)
    records = list(read_records(source, layout, need))
    on_disk = is_path(source) and Path(source).exists()
    entries = VerdictFile(source).read() if on_disk else []
    reviewed = any(entry.kind == "fair" for entry in entries)
    marked = any(record.fields.get("correct") is not None for record in records)
    if default_judge and not (judge or reviewed or marked):
        judge = STRING_JUDGE
    return replace(Labelled.of(records, judge), entries=entries)


def read_labelled(
    source: Any, methods: Sequence[Method], layout: Layout | None, judge: Judge | None
) -> Labelled:
    """As `read_verdicts`, but raises `InputError` where no row has a verdict."""
    labelled = read_verdicts(source, methods, layout, judge)
    if not labelled.correct:
        cause = labelled.skipped[0] if labelled.records else "there are no rows"
        name = f" of {source}" if is_path(source) else ""
        advice = (
            f"no row{name} has a verdict ({cause}). Rows need 'correct', or 'answer' and 'gold'; "
            "name other columns with --column correct=NAME or --column gold=NAME, or label the "
            "rows with `semuq review`."
        )
        raise InputError(" ".join([advice, *labelled.origins()]))
    return labelled


def judge_records(judge: Judge, records: Sequence[Record]) -> dict[int, Verdict]:
    """The verdict on each record, by its index, that has an answer and accepted answers."""
    cases = {index: case for index, record in enumerate(records) if (case := case_of(record))}
    return dict(zip(cases, verdicts(judge, list(cases.values())), strict=True))


def case_of(record: Record) -> Case | None:
    if record.error or not record.fields.get("gold"):
        return None
    answer = answer_text(record.fields.get("answer"))
    return None if answer is None else Case(answer, tuple(record.fields["gold"]))


def _given(record: Record) -> Verdict:
    """The verdict that the row itself holds."""
    if record.error:
        return Verdict(None, record.error)
    if (label := record.fields.get("correct")) is not None:
        return Verdict(label)
    if not record.fields.get("gold"):
        return Verdict(None, "it has neither 'correct' nor 'gold'", blank=True)
    if record.fields.get("answer") is None:
        return Verdict(None, "it has 'gold' but no 'answer' to judge", blank=True)
    return Verdict(None, "it has no 'correct'; choose a judge to use its 'gold'", blank=True)
