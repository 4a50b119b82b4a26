"""Why a row got its score: groups of samples, and the answer's focus and disputed words."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from semuq._methods.match.v2.replies import Replies
from semuq._models.reader.labels import NO_CLAIM, REFUSAL
from semuq._models.reader.words import (
    CASELESS,
    KEY,
    LENGTH,
    LOOKS,
    LOWER,
    NUMBER,
    SHAPE,
    SPACE,
    SYMBOL,
    places,
)
from semuq._results import Group, Span
from semuq._rows import Row

_MOST_LEADERS = 16  # in a large row, later groups hold only texts that were already compared
_MOST_WORDS = 64  # of the answer, that are looked for in the samples
_IN_FOCUS = 0.5  # of the text's highest focus
_NEAR_FOCUS = 0.1
_MOST_SPANS = 32


def groups(row: Row, replies: Replies, support: Sequence[float]) -> tuple[Group, ...]:
    """The best supported sample leads a group of those that agree with it, and so on."""
    texts, samples = replies.texts, set(row.samples)
    waiting = sorted(
        (i for i, text in enumerate(texts) if text in samples),
        key=lambda i: (-round(support[i], 2), len(texts[i]), i),
    )
    leader_of: dict[str, int] = {}
    members: dict[int, list[int]] = {}
    while waiting:
        leader, *others = waiting
        if len(members) < _MOST_LEADERS:
            replies.complete(leader, others)
        fits = (replies.likeness(leader)[others] > 0.5).tolist()
        joined = [leader, *(text for text, fit in zip(others, fits, strict=True) if fit)]
        leader_of |= {texts[text]: leader for text in joined}
        members[leader] = []
        waiting = [text for text, fit in zip(others, fits, strict=True) if not fit]
    for text, position in zip(row.samples, row.positions, strict=True):
        members[leader_of[text]].append(position)
    agrees = (replies.likeness(0) > 0.5).tolist() if row.answer and not replies.is_open else None
    found = (
        Group(
            texts[leader],
            len(at) / len(row.samples),
            tuple(at),
            agrees and agrees[leader],
            ", ".join(dict.fromkeys(span.text for span in focus(replies, leader))),
        )
        for leader, at in members.items()
    )
    return tuple(sorted(found, key=lambda group: -group.share))


def consensus(found: tuple[Group, ...], replies: Replies) -> str:
    """The leader of the largest group that does not decline."""
    declining = {t for t, kind in zip(replies.texts, replies.kinds, strict=True) if kind == REFUSAL}
    return next((group for group in found if group.text not in declining), found[0]).text


def focus(replies: Replies, text: int = 0) -> tuple[Span, ...]:
    """The words of a text that answer the question."""
    if replies.results and (result := replies.results[text]):
        return (Span(replies.texts[text][result.start : result.end], result.start, result.end),)
    return _spans(replies, text, _in_focus(replies, text))


def disputed(replies: Replies, counts: Sequence[int]) -> tuple[Span, ...]:
    """Where most samples do not agree with the first text: the part of its focus that they lack,
    or all of its focus if they have the same words."""
    if replies.likeness(0) @ counts > sum(counts) / 2:
        return ()
    if replies.results or not (words := _in_focus(replies, 0)):
        return focus(replies)
    readings = replies.prose.compared
    keys = [set(readings.words[readings.of(t), KEY].tolist()) for t in range(len(counts))]
    lacking = [
        word
        for word in np.flatnonzero(readings.focus[readings.of(0)] > _NEAR_FOCUS)[
            :_MOST_WORDS
        ].tolist()
        if _few(counts, [readings.words[word, KEY] in own for own in keys])
    ]
    # Without capitals and spaces a word may be one character, which any other word may hold.
    rows = replies.prose.readings.words[replies.prose.readings.of(0)]
    caseless = (rows[:, SHAPE] % LOOKS == CASELESS) & (rows[:, LENGTH] - rows[:, SPACE] == 1)
    spans = _spans(
        replies, 0, [w for w in words if w in lacking or caseless[w]] or lacking or words
    )
    rare = (s for s in spans if _few(counts, [s.text in t for t in replies.texts]))
    return tuple(rare) or spans


def _few(counts: Sequence[int], have: Sequence[bool]) -> bool:
    return 2 * sum(compress(counts, have)) < sum(counts)


def _in_focus(replies: Replies, text: int) -> list[int]:
    if replies.is_open or replies.kinds[text] in (REFUSAL, NO_CLAIM):
        return []
    own = replies.prose.readings.of(text)
    looks = replies.prose.readings.words[own, SHAPE] % LOOKS
    strength = replies.prose.readings.focus[own] * (
        looks >= (LOWER if looks.max() >= LOWER else SYMBOL)
    )
    strong = strength > _IN_FOCUS * strength.max()
    echoes, best = replies.prose.readings.echoes[own], strength.argmax()
    if looks[best] not in (LOWER, CASELESS) and not echoes[best]:  # a name needs none of these
        strong &= ~echoes
    # The word that leads up to a number, as in "in 1887", is not part of the answer.
    strong[:-1] &= ~((looks[:-1] == LOWER) & (looks[1:] == NUMBER) & strong[1:])
    words: list[int] = np.flatnonzero(strong).tolist()
    return words


def _spans(replies: Replies, index: int, words: Iterable[int]) -> tuple[Span, ...]:
    """Words join into one span over a hyphen or the like, and a value is never cut."""
    text, own = replies.texts[index], replies.prose.readings.of(index)
    starts, ends = (place.tolist() for place in places(replies.prose.readings.words[own]))
    values = {
        word - own.start: (value.start - own.start, value.stop - own.start - 1)
        for _, value in replies.prose.values
        for word in range(value.start, value.stop)
    }
    found: list[tuple[int, int]] = []
    for word in words:
        first, last = values.get(word, (word, word))
        start = starts[first]
        if found and not text[found[-1][1] : start].strip(" -–'’/:,&"):
            start = found.pop()[0]
        found.append((start, ends[last]))
    return tuple(Span(text[start:end], start, end) for start, end in found[:_MOST_SPANS])
