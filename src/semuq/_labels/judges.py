"""Is an answer right? Judges compare it with the accepted answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from semuq._batch.journal import Journal, digest
from semuq._errors import InputError
from semuq._labels.math_match import math_match
from semuq._labels.string_match import calls_text, string_match
from semuq._replies import is_blank
from semuq._rows import parse_row


class Case(NamedTuple):
    answer: str
    gold: tuple[str, ...]


class Verdict(NamedTuple):
    """`correct` is None where there is no verdict, and `why` then says what went wrong.

    A verdict that `failed` may succeed on another try, so it is not stored. A `blank` one was
    never asked for.
    """

    correct: bool | None
    why: str | None = None
    failed: bool = False
    blank: bool = False


class Judge(Protocol):
    @property
    def settings(self) -> dict[str, Any]:
        """All that a verdict depends on, with the judge's name under "judge"."""

    def run(self, cases: Sequence[Case], keep: Callable[[Case, Verdict], None]) -> None:
        """Hand each verdict to `keep` as soon as it is known, in any order."""


@dataclass(frozen=True)
class RuleJudge:
    """A judge that is a function of the answer and the accepted answers."""

    name: str
    rule: Callable[[str, Sequence[str]], bool | None]

    @property
    def settings(self) -> dict[str, Any]:
        return {"judge": self.name, "version": 2}

    def run(self, cases: Sequence[Case], keep: Callable[[Case, Verdict], None]) -> None:
        for case in cases:
            correct = self.rule(*case)
            if correct is None:
                keep(case, Verdict(None, f"the {self.name} judge gave no verdict"))
            elif correct in (True, False):
                keep(case, Verdict(bool(correct)))
            else:
                raise InputError(f"a judge must return True, False or None, not {correct!r:.40}")


def verdicts(judge: Judge, cases: Sequence[Case], journal: Journal | None = None) -> list[Verdict]:
    """One verdict a case. Repeats, blank answers and what `journal` holds cost nothing."""
    known: dict[Case, Verdict] = {}
    for case in cases:
        if is_blank(case.answer):
            known[case] = Verdict(False)
        elif journal is not None and (stored := journal.get(digest(case))):
            known[case] = Verdict(stored["correct"], stored["why"])

    def keep(case: Case, verdict: Verdict) -> None:
        known[case] = verdict
        if journal is not None and not verdict.failed:
            entry = {**case._asdict(), "correct": verdict.correct, "why": verdict.why}
            journal.put(digest(case), entry)

    if waiting := [case for case in dict.fromkeys(cases) if case not in known]:
        judge.run(waiting, keep)
    return [known[case] for case in cases]


def answer_text(answer: Any) -> str | None:
    """What a judge reads: the final text without its thinking, or the tool calls as JSON."""
    try:
        row = parse_row({"answer": answer})
    except InputError:
        return None
    return calls_text(row.answer_calls) if row.answer_calls else row.answer


STRING_JUDGE = RuleJudge("string", string_match)
RULE_JUDGES = {"string": STRING_JUDGE, "math": RuleJudge("math", math_match)}
