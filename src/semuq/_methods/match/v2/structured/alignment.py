"""Pair the items of two lists by their content."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from semuq._methods.match.v2.structured.documents import frozen, leaves

_MOST_WORDS = 30  # of one text, to recognise it by


def align(ours: Sequence[Any], theirs: Sequence[Any]) -> tuple[dict[int, int], set[int]]:
    """For our items the place of their partner, and which of ours have an equal one."""
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for place in reversed(range(len(theirs))):
        waiting[frozen(theirs[place])].append(place)
    partners = {i: equal.pop() for i, item in enumerate(ours) if (equal := waiting[frozen(item)])}
    equals = set(partners)
    left = [i for i in range(len(ours)) if i not in equals]
    right = sorted(place for places in waiting.values() for place in places)
    if len(left) == len(right) == 1:
        partners[left[0]] = right[0]
    elif left and right:
        likeness = _likeness([ours[i] for i in left], [theirs[j] for j in right])
        for row in np.argsort(-likeness.max(axis=1), kind="stable")[: len(right)].tolist():
            column = int(likeness[row].argmax())
            partners[left[row]] = right[column]
            likeness[:, column] = -1
    return partners, equals


def _likeness(ours: Sequence[Any], theirs: Sequence[Any]) -> np.ndarray:
    """What each pair shares, where a value counts for less the more items have it."""
    likeness = np.zeros((len(ours), len(theirs)), np.float32)
    their_holders = _holders(theirs)
    for feature, rows in _holders(ours).items():
        columns = their_holders.get(feature, ())
        if len(rows) == len(columns) == 1:
            likeness[rows[0], columns[0]] += 1
        elif columns and len(rows) * len(columns) < likeness.size:
            likeness[np.ix_(rows, columns)] += 2 / (len(rows) + len(columns))
    return likeness


def _holders(items: Sequence[Any]) -> dict[Hashable, list[int]]:
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        features: dict[Hashable, None] = {}
        for path, value in leaves(item):
            keys = tuple([step for step in path if isinstance(step, str)])
            words = value.casefold().split()[:_MOST_WORDS] if isinstance(value, str) else ()
            features.update(((keys, part), None) for part in words or (frozen(value),))
        for feature in features:
            holders[feature].append(place)
    return holders
