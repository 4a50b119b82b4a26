import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm, fractional_matrix_power

from semuq import InputError, Scorer
from support.nli import CONTRADICTION, ENTAILMENT, NEUTRAL, ScriptedNli

WEIGHTS = np.array([[0, 2, 1, 0], [2, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]])


def kle(rule, samples="0123", **options):
    return Scorer("kle", nli=ScriptedNli(rule), options=options).score(list(samples)).uncertainty


def by_weights(a, b):
    return (CONTRADICTION, NEUTRAL, ENTAILMENT)[WEIGHTS[int(a), int(b)]]


def test_reference_values():
    assert kle(by_weights) == pytest.approx(1.2501691620, abs=1e-9)
    assert kle(by_weights, scaled=True) == pytest.approx(0.9018064252, abs=1e-9)


@pytest.mark.parametrize(("m", "floor"), [(2, 0.5410527271), (4, 0.7541471607), (10, 0.1529952616)])
def test_agreement_gives_the_floor_of_the_laplacian_with_the_right_sign(m, floor):
    assert kle(lambda *_: ENTAILMENT, "0123456789"[:m]) == pytest.approx(floor, abs=1e-9)
    assert kle(lambda *_: CONTRADICTION, "a" * m) == pytest.approx(floor, abs=1e-9)


def test_no_edges_give_the_most_entropy():
    assert kle(lambda *_: CONTRADICTION) == pytest.approx(math.log(4), abs=1e-9)


def test_weights_are_probabilities_unless_hard_labels_are_asked_for():
    assert kle(lambda *_: (0.3, 0.1, 0.6)) == pytest.approx(kle(lambda *_: ENTAILMENT, t=0.195))
    assert kle(lambda *_: (0.3, 0.1, 0.6), weights="hard") == pytest.approx(0.7541471607)


def test_variants_equal_their_matrix_formulas():
    plain = np.diag(WEIGHTS.sum(1)) - WEIGHTS
    scale = np.diag([3**-0.5, 3**-0.5, 2**-0.5, 0])
    for options, kernel in [
        ({"laplacian": "normalised", "t": 0.7}, expm(-0.7 * scale @ plain @ scale)),
        (
            {"kernel": "matern", "nu": 1.5, "kappa": 2},
            fractional_matrix_power(0.75 * np.eye(4) + plain, -1.5),
        ),
    ]:
        values = np.linalg.eigvalsh(kernel / np.sqrt(np.outer(*[kernel.diagonal()] * 2)) / 4)
        assert kle(by_weights, **options) == pytest.approx(-values @ np.log(values), abs=1e-9)


@given(st.lists(st.sampled_from("0123"), min_size=2, max_size=12))
def test_order_does_not_matter_and_each_distinct_pair_is_asked_once(samples):
    nli = ScriptedNli(by_weights)
    value = Scorer("kle", nli=nli).score(samples).uncertainty
    assert 0 <= value <= math.log(len(samples)) + 1e-9
    assert value == pytest.approx(kle(by_weights, sorted(samples)), abs=1e-9)
    assert len(nli.pairs) == len(set(samples)) * (len(set(samples)) - 1)


@pytest.mark.parametrize("t", [0, -1, "nan", "inf", "soon"])
def test_a_time_that_makes_no_kernel_is_refused(t):
    with pytest.raises(InputError, match="option t"):
        Scorer("kle", options={"t": t})
