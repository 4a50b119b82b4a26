"""G-NLL: minus the log-probability of the greedy answer. It needs no samples and no model."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from semuq._codes import Reason
from semuq._methods.base import Measure, Method, Setup
from semuq._rows import Row


@dataclass(frozen=True, slots=True)
class GNLLOptions:
    likelihood: Literal["sum", "mean"] = "sum"


class GNLL(Method):
    name = "gnll"
    version = 1
    title = "G-NLL"
    min_samples = 0
    uses_answer = uses_logprobs = True

    def __init__(self, setup: Setup) -> None:
        self._options = setup.parse_options(GNLLOptions)

    def settings(self) -> dict[str, Any]:
        return {"options": asdict(self._options)}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        return [lacks_logprobs(row, self.name) or self._measure(row) for row in rows]

    def _measure(self, row: Row) -> Measure:
        logprobs = row.answer_logprobs or ()
        length = len(logprobs) if self._options.likelihood == "mean" else 1
        return Measure(abs(math.fsum(logprobs)) / length)


def lacks_logprobs(row: Row, method: str) -> Measure | None:
    """Why the answer's log-probabilities give no score, if they do not."""
    if not row.answer_logprobs:
        message = f"{method} needs 'answer_logprobs', the answer's token log-probabilities"
        return Measure(None, reason=Reason.NO_LOGPROBS, message=message)
    if row.answer == "":
        # A model can be very sure of saying nothing.
        return Measure(None, reason=Reason.EMPTY_ANSWER, message="the answer is empty")
    return None
