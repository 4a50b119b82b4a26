import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from semuq._calibration.fitting import fit_p_correct, rounds_up_to
from semuq._calibration.guarantee import Candidate, Split, candidates, certify
from semuq._calibration.rule import replay
from semuq._calibration.significance import fewest_rows, p_value


def test_testing_stops_at_the_first_failure():
    records = [(50, 1), (100, 4), (150, 10), (200, 12)]
    expected = [0.0337858597, 0.0237110827, 0.1059630330, 0.0320465288]
    assert [p_value(n, k, 0.1) for n, k in records] == pytest.approx(expected, abs=1e-9)
    found = [Candidate((), n, n, k) for n, k in records]
    assert certify(found, 0.1, 0.95) is found[1]
    assert certify(found[2:], 0.1, 0.95) is None


def test_the_fewest_rows():
    assert [fewest_rows(risk, 0.95) for risk in (0.2, 0.1, 0.05, 0.01)] == [14, 29, 59, 299]
    for count, certified in ((28, False), (29, True)):
        found = candidates(np.linspace(0, 1, count)[:, None], np.ones(count, bool), (10,))
        assert (certify(found, 0.1, 0.95) is not None) == certified


@given(st.integers(0, 20_000), st.floats(0, 1), st.floats(0.001, 0.999))
def test_p_values_are_the_binomial_tail(accepted, share, risk):
    wrong = int(accepted * share)
    assert p_value(accepted, wrong, risk) == pytest.approx(
        binom.cdf(wrong, accepted, risk), abs=1e-7
    )


def simulate(rng, count, rounds, wrong_chance, ties):
    """A score is the share of samples that stray, and both it and errors follow the difficulty."""
    difficulty = rng.random(count)
    strays = rng.random((count, 10)) < difficulty[:, None]
    scores = np.column_stack([strays[:, :k].mean(axis=1) for k in rounds])
    jitter = 0 if ties else rng.random(scores.shape) / 20
    return scores + jitter, wrong_chance(difficulty)


@pytest.mark.parametrize("rounds", [(10,), (2, 4, 6, 8, 10)])
@pytest.mark.parametrize("ties", [True, False])
@pytest.mark.parametrize(
    ("wrong_chance", "often_certified"),
    [(lambda d: 0.6 * d, True), (lambda d: 0.215 + 0 * d, False)],
    ids=["rising", "just too high"],
)
def test_the_guarantee_holds_where_the_true_rate_is_known(
    rounds, ties, wrong_chance, often_certified
):
    rng = np.random.default_rng(0)
    traffic, chances = simulate(rng, 20_000, rounds, wrong_chance, ties)
    rates = []
    for _ in range(60):
        scores, chance = simulate(rng, 600, rounds, wrong_chance, ties)
        if passed := certify(candidates(scores, rng.random(600) > chance, rounds), 0.2, 0.95):
            rates.append(chances[replay(passed.rule, traffic)[0]].mean())
    assert sum(rate > 0.2 for rate in rates) <= 7  # a true 5% passes this 99 times in 100
    assert (len(rates) > 30) == often_certified


def test_a_stopping_rule_is_tested_on_other_rows_and_uses_no_labels():
    split = Split.of(np.arange(500) % 400, sets_aside=True)
    assert sorted(np.concatenate([split.aside, split.certifying]) % 400) == list(range(400))
    assert set(split.with_repeats % 400) == set(split.certifying % 400)
    rng = np.random.default_rng(0)
    scores, _ = simulate(rng, 400, (2, 4, 10), lambda d: d, ties=True)
    first, second = (candidates(scores, rng.random(400) > 0.5, (2, 4, 10)) for _ in range(2))
    assert [one.rule for one in first] == [one.rule for one in second]


def test_rounds():
    assert [rounds_up_to(count) for count in (2, 5, 6)] == [(2,), (2, 4, 5), (2, 4, 6)]


@given(st.lists(st.tuples(st.floats(0, 50), st.booleans()), min_size=1, max_size=60))
def test_p_correct_is_a_probability_that_never_rises(pairs):
    scores, correct = map(np.array, zip(*pairs, strict=True))
    chances = [chance for _, chance in fit_p_correct(scores, correct)]
    assert chances == sorted(chances, reverse=True)
    assert chances[-1] >= 0 and chances[0] <= 1


def test_p_correct_recovers_a_known_curve():
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)

    def truth(score):
        return 1 / (1 + np.exp(5 * score - 2))

    for score, chance in fit_p_correct(scores, rng.random(20_000) < truth(scores)):
        assert chance == pytest.approx(truth(score), abs=0.02)
