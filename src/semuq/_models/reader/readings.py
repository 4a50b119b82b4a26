"""What is known of some texts once they are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from semuq._models.reader.words import Words

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


@dataclass(slots=True)
class Readings:
    """The texts' words, one text after another: text i has `bounds[i]` to `bounds[i + 1]`."""

    words: Words
    bounds: Indices
    owners: Indices  # each word's text
    echoes: NDArray[np.bool_]  # whether the question has the word
    focus: Floats  # how surely each word is part of the answer, where its text's surest has 1
    gates: Floats  # how much each word counts, in several ways, when texts are compared
    peaks: Floats  # for each text, the chance that its surest word is part of the answer
    stance: Floats  # the chances of the stances in `labels`
    kind: Floats  # and of the kinds

    def of(self, text: int) -> slice:
        return slice(self.bounds[text], self.bounds[text + 1])

    def only(self, texts: Sequence[int], most: int) -> "Readings":
        """These texts, each with no more than its `most` words that have most focus."""
        parts = []
        for text in texts:
            own = np.arange(self.bounds[text], self.bounds[text + 1])
            if len(own) > most:
                own = np.sort(own[self.focus[own].argpartition(-most)[-most:]])
            parts.append(own)
        at, some = np.concatenate(parts), list(texts)
        return Readings(
            self.words[at],
            *layout(list(map(len, parts))),
            self.echoes[at],
            self.focus[at],
            self.gates[at],
            self.peaks[some],
            self.stance[some],
            self.kind[some],
        )

    def __add__(self, other: "Readings") -> "Readings":
        words, *others = (
            np.concatenate([getattr(self, name), getattr(other, name)])
            for name in ("words", "echoes", "focus", "gates", "peaks", "stance", "kind")
        )
        return Readings(words, *layout([*np.diff(self.bounds), *np.diff(other.bounds)]), *others)


def layout(counts: Sequence[int]) -> tuple[Indices, Indices]:
    """The bounds and the owners, for texts of so many words."""
    return np.array([0, *accumulate(counts)]), np.arange(len(counts)).repeat(counts)
