import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq import InputError, ModelError, Scorer
from support.nli import CONTRADICTION, ENTAILMENT, NEUTRAL, ScriptedNli, same_last_word

SAMPLES = ["Lima", "It is Lima", "Cusco", "Quito"]
LOGPROBS = [[-0.1], [-0.1, -0.3], [-0.5, -1.0, -1.5], [-2.0]]


def score(method, samples, nli=None, options=None, **more):
    return Scorer(method, nli=nli or same_last_word(), options=options).score(samples, **more)


def exactly(value):
    return pytest.approx(value, abs=1e-9)


def test_reference_values():
    assert score("dse", SAMPLES).uncertainty == exactly(1.0397207708)
    assert score("se", SAMPLES, sample_logprobs=LOGPROBS).uncertainty == exactly(0.6659445269)


def test_monte_carlo_estimator_on_whole_sequence_likelihoods():
    logprobs = [[-0.1], [-0.1, -0.1], [-0.5, -0.5], [-2.0]]
    options = {"estimator": "monte_carlo", "likelihood": "sum"}
    result = score("se", SAMPLES, options=options, sample_logprobs=logprobs)
    assert result.uncertainty == exactly(0.4778016700)


def test_repeats_do_not_push_a_group_above_probability_one():
    samples = ["Lima"] * 3 + ["Cusco"]
    logprobs = [[math.log(p)] for p in (0.7, 0.7, 0.7, 0.1)]
    expected = -sum(p * math.log(p) for p in (21 / 22, 1 / 22))
    assert score("se", samples, sample_logprobs=logprobs).uncertainty == exactly(expected)
    assert score("dse", samples).uncertainty == pytest.approx(0.562, abs=5e-4)


def test_long_answers_do_not_underflow():
    logprobs = [[-5.0] * 600] * 2
    result = score("se", ["Lima", "Cusco"], None, {"likelihood": "sum"}, sample_logprobs=logprobs)
    assert result.uncertainty == exactly(math.log(2))


@pytest.mark.parametrize("logprobs", [None, [[-0.1], []], [None, [-0.1]], [[-0.1], [-9999.0]]])
def test_se_without_its_evidence_gives_a_reason_and_asks_nothing(logprobs):
    nli = same_last_word()
    result = score("se", ["Lima", "Cusco"], nli, sample_logprobs=logprobs)
    assert (result.uncertainty, result.reason, nli.calls) == (None, "no_logprobs", [])


@pytest.mark.parametrize(
    ("there", "back", "merged_by"),
    [
        (NEUTRAL, NEUTRAL, []),
        (ENTAILMENT, ENTAILMENT, ["both", "either", "no_contradiction"]),
        (ENTAILMENT, NEUTRAL, ["either", "no_contradiction"]),
        (NEUTRAL, ENTAILMENT, ["either", "no_contradiction"]),
        (CONTRADICTION, ENTAILMENT, ["either"]),
    ],
)
def test_merging_needs_entailment_both_ways_unless_a_looser_rule_is_named(there, back, merged_by):
    samples = ["He was a painter", "He was Dutch"]
    nli = ScriptedNli(lambda premise, _: there if premise == samples[0] else back)
    for same in ("both", "either", "no_contradiction"):
        options = None if same == "both" else {"same": same}
        expected = 0 if same in merged_by else math.log(2)
        assert score("dse", samples, nli, options).uncertainty == exactly(expected)


def test_a_sample_joins_through_any_member_unless_only_the_first_is_asked_for():
    neighbours = ScriptedNli(lambda a, b: ENTAILMENT if abs(int(a) - int(b)) == 1 else NEUTRAL)
    assert score("dse", ["1", "2", "3"], neighbours).uncertainty == 0
    first = score("dse", ["1", "2", "3"], neighbours, {"compare": "first"}, explain=True)
    assert [group.members for group in first.explanation.groups] == [(0, 1), (2,)]


@given(
    st.lists(st.sampled_from("abcdefg"), min_size=2, unique=True),
    st.sets(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("abcdefg")), min_size=25),
)
def test_groups_and_pairs_are_those_of_placing_one_sample_at_a_time(samples, entailed):
    needed, groups = set(), []

    def entails(*pair):
        needed.add(pair)
        return pair in entailed

    for sample in samples:
        fits = (g for g in groups if any(entails(m, sample) and entails(sample, m) for m in g))
        if group := next(fits, None):
            group.append(sample)
        else:
            groups.append([sample])

    nli = ScriptedNli(lambda *pair: ENTAILMENT if pair in entailed else NEUTRAL)
    found = score("dse", samples, nli, explain=True).explanation.groups
    assert sorted([samples[i] for i in group.members] for group in found) == sorted(groups)
    assert sorted(nli.pairs) == sorted(needed)


def test_many_rows_share_batches_and_each_pair_is_asked_once():
    alone, together = same_last_word(), same_last_word()
    rows = [{"question": f"Question {i % 10}?", "samples": SAMPLES * 2} for i in range(20)]
    expected = Scorer("dse", nli=alone).score_many(rows[:1])
    assert Scorer("dse", nli=together).score_many(rows) == expected * 20
    assert len(together.calls) == len(alone.calls)
    assert len(together.pairs) == len(set(together.pairs)) == 10 * len(alone.pairs)


def test_the_question_goes_before_each_answer():
    nli = same_last_word()
    score("dse", [" Lima\n", "Cusco"], nli, question="Capital?")
    score("dse", ["Lima", "Cusco"], nli, {"question": "false"}, question="Capital?")
    assert nli.pairs == [("Capital? Lima", "Capital? Cusco"), ("Lima", "Cusco")]


@pytest.mark.parametrize("method", ["dse", "kle"])
def test_groups_name_positions_in_the_samples_as_given(method):
    samples = ["Cusco", None, "It is Lima", "Lima", "Lima"]
    explanation = score(method, samples, explain=True).explanation
    groups = [(group.text, group.share, group.members) for group in explanation.groups]
    assert groups == [("Lima", 0.75, (2, 3, 4)), ("Cusco", 0.25, (0,))]
    assert explanation.consensus == "Lima"


@pytest.mark.parametrize("method", ["dse", "kle"])
def test_rows_that_nli_cannot_score_are_refused_before_any_work(method):
    nli = same_last_word()
    assert score(method, [str(i) for i in range(101)], nli).reason == "too_many_samples"
    assert score(method, None, nli, vectors=[[1, 0], [0, 1]]).uncertainty is None
    assert nli.calls == []


@pytest.mark.parametrize("output", [(2.5, -1, 0.3), (0.5, 0.5), (math.nan, 0, 1), "entailment"])
def test_a_users_model_that_gives_no_probabilities_is_an_error(output):
    with pytest.raises(ModelError, match="three probabilities"):
        score("dse", SAMPLES, ScriptedNli(lambda *_: output))


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="classify"):
        Scorer("dse", nli=3)
    with pytest.raises(InputError, match="option same"):
        Scorer("dse", options={"same": "loose"})
