import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from semuq._evaluation.metrics import aurac, auroc, interval, prr, resampled_aurocs, why_undefined

SCORES = [0.1, 0.2, 0.4, 0.4, 0.7, 0.9]
CORRECT = [True, False, True, False, True, False]


def test_reference_values():
    assert auroc(SCORES, CORRECT) == pytest.approx(0.6111111111, abs=1e-9)
    assert aurac(SCORES, CORRECT) == pytest.approx(0.6, abs=1e-9)
    assert prr(SCORES, CORRECT) == pytest.approx(0.3243243243, abs=1e-9)
    assert prr(SCORES, CORRECT, max_rejected=0.5) == pytest.approx(0.2857142857, abs=1e-9)


def test_wrong_answers_are_the_positive_class():
    assert auroc([0.1, 0.2, 0.8, 0.9], [1, 1, 0, 0]) == 1


def test_rounding_error_breaks_no_ties():
    assert auroc([0.3, 0.1 + 0.2], [True, False]) == 0.5


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_metrics_agree_with_scikit_learn_and_ignore_the_order_of_rows(rows):
    scores, correct = [score for score, _ in rows], [right for _, right in rows]
    assume(why_undefined(correct) is None)
    wrong = np.logical_not(correct)
    assert auroc(scores, correct) == pytest.approx(roc_auc_score(wrong, scores))
    assert aurac(scores, correct) == pytest.approx(aurac(scores[::-1], correct[::-1]))
    assert prr(wrong.astype(float), correct, 0.5) == pytest.approx(1)
    assert prr([1.0] * len(rows), correct) == pytest.approx(0)


def test_one_class_is_explained():
    assert "every answer is right" in why_undefined([True, True])
    assert "every answer is wrong" in why_undefined([False])
    assert "no row" in why_undefined([])


def test_the_interval_covers_the_true_auroc_about_as_often_as_it_says(monkeypatch):
    monkeypatch.setattr("semuq._evaluation.metrics.RESAMPLES", 300)
    random = np.random.default_rng(1)
    correct = np.arange(120) < 80
    truth = 0.7602  # two unit normals one apart
    intervals = [
        interval(resampled_aurocs(random.normal(size=120) + ~correct, correct)) for _ in range(30)
    ]
    assert sum(low <= truth <= high for low, high in intervals) >= 26
    assert all(high - low < 0.25 for low, high in intervals)


def test_resamples_pair_up_between_methods():
    random = np.random.default_rng(2)
    correct = random.random(200) < 0.5
    one = random.normal(size=200) + ~correct
    other = one - 0.15 * ~correct
    first, second = resampled_aurocs(one, correct), resampled_aurocs(other, correct)
    assert interval(first)[0] < interval(second)[1]
    assert interval(first - second)[0] > 0
