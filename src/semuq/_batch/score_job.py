"""Score a stream of records, and a whole file in a way that resumes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semuq._batch.journal import Journal, digest, journal_for
from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._files.record import Record, chunks, rough_size
from semuq._files.writing import Row, check_output, merge, write_rows
from semuq._results import RESULT_FORMAT
from semuq._scorer import Scorer, method_of, setup_of

# A value of each result column's type, for when no row has one.
RESULT_LIKE: Row = {
    "uncertainty": 0.0,
    "reason": "",
    "message": "",
    "flags": [""],
    "p_correct": 0.0,
    "explanation": {
        "groups": [{"text": "", "share": 0.0, "members": [0]}],
        "consensus": "",
        "unsupported": [{"text": "", "start": 0, "end": 0}],
        "sentences": [{"text": "", "start": 0, "end": 0, "uncertainty": 0.0}],
    },
}
_SOMETIMES = ("p_correct", "accept", "explanation")

# A chunk is the most that a kill can lose.
_CHUNK_ROWS = 256
_HEAVY_CHUNK_ROWS = 8


@dataclass
class ScoreSummary:
    """What `score_file` did. `resumed` rows were scored by an earlier run, and `accepted` is None
    without a calibration. `examples` has the first message for each of the `reasons` for having
    no score, and `renamed` the new name of each input column that had the name of a result.
    """

    method: str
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

    def settings(self) -> dict[str, Any]:
        """All that a result depends on, apart from its row. It loads no model by name."""
        choices, calibration = vars(setup_of(self.scorer)), self.scorer.calibration
        named = {k: v for k, v in choices.items() if isinstance(v, str | int | Mapping | None)}
        return {
            **named,
            **method_of(self.scorer).identity(),
            "objects": self.scorer.settings if len(named) < len(choices) else None,
            "calibration": calibration and calibration.fingerprint,
            "explain": self.explain,
            "semuq_format": RESULT_FORMAT,
        }

    def write(self, source: Any, output: Path, progress: Progress = id) -> ScoreSummary:
        """Results are journalled under a digest of their rows, so changed rows are scored anew."""
        check_output(output, source)
        summary = ScoreSummary(self.scorer.method)

        def rows(journal: Journal) -> Iterator[Row]:
            for chunk in self.chunks(source, summary, journal):
                yield from (output_row(*scored, summary.renamed) for scored in chunk)
                progress(summary)

        with journal_for(output, self.settings()) as journal:
            write_rows(rows(journal), output, RESULT_LIKE)
        return summary

    def chunks(
        self, source: Any, summary: ScoreSummary, journal: Journal | None = None
    ) -> Iterator[list[tuple[Record, Row]]]:
        """Each record with its result, in order, a chunk at a time."""
        size = _HEAVY_CHUNK_ROWS if method_of(self.scorer).heavy else _CHUNK_ROWS
        parts = chunks(self.read(source), size, lambda record: rough_size(record.original))
        for number, chunk in enumerate(parts):
            if journal is None:
                results = self.score(chunk)
            elif results := journal.get(key := digest([number, list(map(_inputs, chunk))])):
                summary.resumed += len(results)
            else:
                journal.put(key, results := self.score(chunk))
            pairs = list(zip(chunk, results, strict=True))
            for record, result in pairs:
                if result["reason"]:
                    result["message"] = f"{record.place}: {result['message']}"
                summary._count(result)
            yield pairs

    def read(self, source: Any) -> Iterator[Record]:
        return read_records(source, self.layout, method_of(self.scorer), labels=False)

    def score(self, records: list[Record]) -> list[Row]:
        results = self.scorer.score_many(map(_inputs, records), explain=self.explain)
        return [result.to_dict() for result in results]


def _inputs(record: Record) -> Row:
    return {"semuq_error": record.error} if record.error else record.fields


def output_row(record: Record, result: Row, renamed: dict[str, str]) -> Row:
    """The user's columns, with the id under the name `id` too, and the result."""
    given = record.original
    if "id" in record.fields and "id" not in given:
        given = {"id": record.fields["id"], **given}
    if "semuq_format" not in given:
        return merge(given, result, renamed)
    # An earlier run's decision must not stand beside a new score as if it belonged to it.
    stale = [name for name in _SOMETIMES if name not in result]
    row = merge(given, result | dict.fromkeys(stale), renamed)
    return {name: value for name, value in row.items() if name not in stale}
