"""How unsure the LLM was of its own answer, from the log-probabilities of its tokens."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from statistics import fmean
from typing import Any, Literal

from semuq._codes import Flag, Reason
from semuq._methods.base import Measure, Method, Setup
from semuq._methods.gnll import lacks_logprobs
from semuq._methods.match.v2.method import Match, Options
from semuq._methods.match.v2.structured import Malformed, Part, TooLarge, structured_parts
from semuq._replies import Token
from semuq._results import Explanation, Field, Span
from semuq._rows import Row

_WEAKEST = 3  # tokens whose probabilities are multiplied, enough for a name or a number
_FREE_LENGTH = 4  # beyond so many tokens, some are weak by the choice of words alone
_COMMENT_WEIGHT = 0.2  # of the surprise of a field such as "reason"
_FILLER_WEIGHT = 0.25  # the most that doubt outside the focus adds
_SPACE_MARKS = str.maketrans("▁ĠĊ", "  \n")  # as tokenizers write white space


@dataclass(frozen=True, slots=True, kw_only=True)
class LogprobOptions(Options):
    """
    Attributes:
        score: "focus" weighs the words that answer the question, or each JSON field. The others
            are the usual white-box scores over all tokens.
    """

    score: Literal["focus", "lowest", "mean", "margin", "entropy"] = "focus"


class Logprob(Method):
    name = "logprob"
    version = 1
    min_samples = 0
    uses_answer = uses_logprobs = uses_tokens = one_scale = holds_gil = True

    def __init__(self, setup: Setup) -> None:
        self._options = setup.parse_options(LogprobOptions)
        reading = {name: value for name, value in setup.options.items() if name != "score"}
        self._reader = Match(replace(setup, options=reading))

    def settings(self) -> dict[str, Any]:
        settings = self._reader.settings()
        return settings | {"options": asdict(self._options) | settings["options"]}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        return [lacks_logprobs(row, self.name) or self._measure(row, explain) for row in rows]

    def _measure(self, row: Row, explain: bool) -> Measure:
        tokens = row.answer_tokens or [Token("", logprob) for logprob in row.answer_logprobs or ()]
        answer = _Answer(row.answer or "", tokens)
        if self._options.score != "focus":
            return _white_box(answer, self._options.score, explain)
        try:
            parts = self._parts(row) if answer.is_placed else []
        except Malformed:
            return Measure(1.0, (Flag.MALFORMED,), answer.explanation([]) if explain else None)
        except TooLarge as error:
            return Measure(None, reason=Reason.TOO_LARGE, message=str(error))
        whole = _doubt(answer.surprises)
        doubts = [answer.doubt(part) for part in parts]
        worst = max(doubts, default=whole)
        value = worst + (1 - worst) * _FILLER_WEIGHT * whole * bool(parts)
        why = answer.explanation(list(zip(parts, doubts, strict=True))) if explain else None
        return Measure(round(value, 6), explanation=why)

    def _parts(self, row: Row) -> list[Part]:
        if (parts := structured_parts(row, self._options)) is not None:
            return parts
        return [Part(s.start, s.end) for s in self._reader.focus(row.question, row.answer or "")]


class _Answer:
    """An answer's tokens and, where their texts spell it, the place of each."""

    def __init__(self, text: str, tokens: Sequence[Token]) -> None:
        self.text = text
        # White space is left out, since providers and the reader of replies each trim it.
        letters = [place for place, character in enumerate(text) if not character.isspace()]
        wanted = "".join(text.split())
        pieces = ["".join(token.text.split()) for token in tokens]
        if wanted not in "".join(pieces):
            pieces = ["".join(token.text.translate(_SPACE_MARKS).split()) for token in tokens]
        offset = "".join(pieces).rfind(wanted)
        self.is_placed = bool(wanted) and offset >= 0
        self.tokens = list(tokens)
        self._starts: list[int] = []
        self._ends: list[int] = []
        if self.is_placed:
            self.tokens = []
            for token, piece, end in zip(tokens, pieces, accumulate(map(len, pieces)), strict=True):
                # A token with no letters, as the first bytes of a character, goes with the next.
                first = end - len(piece) - offset
                last = max(first, end - offset - 1)
                if last >= 0 and first < len(letters):
                    self.tokens.append(token)
                    self._starts.append(letters[max(first, 0)])
                    self._ends.append(letters[min(last, len(letters) - 1)] + 1)
        self.surprises = [_surprise(token) for token in self.tokens]

    def doubt(self, part: Part) -> float:
        surprises = [self.surprises[place] for place in self._within(part)]
        return _doubt(surprises, _COMMENT_WEIGHT if part.is_comment else 1)

    def explanation(self, doubts: Sequence[tuple[Part, float]]) -> Explanation:
        """Marks fall on the weakest words of each doubtful part."""
        whole = [(Part(0, len(self.text)), _doubt(self.surprises))] * self.is_placed
        marks = {
            span for part, doubt in doubts or whole if doubt >= 0.5 for span in self._weak(part)
        }
        return Explanation(
            (),
            self.text,
            tuple(sorted(marks, key=lambda span: span.start)),
            focus=tuple(self._span(part.start, part.end) for part, _ in doubts),
            fields=tuple(
                Field(part.path, part.value, round(doubt, 6))
                for part, doubt in doubts
                if part.path is not None
            ),
        )

    def _within(self, part: Part) -> range:
        return range(bisect_right(self._ends, part.start), bisect_left(self._starts, part.end))

    def _weak(self, part: Part) -> list[Span]:
        weakest = heapq.nlargest(_WEAKEST, self._within(part), key=self.surprises.__getitem__)
        spans = []
        for place in weakest:
            if 2 * self.surprises[place] >= self.surprises[weakest[0]]:
                start, end = max(self._starts[place], part.start), min(self._ends[place], part.end)
                while start > part.start and _joins(self.text[start - 1 : start + 1]):
                    start -= 1
                while end < part.end and _joins(self.text[end - 1 : end + 1]):
                    end += 1
                spans.append(self._span(start, end))
        return spans

    def _span(self, start: int, end: int) -> Span:
        return Span(self.text[start:end], start, end)


