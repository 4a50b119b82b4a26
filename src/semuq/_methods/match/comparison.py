"""How far apart two readings are in meaning."""

from collections import Counter
from collections.abc import Sequence
from math import exp
from operator import mul
from typing import NamedTuple

import numpy as np

from semuq._methods.match.reading import NAME, Reading, Term

_MOST_SOFT = 1500  # words of a row that are compared through the table; the rest match exactly

SOFT_LOW = 0.2
SOFT_SAL = 0.25
SOFT_RAMP = 0.4


class Differences(NamedTuple):
    """Each from 0 to 1. `docs/match.md` describes them."""

    unshared: float = 0.0
    extra: float = 0.0
    contrast: float = 0.0
    name: float = 0.0
    replaced: float = 0.0
    negation: float = 0.0
    swap: float = 0.0
    partial: float = 0.0


COSTS = Differences(2.0, 0.3, 2.0, 0.7, 1.0, 2.5, 2.5, 0.7)


def agreement(a: Reading, b: Reading) -> float:
    """From 1 for the same meaning, down towards 0."""
    return 1.0 if a is b else exp(-sum(map(mul, COSTS, differences(a, b))))


def link_similar_words(readings: Sequence[Reading]) -> None:
    """Fill in each reading's `support` for the words that only the others have."""
    terms = {
        key: term
        for reading in readings
        for key, term in reading.terms.items()
        if term.token.vector is not None
    }
    if len(terms) > _MOST_SOFT:
        counts = Counter(key for reading in readings for key in reading.terms if key in terms)
        terms = {key: terms[key] for key, _ in counts.most_common(_MOST_SOFT)}
    if len(terms) < 2:
        return
    keys, found = list(terms), list(terms.values())
    vectors = np.array([term.token.vector for term in found])
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    rows, columns = np.nonzero(cosines > SOFT_LOW)
    similar: dict[str, list[tuple[str, float]]] = {}
    for i, j, cosine in zip(
        rows.tolist(), columns.tolist(), cosines[rows, columns].tolist(), strict=True
    ):
        one, other = found[i], found[j]
        # Two things must be closer than two framing words: Chile is near Peru in any table.
        degree = (cosine - SOFT_LOW - SOFT_SAL * min(one.salience, other.salience)) / SOFT_RAMP
        if degree > 0 and (one.kind != other.kind or one.kind in ("", NAME)):
            similar.setdefault(keys[i], []).append((keys[j], min(degree, 1.0)))
    for reading in readings:
        support = reading.support
        for key in similar.keys() & reading.terms.keys():
            for near, degree in similar[key]:
                if degree > support.get(near, 0.0):
                    support[near] = degree


def gap(term: Term, other: Reading) -> float:
    """How far a term that `other.keys` lacks is from anything in `other`."""
    token = term.token
    if token.implies and not other.terms.keys().isdisjoint(token.implies):
        return 0.0
    return 1.0 - other.support.get(token.key, 0.0)


def differences(a: Reading, b: Reading) -> Differences:
    share_a, slots_a, opposes_a = _unmatched(a, b)
    share_b, slots_b, opposes_b = _unmatched(b, a)
    unshared, extra = (share_a, share_b) if share_a < share_b else (share_b, share_a)
    # Far into a long text a clash may be an aside, unless the texts are otherwise alike.
    alike = (1 - extra) ** 4
    contrast = float(opposes_a or opposes_b)
    name = replaced = 0.0
    for slot in slots_a.keys() & slots_b.keys():
        (size_a, one), (size_b, other) = slots_a[slot], slots_b[slot]
        if one.echo != other.echo and slot[0] != "#":
            continue
        prominence = max(min(one.prominence, other.prominence), alike)
        if slot == NAME:
            name = min(size_a, size_b) * prominence * (one.echo == other.echo)
        elif slot[0] == "#":
            contrast = max(contrast, prominence)
        else:
            replaced = max(replaced, min(size_a, size_b) * prominence)
    swap = unshared < 0.6 and bool(exchanged(a, b))
    if swap and _converse(slots_a, b):
        return Differences(unshared / 4, extra / 4)
    negation = 0.0
    for one_side, other_side in (a, b), (b, a):
        for clause in one_side.denied:
            negation = max(negation, denial(clause, one_side, other_side))
    partial = max(_lists_more(a, b), _lists_more(b, a)) if a.joined or b.joined else 0.0
    return Differences(unshared, extra, contrast, name, replaced, negation, swap, partial)


def _unmatched(a: Reading, b: Reading) -> tuple[float, dict[str, tuple[float, Term]], bool]:
    """The share of a's weight that b lacks, the chief such term of each kind and role, and
    whether b has the opposite of one."""
    missed, opposes = 0.0, False
    slots: dict[str, tuple[float, Term]] = {}
    keys = b.keys
    for key, term in a.terms.items():
        if key in keys or not (size := gap(term, b)):
            continue
        missed += term.weight * size
        if term.kind:
            slots.setdefault(term.kind, (size, term))
        if term.salience > 0.3:
            slots.setdefault(term.role, (size * term.salience, term))
        if term.token.opposite in keys and not term.kind and term.token.opposite not in a.keys:
            opposes = opposes or term.token.opposite in b.affirmed
    return missed / a.weight, slots, opposes


def exchanged(a: Reading, b: Reading) -> list[str]:
    """The keys whose terms have taken each other's roles."""
    others = b.terms
    moves = {
        (term.role, others[key].role): key
        for key, term in a.terms.items()
        if key in others and term.role != others[key].role
    }
    return [key for (before, after), key in moves.items() if (after, before) in moves]


def _converse(slots: dict[str, tuple[float, Term]], b: Reading) -> bool:
    """Whether an antonym undoes a swap: "A is taller than B", "B is shorter than A"."""
    return any(term.kind and term.token.opposite in b.keys for _, term in slots.values())


def denial(clause: set[str], a: Reading, b: Reading) -> float:
    """How far b affirms a clause that a negates."""
    if not clause.isdisjoint(b.negative) or clause <= a.affirmed:
        return 0.0
    shared = sum(1.0 if key in b.affirmed else b.support.get(key, 0.0) for key in clause)
    return min(max(3 * shared / len(clause) - 1, 0.0), 1.0)


def _lists_more(a: Reading, b: Reading) -> float:
    """How much b lacks one half of a pair that a joins."""
    most = 0.0
    for one, other in a.joined:
        if (one in b.keys) != (other in b.keys):
            term = a.terms[other if one in b.keys else one]
            most = max(most, gap(term, b) * term.prominence * (not term.echo))
    return most
