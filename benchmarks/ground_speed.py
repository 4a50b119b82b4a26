"""`ground` beside an NLI model that reads each sentence with its passages, on held-out RAGTruth."""

import time
from random import Random

import numpy as np
import torch
from common import arguments
from ground_quality import held_out
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import semuq
from semuq._methods.match.v2.claims.places import sentences

PEER = "cross-encoder/nli-deberta-v3-small"


class Peer:
    """The least entailed sentence decides. Passages past 512 tokens are read in windows."""

    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained(PEER)
        self.model = AutoModelForSequenceClassification.from_pretrained(PEER).eval()

    @torch.inference_mode()
    def __call__(self, row):
        claims = [row["answer"][start:end] for start, end in sentences(row["answer"])]
        passages, entailed = "\n".join(row["context"]), []
        for claim in claims:
            room = 500 - len(self.tokenizer.tokenize(claim))
            tokens = self.tokenizer.tokenize(passages)
            parts = np.array_split(tokens, -(-len(tokens) // room))
            windows = [self.tokenizer.convert_tokens_to_string(list(part)) for part in parts]
            batch = self.tokenizer(
                windows, [claim] * len(windows), padding=True, return_tensors="pt"
            )
            entailed.append(self.model(**batch).logits.softmax(-1)[:, 1].max().item())
        return 1 - min(entailed)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=12, help="half of them wrong; AUROC needs 100")
    args = parser.parse_args()
    sets = held_out(args.data)
    rows = [row for name in sets if name.startswith("RAGTruth") for row in sets[name]]
    rows = [
        row
        for correct in (True, False)
        for row in Random(0).sample([r for r in rows if r["correct"] == correct], args.rows // 2)
    ]
    full, fast = (semuq.Scorer("ground", options={"reader": name}) for name in ("full", "fast"))
    methods = {
        PEER: Peer(),
        "ground": lambda row: full.score_many([row])[0].uncertainty,
        "ground, reader=fast": lambda row: fast.score_many([row])[0].uncertainty,
    }
    seconds = {}
    for name, score in methods.items():
        score({"answer": "It is warm.", "context": ["It is warm now."]})
        started = time.perf_counter()
        found = [score(row) for row in rows]
        seconds[name] = (time.perf_counter() - started) / len(rows)
        print(
            f"{name}: AUROC {roc_auc_score([not row['correct'] for row in rows], found):.2f}, "
            f"{1000 * seconds[name]:.0f} ms a row, {seconds[PEER] / seconds[name]:.0f}x the speed"
        )
    words = " ".join(text for rows in sets.values() for r in rows for text in r["context"]).split()
    for count in (1_000, 10_000, 100_000):
        started = time.perf_counter()
        full.score(answer=rows[0]["answer"], context=[" ".join(words[:count])])
        print(f"{count:,} words of passages: {1000 * (time.perf_counter() - started):.0f} ms")


if __name__ == "__main__":
    main()
