"""The score: one minus how far the answer and the samples agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any
from zlib import crc32

from semuq._errors import InputError
from semuq._methods.base import Measure, Method, NoOptions, Setup
from semuq._methods.match.v1 import explanation
from semuq._methods.match.v1.refusals import without_declining
from semuq._methods.match.v1.replies import Reader, Reply
from semuq._methods.match.v1.vocabulary import Vocabulary
from semuq._methods.match.v1.words import Words
from semuq._models.table import Table
from semuq._rows import Row
from semuq._support import Lazy

DEFAULT_TABLE = "sentence-transformers/all-MiniLM-L6-v2"
ANSWER_SHARE = 0.7  # how much the answer's backing counts, against the samples' consistency
_PARTNERS = 16


class Match(Method):
    name = "match"
    version = 1
    uses_answer = finds_refusals = holds_gil = True
    model = "embedder"

    def __init__(self, setup: Setup) -> None:
        setup.parse_options(NoOptions)
        name = DEFAULT_TABLE if setup.embedder is None else setup.embedder
        if not isinstance(name, str) or name.startswith("openai:"):
            raise InputError(
                "match reads a model's token table, so its embedder must be a hub id or a folder; "
                "use the method seu with any other encoder"
            )
        table = self._table = name.removeprefix("st:")
        self._vocabulary = Lazy(lambda: Vocabulary(Words(Table(table)).token))

    def settings(self) -> dict[str, Any]:
        return {"embedder": self._table}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        return [self._measure(row, explain) for row in rows]

    def _measure(self, row: Row, explain: bool) -> Measure:
        vocabulary = self._vocabulary.get()
        texts = {*row.samples, row.answer} if row.answer else set(row.samples)
        unanimous = len(texts) == 1 and row.answer != ""
        if unanimous and not explain and without_declining(*texts) is None:
            return Measure(0.0)
        reader = Reader(vocabulary, row.question)
        replies = reader.replies(texts)
        counts = Counter(sorted(row.samples))
        support = _support(counts, replies)
        agreed = sum(n * support[text] for text, n in counts.items()) / len(row.samples)
        refused = 2 * sum(not replies[text].trust for text in row.samples) > len(row.samples)
        if row.answer:
            answer = replies[row.answer]
            backing = sum(n * answer.agreement(replies[text]) for text, n in counts.items())
            agreed = (backing / len(row.samples)) ** ANSWER_SHARE * agreed ** (1 - ANSWER_SHARE)
            refused = refused or not answer.trust
        elif row.answer == "":
            agreed = 0.0
        why = explanation.explain(row, reader, replies, support) if explain else None
        return Measure(round(1 - agreed, 9), ("refused",) * refused, why)


def _support(counts: Mapping[str, int], replies: Mapping[str, Reply]) -> dict[str, float]:
    """Each distinct sample's mean agreement with the other samples."""
    agreed, compared = dict.fromkeys(counts, 0.0), dict.fromkeys(counts, 0)
    for one, other in _pairs(counts):
        value = replies[one].agreement(replies[other])
        agreed[one] += counts[other] * value
        agreed[other] += counts[one] * value
        compared[one] += counts[other]
        compared[other] += counts[one]
    total = sum(counts.values())
    return {
        text: ((n - 1) * replies[text].trust + (total - n) * agreed[text] / (compared[text] or 1))
        / (total - 1)
        for text, n in counts.items()
    }


def _pairs(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Every pair of distinct texts or, to keep the cost linear, a fixed scattering of them."""
    if len(counts) <= 2 * _PARTNERS:
        return list(combinations(counts, 2))
    ring = sorted(counts, key=lambda text: crc32(text.encode()))
    return [
        (text, ring[i - step]) for i, text in enumerate(ring) for step in range(1, _PARTNERS + 1)
    ]
