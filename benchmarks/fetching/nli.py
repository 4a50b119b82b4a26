"""The default NLI model's verdict on every two samples of a row."""

from itertools import permutations
from pathlib import Path

from common import read_set

from fetching.rows import Rows
from semuq._methods.entailment import statements
from semuq._models.nli import open_nli


def probabilities(name: str, count: int, data: Path) -> Rows:
    model = open_nli(None)
    for row in read_set(data, name)[:count]:
        texts = statements(row["samples"], row["question"])
        found = model.infer(list(permutations(dict.fromkeys(texts), 2)))
        matrix = [
            [[0.0, 0.0, 1.0] if a == b else [round(p, 4) for p in found[a, b][:3]] for b in texts]
            for a in texts
        ]
        yield {"id": row["id"], "nli": matrix}
