"""The network that reads texts. `Skim` in `training/reader` is the same, and explains it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._models.reader.labels import STANCES
from semuq._models.reader.layers import Linear, linear, relu, sigmoid
from semuq._models.reader.readings import Floats, Indices
from semuq._models.reader.words import KEY, PIECES, SHAPE, SHAPES, Words

REACHES = (1, 2, 1, 4, 8)  # how far to each side each convolution looks
FARTHEST = 255  # words from a text's end, past which all places are alike
ASKS, OVERVIEW = 2, 4  # the layers before which words learn of the question, and of their text
_SIDES = np.array([[-reach, 0, reach] for reach in REACHES])[:, None]
_BLOCK = 32  # words a product: on more, BLAS starts threads, which cost more than they save


class Skimmer:
    def __init__(self, own: Mapping[str, Any], table: Floats) -> None:
        layer = partial(Linear.named, own)
        self._pieces, self._shapes = table @ own["projection"], own["shapes.weight"]
        self._buckets = own["buckets.weight"] @ own["widen.weight"].T
        self._from_start, self._from_end = own["distances"][:, own["steps"]]
        self._convolutions = [layer(f"convolutions.{i}") for i in range(len(REACHES))]
        self._attention = [own[f"attention.{i}.weight"] for i in range(3)]
        self._gate, self._asking = layer("gate.0"), layer("scale", "shift")
        self._overview, self._word_head = layer("overview"), layer("word_head")
        self._text_head = layer("text_head.0"), layer("text_head.2")
        self._gain, self._shift = own["norm.weight"], own["norm.bias"]
        width = len(self._gain)
        self._mean = np.full(width, 1 / width, np.float32)

    def __call__(
        self, words: Words, echoes: NDArray[np.bool_], bounds: Indices, owners: Indices
    ) -> tuple[Floats, Floats, Floats]:
        """Each word's gates and focus, and each text's stance and kind. The question is first."""
        count, starts = len(words), bounds[:-1]
        at, first, last = np.arange(count), bounds.take(owners), bounds.take(owners + 1) - 1
        x = np.add.reduce(self._pieces.take(words[:, :PIECES].T, 0))
        x += self._buckets.take(words[:, KEY] % len(self._buckets), 0)
        x += self._shapes.take(words[:, SHAPE] + SHAPES * echoes, 0)
        x += self._from_start.take(at - first, 0, mode="clip")
        x += self._from_end.take(last - at, 0, mode="clip")

        blocks = -(-count // _BLOCK)
        near = np.zeros((len(REACHES), blocks * -(-count // blocks), 3), np.int64)
        near[:, :count] = np.minimum(
            np.maximum(at[:, None] + _SIDES, first[:, None]), last[:, None]
        )
        for layer, (weight, bias) in enumerate(self._convolutions):
            if layer == ASKS:
                asked = relu(_pooled(self._attention[0], x[: bounds[1]]), *self._gate)
                scale, shift = linear(asked, *self._asking).reshape(2, -1)
                x *= scale + 1
                x += shift
            if layer == OVERVIEW:
                pooled = _each_pooled(self._attention[1], x, starts, owners)
                x += linear(pooled, *self._overview).take(owners, 0)
            around = x.take(near[layer], 0).reshape(blocks, -1, len(weight))
            x += relu(around, weight, bias).reshape(-1, len(bias))[:count]

        x -= (x @ self._mean)[:, None]
        x /= np.sqrt((x * x) @ self._mean + 1e-5)[:, None]
        x *= self._gain
        x += self._shift
        (weight, bias), out = self._text_head
        pooled = _each_pooled(self._attention[2], x, starts, owners)
        hidden = relu(pooled, weight[: -len(asked)], asked @ weight[-len(asked) :] + bias)
        odds = np.exp(np.minimum(linear(hidden, *out), 80))
        stance, kind = odds[:, :STANCES], odds[:, STANCES:]
        stance /= np.add.reduce(stance, 1, keepdims=True)
        kind /= np.add.reduce(kind, 1, keepdims=True)
        return sigmoid(linear(x, *self._word_head)), stance, kind


def _pooled(attention: Floats, x: Floats) -> Floats:
    """The words' mean under each of two attentions, side by side."""
    scores = attention @ x.T
    odds = np.exp(scores - np.maximum.reduce(scores, 1, keepdims=True))
    pooled: Floats = (odds @ x / np.add.reduce(odds, 1, keepdims=True)).ravel()
    return pooled


def _each_pooled(attention: Floats, x: Floats, starts: Indices, owners: Indices) -> Floats:
    scores = attention @ x.T
    odds = np.exp(scores - np.maximum.reduceat(scores, starts, 1).take(owners, 1))
    odds = (np.arange(len(starts))[:, None, None] == owners) * odds
    pooled: Floats = (odds @ x / np.add.reduce(odds, 2, keepdims=True)).reshape(len(starts), -1)
    return pooled
