"""Calibrations rest on `match@2`, so its weights and scores stay as they are recorded here.

The NLI model's int8 verdicts vary a little with the processor, so the scores are the fast reader's.
"""

import json
from hashlib import sha256
from pathlib import Path

import pytest

import semuq
from semuq._models.reader.quick import WEIGHTS

RECORD = json.loads(Path(__file__).with_name("match-2.json").read_bytes())
CASES = Path(__file__).parents[2] / "benchmarks" / "unseen" / "prose.jsonl"


def test_the_weights_are_the_recorded_ones():
    found = {name: sha256((WEIGHTS / name).read_bytes()).hexdigest() for name in RECORD["weights"]}
    assert found == RECORD["weights"]


def test_the_scores_are_the_recorded_ones():
    scorer = semuq.Scorer("match@2", options={"reader": "fast"})
    cases = list(map(json.loads, CASES.read_bytes().splitlines()))[: len(RECORD["scores"])]
    found = [
        scorer.score(case["same"] + case["other"], case["question"], case["answer"]).uncertainty
        for case in cases
    ]
    assert found == pytest.approx(RECORD["scores"], abs=0.002)
