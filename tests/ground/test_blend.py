import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq
from semuq._methods.blend.weighing import PARTS, blended, fit_options, shipped
from support.endpoint import Endpoint

QUESTION = "How long is the warranty?"
PASSAGES = ["The warranty lasts two years."]
ROW = {"question": QUESTION, "answer": "It lasts two years.", "context": PASSAGES}
SCORES = st.floats(0, 1)


@pytest.fixture(scope="module")
def blend():
    return semuq.Scorer("blend")


def test_each_kind_of_evidence_is_reported_beside_the_total(blend):
    assert list(blend.score(**ROW).parts) == ["ground"]
    result = blend.score(["Two years.", "2 years"], **ROW, answer_logprobs=[-0.01, -0.1])
    assert list(result.parts) == ["match", "ground", "logprob"]
    assert result.uncertainty < 0.5


def test_with_samples_alone_it_is_match(blend):
    for samples in (["Lima", "Lima", "Quito"], ["Lima", "Lima"], ["Lima", "Quito", "Cusco"]):
        match = semuq.score(samples, answer="Lima", method="match@2").uncertainty
        assert blend.score(samples, answer="Lima").uncertainty == pytest.approx(match, abs=1e-8)


def test_agreeing_samples_do_not_outvote_a_passage(blend):
    answer = "It lasts five years."
    result = blend.score(
        [answer] * 10, QUESTION, answer, context=PASSAGES, answer_logprobs=[0.0], explain=True
    )
    assert result.parts["match"] < 0.1
    assert result.uncertainty >= 0.5
    assert "five" in result.explanation.unsupported[0].text
    assert result.explanation.sentences[0].source.contradicts
    assert result.explanation.groups[0].share == 1


def test_a_bare_question_is_no_passage(blend):
    result = blend.score(["Two years."] * 2, **ROW | {"context": [QUESTION]})
    assert list(result.parts) == ["match"]


@given(st.fixed_dictionaries(dict.fromkeys(PARTS, SCORES)), st.sampled_from(PARTS), SCORES)
def test_more_doubt_in_a_part_never_lowers_the_total(parts, name, score):
    more = parts | {name: max(score, parts[name])}
    assert 0 <= blended(parts, shipped()) <= blended(more, shipped()) <= 1


def test_a_refit_finds_the_part_that_tells_and_requires_what_most_rows_have():
    random = np.random.default_rng(0)
    parts = [{"match": a, "ground": b} for a, b in random.random((300, 2))]
    parts[0]["logprob"] = 0.5
    options = fit_options(parts, [random.random() < row["match"] for row in parts])
    assert options["parts"] == ["match", "ground"]
    assert options["weights"]["match"] > 0.8
    settings = semuq.Scorer("blend", options=options).settings
    again = semuq.Scorer("blend", options=json.loads(json.dumps(settings["options"])))
    assert again.settings == settings


def test_a_row_that_lacks_a_required_part_gets_no_score():
    strict = semuq.Scorer("blend", options={"parts": "match, ground"})
    assert strict.score(["Two years."] * 2, answer="Two years.").reason == "no_context"
    assert strict.score(["Two years.", ""], **ROW).reason == "too_few_samples"
    assert list(strict.score(**ROW).parts) == ["ground"]


def test_no_evidence_gives_no_score(blend):
    assert blend.score(answer="Two years.").reason == "too_few_samples"


def test_a_configured_judge_is_asked_once_for_all_rounds():
    with Endpoint(lambda request: "No") as server:
        judged = semuq.Scorer("blend", options={"model": "judge", "base_url": server.url})
        results = [judged.score(["Two years."] * count, **ROW) for count in (0, 2, 4)]
        assert [result.parts["judge"] for result in results] == [1, 1, 1]
        assert len(server.requests) == 1


def test_a_judge_that_fails_leaves_no_score():
    with Endpoint(lambda request: "Perhaps") as server:
        judged = semuq.Scorer("blend", options={"model": "judge", "base_url": server.url})
        assert judged.score(**ROW).reason == "unreadable_verdict"


@pytest.mark.parametrize(
    "options", [{"weights": {"ground": 0}}, {"weights": {"luck": 1}}, {"parts": "luck"}, {"x": 1}]
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(semuq.InputError, match=next(iter(options))):
        semuq.Scorer("blend", options=options)
