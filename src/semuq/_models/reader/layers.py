"""Steps that both small networks take. They run in NumPy, since on a few short texts ONNX Runtime
spends longer between its steps than NumPy does in all."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from semuq._models.reader.readings import Floats


class Linear(NamedTuple):
    weight: Floats  # [inputs, outputs]
    bias: Floats

    @classmethod
    def named(cls, weights: Mapping[str, Floats], *names: str) -> "Linear":
        """PyTorch's layers of these names, with their outputs side by side."""
        weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        return cls(weight.T.copy(), np.concatenate([weights[f"{name}.bias"] for name in names]))


def linear(x: Floats, weight: Floats, bias: Floats) -> Floats:
    x = x @ weight
    x += bias
    return x


def relu(x: Floats, weight: Floats, bias: Floats) -> Floats:
    x = linear(x, weight, bias)
    return np.maximum(x, 0, out=x)


def sigmoid(x: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * x)
    return chances
