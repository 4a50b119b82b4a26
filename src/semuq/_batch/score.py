"""Score a stream of records, and a whole file in a way that resumes."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semuq._batch.journal import Journal, digest, journal_for
from semuq._files.buffers import chunks
from semuq._files.columns import Layout
from semuq._files.reading import read_rows
from semuq._files.record import Record
from semuq._files.writing import Row, check_output, merge, write_rows
from semuq._methods import find_method
from semuq._results import RESULT_FORMAT
from semuq._scorer import Scorer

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
_NLI_METHODS = ("se", "dse", "kle")
_SOMETIMES = ("p_correct", "accept", "explanation")

# A chunk is the most that a kill can lose. NLI takes up to seconds a row.
_CHUNK_ROWS = 256
_CHUNK_ROWS_NLI = 8


@dataclass
class Summary:
    """Counts of rows, and the first message of each reason for having no score."""

    counts: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)

    def count(self, result: Row) -> None:
        self.counts["rows"] += 1
        if "accept" in result:
            self.counts["accepted"] += result["accept"]
        for flag in result["flags"]:
            self.flags[flag] += 1
        if reason := result["reason"]:
            self.reasons[reason] += 1
            self.examples.setdefault(reason, result["message"])

    def add(self, other: Mapping[str, Any], file: str) -> None:
        """Take in the summary of one file, given as its `vars`."""
        self.counts.update(other["counts"])
        self.reasons.update(other["reasons"])
        self.flags.update(other["flags"])
        self.renamed |= other["renamed"]
        for reason, message in other["examples"].items():
            self.examples.setdefault(reason, f"{file}, {message}")


@dataclass(frozen=True, slots=True)
class Job:
    """What to do with each row. `scoring` holds `Scorer`'s arguments, so a job can be sent."""

    scoring: dict[str, Any] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    explain: bool = False

    def read(self, source: Any) -> Iterator[Record]:
        return read_rows(source, self.layout, labels=False)

    def settings(self, method: str) -> dict[str, Any]:
        """All that a result depends on, apart from its row. It loads no model."""
        path = self.scoring.get("calibration")
        return self.scoring | {
            "method": method,
            "method_version": find_method(self.scoring.get("method") or method).version,
            "calibration": path and hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16],
            "explain": self.explain,
            "semuq_format": RESULT_FORMAT,
        }


def score_file(
    job: Job, scorer: Scorer, source: Path, output: Path, advance: Callable[[int], object] = int
) -> Summary:
    """Results are journalled under a digest of their rows, so a changed input is scored afresh."""
    check_output(output, source)
    summary = Summary()

    def rows(journal: Journal) -> Iterator[Row]:
        for chunk in score_chunks(job.read(source), scorer, job.explain, summary, journal):
            yield from (output_row(record, result, summary.renamed) for record, result in chunk)
            advance(len(chunk))

    with journal_for(output, job.settings(scorer.method)) as journal:
        write_rows(rows(journal), output, RESULT_LIKE)
    return summary


def score_chunks(
    records: Iterable[Record],
    scorer: Scorer,
    explain: bool,
    summary: Summary,
    journal: Journal | None = None,
    *,
    placed: bool = True,
) -> Iterator[list[tuple[Record, Row]]]:
    """Each record with its result, in order, a chunk at a time. `placed` messages say where."""
    size = _CHUNK_ROWS_NLI if scorer.method in _NLI_METHODS else _CHUNK_ROWS

    def score(inputs: list[Row]) -> list[Row]:
        return [result.to_dict() for result in scorer.score_many(inputs, explain=explain)]

    for number, chunk in enumerate(chunks(records, size, lambda record: record.original)):
        inputs = [{"semuq_error": r.error} if r.error else r.fields for r in chunk]
        if journal is None:
            results = score(inputs)
        elif results := journal.get(key := digest([number, inputs])):
            summary.counts["resumed"] += len(results)
        else:
            journal.put(key, results := score(inputs))
        pairs = list(zip(chunk, results, strict=True))
        for record, result in pairs:
            if placed and result["reason"]:
                result["message"] = f"{record.place}: {result['message']}"
            summary.count(result)
        yield pairs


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
