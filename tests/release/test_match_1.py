"""Calibrations depend on a released version's scores, so the record is never rewritten."""

import gzip
import json
from pathlib import Path

import pytest
from release.match_1 import RECORD, literals, outcomes

import semuq
from semuq._methods.match import v1


@pytest.fixture(scope="module")
def record():
    return json.loads(gzip.decompress(RECORD.read_bytes()))


def test_scores_flags_and_explanations_are_those_of_the_release(record):
    rows = record["rows"]
    for row, now, then in zip(rows, outcomes(rows), record["outcomes"], strict=True):
        assert now["facts"] == then["facts"], row
        assert now["scores"] == pytest.approx(then["scores"], abs=1e-5), row


def test_the_scores_are_the_same_without_an_explanation(record):
    scores = [result.uncertainty for result in semuq.Scorer("match@1").score_many(record["rows"])]
    assert scores == pytest.approx([then["scores"][0] for then in record["outcomes"]], abs=1e-5)


def test_word_lists_patterns_and_numbers_are_those_of_the_release(record):
    """Rows cannot show that a word was added to a list, or that a far limit has moved."""
    assert literals(Path(v1.__file__).parent) == record["literals"]
