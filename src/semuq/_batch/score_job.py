"""Score a stream of records, and a whole file in a way that resumes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat, starmap
from math import inf
from pathlib import Path
from typing import Any, Self

from semuq._batch.journal import Journal, journal_for, journal_path, stored_settings
from semuq._batch.resuming import inputs, row_key, with_chunk_results
from semuq._batch.sheet import Sheet
from semuq._codes import Reason
from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._files.record import Record, chunks, in_order, rough_size
from semuq._files.sources import suffix
from semuq._files.values import as_json
from semuq._files.writing import Row, check_output, merge, write_rows
from semuq._results import RESULT_FORMAT
from semuq._scorer import Scorer, is_pinned, method_of, setup_of

Scored = tuple[Record, Row]

_SPAN = {"text": "", "start": 0, "end": 0}
# A value of each result column's type, for when no row has one.
RESULT_LIKE: Row = {
    "uncertainty": 0.0,
    "reason": "",
    "message": "",
    "flags": [""],
    "p_correct": 0.0,
    "explanation": {
        "groups": [{"text": "", "share": 0.0, "members": [0], "agrees": False, "gist": ""}],
        "consensus": "",
        "unsupported": [_SPAN],
        "sentences": [
            {**_SPAN, "uncertainty": 0.0, "source": {"passage": 0, **_SPAN, "contradicts": False}}
        ],
        "focus": [_SPAN],
        "fields": [
            {
                "path": "",
                "value": "",
                "uncertainty": 0.0,
                "alternatives": [{"value": "", "share": 0.0}],
            }
        ],
    },
}
_SOMETIMES = ("p_correct", "accept", "parts", "explanation")

# A chunk is the most that a kill can lose.
_CHUNK_ROWS = 256
_HEAVY_CHUNK_ROWS = 8


@dataclass
class ScoreSummary:
    """What `score_file` did.

    Attributes:
        method: The method's name.
        method_version: Its version. A resumed run keeps the one that it began with.
        rows: The rows written, with a score or without.
        resumed: How many of them an earlier run had scored.
        accepted: How many the calibration accepted; None without one.
        reasons: For each reason for having no score, the number of rows.
        flags: For each flag, the number of rows.
        examples: For each of the reasons, its first message.
        renamed: The new name of each input column that had the name of a result.
    """

    method: str
    method_version: int
    rows: int = 0
    resumed: int = 0
    accepted: int | None = None
    reasons: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)

    def _count(self, result: Row) -> None:
        self.rows += 1
        if "accept" in result:
            self.accepted = (self.accepted or 0) + result["accept"]
        if result["flags"]:
            self.flags.update(result["flags"])
        if reason := result["reason"]:
            self.reasons[reason] += 1
            self.examples.setdefault(reason, result["message"])


Progress = Callable[[ScoreSummary], object]


@dataclass(frozen=True, slots=True)
class ScoreJob:
    """How rows are read and scored."""

    scorer: Scorer
    layout: Layout
    explain: bool
    sort: bool = False

    def settings(self) -> dict[str, Any]:
        """All that a result depends on, apart from its row. It loads no model that it can name."""
        choices, calibration = vars(setup_of(self.scorer)), self.scorer.calibration
        named = {k: v for k, v in choices.items() if isinstance(v, str | int | Mapping | None)}
        method = method_of(self.scorer)
        if choices["options"] and not method.min_samples:
            del named["options"]  # a judge's address may change, and it may hold a key
        return {
            **named,
            **method.identity(),
            "scorer": self.scorer.settings if len(named) < len(choices) else None,
            "calibration": calibration and calibration.fingerprint,
            "explain": self.explain,
            "semuq_format": RESULT_FORMAT,
        }

    def as_begun(self, journals: Iterable[Path]) -> Self:
        """A half-finished run keeps its version of the method, unless the user names another."""
        method, begun = (
            method_of(self.scorer),
            next(filter(None, map(stored_settings, journals)), {}),
        )
        version = begun.get("method_version", method.version)
        if (
            is_pinned(self.scorer)
            or begun.get("method") != method.name
            or version == method.version
        ):
            return self
        return replace(
            self, scorer=Scorer(f"{method.name}@{version}", **vars(setup_of(self.scorer)))
        )

    def summary(self) -> ScoreSummary:
        return ScoreSummary(self.scorer.method, method_of(self.scorer).version)

    def write(self, source: Any, output: Path, progress: Progress = id) -> ScoreSummary:
        check_output(output, source)
        job = self.as_begun([journal_path(output)])
        summary, ending = job.summary(), suffix(output)
        sheet = Sheet(method_of(job.scorer), job.layout)

        def row(record: Record, result: Row) -> Row:
            shown = result
            if "explanation" in result and not self.explain:
                shown = {name: value for name, value in result.items() if name != "explanation"}
            written = output_row(
                record, typed(shown) if ending == ".parquet" else shown, summary.renamed
            )
            return sheet.row(record, result, written) if ending == ".xlsx" else written

        with journal_for(output, job.settings()) as journal:
            # A sheet shows doubtful words and rivals, which only an explanation has.
            job = replace(job, explain=job.explain or ending == ".xlsx")
            scored = job.scored(source, summary, progress, journal)
            write_rows(starmap(row, scored), output, RESULT_LIKE, sheet.widths)
        return summary

    def scored(
        self, source: Any, summary: ScoreSummary, progress: Progress, journal: Journal | None = None
    ) -> Iterator[Scored]:
        """Each record with its result: in order, or with `sort` the most doubtful first."""
        scored = self._scored(source, summary, progress, journal)
        return in_order(scored, lambda pair: -_doubt(pair[1])) if self.sort else scored

    def read(self, source: Any) -> Iterator[Record]:
        return read_records(source, self.layout, method_of(self.scorer), labels=False)

    def score(self, records: Iterable[Record]) -> list[Row]:
        results = self.scorer.score_many(map(inputs, records), explain=self.explain)
        return [result.to_dict() for result in results]

    def _scored(
        self, source: Any, summary: ScoreSummary, progress: Progress, journal: Journal | None
    ) -> Iterator[Scored]:
        size = _HEAVY_CHUNK_ROWS if method_of(self.scorer).heavy else _CHUNK_ROWS
        records = self.read(source)
        rows = (
            zip(records, repeat(None))
            if journal is None
            else with_chunk_results(records, journal, size)
        )
        for chunk in chunks(rows, size, lambda pair: rough_size(pair[0].original)):
            if journal is None:
                results = self.score(record for record, _ in chunk)
            else:
                results = self._resume(chunk, journal, summary)
            for (record, _), result in zip(chunk, results, strict=True):
                if result["reason"]:
                    result = result | {"message": f"{record.place}: {result['message']}"}
                summary._count(result)
                yield record, result
            progress(summary)

    def _resume(
        self, chunk: list[tuple[Record, Any]], journal: Journal, summary: ScoreSummary
    ) -> list[Row]:
        """Results are kept under a digest of their row, so only new and changed rows are scored."""
        keys = [row_key(record) for record, _ in chunk]
        known = journal.get_many(keys)
        known |= {key: result for key, (_, result) in zip(keys, chunk, strict=True) if result}
        summary.resumed += sum(key in known for key in keys)
        new = {key: pair[0] for key, pair in zip(keys, chunk, strict=True) if key not in known}
        results = dict(zip(new, self.score(new.values()), strict=True))
        known |= results
        # A rerun then asks the judge again about these rows, and pays for no others.
        lasting = {k: v for k, v in results.items() if v["reason"] != Reason.JUDGE_FAILED}
        journal.keep |= len(lasting) < len(results)
        journal.put_many(lasting)
        return [known[key] for key in keys]


def _doubt(result: Row) -> float:
    return inf if result["uncertainty"] is None else float(result["uncertainty"])


def typed(result: Row) -> Row:
    """For Arrow, which needs one type a column: the values of fields become JSON text."""
    if not (fields := (result.get("explanation") or {}).get("fields")):
        return result

    def printed(item: Row) -> Row:
        return item | {"value": as_json(item["value"])}

    fields = [
        printed(one) | {"alternatives": [*map(printed, one["alternatives"])]} for one in fields
    ]
    return result | {"explanation": result["explanation"] | {"fields": fields}}


def output_row(record: Record, result: Row, renamed: dict[str, str]) -> Row:
    """The user's columns, with the id under the name `id` too, and the result."""
    given = record.original
    if "id" in record.fields and "id" not in given:
        given = {"id": record.fields["id"], **given}
    # An earlier run's decision must not stand beside a new score as if it belonged to it.
    return merge(given, result, renamed, _SOMETIMES if "semuq_format" in given else ())
