"""How far apart two readings are in meaning."""

from math import exp
from operator import mul
from typing import NamedTuple

from semuq._methods.match.v1.lexicon import LISTED, OPPOSED_ROLES
from semuq._methods.match.v1.reading import Reading, Term
from semuq._methods.match.v1.tokens import NAME


class Differences(NamedTuple):
    """The ways in which two texts can differ, each from 0 to 1. See `docs/match.md`."""

    unshared: float = 0.0
    extra: float = 0.0
    contrast: float = 0.0
    name: float = 0.0
    replaced: float = 0.0
    negation: float = 0.0
    swap: float = 0.0
    partial: float = 0.0


# Fitted by benchmarks/match_fit.py.
COSTS = Differences(2.06, 0.15, 2.23, 1.2, 1.16, 2.3, 3.27, 0.65)


def agreement(a: Reading, b: Reading) -> float:
    """From 1 for the same meaning, down towards 0."""
    return 1.0 if a is b else exp(-sum(map(mul, COSTS, differences(a, b))))


def differences(a: Reading, b: Reading) -> tuple[float, ...]:
    """The values of `Differences`. The order of the two texts does not matter."""
    share_a, lost_a = _unmatched(a, b)
    share_b, lost_b = _unmatched(b, a)
    unshared, extra = (share_a, share_b) if share_a < share_b else (share_b, share_a)
    swap = unshared < 0.6 and bool(exchanged(a, b))
    if swap and any(term.kind and term.token.opposite in b.terms for term in lost_a):
        return Differences(extra=extra)  # "A is taller than B", "B is shorter than A"
    contrast, name, replaced = _clashes(lost_a, lost_b) if lost_a and lost_b else (0.0, 0.0, 0.0)
    negation = partial = 0.0
    if not (a.negative.isdisjoint(b.affirmed) and b.negative.isdisjoint(a.affirmed)):
        negation = max(_negation(a, b), _negation(b, a))
    if unshared < 0.2 and (a.joined or b.joined):
        partial = max(_lists_more(a, lost_a), _lists_more(b, lost_b))
    return unshared * unshared, extra, contrast, name, replaced, negation, swap, partial


def _unmatched(a: Reading, b: Reading) -> tuple[float, dict[Term, float]]:
    """The share of a's weight that b lacks, and how far b lacks each such term."""
    missed = 0.0
    lost = {}
    support = b.support.get
    for key, term in a.terms.items():
        gap = 1.0 - support(key, 0.0)
        if gap and (not term.token.implies or b.terms.keys().isdisjoint(term.token.implies)):
            missed += term.weight * gap
            lost[term] = gap
    return missed / a.weight, lost


def _clashes(lost_a: dict[Term, float], lost_b: dict[Term, float]) -> tuple[float, float, float]:
    """How strongly unmatched terms compete: as members of a kind, as names, and for a role."""
    # Far into a long text a clash may be an aside, unless the texts are otherwise alike.
    alike = 2 / (len(lost_a) + len(lost_b))
    contrast = name = replaced = 0.0
    kinds = {term.kind: term for term in reversed(lost_a) if term.kind}
    roles = {term.role: term for term in reversed(lost_a)}
    for other in lost_b:
        if other.kind and (one := kinds.pop(other.kind, None)):
            prominence = max(min(one.prominence, other.prominence), alike)
            if one.kind != NAME:
                contrast = max(contrast, prominence)
            elif one.echo == other.echo:
                name = min(lost_a[one], lost_b[other]) * prominence
        if one := roles.pop(other.role, None):
            size = min(lost_a[one] * one.salience, lost_b[other] * other.salience)
            replaced = max(replaced, size * alike)
    return contrast, name, replaced


def exchanged(a: Reading, b: Reading) -> list[str]:
    """The keys whose terms have taken each other's roles, or opposite ones."""
    others = b.terms
    moves = {
        (term.role, other.role): key
        for key, term in a.terms.items()
        if (other := others.get(key)) and term.role != other.role
    }
    return [
        key
        for move, key in moves.items()
        if (move[::-1] in moves and LISTED not in move) or move in OPPOSED_ROLES
    ]


def _negation(a: Reading, b: Reading) -> float:
    """How far b affirms what a denies, with a negator or with a prefix such as "un"."""
    for key, term in a.terms.items():
        denies = term.token.opposite
        if not term.kind and denies in b.affirmed and denies not in a.terms and key not in b.terms:
            return 1.0
    return max((denial(clause, a, b) for clause in a.denied), default=0.0)


def denial(clause: set[str], a: Reading, b: Reading) -> float:
    """How far b affirms a clause that a negates: not at all up to a third, fully from two."""
    if not clause.isdisjoint(b.negative) or clause <= a.affirmed:
        return 0.0
    shared = sum(b.support.get(key, 0.0) for key in clause)
    return min(max(3 * shared / len(clause) - 1, 0.0), 1.0)


def _lists_more(a: Reading, lost: dict[Term, float]) -> float:
    """How far the other text has just one half of a pair that a joins."""
    most = 0.0
    for one, other in a.joined:
        halves = [term for term in (a.terms[one], a.terms[other]) if term in lost]
        if len(halves) == 1 and not halves[0].echo:
            most = max(most, lost[halves[0]] * halves[0].prominence)
    return most
