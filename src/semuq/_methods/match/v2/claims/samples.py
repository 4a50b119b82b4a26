"""Compare the claims of an answer with other samples, where a request has no single answer."""

from collections.abc import Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np

from semuq._methods.match.v2.claims.chatter import asserts
from semuq._methods.match.v2.claims.fitted import Features, coefficients, sigmoid, weighed
from semuq._methods.match.v2.claims.marks import marks
from semuq._methods.match.v2.claims.places import places, together
from semuq._methods.match.v2.claims.support import Claim, Floats, Index, Words
from semuq._results import Sentence, Span

_MOST_SAMPLES = 32


class Comparison(NamedTuple):
    uncertainty: float
    sentences: tuple[Sentence, ...] = ()
    unsupported: tuple[Span, ...] = ()


class Backing(NamedTuple):
    features: Features
    faults: Floats


class Claims:
    """Runs no transformer."""

    def __init__(self, reader: Words) -> None:
        self._reader = reader

    def compare(
        self, question: str | None, answer: str, samples: Sequence[str], explain: bool = False
    ) -> Comparison:
        """The uncertainty is the share of what the answer asserts that the samples do not back."""
        parts = places([answer])
        claims = [self._reader.claim(together([part])) for part in parts]
        backings = self.backings(question, claims, samples)
        doubts = [sigmoid(weighed(found.features, coefficients()["samples"])) for found in backings]
        asserted = np.array([asserts(claim) for claim in claims])
        shares = asserted * np.sqrt([claim.weights.sum() for claim in claims])
        uncertainty = round(float(shares @ doubts / max(shares.sum(), 0.5)), 6)
        if not explain:
            return Comparison(uncertainty)
        scores = (asserted * doubts).round(6).tolist()
        spans = (
            marks(answer, part, claim, backing.faults)
            for part, claim, backing, score in zip(parts, claims, backings, scores, strict=True)
            if score >= 0.5
        )
        sentences = (
            Sentence(answer[part.start : part.end], part.start, part.end, score)
            for part, score in zip(parts, scores, strict=True)
        )
        return Comparison(uncertainty, tuple(sentences), tuple(chain.from_iterable(spans)))

    def backings(
        self, question: str | None, claims: Sequence[Claim], samples: Sequence[str]
    ) -> list[Backing]:
        """What is measured of each claim. Of very many samples, an even spread is read."""
        if not claims:
            return []
        spread = sorted(samples)[:: -(-len(samples) // _MOST_SAMPLES)]
        texts = [[together([place]) for place in places([text])] or [""] for text in spread]
        index = Index(self._reader, list(chain.from_iterable(texts)))
        counts = np.array([len(sentences) for sentences in texts])
        asked = self._reader.claim(question or "")
        found = [_backing(claim, asked, index, counts) for claim in claims]
        # A sentence is less likely to hold where the rest of its answer does not.
        overall = fmean(backing.features["unbacked"] for backing in found)
        return [Backing(features | {"overall": overall}, faults) for features, faults in found]


def _backing(claim: Claim, asked: Claim, index: Index, counts: Floats) -> Backing:
    """Each word is looked for in all of each sample, and in the sample's closest sentence."""
    firsts = np.cumsum(counts) - counts
    weights = claim.weights * np.where(claim.among(asked), 0.2, 1)
    shares = weights / (weights.sum() + 1e-9)
    matches = index.matches(claim)
    closeness = shares @ matches
    order = np.lexsort((-closeness, np.repeat(np.arange(len(counts)), counts)))
    closest = order[firsts]
    anywhere = np.maximum.reduceat(matches, firsts, axis=1).mean(axis=1)
    there = matches[:, closest]
    phrased = np.logical_or.reduceat(index.phrases(claim), firsts, axis=1).mean(axis=1)
    faults = weights * (1 - anywhere) ** 3
    # Samples that say the same, but for a name, a number or a negation, contradict the claim.
    alike = closeness[closest] ** 2
    rivalled = (weights * (1 - anywhere))[:, None] * (1 - there) * alike
    denied = (index.negative[closest] != claim.negative) * alike
    features = {
        "unbacked": shares @ (1 - anywhere) ** 3,
        "amount": np.log1p(faults.sum()),
        "distance": 1 - closeness[closest].mean(),
        "nearest": 1 - closeness.max(),
        "unphrased": shares @ (1 - phrased) ** 3,
        "names": np.max(faults * claim.names, initial=0),
        "numbers": np.max(faults * claim.numbers, initial=0),
        "rivalled": np.max(rivalled.mean(axis=1) * (claim.names | claim.numbers), initial=0),
        "denied": denied.mean(),
    }
    return Backing(features, faults)
