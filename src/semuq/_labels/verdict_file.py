"""Verdicts that lie beside the data, in a file that is only ever added to."""

import json
import os
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from semuq._batch.journal import digest
from semuq._errors import InputError
from semuq._files.record import Record

VERDICTS_FORMAT = 1

# Only a person's verdict on a row that was drawn at random can certify.
Kind = Literal["fair", "triage", "model"]
Mark = Literal["right", "wrong", "skip", "undo"]


@dataclass(frozen=True, slots=True)
class Entry:
    """`pool` is how many answers lacked a verdict of their own, and `by` names a model."""

    key: str
    verdict: Mark
    kind: Kind
    pool: int = 0
    by: str | None = None
    row: str | None = None  # for people: the row's id, or else its place at the time
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


_ENTRY = TypeAdapter(Entry)


def answer_key(record: Record) -> str:
    """A verdict follows its answer wherever the row moves, and lapses when the answer changes."""
    fields = record.fields
    judged = fields.get("samples") if fields.get("answer") is None else fields["answer"]
    return digest([fields.get("question") or None, fields.get("context") or None, judged])


class VerdictFile:
    """`rows.jsonl.verdicts` for `rows.jsonl`. Processes may share it."""

    def __init__(self, data: str | os.PathLike[str]) -> None:
        self.path = Path(f"{Path(data).resolve()}.verdicts")

    def add(self, entry: Entry) -> None:
        """The entry is on the disk when this returns."""
        line = json.dumps({"semuq_verdicts": VERDICTS_FORMAT, **asdict(entry)})
        # One write, with a line end on each side: a line that a kill cut short spoils no other.
        with self.path.open("ab", buffering=0) as file:
            data = f"\n{line}\n".encode()
            if file.write(data) != len(data):
                raise OSError(f"the verdict did not fit in {self.path}; is the disk full?")
            os.fsync(file.fileno())

    def read(self) -> list[Entry]:
        """Every whole entry, oldest first."""
        lines = self.path.read_bytes().splitlines() if self.path.is_file() else []
        entries = (self._entry(line, number) for number, line in enumerate(lines, 1) if line)
        return [entry for entry in entries if entry]

    def _entry(self, line: bytes, number: int) -> Entry | None:
        try:
            fields: Any = json.loads(line)
        except (ValueError, RecursionError):
            return None  # cut short, so its row has no verdict and is asked again
        version = fields.get("semuq_verdicts") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > VERDICTS_FORMAT:
            raise InputError(f"a newer semuq wrote {self.path}; upgrade to read it")
        try:
            return _ENTRY.validate_python(fields)
        except ValidationError:
            raise InputError(f"{self.path}, line {number}, is not a verdict") from None


def standing_verdicts(entries: list[Entry], kind: Kind) -> dict[str, Entry]:
    """The latest verdict of that kind on each answer, in the order of their first ones."""
    found: dict[str, Entry] = {}
    for entry in entries:
        if entry.kind == kind and entry.verdict == "undo":
            found.pop(entry.key, None)
        elif entry.kind == kind:
            found[entry.key] = entry
    return found
