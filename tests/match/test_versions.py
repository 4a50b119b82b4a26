"""Calibrations depend on a released version's scores, so the stored ones are never rewritten."""

import json
from pathlib import Path

import pytest

import semuq


def test_version_1_gives_the_scores_that_it_was_released_with():
    lines = Path(__file__).with_name("version_1.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    scores = [result.uncertainty for result in semuq.Scorer("match@1").score_many(rows)]
    assert scores == pytest.approx([row["released"] for row in rows], abs=1e-4)
