"""SEU against the NLI methods: detection from stored probabilities, or time with real models.

python benchmarks/baselines.py DATA
python benchmarks/baselines.py DATA --speed
"""

from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from common import arguments
from stored_nli import NLI_SETS, StoredNli, with_stored_nli

import semuq
from semuq._models.nli import Nli, open_nli

# 110M parameters, beside the default NLI model's 142M.
LIKE_SIZE = "sentence-transformers/all-mpnet-base-v2"
# KLE takes seconds on a row of short answers, and several times that on sentences.
TIMED_ROWS = dict(zip(NLI_SETS, (60, 60, 25, 25), strict=True))
STORED_TOKENS = 256  # where pairs were cut for the stored probabilities


def detection(data: Path) -> None:
    print("| Set | Rows | SEU | DSE | KLE | SEU - KLE (95% interval) |")
    for name in NLI_SETS:
        rows, nli = with_stored_nli(data, name)
        found = semuq.evaluate(rows, ["seu", "dse", "kle"], nli=nli)
        aurocs = " | ".join(f"{each['auroc']:.3f}" for each in found["methods"].values())
        (gap,) = (d for d in found["differences"] if (d["first"], d["second"]) == ("seu", "kle"))
        low, high = gap["interval"]
        difference = f"{gap['auroc']:+.3f} ({low:+.3f} to {high:+.3f})"
        print(f"| {name} | {found['compared']} | {aurocs} | {difference} |")


class CheckedNli:
    """The real model, with its distance from the stored probabilities on each pair."""

    def __init__(self, model: Nli, stored: StoredNli) -> None:
        self._model, self._stored = model, stored
        self.errors: dict[tuple[str, str], float] = {}

    def classify(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        found = np.array([inference[:3] for inference in self._model.infer(pairs).values()])
        errors = np.abs(found - self._stored.classify(pairs)).max(axis=1)
        self.errors.update(zip(pairs, errors, strict=True))
        return found


def milliseconds(rows: list[Any], methods: list[Any], nli: Any = None) -> list[float]:
    found = semuq.evaluate(rows, methods, nli=nli)["methods"]
    return [each["seconds_per_question"] * 1000 for each in found.values()]


def speed(data: Path) -> None:
    from transformers import AutoTokenizer

    model = open_nli(None)
    model.classifier.get()
    embedders = [semuq.Scorer("seu"), semuq.Scorer("seu", LIKE_SIZE, precision="float32")]
    print("| Set | Rows | SEU | SEU, like size | DSE | KLE | KLE / SEU | like size |")
    errors = {}
    for name, count in TIMED_ROWS.items():
        rows, stored = with_stored_nli(data, name)
        nli = CheckedNli(model, stored)
        chosen = rows[:: len(rows) // count][:count]
        # SEU is over so soon that one pass would be mostly noise.
        times = [median(milliseconds(chosen, [seu])[0] for _ in range(3)) for seu in embedders]
        times += milliseconds(chosen, ["dse", "kle"], nli)
        cells = [f"{time:,.1f} ms" for time in times] + [f"{times[-1] / t:.0f}" for t in times[:2]]
        print(f"| {name} | {count} | {' | '.join(cells)} |", flush=True)
        errors |= nli.errors
    tokenizer = AutoTokenizer.from_pretrained(model.name)
    whole = [e for pair, e in errors.items() if len(tokenizer(*pair).input_ids) <= STORED_TOKENS]
    print(f"{len(whole)} pairs are within {max(whole):.5f} of the stored probabilities")
    print(f"{len(errors) - len(whole)} more were cut for the stored ones, and cannot be compared")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--speed", action="store_true", help="run and time the real models")
    options = parser.parse_args()
    (speed if options.speed else detection)(options.data)
