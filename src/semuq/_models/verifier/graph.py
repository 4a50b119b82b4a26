"""Build the verifier as an ONNX graph: DeBERTa, with the shipped changes merged in.

It reads one text a run. Inputs:

    words      [tokens, width]   rows of the word table, which stays outside the graph
    positions  [tokens]          only their number is used
    distances  [2 * tokens]      `pairs.distances`
    backwards  [2 * tokens]      the same, with each distance negated
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from semuq._models.encoders.graph import Graph, Matrix
from semuq._models.hub import read_json

_CONTRIB = "com.microsoft"


def build_graph(folder: Path, changes: Mapping[str, Any], int8: bool) -> tuple[bytes, Matrix]:
    """The serialised graph and the word table."""
    base = load_file(folder / "model.safetensors")
    weights = {name.removeprefix("deberta."): value for name, value in base.items()}
    for name, change in changes.items():
        if name.endswith(".up"):
            name = name.removesuffix(".up")
            up, down = (
                changes[f"{name}.{s}"] * changes[f"{name}.{s}.step"] for s in ("up", "down")
            )
            weights[name] = weights[name] + up @ down
        elif not name.endswith((".down", ".step")):
            weights[name] = weights.get(name, 0) + change.astype(np.float32)
    config = read_json(folder / "config.json")
    graph = _Deberta(config, weights, int8)
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    return graph.finish(hidden), graph.weight("embeddings.word_embeddings.weight")


class _Deberta(Graph):
    def __init__(self, config: dict[str, Any], weights: dict[str, Any], int8: bool) -> None:
        super().__init__(config, weights, int8)
        self._nodes.clear()  # those that pad a batch
        self._heads: int = config["num_attention_heads"]
        table = self.weight("encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        self._relative = table * self.weight("encoder.LayerNorm.weight")
        self._relative += self.weight("encoder.LayerNorm.bias")
        self._length = self._op("Shape", "positions")

    def embeddings(self) -> str:
        return self._add_and_norm("words", np.float32(0), "embeddings")  # type: ignore[arg-type]

    def finish(self, output: str) -> bytes:
        pooled = self._op("Gelu", self._exact_dense(output, "pooler.dense"), domain=_CONTRIB)
        logits = self._exact_dense(self._op("Concat", output, pooled, axis=1), "head")
        value = helper.make_tensor_value_info
        inputs = [value("words", TensorProto.FLOAT, ["tokens", self._width])]
        inputs += [
            value(name, TensorProto.INT64, [None])
            for name in ("positions", "distances", "backwards")
        ]
        outputs = [value(logits, TensorProto.FLOAT, ["tokens", None])]
        graph = helper.make_graph(self._nodes, "verifier", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())

    def _exact_dense(self, value: str, name: str) -> str:
        weight, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self._op("Gemm", value, weight, bias, transB=1)

    def _attention(self, hidden: str, name: str) -> str:
        """Scores of content with content, content with distance, and distance with content."""
        scale = (3 * self._width / self._heads) ** -0.5
        parts = {"query": scale, "key": 1.0, "value": 1.0}
        weights, biases = (
            [self.weight(f"{name}.{part}_proj.{kind}") * factor for part, factor in parts.items()]
            for kind in ("weight", "bias")
        )
        fused = self._dense_after_norm(hidden, np.concatenate(weights))
        fused = self._op("Add", fused, np.concatenate(biases))
        fused = self._op("Reshape", fused, np.array([0, 3, self._heads, -1]))
        fused = self._op("Transpose", fused, perm=[1, 2, 0, 3])
        query, key, value = (self._op("Gather", fused, np.int64(part)) for part in range(3))
        queries, keys = (self._relative @ weights[part].T + biases[part] for part in range(2))
        scores = self._op(
            "Add", self._times(query, key), self._by_distance(query, keys, "distances")
        )
        turned = self._op("Transpose", self._by_distance(key, queries, "backwards"), perm=[0, 2, 1])
        mixed = self._op("MatMul", self._op("Softmax", self._op("Add", scores, turned)), value)
        return self._rows(self._op("Transpose", mixed, perm=[1, 0, 2]), self._width)

    def _times(self, first: str, second: str) -> str:
        return self._op("FusedMatMul", first, second, transB=1, domain=_CONTRIB)

    def _by_distance(self, tokens: str, table: Matrix, distances: str) -> str:
        """Each token's score with each other's distance. Rows read one short shift into place."""
        table = np.ascontiguousarray(table.reshape(len(table), self._heads, -1).swapaxes(0, 1))
        scores = self._times(tokens, self._op("Gather", table, distances, axis=1))
        length, one = self._length, np.array([1])
        flat = self._op("Reshape", scores, np.array([0, -1]))
        flat = self._op("Slice", flat, self._op("Sub", length, one), -one, one)
        shape = self._op("Concat", np.array([0]), length, -one, axis=0)
        return self._op("Slice", self._op("Reshape", flat, shape), 0 * one, length, 2 * one)
