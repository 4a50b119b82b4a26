"""Time match@2 on JSON: 30-field objects beside sentence-transformers SEU, and long lists.

    python benchmarks/structured_speed.py

Every row is new, and each sample has its own key order and one field in ten changed.
"""

import json
import random
import time

from match_speed import peer_seu
from sentence_transformers import SentenceTransformer

from semuq import Scorer

ROWS = 30
draw = random.Random(0)


def field(place):
    kinds = (
        f"INV-{draw.randrange(10**5)}",
        round(draw.uniform(1, 9999), 2),
        draw.random() < 0.5,
        f"2025-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
        draw.choice(["Oslo", "Lisbon", "Quito", "New Delhi"]),
    )
    return kinds[place % len(kinds)]


def record_row():
    values = [field(place) for place in range(30)]

    def written(noise):
        places = draw.sample(range(30), 30)
        fields = {f"field_{i}": field(i) if draw.random() < noise else values[i] for i in places}
        return json.dumps(fields, indent=2)

    return {"answer": written(0), "samples": [written(0.1) for _ in range(10)]}


def list_row():
    """No item has an equal, so each must be paired by its likeness."""
    items = [{f"field_{i}": field(i) for i in range(5)} | {"qty": 1} for _ in range(1000)]
    shuffled = [item | {"qty": 2} for item in draw.sample(items, len(items))]
    return {"answer": json.dumps(items), "samples": [json.dumps(shuffled)] * 2}


def milliseconds(score, rows):
    score(record_row())
    start = time.perf_counter()
    for row in rows:
        score(row)
    return 1000 * (time.perf_counter() - start) / len(rows)


def main():
    scorer = Scorer("match@2")
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    rows = [record_row() for _ in range(ROWS)]
    peer = milliseconds(lambda row: peer_seu(model, row), rows)
    ours = milliseconds(lambda row: scorer.score(**row), rows)
    print(f"Ten samples of 30 fields: {ours:.2f} ms against {peer:.0f} ms, {peer / ours:.0f}×")
    aligned = milliseconds(lambda row: scorer.score(**row), [list_row() for _ in range(3)])
    print(f"Two lists of 1,000 items: {aligned:.0f} ms")


if __name__ == "__main__":
    main()
