"""How well match@2 scores structured answers: cases, Python values, and JSON by row and field.

python benchmarks/structured_quality.py DATA
"""

import json
from pathlib import Path

from common import arguments, read_set

from semuq import Scorer
from semuq._evaluation.metrics import auroc


def cases(scorer, path, show):
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    passed = named = records = 0
    for row in rows:
        same, other = (
            scorer.score(row[side], answer=row["answer"], question=row["question"], explain=True)
            for side in ("same", "other")
        )
        passes = same.uncertainty < 0.5 <= other.uncertainty
        passed += passes
        if show and not passes:
            print(f"  {row['id']}: same {same.uncertainty:.2f}, other {other.uncertainty:.2f}")
        if row["kind"] in ("json", "tool") and other.explanation.fields:
            worst = max(other.explanation.fields, key=lambda field: field.uncertainty)
            records += 1
            named += row["disputed"] in worst.path
    print(
        f"{path.parent.name}: {passed} of {len(rows)} pass; the worst field is the disputed one in",
        end=" ",
    )
    print(f"{named} of {records}")


def by_row(scorer, name, rows):
    correct = [row["correct"] for row in rows]
    unequal = [sum(sample != row["answer"] for sample in row["samples"]) for row in rows]
    figures = {"string equality": unequal}
    for method in (Scorer("match@1"), scorer):
        results = method.score_many(rows)
        figures[f"match@{results[0].method_version}"] = [r.uncertainty for r in results]
    print(name, ", ".join(f"{k} {auroc(v, correct):.3f}" for k, v in figures.items()))


def by_field(scorer, rows):
    """Each extracted entity is right if the gold record lists it under the same key."""
    scores, correct = [], []
    for row, result in zip(rows, scorer.score_many(rows, explain=True), strict=True):
        gold = json.loads(row["gold"][0])
        for field in result.explanation.fields:
            if isinstance(field.value, str):
                scores.append(field.uncertainty)
                correct.append(field.value in gold.get(field.path.split("/")[1], ()))
    print(f"by field: {auroc(scores, correct):.3f} on {len(scores)}, {sum(correct)} of them right")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--unseen", action="store_true", help="also the cases in unseen/")
    options = parser.parse_args()
    scorer = Scorer("match@2")
    cases(scorer, Path(__file__).parent / "cases" / "structured.jsonl", show=True)
    if options.unseen:
        cases(scorer, Path(__file__).parent / "unseen" / "structured.jsonl", show=False)
    by_row(scorer, "cruxeval-output-gpt4", read_set(options.data, "cruxeval-output-gpt4"))
    try:
        records = read_set(options.data, "pii-json-gpt4o-mini")
    except FileNotFoundError:
        print("pii-json-gpt4o-mini is not in the data folder, so it is left out")
    else:
        by_row(scorer, "pii-json-gpt4o-mini", records)
        by_field(scorer, records)


if __name__ == "__main__":
    main()
