"""The meaning cases in `meaning/`, as rows to score."""

from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    kind: str
    question: str
    statement: str
    reworded: str
    reworded_again: str
    other: str

    def rows(self):
        """Six samples that only reword the statement, and six split between it and the other.

        The split row repeats its two texts, so it is the less varied of the two in wording.
        """
        same = [self.statement, self.reworded, self.reworded_again] * 2
        split = [self.statement, self.other] * 3
        return [{"samples": samples, "question": self.question} for samples in (same, split)]


def read_cases(name):
    lines = (Path(__file__).parent / "meaning" / f"{name}.txt").read_text("utf-8").splitlines()
    return [Case(*map(str.strip, line.split("|"))) for line in lines if not line.startswith("#")]
