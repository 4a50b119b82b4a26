"""How far samples bear out each term of a text."""

from collections.abc import Sequence

from semuq._methods.match.v1.comparison import denial, exchanged
from semuq._methods.match.v1.reading import Reading, Term


def mean_support(claim: Reading, samples: Sequence[Reading]) -> dict[str, float]:
    """For each key of the claim, from 0 when no sample supports it to 1 when all do."""
    totals = dict.fromkeys(claim.terms, 0.0)
    for sample in samples:
        disputed = _disputed(claim, sample)
        rivals = {
            term.kind for key, term in sample.terms.items() if term.echo and key not in claim.terms
        }
        for key, term in claim.terms.items():
            if key not in disputed:
                totals[key] += _support(term, sample, rivals)
    return {key: total / len(samples) for key, total in totals.items()}


def _support(term: Term, sample: Reading, rivals: set[str]) -> float:
    if not sample.terms.keys().isdisjoint(term.token.implies):
        return 1.0
    # A word taken from the question needs no support, unless the sample took another of its kind.
    if term.echo and not (term.kind and term.kind in rivals):
        return 1.0
    return sample.support.get(term.token.key, 0.0)


def _disputed(claim: Reading, sample: Reading) -> set[str]:
    """Keys that both have, but under a negation in only one, or in exchanged roles."""
    disputed = set(exchanged(claim, sample))
    for one, other in (claim, sample), (sample, claim):
        for clause in one.denied:
            if denial(clause, one, other) > 0.5:
                disputed |= clause
    return disputed
