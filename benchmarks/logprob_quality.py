"""AUROC of logprob's scores, and of gnll, on files that `logprob_answers.py` wrote.

python benchmarks/logprob_quality.py answers.jsonl [more.jsonl]
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from semuq import Scorer
from semuq._evaluation.metrics import auroc, interval, resampled_aurocs


def report(name, scorer, rows):
    scores = [result.uncertainty for result in scorer.score_many(rows)]
    correct = [row["correct"] for row in rows]
    low, high = interval(resampled_aurocs(scores, correct))
    right, wrong = (
        fmean(score < 0.5 for score, label in zip(scores, correct, strict=True) if label == wanted)
        for wanted in (True, False)
    )
    print(f"| {name} | {auroc(scores, correct):.3f} ({low:.2f} to {high:.2f}) |", end=" ")
    print(f"{right:.0%} | {wrong:.0%} |")


def numbers_alone(row):
    return {
        **row,
        "answer_tokens": None,
        "answer_logprobs": [t["logprob"] for t in row["answer_tokens"]],
    }


def main():
    for path in map(Path, sys.argv[1:]):
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        print(
            f"\n{path.name}: {len(rows)} answers, {fmean(r['correct'] for r in rows):.0%} right\n"
        )
        print("| Score | AUROC (95% interval) | Right, below 0.5 | Wrong, below 0.5 |")
        print("|---|---|---|---|")
        for score in ("focus", "lowest", "mean", "margin", "entropy"):
            report(score, Scorer("logprob", options={"score": score}), rows)
        report("numbers alone", Scorer("logprob"), list(map(numbers_alone, rows)))
        report("gnll", Scorer("gnll"), rows)


if __name__ == "__main__":
    main()
