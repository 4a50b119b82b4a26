"""Compare the claims of an answer with other samples, where a request has no single answer."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

import numpy as np

from semuq._methods.match.v2.claims.chatter import asserts
from semuq._methods.match.v2.claims.fitted import Features, coefficients, sigmoid, weighed
from semuq._methods.match.v2.claims.marks import marks
from semuq._methods.match.v2.claims.places import places, together
from semuq._methods.match.v2.claims.support import (
    QUESTION_CHARS,
    Claim,
    Floats,
    Index,
    Mask,
    Words,
    read_claims,
)
from semuq._models.reader.words import split
from semuq._results import Sentence, Span

_MOST_SAMPLES = 32  # of more, an even spread is read
_AT_ONCE = 16  # claims
_MOST_MENTIONS = 16
_NEGATORS = frozenset(
    """no not never cannot don’t doesn’t isn’t can’t won’t nicht kein keine nie pas jamais nunca não
    non niet не нет नहीं""".split()
)


class Comparison(NamedTuple):
    uncertainty: float
    sentences: tuple[Sentence, ...] = ()
    unsupported: tuple[Span, ...] = ()


class Claims:
    """Runs no transformer."""

    def __init__(self, reader: Words) -> None:
        self._reader = reader

    def compare(
        self, question: str | None, answer: str, samples: Sequence[str], explain: bool = False
    ) -> Comparison:
        """The uncertainty is the share of what the answer asserts that the samples do not back."""
        parts = read_claims(self._reader, answer)
        claims = [claim for _, claim in parts]
        if not claims:
            return Comparison(0.0)
        features, faults = self.backing(question, claims, samples)
        doubts = sigmoid(weighed(features, coefficients()["samples"]))
        asserted = np.array([asserts(claim) for claim in claims])
        shares = asserted * np.sqrt([claim.weights.sum() for claim in claims])
        uncertainty = round(float(shares @ doubts / max(shares.sum(), 0.5)), 6)
        if not explain:
            return Comparison(uncertainty)
        sentences: list[Sentence] = []
        spans: list[Span] = []
        scores = (asserted * doubts).round(6).tolist()
        for (place, claim), score, fault in zip(parts, scores, faults, strict=True):
            sentences.append(Sentence(answer[place.start : place.end], *place[1:3], score))
            spans += marks(answer, place, claim, fault) if score >= 0.5 else ()
        return Comparison(uncertainty, tuple(sentences), tuple(spans))

    def backing(
        self, question: str | None, claims: Sequence[Claim], samples: Sequence[str]
    ) -> tuple[Features, list[Floats]]:
        """What is measured of claims that have words, and each word's fault."""
        spread = sorted(samples)[:: -(-len(samples) // _MOST_SAMPLES)]
        texts = [_Sample(text) for text in spread]
        asked = self._reader.claim((question or "")[-QUESTION_CHARS:])
        blocks = [claims[at : at + _AT_ONCE] for at in range(0, len(claims), _AT_ONCE)]
        found = [
            _backing(self._reader, block, asked, [text.about(block) for text in texts])
            for block in blocks
        ]
        features = {name: np.concatenate([part[name] for part, _ in found]) for name in found[0][0]}
        # A sentence is less likely to hold where the rest of its answer does not, and least
        # of all after invented ones, on which it builds.
        features["overall"] = np.full(len(claims), features["distance"].mean())
        for name in ("unbacked", "numbers"):
            features[f"{name} so far"] = features[name].cumsum() / np.arange(1, len(claims) + 1)
        return features, [faults for _, part in found for faults in part]


class _Sample:
    def __init__(self, text: str) -> None:
        self._sentences = [together([place]) for place in places([text])] or [""]

    def about(self, claims: Sequence[Claim]) -> list[str]:
        """Of a long sample, the sentences that share most rare words, so that cost stays linear."""
        if len(self._sentences) <= 3 * _AT_ONCE:
            return self._sentences
        chosen = {0}
        for claim in claims:
            shared: dict[int, float] = defaultdict(float)
            for word in dict.fromkeys(split(f" {claim.text.lower()}")):
                mentions = self._mentions.get(word, ())
                for at in mentions[:_MOST_MENTIONS]:
                    shared[at] += 1 / len(mentions)
            chosen.update(nlargest(3, shared, key=shared.__getitem__))
        return [self._sentences[at] for at in sorted(chosen)]

    @cached_property
    def _mentions(self) -> dict[str, list[int]]:
        mentions = defaultdict(list)
        for at, sentence in enumerate(self._sentences):
            for word in set(split(f" {sentence.lower()}")):
                mentions[word].append(at)
        return mentions


def _backing(
    reader: Words, claims: Sequence[Claim], asked: Claim, samples: list[list[str]]
) -> tuple[Features, list[Floats]]:
    """Each word is looked for in all of each sample, and in the sample's closest sentence."""
    sentences = list(chain.from_iterable(samples))
    index, words = Index(reader, sentences), Claim.of_all(claims)
    counts, lengths = list(map(len, samples)), [len(claim.rows) for claim in claims]
    firsts, starts = np.cumsum(counts) - counts, np.cumsum(lengths) - lengths
    owners = np.repeat(np.arange(len(claims)), lengths)
    weights = words.importance(asked)
    shares = np.zeros((len(claims), len(owners)))
    shares[owners, np.arange(len(owners))] = weights / np.add.reduceat(weights, starts)[owners]

    matches = index.matches(words)
    missing = 1 - np.maximum.reduceat(matches, firsts, axis=1).mean(axis=1)
    unphrased = 1 - np.logical_or.reduceat(index.phrases(words), firsts, axis=1).mean(axis=1)
    faults = weights * missing**3
    closeness = shares @ matches
    closest = np.column_stack(
        [
            first + closeness[:, first:][:, :n].argmax(1)
            for first, n in zip(firsts, counts, strict=True)
        ]
    )
    closeness = np.take_along_axis(closeness, closest, axis=1)
    # Samples that say the same, but for a name, a number or a negation, contradict the claim.
    replaced = (1 - np.take_along_axis(matches, closest[owners], axis=1)) * closeness[owners] ** 2
    rivalled = weights * missing * replaced.mean(axis=1) * (words.names | words.numbers)
    negative = _negative([claim.text for claim in claims])
    denied = (_negative(sentences)[closest] != negative[:, None]) * closeness**2
    features = {
        "unbacked": shares @ missing**3,
        "distance": 1 - closeness.mean(axis=1),
        "nearest": 1 - closeness.max(axis=1),
        "unphrased": shares @ unphrased**3,
        "names": np.maximum.reduceat(faults * words.names, starts),
        "numbers": np.maximum.reduceat(faults * words.numbers, starts),
        "rivalled": np.maximum.reduceat(rivalled, starts),
        "denied": denied.mean(axis=1),
    }
    return features, np.split(faults, starts[1:])


def _negative(texts: Sequence[str]) -> Mask:
    return np.array(
        [
            "不" in text or "n't" in text or not _NEGATORS.isdisjoint(text.lower().split())
            for text in texts
        ]
    )
