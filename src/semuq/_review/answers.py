"""The answers of a file that may still be growing, in the order in which to label them."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from semuq._errors import InputError
from semuq._files.columns import Layout
from semuq._files.record import Record
from semuq._labels.labelled import Labelled, read_verdicts
from semuq._scorer import Scorer, method_of

Order = Literal["random", "doubtful"]
_REST = 20  # reading a busy file again takes at most one part in this many of the time


class Answers:
    """`order` maps each distinct answer's key to its row in `labelled`, first to be shown first."""

    def __init__(self, path: Path, scorer: Scorer, layout: Layout, order: Order) -> None:
        if not path.exists():
            raise InputError(f"{path}: there is no such file")
        self._path, self._scorer, self._layout, self._by = path, scorer, layout, order
        self._doubts: dict[str, float] = {}
        self._trouble: str | None = None
        self._read()

    def refresh(self) -> None:
        """Where the file cannot be read again, the rows read before still stand."""
        try:
            if time.monotonic() >= self._rested and self._stamp() != self._seen:
                self._read()
                self._trouble = None
        except (InputError, OSError) as error:
            self._trouble = f"The file could not be read again, so new rows are not shown: {error}"

    def notes(self) -> Iterator[str]:
        if self._trouble:
            yield self._trouble
        if self._unreadable:
            yield self._unreadable

    def _stamp(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def _read(self) -> None:
        began, self._seen = time.monotonic(), self._stamp()
        methods = [method_of(self._scorer)]
        labelled = read_verdicts(self._path, methods, self._layout, None, default_judge=False)
        order = {labelled.keys[index]: index for index in labelled.reviewed([]).queue()}
        if self._by == "doubtful":
            order = self._most_doubtful_first(labelled, order)
        self.labelled, self.order = labelled, order
        self._unreadable = _unreadable(labelled)
        self._rested = began + _REST * (time.monotonic() - began)

    def _most_doubtful_first(self, labelled: Labelled, order: dict[str, int]) -> dict[str, int]:
        """Rows without a score come last, since a file may have many that no method can read."""
        new = [key for key in order if key not in self._doubts]
        results = self._scorer.score_many(labelled.records[order[key]].fields for key in new)
        for key, result in zip(new, results, strict=True):
            self._doubts[key] = -1 if result.uncertainty is None else result.uncertainty
        return dict(sorted(order.items(), key=lambda item: -self._doubts[item[0]]))


def row_name(record: Record) -> str:
    """How a person finds the row in the file."""
    given = record.fields.get("id")
    return record.place if given is None else f"{record.place}, id {given}"


def _unreadable(labelled: Labelled) -> str | None:
    """The last row is spared: it may be half written."""
    faults = [f"{one.place}: {one.error}" for one in labelled.records[:-1] if not one.fields]
    if not faults:
        return None
    return f"Rows that cannot be read are left out: {len(faults):,} (the first: {faults[0]})."
