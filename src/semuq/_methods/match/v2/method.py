"""The score: one minus how far the answer and the samples agree on what was asked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from operator import mul
from statistics import fmean
from typing import Any
from zlib import crc32

import numpy as np

from semuq._codes import Flag
from semuq._errors import InputError
from semuq._methods.base import Measure, Method, Setup
from semuq._methods.match.v2 import explanation
from semuq._methods.match.v2.claims import Comparison
from semuq._methods.match.v2.reading import Depth, Readers
from semuq._methods.match.v2.replies import AT_ONCE, TRUST, Replies
from semuq._methods.match.v2.structured import StructuredOptions, measure_structured
from semuq._models.encoders.tuned import cores
from semuq._models.reader.labels import ANSWER, NO_CLAIM, REFUSAL
from semuq._models.reader.quick import TABLE
from semuq._models.reader.readings import Floats
from semuq._results import Explanation, Span
from semuq._rows import Row
from semuq._support import Lazy

_ANSWER_SHARE = 0.85  # how much the answer's backing counts, against the samples' consistency
_MOST_STAND_INS = 3
_MOST_THREADS = 4  # one short text is too little work for more


@dataclass(frozen=True, slots=True, kw_only=True)
class Options(StructuredOptions):
    reader: Depth = "deep"


class Match(Method):
    name = "match"
    version = 2
    uses_answer = finds_refusals = holds_gil = one_scale = takes_calls = True
    model = "embedder"

    def __init__(self, setup: Setup) -> None:
        self._options = options = setup.parse_options(Options)
        name = TABLE if setup.embedder is None else setup.embedder
        if not isinstance(name, str) or name.startswith("openai:"):
            raise InputError(
                "match reads a model's token table, so its embedder must be a hub id or a folder; "
                "use the method seu with any other encoder"
            )
        table = self._table = name.removeprefix("st:")
        threads = min(setup.threads or cores(), _MOST_THREADS)
        self._readers = Lazy(lambda: Readers(options.reader, table, threads))

    def settings(self) -> dict[str, Any]:
        options = asdict(self._options) | {"ignore": list(self._options.ignored())}
        return {"embedder": self._table, "options": options}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        return [self._measure(row, explain) for row in rows]

    def focus(self, question: str | None, text: str) -> tuple[Span, ...]:
        """The parts of a text that answer the question: none where it has no single answer."""
        return explanation.focus(Replies(self._readers.get(), question, [text]))

    def _disagreement(
        self, question: str | None, answer: str, others: Sequence[str]
    ) -> list[float]:
        texts = _in_order(answer, Counter(others))
        replies = Replies(self._readers.get(), question, texts)
        replies.kinds = [ANSWER] * len(texts)  # in a field, an apology or a greeting is content
        doubts = dict(zip(texts, (1 - replies.agreement[0]).tolist(), strict=True))
        return [round(doubts[text], 6) for text in others]

    def _measure(self, row: Row, explain: bool) -> Measure:
        if structured := measure_structured(row, self._options, self._disagreement, explain):
            return structured
        readers, tally = self._readers.get(), Counter(row.samples)
        texts = _in_order(row.answer, tally)
        counts = [tally[text] for text in texts]
        # Without an answer the first sample stands in for it, and cannot back itself.
        replies = Replies(readers, row.question, texts, [counts[0] - (not row.answer), *counts[1:]])
        claims = None
        if row.answer == "":
            agreed = 0.0
        elif replies.is_open and replies.kinds[0] != REFUSAL:
            claims = _compare_claims(readers, row, replies.texts, explain)
            agreed = 1 - claims.uncertainty
        elif len(replies.texts) == 1:
            agreed = TRUST[replies.kinds[0]]
        else:
            support = _support(replies.agreement, counts)
            agreed = sum(map(mul, support, counts)) / len(row.samples)
            if row.answer:
                backing = _backing(replies, counts)
                agreed = backing**_ANSWER_SHARE * max(agreed, 0) ** (1 - _ANSWER_SHARE)
        why = _explain(readers, row, replies, counts, claims) if explain else None
        return Measure(round(max(1 - agreed, 0.0), 6), _flags(row, replies.kinds, counts), why)


def _in_order(answer: str | None, tally: Counter[str]) -> list[str]:
    """The distinct texts: the answer, then the commonest. The samples' own order plays no part."""
    texts = {*tally, answer} if answer else tally
    return sorted(texts, key=lambda t: (t != answer, -tally[t], crc32(t.encode()), t))


def _compare_claims(readers: Readers, row: Row, texts: Sequence[str], explain: bool) -> Comparison:
    """Without an answer, a few samples take its place in turn."""
    if row.answer:
        return readers.claims.compare(row.question, row.answer, row.samples, explain)
    doubts = []
    for text in texts[:_MOST_STAND_INS]:
        others = list(row.samples)
        others.remove(text)
        doubts.append(readers.claims.compare(row.question, text, others).uncertainty)
    return Comparison(fmean(doubts))


def _explain(
    readers: Readers, row: Row, replies: Replies, counts: list[int], claims: Comparison | None
) -> Explanation:
    groups = explanation.groups(row, replies, _support(replies.agreement, counts))
    consensus = explanation.consensus(groups, replies)
    if not row.answer:
        return Explanation(groups, consensus)
    if claims:
        return Explanation(groups, consensus, claims.unsupported, claims.sentences)
    focus = explanation.focus(replies)
    sentences = readers.claims.compare(row.question, row.answer, row.samples, True).sentences
    holding = {s for s in sentences for span in focus if s.start <= span.start < s.end}
    if len(holding) == 1:  # it is as doubtful as the answer, and the others are claims
        doubt = round(1 - _backing(replies, counts), 6)
        sentences = tuple(replace(s, uncertainty=doubt) if s in holding else s for s in sentences)
    return Explanation(groups, consensus, explanation.disputed(replies, counts), sentences, focus)


def _backing(replies: Replies, counts: list[int]) -> float:
    """The first text's mean agreement with the samples."""
    return float(sum(map(mul, replies.agreement[0].tolist(), counts)) / sum(counts))


def _support(agreement: Floats, counts: list[int]) -> list[float]:
    """Each text's mean agreement with the samples, leaving out one copy of its own."""
    total = sum(counts) - 1
    if len(counts) <= AT_ONCE:
        rows = enumerate(agreement.tolist())
        return [(sum(map(mul, row, counts)) - row[text]) / total for text, row in rows]
    known, own, each = ~np.isnan(agreement), agreement.diagonal(), np.array(counts, np.float32)
    others = (np.where(known, agreement, 0) @ each - own * each) / (known @ each - each)
    support: list[float] = (((each - 1) * own + (total + 1 - each) * others) / total).tolist()
    return support


def _flags(row: Row, kinds: list[int], counts: list[int]) -> tuple[Flag, ...]:
    def mostly(kind: int) -> bool:
        return kind in kinds and 2 * sum(compress(counts, [k == kind for k in kinds])) > sum(counts)

    refused = mostly(REFUSAL) or (bool(row.answer) and kinds[0] == REFUSAL)
    idle = row.answer != "" and kinds[0] == NO_CLAIM and mostly(NO_CLAIM)
    return (Flag.REFUSED,) * refused + (Flag.NO_CLAIM,) * idle
