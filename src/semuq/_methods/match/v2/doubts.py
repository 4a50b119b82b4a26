"""Spend the deep reader on the few texts of a row that the quick one leaves in doubt."""

import re
from collections.abc import Sequence
from heapq import nlargest
from operator import mul

import numpy as np

from semuq._methods.match.v2.prose import Prose
from semuq._models.reader.deep import DeepReader, is_plain, means_yes, says_the_same
from semuq._models.reader.labels import NO, NO_CLAIM, NO_STANCE, REFUSAL, YES
from semuq._models.reader.readings import Floats
from semuq._models.reader.words import LOOKS, LOWER, SHAPE
from semuq._support import once

_SURE, _LIKELY = 0.93, 0.65  # chances of a yes or a no that stand: alone, and with a word for it
_MOST_STANCES = 6
_CHARS = 300  # of a text, that are read
_ROUNDS, _A_ROUND = 2, 2  # of pairs
_WORTH_A_ROUND = 0.12  # how far its pairs are expected to move the score
# How far from certain the small networks are held: with no question, and in other languages.
_UNSURE_UNASKED, _UNSURE_FOREIGN = 0.15, 0.25
# A read pair's odds: the powers of each reader's, and a factor. From a logistic regression.
_QUICK, _DEEP, _FACTOR = 0.39, 0.7, 2.0
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u024f]{3}")
_ENGLISH = re.compile(r"(?i)\b(?:the|what|which|does|you|and)\b")
# In other languages, more of the small words than this are not among the table's first rows.
_MOST_STRANGE, _COMMON_ROWS = 0.4, 12_000


class Doubts:
    """`counts` is how many samples each of the texts stands for."""

    def __init__(
        self, deep: DeepReader, prose: Prose, kinds: Sequence[int], counts: Sequence[int]
    ) -> None:
        self._deep, self._prose, self._counts = deep, prose, counts
        self._answering = [t for t, kind in enumerate(kinds) if kind not in (REFUSAL, NO_CLAIM)]
        neither = prose.readings.stance[:, NO_STANCE].tolist()
        self._is_polar = bool(prose.question) and 2 * sum(neither) < len(neither)

    def settle_stances(self) -> None:
        """Where the question asks for a yes or a no, read the first few that only imply one."""
        if not (self._is_polar and self._can_read):
            return
        question, stance = self._prose.question, self._prose.readings.stance
        chosen: list[int] = []
        for text in self._answering:
            sure = stance[text, YES:].max()
            if sure > _LIKELY and is_plain(self._prose.texts[text][:_CHARS]):
                stance[text] = stance[text] == sure
            elif sure < _SURE and len(chosen) < _MOST_STANCES:
                chosen.append(text)
        asked = [means_yes(question, self._prose.excerpt(text, _CHARS)) for text in chosen]
        for text, yes in zip(chosen, self._deep.chances(asked), strict=True):
            stance[text, [NO_STANCE, YES, NO]] = 0, yes, 1 - yes

    def settle_pairs(self, alike: Floats) -> None:
        """Elsewhere, read the first text beside those that could still turn the row's verdict."""
        if self._is_polar or 0 not in self._answering:
            return
        first, verdicts, total = alike[0].tolist(), self._prose.verdicts, sum(self._counts)
        shares = [count / total for count in self._counts]
        least = 0 if self._prose.question else _UNSURE_UNASKED
        least = _UNSURE_FOREIGN if self._deep.is_multilingual else least
        verdicts = {text: min(max(p, least), 1 - least) for text, p in verdicts.items()}
        # There is doubt where the network is unsure, or at odds with the words in common.
        doubts = {
            text: shares[text] * max(both) * (1 - min(both))
            for text in self._answering[1:]
            if text in verdicts and (both := (verdicts[text], first[text]))
        }
        for left in range(_ROUNDS, 0, -1):
            backing = sum(map(mul, first, shares))
            ways = (shares[text] * abs(first[text] - (backing < 0.5)) for text in doubts)
            could_turn = abs(backing - 0.5) < sum(nlargest(left * _A_ROUND, ways))
            if not (could_turn and (chosen := self._choose(doubts, first))):
                return
            one, *others = (self._prose.excerpt(text, _CHARS) for text in (0, *chosen))
            asked = [says_the_same(self._prose.question, one, other) for other in others]
            for text, same in zip(chosen, self._deep.chances(asked), strict=True):
                first[text] = _both(same, first[text])
                del doubts[text]
            # What two texts are to the first one bounds what they can be to each other.
            row = np.array(first, np.float32)
            alike.clip(row + row[:, None] - 1, 1 - abs(row - row[:, None]), out=alike)

    def _choose(self, doubts: dict[int, float], first: Sequence[float]) -> list[int]:
        """The most doubtful few, if they are worth it. Two names that differ as words do differ."""
        if sum(nlargest(_A_ROUND, doubts.values())) < _WORTH_A_ROUND or not self._can_read:
            return []
        chosen = nlargest(2 * _A_ROUND, doubts, key=doubts.__getitem__)
        if not self._deep.is_multilingual:  # elsewhere a name has endings, and any word is rare
            chosen = [t for t in chosen if first[t] > 0.5 or not self._prose.are_rival_names(t)]
        chosen = chosen[:_A_ROUND]
        return chosen if sum(doubts[text] for text in chosen) >= _WORTH_A_ROUND else []

    @once
    def _can_read(self) -> bool:
        """The English model is no better than the small networks in any other language."""
        if self._deep.is_multilingual:
            return True
        opening = f"{self._prose.question} {self._prose.texts[0][:_CHARS]}"
        if _OTHER_SCRIPT.search(opening):
            return False
        words = self._prose.readings.words
        words = words[words[:, SHAPE] % LOOKS == LOWER]
        strange = np.count_nonzero((words[:, 1] > 0) | (words[:, 0] > _COMMON_ROWS))
        return bool(strange <= _MOST_STRANGE * len(words) or _ENGLISH.search(opening))


def _both(deep: float, quick: float) -> float:
    odds: float = _FACTOR * _odds(deep) ** _DEEP * _odds(quick) ** _QUICK
    return odds / (1 + odds)


def _odds(chance: float) -> float:
    """Neither reader is ever certain."""
    return (chance + 0.01) / (1.01 - chance)
