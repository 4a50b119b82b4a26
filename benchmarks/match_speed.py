"""Time `match` beside SEU through sentence-transformers, one question at a time.

Each row is scored once by a scorer that has seen no other set, so the cost of meeting new
words is included. The two take turns in blocks, so that both meet the same machine.
"""

import time
from functools import partial

import numpy as np
from common import arguments, read_set
from match_sets import fresh_scorer
from sentence_transformers import SentenceTransformer

SETS = ("triviaqa-llama2-7b-chat", "nq-llama2-7b-chat", "nq-gpt35", "hotpotqa-gpt35")
BLOCK = 50


def peer_seu(model, row):
    vectors = model.encode(row["samples"], normalize_embeddings=True)
    count = len(vectors)
    return (count**2 - np.sum(vectors.sum(axis=0) ** 2)) / (count * (count - 1))


def match(scorer, row):
    return scorer.score(row["samples"], row["question"], row["answer"])


def seconds(score, rows):
    start = time.perf_counter()
    for row in rows:
        score(row)
    return time.perf_counter() - start


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=250)
    options = parser.parse_args()
    peer = partial(peer_seu, SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"))
    peer({"samples": ["Lima", "It is Cusco."]})
    print("| Set | sentence-transformers, ms | `match`, ms | Ratio | Ratio, words seen before |")
    print("|---|---|---|---|---|")
    for name in SETS:
        rows = read_set(options.data, name)[: options.rows]
        ours = partial(match, fresh_scorer("match"))
        blocks = [rows[i : i + BLOCK] for i in range(0, len(rows), BLOCK)]
        times = [[seconds(score, block) for score in (peer, ours, ours)] for block in blocks]
        slow, fast, again = 1000 * np.sum(times, axis=0) / len(rows)
        print(f"| `{name}` | {slow:.1f} | {fast:.2f} | {slow / fast:.0f}× | {slow / again:.0f}× |")


if __name__ == "__main__":
    main()
