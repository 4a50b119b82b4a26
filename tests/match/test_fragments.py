"""Rows of names and amounts, which are compared with no network."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq
from semuq._methods.match.v2.exact import find_values
from semuq._methods.match.v2.fragments import Fragments
from semuq._models.reader.quick import QuickReader


@pytest.fixture
def doubt(monkeypatch):
    monkeypatch.setattr("semuq._models.reader.quick.QuickReader.read", None)
    return lambda one, other, question=None: semuq.score([other] * 3, question, one).uncertainty


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("John F Kennedy", "Robert F Kennedy"),
        ("North Korea", "South Korea"),
        ("Austria", "Australia"),
        ("Joan", "John"),
        ("Niger", "Nigeria"),
        ("interest", "internet"),
        ("vitamin A", "vitamin D"),
        ("before 1990", "after 1990"),
        ("Spain beat Italy", "Italy beat Spain"),
        ("5 mW", "5 MW"),
        ("4 July 1776", "5 July 1776"),
        ("Paris, 1889", "Paris, 1900"),
        ("10-20 days", "10 days"),
    ],
)
def test_different_fragments_are_past_the_cut(doubt, one, other):
    assert doubt(one, other) >= 0.5


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Pear", "pears"),
        ("Lima", "Lima, Peru"),
        ("South Asia", "Southern Asia"),
        ("Lima.", "**LIMA**"),
        ("Sonny & Cher", "Sonny and Cher"),
        ("the Statue of Freedom", "a statue of freedom"),
        ("Sir Giles Gilbert Scott", "Giles Gilbert Scott"),
        ("salt and pepper", "pepper and salt"),
        ("in 1969", "July 20, 1969"),
        ("two hours", "120 minutes"),
    ],
)
def test_the_same_fragment_in_other_words_is_near_zero(doubt, one, other):
    assert doubt(one, other) < 0.15


def test_words_of_the_question_do_not_make_two_answers_alike(doubt):
    asked = doubt("River Thames", "River Severn", "Which river flows through Oxford?")
    assert asked > doubt("River Thames", "River Severn") > 0.5


def test_an_answer_that_only_repeats_the_question_is_a_hedge(doubt):
    assert doubt("Mozart", "Mozart", "Who taught Mozart?") == 0.25
    assert doubt("Mozart", "Mozart", "Who died first, Mozart or Haydn?") == 0
    assert doubt("Vitamin C", "Vitamin C", "The lack of which vitamin causes scurvy?") == 0


def test_a_sample_that_runs_on_after_a_blank_line_counts_by_its_opening(doubt):
    samples = ["Lima", "Lima\n\nQ: What is the capital of Chile? A: Santiago.", "Cusco"]
    assert semuq.score(samples, answer="Lima") == semuq.score(
        ["Lima", "Lima ", "Cusco"], None, "Lima"
    )


def test_one_stray_sample_among_many_backs_nothing_and_needs_no_reading(doubt):
    stray, blank = (
        semuq.score(["Lima"] * 9 + [last], "What is the capital?", "Lima")
        for last in ("I hope this helps! Ask me anything.", "Cusco")
    )
    assert 0.1 < blank.uncertainty < stray.uncertainty < 0.12


@pytest.mark.parametrize(
    ("stray", "counts"),
    [
        ("It is Lima, of course.", [8, 1, 1]),
        ("It was in the year nineteen twenty-three.", [8, 1, 1]),
        ("I hope this helps!", [7, 1, 2]),
        ("I hope this helps!", [2, 1, 1]),
    ],
)
def test_a_sentence_that_may_agree_or_that_counts_for_more_is_read(stray, counts):
    fragments = Fragments(QuickReader())
    assert fragments.read("", ["Lima", "1923", "I hope this helps!"], [8, 1, 1])[2] is None
    assert fragments.read("", ["Lima", "1923", stray], counts) is None


@pytest.mark.parametrize("text", ["not Lima", "no idea", "It is Cusco. Many think Lima"])
def test_a_denial_a_refusal_or_a_sentence_goes_to_the_reader(text):
    fragments = Fragments(QuickReader())
    assert fragments.read("", ["Lima", "Cusco"])
    assert fragments.read("", ["Lima", text]) is None


@given(st.integers(1, 9999))
def test_a_number_alone_is_the_value_that_it_is_before_a_stop(number):
    assert find_values(str(number)) == find_values(f"{number}.")
