"""Build BERT as an ONNX graph over packed tokens.

Dense layers see all real tokens as one [tokens, width] matrix. Only attention gathers them into
a padded batch. Inputs:

    words      [tokens, width]   rows of the word table, which stays outside the graph
    positions  [tokens]          each token's place in its text
    pad        [texts, longest]  the token that fills each place of the padded batch
    mask       [texts, longest]  1 where that place holds a real token
    unpad      [tokens]          each token's place in the flattened padded batch
"""

import math
import re
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Matrix = NDArray[np.float32]
_CONTRIB = "com.microsoft"


def read_weights(file: Path) -> dict[str, Any]:
    """A BERT-like model's weights, under the names that the graph asks for."""
    renamed = {}
    for name, value in load_file(file).items():
        name = re.sub(r"^(?:ro)?berta?\.", "", name)
        renamed[name.replace(".gamma", ".weight").replace(".beta", ".bias")] = value
    return renamed


def build_graph(
    config: dict[str, Any], weights: dict[str, Any], int8: bool
) -> tuple[bytes, Matrix]:
    """The serialised graph and the word table."""
    graph = Graph(config, weights, int8)
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    return graph.finish(hidden), graph.weight("embeddings.word_embeddings.weight")


def quantise(matrix: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """An [inputs, outputs] matrix as 8-bit integers, with one scale a column.

    Without VNNI, x86 multiplies two neighbouring inputs (up to 255) by their weights and adds them
    in 16 bits. So each such pair of weights is kept to a sum of 128, which cannot saturate and is
    finer than the usual remedy of 7 bits a weight.
    """
    pairs = np.pad(matrix, ((0, len(matrix) % 2), (0, 0))).reshape(-1, 2, matrix.shape[1])
    reach = np.maximum(np.abs(pairs.sum(axis=1)), np.abs(pairs).max(axis=1)).max(axis=0)
    scale = (np.maximum(reach, 1e-12) / 127).astype(np.float32)  # rounding adds at most 1 to a pair
    return np.rint(matrix / scale).astype(np.int8), scale


def _hadamard(width: int) -> Matrix:
    """A symmetric rotation for blocks of up to 16 channels that mixes them evenly."""
    matrix = np.ones((1, 1))
    while len(matrix) < math.gcd(width, 16):
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return (matrix / math.sqrt(len(matrix))).astype(np.float32)


class Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, Any], int8: bool) -> None:
        self._config, self._weights, self._int8 = config, weights, int8
        self._width: int = config["hidden_size"]
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._zero_points: dict[int, str] = {}
        # Queries, keys and values come from one product, as three rows a token.
        first = self._op("Mul", "pad", np.int64(3))
        self._places = [self._op("Add", first, np.int64(part)) for part in range(3)]

    def weight(self, name: str) -> Matrix:
        return np.asarray(self._weights[name], dtype=np.float32)

    def embeddings(self) -> str:
        first_segment = self.weight("embeddings.token_type_embeddings.weight")[0]
        table = self.weight("embeddings.position_embeddings.weight") + first_segment
        return self._add_and_norm("words", self._op("Gather", table, "positions"), "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._attention(hidden, f"{name}.attention.self")
        dense = self._dense(attended, self.weight(f"{name}.attention.output.dense.weight"))
        hidden = self._output(dense, hidden, f"{name}.attention.output")
        wide = self._dense_after_norm(hidden, self.weight(f"{name}.intermediate.dense.weight"))
        bias = self.weight(f"{name}.intermediate.dense.bias")
        wide = self._op("BiasGelu", wide, bias, domain=_CONTRIB)
        dense = self._dense(wide, self.weight(f"{name}.output.dense.weight"), after_gelu=True)
        return self._output(dense, hidden, f"{name}.output")

    def finish(self, output: str) -> bytes:
        value = helper.make_tensor_value_info
        inputs = [
            value("words", TensorProto.FLOAT, ["tokens", self._width]),
            value("positions", TensorProto.INT64, ["tokens"]),
            value("pad", TensorProto.INT64, ["texts", "longest"]),
            value("mask", TensorProto.INT32, ["texts", "longest"]),
            value("unpad", TensorProto.INT64, ["tokens"]),
        ]
        outputs = [value(output, TensorProto.FLOAT, ["tokens", self._width])]
        graph = helper.make_graph(self._nodes, "packed-bert", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        )

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input is the name of a value, or an array to store as a constant."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _attention(self, hidden: str, name: str) -> str:
        parts = ("query", "key", "value")
        fused = np.concatenate([self.weight(f"{name}.{part}.weight") for part in parts])
        bias = np.concatenate([self.weight(f"{name}.{part}.bias") for part in parts])
        thirds = self._rows(self._dense_after_norm(hidden, fused), self._width)
        padded = [self._op("Gather", thirds, places) for places in self._places]
        heads = self._config["num_attention_heads"]
        attended = self._op(
            "MultiHeadAttention", *padded, bias, "mask", num_heads=heads, domain=_CONTRIB
        )
        return self._op("Gather", self._rows(attended, self._width), "unpad")

    def _rows(self, value: str, width: int) -> str:
        return self._op("Reshape", value, np.array([-1, width]))

    def _output(self, dense: str, residual: str, name: str) -> str:
        biased = self._op("Add", dense, self.weight(f"{name}.dense.bias"))
        return self._add_and_norm(biased, residual, name)

    def _add_and_norm(self, value: str, other: str, name: str) -> str:
        gain, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self._op("Add", value, other)
        return self._op("LayerNormalization", total, gain, shift, epsilon=self._epsilon)

    def _dense_after_norm(self, value: str, weight: Matrix) -> str:
        """A few channels of a norm's output are so large that they would set the int8 scale for
        all. Rotating the input and the weights alike spreads them out, and keeps the product."""
        if self._int8:
            rotation = _hadamard(self._width)
            rotated = self._op("MatMul", self._rows(value, len(rotation)), rotation)
            value = self._rows(rotated, self._width)
            weight = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        return self._dense(value, weight)

    def _dense(self, value: str, weight: Matrix, after_gelu: bool = False) -> str:
        """`value @ weight.T`. The next operator adds the bias."""
        if not self._int8:
            return self._op("MatMul", value, np.ascontiguousarray(weight.T))
        # One scale a token: a scale for the whole batch would let texts move each other's vectors.
        if after_gelu:  # never below -0.17, so nearly all of the byte can go to positive values
            zero, least = 20, 0.17 / 20
        else:
            zero, least = 128, 1e-20
        largest = self._op(
            "ReduceMax", value if after_gelu else self._op("Abs", value), axes=[1], keepdims=0
        )
        step = self._op("Mul", largest, np.float32(1 / (255 - zero)))
        step = self._op("Max", step, np.float32(least))
        small = self._op("QuantizeLinear", value, step, self._zeros(zero), axis=0)
        integers, scale = quantise(weight.T)
        product = self._op(
            "MatMulIntegerToFloat", small, integers, np.float32(1), scale, np.uint8(zero),
            domain=_CONTRIB,
        )  # fmt: skip
        return self._op("Mul", product, self._op("Unsqueeze", step, np.array([1])))

    def _zeros(self, zero: int) -> str:
        """The zero point, once for each token."""
        if zero not in self._zero_points:
            tokens = self._op("Shape", "positions")
            self._zero_points[zero] = self._op("Expand", np.uint8(zero), tokens)
        return self._zero_points[zero]
