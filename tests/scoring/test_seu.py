import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq

VECTORS = [[1, 0, 0], [3, 4, 0], [0, 2, 0], [1, 2, 2]]


@pytest.fixture(scope="module")
def scorer():
    return semuq.Scorer("seu")


def test_the_worked_value_needs_no_model():
    result = semuq.Scorer("seu", "/no/such/model").score(vectors=VECTORS)
    assert result.uncertainty == pytest.approx(43 / 90, abs=1e-12)
    assert semuq.score(vectors=np.array(VECTORS)) == result


def test_the_vector_of_a_blank_sample_is_left_out():
    result = semuq.score(["a", "", "b"], vectors=[[1, 0], [1, 0], [0, 1]])
    assert (result.uncertainty, result.n_samples) == (1.0, 2)


def test_other_methods_do_not_take_vectors_for_agreement():
    result = semuq.Scorer("match").score(vectors=VECTORS)
    assert (result.uncertainty, result.reason) == (None, "no_text")


@given(st.integers(0, 2**32), st.integers(2, 30), st.integers(1, 20), st.integers(-200, 200))
def test_it_is_one_minus_the_mean_cosine_at_any_scale(seed, count, width, exponent):
    vectors = np.random.default_rng(seed).normal(size=(count, width))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = 1 - (units @ units.T)[np.triu_indices(count, 1)].mean()
    assert semuq.score(vectors=vectors * 10.0**exponent).uncertainty == pytest.approx(
        expected, abs=1e-12
    )


def test_repeats_count_and_each_text_is_embedded_once():
    calls = []

    def encode(texts):
        calls.append(texts)
        return [[1, 0] if text == "Lima" else [0, 1] for text in texts]

    result = semuq.Scorer("seu", encode).score(["Lima", "Lima", "Lima", "Cusco"])
    assert result.uncertainty == pytest.approx(0.5)
    assert calls == [["Cusco", "Lima"]]


def test_the_answer_and_question_play_no_part(scorer):
    samples = ["Lima", "Lima", "Cusco"]
    assert scorer.score(samples, "Capital of Peru?", "Oslo") == scorer.score(samples)


def test_a_row_scores_the_same_alone_and_in_any_batch(scorer):
    rng = np.random.default_rng(0)
    words = "the old ferry leaves harbour before noon on most days unless storms close it".split()
    rows = [
        [" ".join(rng.choice(words, rng.integers(1, 40))) for _ in range(3)] for _ in range(100)
    ]
    rows[50] = ["Lima"] * 5
    together = scorer.score_many({"samples": row} for row in rows)
    assert together[50].uncertainty == 0
    for index in (0, 13, 50, 99):
        alone = scorer.score(rows[index][::-1]).uncertainty
        assert alone == pytest.approx(together[index].uncertainty, abs=1e-7)


@pytest.mark.parametrize(
    ("samples", "flags"),
    [
        ([f"{'step ' * 600}so it is {end}" for end in (14, 41)], ("indistinct", "truncated")),
        (["word " * 254, "Lima"], ()),
        (["word " * 255, "Lima"], ("truncated",)),
        (["🙂", "😡"], ("indistinct", "unknown_tokens")),
        (["It is 🙂", "Lima"], ("unknown_tokens",)),
        (["5 mW", "5 MW"], ("indistinct",)),
        (["Lima", " Lima\n"], ()),
    ],
)
def test_the_result_says_what_the_encoder_cannot_see(scorer, samples, flags):
    assert scorer.score(samples).flags == flags
