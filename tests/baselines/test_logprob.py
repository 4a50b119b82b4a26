import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq import Scorer

SCORER = Scorer("logprob")
QUESTION = "What is the capital of Australia?"
CHATTY = "Great| question|!| The| capital| of| Australia| is| Can|berra|.| Happy| to| help|!"
RECORD = '{"|label|":| "|spam|",| "|reason|":| "|It| offers| a| prize|",| "|id|":| |7|3|}'


def row(pieces, question=None, **weak):
    """Every token is all but certain, except those named."""
    tokens = [
        {"token": text, "logprob": math.log(weak.get(text.strip(), 0.99))}
        for text in pieces.split("|")
    ]
    return {"question": question, "answer": pieces.replace("|", ""), "answer_tokens": tokens}


def score(row, scorer=SCORER):
    return scorer.score_many([row], explain=True)[0]


def test_a_weak_focus_counts_and_weak_filler_does_not():
    assert score(row(CHATTY, QUESTION, Great=0.05, Happy=0.05)).uncertainty < 0.5
    result = score(row(CHATTY, QUESTION, Can=0.3))
    assert result.uncertainty > 0.7
    assert [span.text for span in result.explanation.unsupported] == ["Canberra"]
    assert any("Canberra" in span.text for span in result.explanation.focus)


def test_each_json_field_has_its_own_doubt():
    assert score(row(RECORD, label=0.1, offers=0.2)).uncertainty < 0.5
    result = score(row(RECORD, **{"3": 0.4}))
    fields = {field.path: field for field in result.explanation.fields}
    assert fields["/id"].value == 73
    assert fields["/id"].uncertainty == pytest.approx(1 - 0.4 * 0.99**2)
    assert fields["/label"].uncertainty == pytest.approx(0.01)
    assert result.uncertainty >= fields["/id"].uncertainty
    ignoring = Scorer("logprob", options={"ignore": "id"})
    assert score(row(RECORD, **{"3": 0.4}), ignoring).uncertainty < 0.5


def test_cut_off_json_is_not_certain():
    result = score(row('{"|id|":| 7'))
    assert (result.uncertainty, result.flags) == (1, ("malformed",))


@pytest.mark.parametrize("length", [1, 10, 300])
def test_with_numbers_alone_one_weak_token_shows_and_length_does_not(length):
    assert score({"answer_logprobs": [-0.2] * length}).uncertainty < 0.5
    assert score({"answer_logprobs": [-0.01] * length + [-2.5]}).uncertainty > 0.5


def test_tokens_that_do_not_spell_the_answer_count_as_numbers():
    misspelled = row(CHATTY, QUESTION, Great=0.05) | {"answer": "Canberra"[::-1]}
    numbers = {"answer_logprobs": [token["logprob"] for token in misspelled["answer_tokens"]]}
    assert score(misspelled).uncertainty == score(numbers).uncertainty > 0.5


def test_thinking_is_left_out_and_spans_count_from_the_start():
    thought = row("<think>|Hmm|</think>|\n|Lima", Hmm=0.01)
    assert score(thought).uncertainty < 0.05
    [mark] = score(row("<think>|Hmm|</think>|\n|Lima", Lima=0.1)).explanation.unsupported
    assert thought["answer"][mark.start : mark.end] == "Lima"


def test_a_rival_that_differs_only_in_case_or_spacing_is_no_doubt():
    def answered(rival):
        top = [{"token": text, "logprob": math.log(0.45)} for text in ("Yes", rival)]
        return {"answer": "Yes", "answer_logprobs": [top[0] | {"top_logprobs": top}]}

    assert score(answered(" yes")).uncertainty < 0.5 < score(answered("No")).uncertainty


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lowest", 0.5),
        ("mean", 1 - math.sqrt(0.5 * 0.9)),
        ("margin", (1 + 0.2) / 2),
        ("entropy", (1 + 0.468996) / 2),
    ],
)
def test_white_box_scores(name, expected):
    tokens = [
        {"token": text, "logprob": math.log(p), "top": [math.log(p), math.log(1 - p)]}
        for text, p in (("Li", 0.5), ("ma", 0.9))
    ]
    scorer = Scorer("logprob", options={"score": name})
    result = score({"answer": "Lima", "answer_tokens": tokens}, scorer)
    assert result.uncertainty == pytest.approx(expected, abs=1e-5)


def test_what_is_lacking_is_named():
    assert score({"answer": "Lima"}).reason == "no_logprobs"
    assert score({"answer": " ", "answer_logprobs": [-0.1]}).reason == "empty_answer"
    lacking = score(row("Li|ma"), Scorer("logprob", options={"score": "margin"}))
    assert lacking.reason == "no_logprobs" and "top_logprobs" in lacking.message


PIECES = st.sampled_from(["Li", "ma", " ", "\n", "", " 東", "京", "é", "12", "."])


@given(st.lists(st.tuples(PIECES, st.floats(-30, 0)), min_size=1, max_size=12))
def test_any_tokens_give_a_score_on_the_scale_and_true_spans(pairs):
    answer = "A" + "".join(text for text, _ in pairs)
    tokens = [{"token": text, "logprob": logprob} for text, logprob in [("A", 0), *pairs]]
    result = score({"answer": answer, "answer_tokens": tokens})
    assert 0 <= result.uncertainty <= 1
    assert all(answer[s.start : s.end] == s.text for s in result.explanation.unsupported)
