"""SEU's speed and agreement beside sentence-transformers with the same model, in one run."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from common import arguments, read_set
from sentence_transformers import SentenceTransformer
from sklearn.metrics import roc_auc_score

import semuq

SETS = ("triviaqa-llama2-7b-chat", "nq-gpt35")
Rows = list[dict[str, Any]]


def plain_seu(vectors: np.ndarray) -> float:
    cosines = vectors @ vectors.T
    return float(1 - cosines[np.triu_indices(len(vectors), 1)].mean())


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*args), time.perf_counter() - start


def one_at_a_time(peer: SentenceTransformer, ours: semuq.Scorer, rows: Rows) -> None:
    def theirs(part: Rows) -> None:
        for row in part:
            plain_seu(peer.encode(row["samples"], normalize_embeddings=True))

    def mine(part: Rows) -> None:
        for row in part:
            ours.score(row["samples"])

    # Turns of 25 rows, so that a change in the machine's speed falls on both.
    parts = [rows[start : start + 25] for start in range(0, len(rows), 25)]
    slow, fast = np.sum([(timed(theirs, p)[1], timed(mine, p)[1]) for p in parts], axis=0)
    print(
        f"  one at a time, {len(rows)} rows: {1e3 * slow / len(rows):.1f} ms against "
        f"{1e3 * fast / len(rows):.2f} ms = {slow / fast:.1f}x"
    )


def whole_file(peer: SentenceTransformer, ours: semuq.Scorer, rows: Rows) -> tuple[Any, Any, float]:
    def theirs() -> list[float]:
        texts = [text for row in rows for text in row["samples"]]
        ends = np.cumsum([len(row["samples"]) for row in rows])[:-1]
        return [plain_seu(v) for v in np.split(peer.encode(texts, normalize_embeddings=True), ends)]

    expected, slow = timed(theirs)
    results, fast = timed(ours.score_many, rows)
    print(f"  whole file, {len(rows)} rows: {slow:.1f} s against {fast:.2f} s = {slow / fast:.1f}x")
    return np.array(expected), np.array([result.uncertainty for result in results]), fast


def share_of_peak(peer: SentenceTransformer, rows: Rows, seconds: float) -> None:
    """Useful multiply-adds of the dense layers, against large float32 and int8 products."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    config = peer[0].auto_model.config
    width, wide = config.hidden_size, config.intermediate_size
    a_token = 2 * config.num_hidden_layers * (4 * width * width + 2 * width * wide)
    tokens = 0
    for row in rows:
        distinct = set(map(tuple, peer.tokenizer(row["samples"], truncation=True)["input_ids"]))
        tokens += sum(map(len, distinct)) if len(distinct) > 1 else 0

    size = 2048
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["a", "b"], ["c"])],
        "peak",
        [helper.make_tensor_value_info("a", TensorProto.UINT8, [size, size])],
        [helper.make_tensor_value_info("c", TensorProto.INT32, [size, size])],
        [numpy_helper.from_array(np.ones((size, size), np.int8), "b")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    integers, floats = np.ones((size, size), np.uint8), np.ones((size, size), np.float32)
    int8 = 2 * size**3 / min(timed(session.run, None, {"a": integers})[1] for _ in range(8))
    float32 = 2 * size**3 / min(timed(np.matmul, floats, floats)[1] for _ in range(5))
    reached = tokens * a_token / seconds
    print(
        f"  {reached / 1e9:.0f} G operations a second: {reached / int8:.0%} of the int8 peak "
        f"({int8 / 1e9:.0f}), {reached / float32:.0%} of the float32 peak ({float32 / 1e9:.0f})"
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--embedder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--set", action="append", choices=SETS)
    parser.add_argument("--rows", type=int, help="use only each set's first rows")
    args = parser.parse_args()
    peer = SentenceTransformer(args.embedder, device="cpu")
    int8 = semuq.Scorer("seu", args.embedder)
    float32 = semuq.Scorer("seu", args.embedder, precision="float32")

    for name in args.set or SETS:
        rows = read_set(args.data, name)[: args.rows]
        for row in rows:
            row["samples"] = [text for text in row["samples"][:10] if text.strip()]
        rows = [row for row in rows if len(row["samples"]) > 1]
        peer.encode(rows[0]["samples"])
        int8.score_many(rows[:32])
        print(name)
        one_at_a_time(peer, int8, rows[:400])
        expected, scores, seconds = whole_file(peer, int8, rows)
        share_of_peak(peer, rows, seconds)

        exact = np.array([result.uncertainty for result in float32.score_many(rows)])
        alone = np.array([int8.score(row["samples"]).uncertainty for row in rows[:100]])
        wrong = [not row["correct"] for row in rows]
        print(
            f"  largest difference: float32 {abs(exact - expected).max():.1e}, "
            f"int8 {abs(scores - expected).max():.4f}, "
            f"alone against in a batch {abs(alone - scores[:100]).max():.1e}\n"
            f"  AUROC: peer {roc_auc_score(wrong, expected):.4f}, "
            f"int8 {roc_auc_score(wrong, scores):.4f}"
        )


if __name__ == "__main__":
    main()
