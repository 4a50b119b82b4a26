"""Check the claims of an answer against the passages that it should rest on."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from semuq._methods.match.v2.claims.chatter import asserts
from semuq._methods.match.v2.claims.evidence import Evidence, Passages
from semuq._methods.match.v2.claims.fitted import Features, coefficients, sigmoid, weighed
from semuq._methods.match.v2.claims.marks import marks
from semuq._methods.match.v2.claims.places import Place, sentences, together
from semuq._methods.match.v2.claims.support import QUESTION_CHARS, Claim, Floats, Words, read_claims
from semuq._methods.match.v2.claims.values import compare_values
from semuq._models.verifier.pairs import CONTRADICTED, INVENTED, NO_CLAIM, SUPPORTED, Pair, Verdict
from semuq._results import Sentence, Source, Span

Verify = Callable[[Sequence[Pair]], list[Verdict]]

SHARPNESS = 2.0  # the answer's logit is a soft maximum of its claims'; the sharper, the harder
_SURELY_CHATTER = 0.04  # below this chance of asserting something, the verifier is spared


class Finding(NamedTuple):
    """What is measured of one sentence. `faults` has an entry for each of its words."""

    place: Place
    claim: Claim
    evidence: Evidence
    pair: Pair
    features: Features
    faults: Floats
    asserted: float
    contradicted: bool = False


class Grounding(NamedTuple):
    uncertainty: float
    asserts: bool
    sentences: tuple[Sentence, ...] = ()
    unsupported: tuple[Span, ...] = ()


class Grounder:
    """Without `verify` it compares words alone, and runs no transformer."""

    def __init__(self, reader: Words, verify: Verify | None) -> None:
        self._reader, self._verify = reader, verify

    def check(
        self, question: str | None, answer: str, passages: Sequence[str], explain: bool = False
    ) -> Grounding:
        """The uncertainty is that of the least supported claim, or a little more for several."""
        findings = self.findings(question, answer, passages)
        weights = coefficients()["words" if self._verify is None else "verifier"]
        asserted = np.array([finding.asserted for finding in findings])
        doubts = asserted * sigmoid(np.array([weighed(f.features, weights) for f in findings]))
        odds = np.sum((doubts / (1 - doubts + 1e-9)) ** SHARPNESS) ** (1 / SHARPNESS)
        uncertainty = round(float(odds / (1 + odds)), 6)
        any_claim = uncertainty >= 0.5 or bool((asserted >= 0.5).any())
        if not explain:
            return Grounding(uncertainty, any_claim)
        # Doubts that only together pass the cut are shown where they are greatest.
        at_fault = doubts >= (min(0.5, doubts.max()) if uncertainty >= 0.5 else 0.5)
        scored, spans = [], []
        for finding, doubt, faulty in zip(findings, doubts, at_fault, strict=True):
            _, start, end, *_ = finding.place
            source = _source(finding, bool(faulty), passages)
            scored.append(Sentence(answer[start:end], start, end, round(float(doubt), 6), source))
            if faulty:
                spans.append(marks(answer, finding.place, finding.claim, finding.faults))
        return Grounding(uncertainty, any_claim, tuple(scored), tuple(chain(*spans)))

    def findings(self, question: str | None, answer: str, passages: Sequence[str]) -> list[Finding]:
        asked = self._reader.claim(_asked(question or "", passages))
        searched = Passages(self._reader, passages, asked)
        found = [
            _by_words(place, claim, searched.evidence(claim), asked)
            for place, claim in read_claims(self._reader, answer)
        ]
        if self._verify is None:
            return found
        verdicts = iter(self._verify([f.pair for f in found if f.asserted >= _SURELY_CHATTER]))
        return [
            _by_verdict(finding, next(verdicts))
            if finding.asserted >= _SURELY_CHATTER
            else finding._replace(asserted=0.0)
            for finding in found
        ]


def _asked(question: str, passages: Sequence[str]) -> str:
    """A message that holds the passages as well as the question is cut down to the question."""
    if question in passages:
        parts = [question[start:end] for start, end in sentences(question)]
        question = next((part for part in parts[::-1] if part.endswith(("?", "？", "؟"))), "")
    return question.strip()[-QUESTION_CHARS:]


def _by_words(place: Place, claim: Claim, evidence: Evidence, asked: Claim) -> Finding:
    weights = claim.importance(asked)
    total = weights.sum() + 1
    values = compare_values(claim.text, together(evidence.chosen))
    for start, end in values.equal:
        weights[(claim.starts < end) & (claim.ends > start)] = 0
    absent = weights * (1 - evidence.anywhere) ** 2
    far = weights * (1 - evidence.matches.max(axis=1)) ** 2
    features = {
        "unbacked": absent.sum() / total,
        "distance": far.sum() / total,
        "unphrased": weights @ (1 - evidence.phrased) / total,
        "names": np.max(absent * claim.names),
        "numbers": np.max(absent * claim.numbers),
        "rivalled": float(values.rivalled),
        "misplaced": _misplaced(claim, evidence),
    }
    pair = Pair(values.evidence, asked.text, claim.text)
    return Finding(place, claim, evidence, pair, features, absent + far, asserts(claim))


def _misplaced(claim: Claim, evidence: Evidence) -> float:
    """How much better the rest of the claim fits a place that lacks one of its names or numbers
    than any place that has it, as when the value belongs to something else."""
    salient = np.flatnonzero(claim.names | claim.numbers)
    numbered = np.array([any(map(str.isdigit, place.text)) for place in evidence.chosen])
    worst = 0.0
    for run in np.split(salient, np.flatnonzero(np.diff(salient) > 1) + 1) if len(salient) else ():
        has = evidence.matches[run].min(axis=0) > 0.9
        rivals = ~has & (numbered | ~claim.numbers[run].any())
        # The words beside a value say what it is a value of.
        near = claim.weights / (1 + abs(np.arange(len(claim.weights)) - run.mean()) / 3)
        near[run] = 0
        fit = near @ evidence.matches**2 / (near.sum() + 0.3) + 0.3 * evidence.relevance
        if has.any() and rivals.any():
            worst = max(worst, fit[rivals].max() - fit[has].max())
    return worst


def _by_verdict(finding: Finding, verdict: Verdict) -> Finding:
    logs = verdict.classes - np.logaddexp.reduce(verdict.classes)
    starts, ends = np.array(verdict.offsets).T
    claim = finding.claim
    within = (starts < claim.ends[:, None]) & (ends > claim.starts[:, None])
    faults = np.max(within * sigmoid(verdict.faults), axis=1)
    # The words alone and the verifier have an equal say in whether this is a claim.
    asserted = np.sqrt(finding.asserted * np.exp(logs[:NO_CLAIM]).sum())
    idle = np.sqrt((1 - finding.asserted) * np.exp(logs[NO_CLAIM]))
    features = {
        "doubt": np.logaddexp(logs[INVENTED], logs[CONTRADICTED]) - logs[SUPPORTED],
        "contradiction": np.exp(logs[CONTRADICTED]),
        "worst": verdict.faults.max(),
        "salient": np.max(faults * (claim.names | claim.numbers)),
        "absent": np.max(faults * np.minimum(finding.faults, 1)),
        "brevity": -np.log1p(claim.weights.sum()),  # in a long sentence some word looks odd
    }
    return finding._replace(
        features=finding.features | features,
        faults=faults,
        asserted=float(asserted / (asserted + idle)),
        contradicted=bool(logs[CONTRADICTED] > logs[INVENTED]),
    )


def _source(finding: Finding, at_fault: bool, passages: Sequence[str]) -> Source | None:
    """The place that shares most with the sound words. What is invented has none."""
    if finding.asserted < 0.5 or (at_fault and not finding.contradicted):
        return None
    evidence, claim = finding.evidence, finding.claim
    # A wrong name or number would lead to the place that it was taken from.
    wrong = (claim.names | claim.numbers) * finding.faults / (finding.faults.max() + 1e-9)
    weights = claim.weights * (1 - at_fault * wrong)
    shared = weights @ evidence.matches**2 / (weights.sum() + 1)
    passage, start, end, *_ = evidence.chosen[np.argmax(shared + 0.2 * evidence.relevance)]
    return Source(passage, passages[passage][start:end], start, end, at_fault)
