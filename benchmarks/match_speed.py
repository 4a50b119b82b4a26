"""Time `match` beside SEU through sentence-transformers, one new row at a time.

Each row is scored once by a scorer that has seen no other set, so the cost of meeting new words
is included. The scorers take turns in blocks, so that all meet the same machine.
"""

import random
import time
from functools import partial

import numpy as np
from common import arguments, read_set
from match_sets import fresh_scorer, kept_back, labelled_rows
from sentence_transformers import SentenceTransformer

OURS = ("match@1", "fast", "match")
BLOCKS = 5


def long_replies(data, count):
    """Rows of eleven chat replies of about 140 words: real ones, drawn out with real asides."""
    replies = {}
    for row in read_set(data, "evouna-nq", "judgements"):
        if row["system"] != "fid":
            replies.setdefault(row["question"], []).append(row["answer"])
    everything, rng = [text for texts in replies.values() for text in texts], random.Random(0)

    def drawn_out(text):
        while len(text.split()) < 125:
            text += " " + rng.choice(everything)
        return text

    rows = []
    for question, texts in list(replies.items())[:count]:
        answer, *samples = (drawn_out(texts[i % len(texts)]) for i in range(11))
        rows.append({"question": question, "answer": answer, "samples": samples})
    return rows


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
    data = arguments(__doc__).parse_args().data
    sets = {
        "triviaqa-llama2-7b-chat": 200, "nq-llama2-7b-chat": 200, "nq-gpt35": 60,
        "hotpotqa-gpt35": 60, "gsm8k-vicuna-33b": 15, "wikibio-gpt3": 15,
    }  # fmt: skip
    sets = {f"`{name}`": labelled_rows(data, name)[:count] for name, count in sets.items()}
    sets["140-word chat"] = long_replies(data, 15)
    polar = (case for case in kept_back() if case["kind"] == "yes or no")
    sets["Implied yes or no"] = [{**c, "samples": c["same"] + c["other"]} for c in polar]
    peer = partial(peer_seu, SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"))
    peer({"samples": ["Lima", "It is Cusco."]})
    print(f"| Set | sentence-transformers | {' | '.join(OURS)} |")
    for name, rows in sets.items():
        scorers = [peer, *(partial(match, fresh_scorer(ours)) for ours in OURS)]
        times = [[seconds(score, rows[i::BLOCKS]) for score in scorers] for i in range(BLOCKS)]
        slow, *fast = 1000 * np.sum(times, axis=0) / len(rows)
        cells = " | ".join(f"{ms:.2f} ms, {slow / ms:.0f}×" for ms in fast)
        print(f"| {name} | {slow:.1f} ms | {cells} |", flush=True)


if __name__ == "__main__":
    main()
