import math

import pytest

from semuq import Scorer

LOGPROBS = [math.log(p) for p in (0.9, 0.5, 0.8)]


@pytest.mark.parametrize(
    ("options", "expected"), [(None, 1.0216512475), ({"likelihood": "mean"}, 0.3405504158)]
)
def test_reference_values_need_no_samples(options, expected):
    result = Scorer("gnll", options=options).score(answer="Lima", answer_logprobs=LOGPROBS)
    assert result.uncertainty == pytest.approx(expected, abs=1e-9)


def test_empty_logprobs_cost_one_row_its_score_and_not_the_batch():
    rows = [{"answer": "Lima", "answer_logprobs": values} for values in ([-1.0], [], [-2.0])]
    results = Scorer("gnll").score_many(rows)
    assert [result.uncertainty for result in results] == [1.0, None, 2.0]
    assert results[1].reason == "no_logprobs"


def test_being_sure_of_saying_nothing_is_not_confidence():
    result = Scorer("gnll").score(answer=" ", answer_logprobs=[-0.001])
    assert (result.uncertainty, result.reason) == (None, "empty_answer")