def _joins(pair: str) -> bool:
    """Whether two characters belong to one word, in a script that has spaces."""
    return all(c < "\u0e00" and (c.isalnum() or c >= "\u0300") for c in pair)


def _surprise(token: Token) -> float:
    """Minus the log-probability, where "Yes", " yes" and " Yes" count as one token."""
    word = token.text.strip().casefold()
    rivals = zip(token.rivals, token.top, strict=False)
    alike = [math.exp(logprob) for text, logprob in rivals if text.strip().casefold() == word]
    together = math.log(total) if word and (total := sum(alike)) else -math.inf
    return max(-max(token.logprob, together), 0.0)


def _doubt(surprises: Sequence[float], weight: float = 1) -> float:
    """One minus the joint probability of the weakest tokens, with an allowance for length."""
    allowance = 1 + math.log(max(len(surprises) / _FREE_LENGTH, 1)) / 2
    return 1 - math.exp(-weight * sum(heapq.nlargest(_WEAKEST, surprises)) / allowance)


def _white_box(answer: _Answer, score: str, explain: bool) -> Measure:
    logprobs = [token.logprob for token in answer.tokens]
    if score in ("lowest", "mean"):
        value = 1 - math.exp(min(logprobs) if score == "lowest" else fmean(logprobs))
    elif tops := [sorted(token.top, reverse=True) for token in answer.tokens if token.top[1:]]:
        value = fmean(map(_lack_of_margin if score == "margin" else _entropy, tops))
    else:
        message = f"the score {score!r} needs each token's 'top_logprobs', at least two of them"
        return Measure(None, reason=Reason.NO_LOGPROBS, message=message)
    return Measure(round(value, 6), explanation=answer.explanation([]) if explain else None)


def _lack_of_margin(top: Sequence[float]) -> float:
    return 1 - math.exp(top[0]) + math.exp(top[1])


def _entropy(top: Sequence[float]) -> float:
    """Of the likeliest tokens among themselves, as a share of the most that it can be."""
    weights = [math.exp(logprob - top[0]) for logprob in top]
    shares = [weight / sum(weights) for weight in weights if weight]
    return -sum(share * math.log(share) for share in shares) / math.log(len(top)) + 0.0
