"""`ground` on the rows that neither trained its network nor fitted it, and on the cases."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments
from sklearn.metrics import f1_score, roc_auc_score

import semuq
from semuq._evaluation.metrics import interval

sys.path.append(str(Path(__file__).parents[1] / "training/claims"))
from sets import USES, grounded, some

UNSEEN = Path(__file__).with_name("unseen")


def held_out(data):
    sets = defaultdict(list)
    for name in USES:
        for row in grounded(data, name, "held out"):
            sets[f"RAGTruth {row['task']}" if name.startswith("ragtruth") else name].append(row)
    return {name: some(rows, 200) for name, rows in sets.items()}


def scores(scorer, rows):
    return np.array([result.uncertainty for result in scorer.score_many(rows)])


def report(name, wrong, found):
    picks = np.random.default_rng(0).integers(len(wrong), size=(200, len(wrong)))
    low, high = interval(np.array([roc_auc_score(wrong[pick], found[pick]) for pick in picks]))
    flagged = found >= 0.5
    print(
        f"| {name} | {len(wrong)} | {roc_auc_score(wrong, found):.2f} ({low:.2f} to {high:.2f}) "
        f"| {f1_score(wrong, flagged):.2f} | {flagged[wrong].mean():.0%} "
        f"| {flagged[~wrong].mean():.0%} |",
        flush=True,
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--reader", default="full")
    args = parser.parse_args()
    scorer = semuq.Scorer("ground", options={"reader": args.reader})
    files = {"open": args.data / "cases/grounded.jsonl", "unseen": UNSEEN / "grounded.jsonl"}
    files["records"] = Path(__file__).with_name("ground_records.jsonl")
    for name, file in files.items():
        cases = [json.loads(line) for line in file.read_bytes().splitlines()]
        right, wrong = (
            scores(scorer, [case | {"answer": case[side]} for case in cases])
            for side in ("supported", "unsupported")
        )
        print(f"{name} cases: {np.sum((right < 0.5) & (wrong >= 0.5))} of {len(cases)} pass")
    print("| Set | Rows | AUROC | F1 | Wrong, flagged | Right, flagged |\n" + "|---" * 6 + "|")
    for name, rows in held_out(args.data).items():
        report(name, np.array([not row["correct"] for row in rows]), scores(scorer, rows))


if __name__ == "__main__":
    main()
