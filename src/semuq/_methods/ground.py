"""`ground`: how far the passages support an answer, with no samples and no call to an LLM."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from semuq._codes import Flag, Reason
from semuq._errors import InputError
from semuq._methods.base import Measure, Method, Setup
from semuq._methods.match.v2.claims import Grounder, Words
from semuq._models.reader.quick import TABLE
from semuq._models.table import Table
from semuq._models.verifier.pairs import BASE
from semuq._results import Explanation
from semuq._rows import Row
from semuq._support import Lazy

MAX_ANSWER_CHARS = 30_000


@dataclass(frozen=True, slots=True)
class GroundOptions:
    """`reader="fast"` compares words alone, and never runs a transformer."""

    reader: Literal["full", "fast"] = "full"


class Ground(Method):
    name = "ground"
    version = 1
    min_samples = 0
    uses_answer = needs_answer = needs_context = one_scale = True

    def __init__(self, setup: Setup) -> None:
        self._options = setup.parse_options(GroundOptions)
        self._setup = setup
        if not isinstance(setup.embedder, str | None) or not isinstance(setup.nli, str | None):
            raise InputError(
                f"ground is fitted to two models: 'embedder' may only name a copy of {TABLE}, "
                f"and 'nli' a copy of {BASE}"
            )
        self._table, self._verifier = setup.embedder or TABLE, setup.nli or BASE
        self._precision = setup.precision or "int8"
        self._grounder = Lazy(self._load)

    def settings(self) -> dict[str, Any]:
        settings = {"embedder": self._table, "options": asdict(self._options)}
        if self._options.reader == "fast":
            return settings
        return settings | {"nli": self._verifier, "precision": self._precision}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        return [_too_large(row) or self._measure(row, explain) for row in rows]

    def _measure(self, row: Row, explain: bool) -> Measure:
        found = self._grounder.get().check(row.question, row.answer or "", row.passages, explain)
        explanation = Explanation((), "", found.unsupported, found.sentences) if explain else None
        return Measure(found.uncertainty, () if found.asserts else (Flag.NO_CLAIM,), explanation)

    def _load(self) -> Grounder:
        reader = Words(Table(self._table))
        if self._options.reader == "fast":
            return Grounder(reader, None)
        from semuq._models.verifier.runner import Verifier

        return Grounder(
            reader, Verifier(self._verifier, self._precision, self._setup.threads).verify
        )


def _too_large(row: Row) -> Measure | None:
    """The passages have only the limit of every text in a row."""
    if (length := len(row.answer or "")) <= MAX_ANSWER_CHARS:
        return None
    message = f"the answer has {length:,} characters, and ground reads at most {MAX_ANSWER_CHARS:,}"
    return Measure(None, reason=Reason.TOO_LARGE, message=message)
