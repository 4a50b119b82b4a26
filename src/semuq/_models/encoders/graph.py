"""Build BERT as an ONNX graph over packed tokens.

Dense layers see all real tokens as one [tokens, width] matrix. Only attention gathers them into
a padded batch. Inputs:

    words      [tokens, width]   rows of the word table, which stays outside the graph
    positions  [tokens]          each token's place in its text
    pad        [texts, longest]  the token that fills each place of the padded batch
    mask       [texts, longest]  1 where that place holds a real token
    unpad      [tokens]          each token's place in the flattened padded batch
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from semuq._models.encoders.layout import BertLayout

Matrix = NDArray[np.float32]
_CONTRIB = "com.microsoft"


def build_graph(layout: BertLayout, int8: bool) -> tuple[bytes, Matrix]:
    """The serialised graph and the word table."""
    weights = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for name, value in load_file(layout.folder / "model.safetensors").items()
    }
    graph = _Graph(layout.config, weights, int8)
    hidden = graph.embeddings()
    for layer in range(layout.config["num_hidden_layers"]):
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


class _Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, Any], int8: bool) -> None:
        self._config, self._weights, self._int8 = config, weights, int8
        self._width: int = config["hidden_size"]
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def weight(self, name: str) -> Matrix:
        return np.asarray(self._weights[name], dtype=np.float32)

    def embeddings(self) -> str:
        first_segment = self.weight("embeddings.token_type_embeddings.weight")[0]
        places = self.weight("embeddings.position_embeddings.weight") + first_segment
        return self._add_and_norm("words", self._op("Gather", places, "positions"), "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._attention(hidden, f"{name}.attention.self")
        hidden = self._output(attended, hidden, f"{name}.attention.output")
        wide = self._dense(hidden, self.weight(f"{name}.intermediate.dense.weight"))
        bias = self.weight(f"{name}.intermediate.dense.bias")
        wide = self._op("BiasGelu", wide, bias, domain=_CONTRIB)
        return self._output(wide, hidden, f"{name}.output")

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
        thirds = self._op("Reshape", self._dense(hidden, fused), np.array([-1, self._width]))
        first = self._op("Mul", "pad", np.int64(3))
        padded = [
            self._op("Gather", thirds, self._op("Add", first, np.int64(part))) for part in range(3)
        ]
        heads = self._config["num_attention_heads"]
        attended = self._op(
            "MultiHeadAttention", *padded, bias, "mask", num_heads=heads, domain=_CONTRIB
        )
        flat = self._op("Reshape", attended, np.array([-1, self._width]))
        return self._op("Gather", flat, "unpad")

    def _output(self, value: str, residual: str, name: str) -> str:
        dense = self._dense(value, self.weight(f"{name}.dense.weight"))
        return self._add_and_norm(dense, residual, name, self.weight(f"{name}.dense.bias"))

    def _add_and_norm(self, value: str, other: str, name: str, *bias: Matrix) -> str:
        gain, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._op(
            "SkipLayerNormalization", value, other, gain, shift, *bias,
            epsilon=self._epsilon, domain=_CONTRIB,
        )  # fmt: skip

    def _dense(self, value: str, weight: Matrix) -> str:
        """`value @ weight.T`. The next operator adds the bias."""
        if not self._int8:
            return self._op("MatMul", value, np.ascontiguousarray(weight.T))
        # One scale a token: a scale for the whole batch would let texts move each other's vectors.
        largest = self._op("ReduceMax", self._op("Abs", value), axes=[1], keepdims=1)
        step = self._op("Mul", largest, np.float32(1 / 127))
        unit = self._op("Div", value, step)
        small = self._op("QuantizeLinear", unit, np.float32(1), np.uint8(128))
        integers, scale = quantise(weight.T)
        product = self._op(
            "MatMulIntegerToFloat", small, integers, np.float32(1), scale, np.uint8(128),
            domain=_CONTRIB,
        )  # fmt: skip
        return self._op("Mul", product, step)
