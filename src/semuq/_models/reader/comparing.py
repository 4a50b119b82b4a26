"""The network that compares texts. `Compare` in `training/reader` is the same, and explains it."""

from collections.abc import Mapping

import numpy as np

from semuq._models.reader.labels import NO_STANCE
from semuq._models.reader.layers import Linear, linear, relu, sigmoid
from semuq._models.reader.readings import Floats, Indices, Readings
from semuq._models.reader.words import KEY, PIECES, STEM, STEMS, Words

LIKENESSES = 4  # two words may have the same key, stem, skeleton, or stem and stem before it
POWERS = np.array([1, 1, 2, 0.5, 0], np.float32)  # of a word's focus, one for each of its gates
IN_FOCUS = 0.2
_APART = STEMS * np.arange(LIKENESSES)


def slots(words: Words, starts: Indices) -> Indices:
    """For each word and likeness, a number below their count that just the words alike share."""
    codes, stems = words[:, KEY : KEY + LIKENESSES].copy(), words[:, STEM]
    before = stems * 31
    before[starts - 1] = 0
    codes[:, -1] = stems
    codes[1:, -1] += before[:-1]
    codes &= STEMS - 1
    codes += _APART
    places = np.empty(STEMS * LIKENESSES, np.int32)
    places[codes.ravel()] = np.arange(codes.size)
    return places.take(codes)  # type: ignore[return-value]


class Comparer:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._side, self._both, self._last, self._out = (
            Linear.named(weights, name) for name in ("side", "both", "verdict.1", "verdict.3")
        )
        both = self._both[0]
        self._pair, self._cosine = both[:-4], 3 * both[-1]
        self._stances = np.einsum("fab,fh->abh", weights["forms"], both[-4:-1])

    def __call__(self, readings: Readings, table: Floats) -> tuple[Floats, Floats]:
        """The chance that every two texts say the same; and the share of each text's stems that
        each other text has, as [text, gate, in its focus or anywhere, other]."""
        texts, owners, focus = len(readings.stance), readings.owners, readings.focus
        at = slots(readings.words, readings.bounds[:-1])
        cells = (at * texts + owners[:, None]).ravel()
        bag = np.bincount(cells, focus.repeat(LIKENESSES), at.size * texts).astype(np.float32)
        found = bag.reshape(-1, texts).take(at, 0).reshape(len(at), -1)
        found = np.concatenate([np.minimum(found, 1), np.sign(found)], 1)
        weights = readings.gates.T * focus ** POWERS[:, None]
        spread = (np.arange(texts)[:, None, None] == owners) * weights
        had, total = spread @ found, np.add.reduce(spread, 2, keepdims=True) + 1e-3
        shares = had / total
        x = np.concatenate([shares, np.tanh(total - had)], 2).reshape(texts, -1, texts)
        side = relu(x.transpose(0, 2, 1), *self._side)
        other = side.transpose(1, 0, 2)

        (chosen,) = (focus > IN_FOCUS).nonzero()
        vectors = np.add.reduce(table.take(readings.words[chosen, :PIECES], 0), 1)
        sums = spread[:, 1].take(chosen, 1) @ vectors
        products = sums @ sums.T
        lengths = np.sqrt(products.diagonal() + 1e-2)
        rest = (products / lengths / lengths[:, None])[..., None] * self._cosine + self._both[1]
        stance = readings.stance
        if stance[:, NO_STANCE].min() < 1:
            rest += stance @ (stance @ self._stances.reshape(3, -1)).reshape(texts, 3, -1)
        x = relu(np.concatenate([side + other, np.minimum(side, other)], 2), self._pair, rest)
        logits = linear(relu(x, *self._last), *self._out)[..., 0]
        return sigmoid(logits), shares.reshape(texts, len(POWERS), 2, -1, texts)[
            :, :, :, STEM - KEY
        ]
