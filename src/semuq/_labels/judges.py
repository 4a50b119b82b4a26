"""Is an answer right? Judges compare it with the accepted answers."""

import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from semuq._batch.journal import Journal, digest
from semuq._errors import InputError
from semuq._replies import is_blank
from semuq._support import extra

_THOUSANDS_OR_APOSTROPHE = re.compile(r"(?<=\d),(?=\d{3}\b)|['’]")
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_LATIN_ACCENT = re.compile(r"[\u0300-\u036f]")
# A number keeps its sign and decimals: 5 is neither -5 nor 3.5.
_WORD = re.compile(r"(?:(?<![\w-])-)?\d+(?:\.\d+)*|[^\s\d.-]+")
_ARTICLES = {"a", "an", "the"}


class Case(NamedTuple):
    answer: str
    gold: tuple[str, ...]


class Verdict(NamedTuple):
    """`correct` is None where there is no verdict, and `why` then says what went wrong.

    A verdict that `failed` may succeed on another try, so it is not stored.
    """

    correct: bool | None
    why: str | None = None
    failed: bool = False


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
        return {"judge": self.name, "version": 1}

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


def string_match(answer: str, gold: Sequence[str]) -> bool | None:
    """Whether an accepted answer occurs as whole words, apart from case, accents and articles."""
    words = _words(answer)
    text, bare = (f" {' '.join(kept)} " for kept in (words, _without_articles(words)))
    references = [found for found in map(_words, gold) if found]
    if not references:
        return answer.strip() in map(str.strip, gold)
    for reference in references:
        content = _without_articles(reference)
        # A reference such as the option letter "A" would be found in most sentences.
        if f" {' '.join(content)} " in bare if content else text == f" {' '.join(reference)} ":
            return True
    return False


def _words(text: str) -> list[str]:
    text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    text = _THOUSANDS_OR_APOSTROPHE.sub("", unicodedata.normalize("NFC", text)).replace("−", "-")
    # Combining marks are kept: in Indic scripts they are the vowels.
    text = "".join(c if c in ".-" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return _WORD.findall(_UNSPACED.sub(r" \1 ", text))


def _without_articles(words: list[str]) -> list[str]:
    return [word for word in words if word not in _ARTICLES]


def math_match(answer: str, gold: Sequence[str]) -> bool | None:
    """Whether the answer's final result equals an accepted one, by math-verify."""
    with extra("eval", "The math judge"):
        from math_verify import parse, verify

    # math-verify's time limit is a signal, which only the main thread may set.
    seconds = 5 if threading.current_thread() is threading.main_thread() else None
    # A reference is usually bare LaTeX, which is read whole only inside delimiters.
    references = [
        parse(
            text if re.search(r"(?<!\\)\$|\\boxed", text) else f"${text}$", parsing_timeout=seconds
        )
        for text in gold
    ]
    if not any(references):
        return None
    result = parse(answer, parsing_timeout=seconds)
    return any(verify(reference, result, timeout_seconds=seconds) for reference in references)


STRING_JUDGE = RuleJudge("string", string_match)
RULE_JUDGES = {"string": STRING_JUDGE, "math": RuleJudge("math", math_match)}
