"""Run dse and kle from stored NLI probabilities, through the code that a real model goes through.

rows, nli = with_stored_nli(data, "nq-gpt35")
results = semuq.Scorer("kle", nli=nli).score_many(rows)
"""

from itertools import product
from pathlib import Path
from typing import Any

from common import read_set

from semuq._methods.entailment import statements

NLI_SETS = ("triviaqa-llama2-7b-chat", "triviaqa-llama1-13b", "nq-gpt35", "hotpotqa-gpt35")


class StoredNli:
    """An NLI model that looks its answers up."""

    name = "stored cross-encoder/nli-deberta-v3-small"

    def __init__(self, rows: list[dict[str, Any]], matrices: list[Any]) -> None:
        self._table = {
            (premise, hypothesis): matrix[i][j]
            for row, matrix in zip(rows, matrices, strict=True)
            for (i, premise), (j, hypothesis) in product(
                enumerate(statements(row["samples"], row["question"])), repeat=2
            )
        }

    def classify(self, pairs: list[tuple[str, str]]) -> list[list[float]]:
        return [self._table[pair] for pair in pairs]


def with_stored_nli(data: Path, name: str) -> tuple[list[dict[str, Any]], StoredNli]:
    """The rows of a sample set that have stored probabilities, and the model that gives them."""
    matrices = {row["id"]: row["nli"] for row in read_set(data, name, "nli")}
    rows = [row for row in read_set(data, name) if row["id"] in matrices]
    return rows, StoredNli(rows, [matrices[row["id"]] for row in rows])
