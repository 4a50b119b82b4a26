"""Rows that hold replies as providers give them, and the rules about lost samples."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semuq
from semuq._rows import parse_row
from semuq._transport import retrying
from support.calibrated import labelled_rows
from support.endpoint import Endpoint, call, choice, completion, error

QUESTION = "Capital of Peru?"
RAN_OUT = choice("", "length")
CHOICES = [
    *map(choice, ["Lima", "It is Lima.", "Cusco", "", "<think>Cusco?</think>Lima", "<think>Hm"]),
    *(choice("It is Cus", ending) for ending in ("length", "content_filter")),
    RAN_OUT,
    choice(None, refusal="No."),
    call("search", query="Peru"),
]


def test_thinking_is_dropped_and_positions_still_refer_to_the_answer_as_given():
    answer = "<think>Maybe Cusco, in 1533.</think>\n\nIt is Quito."
    samples = ["[THINK]Hm.[/THINK]It is Lima.", "Easy.</think>It is Lima."]
    result = semuq.score(samples, QUESTION, answer, explain=True)
    assert (
        result.uncertainty == semuq.score(["It is Lima."] * 2, QUESTION, "It is Quito.").uncertainty
    )
    spans = [*result.explanation.unsupported, *result.explanation.focus]
    assert spans and all(answer[s.start : s.end] == s.text and "Quito" in s.text for s in spans)


@pytest.mark.parametrize("method", ["match", "match@1", "seu"])
@pytest.mark.parametrize(
    ("lost", "reason"),
    [
        (RAN_OUT, "unfinished"),
        ("<think>Let me see", "too_few_samples"),
        (choice(None, "content_filter"), "too_few_samples"),
        (choice("The capital is", "abort"), "too_few_samples"),
    ],
)
def test_the_few_samples_that_are_left_are_no_confidence(method, lost, reason):
    most = semuq.score(["Lima"] * 2 + [lost] * 8, QUESTION, "Lima", method=method)
    assert most.uncertainty is None
    assert most.reason in (reason, "unfinished")
    one = semuq.score(["Lima"] * 9 + [lost], QUESTION, "Lima", method=method)
    assert one.uncertainty < 0.2 and "missing_samples" in one.flags


@pytest.mark.parametrize("status", [400, 503])
def test_an_outage_has_no_score_live_or_stored(status, monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.0005)

    def script(request):
        if request.body["temperature"] == 0 or request.n == 10:
            return completion(["Lima"] * min(request.n, 2))
        return error(status, headers={"Retry-After": "0"})

    with Endpoint(script) as server:
        live = semuq.ask(QUESTION, base_url=server.url, model="m")
    row = json.loads(json.dumps(live.to_dict()))
    as_sample_writes_it = row | {"error": row["sampling"]["error"], "sampling": {"model": "m"}}
    stored = semuq.Scorer().score_many([row, as_sample_writes_it])
    assert live.samples.count("Lima") == 2
    assert [result.reason for result in (live, *stored)] == ["sampling_failed"] * 3


@pytest.fixture(scope="module")
def endpoint():
    scripted = {}
    with Endpoint(lambda request: completion(scripted[request.body["temperature"]])) as server:
        yield scripted, server.url


@settings(max_examples=30)
@given(st.sampled_from(CHOICES), st.lists(st.sampled_from(CHOICES), min_size=2, max_size=6))
def test_the_same_replies_get_the_same_score_live_and_stored(endpoint, answer, samples):
    scripted, url = endpoint
    scripted.update({0: [answer], 1: samples})
    live = semuq.ask(QUESTION, base_url=url, model="m", n=len(samples), max_tokens=50)
    raw = semuq.score(samples, QUESTION, answer)
    [stored] = semuq.Scorer().score_many([json.loads(json.dumps(live.to_dict()))])
    assert live.uncertainty == raw.uncertainty == stored.uncertainty
    assert set(live.flags) == set(stored.flags)


@pytest.mark.parametrize("refusal", ["I don't know.", "Sorry, but I cannot answer that question."])
def test_a_refusal_is_not_accepted_under_a_method_that_reads_only_samples(refusal):
    calibration = semuq.calibrate(labelled_rows(samples=4), scorer=semuq.Scorer("seu"), risk=0.3)
    scorer = semuq.Scorer(calibration=calibration)
    assert scorer.score(["Lima"] * 4, QUESTION, "Lima").accept
    for answer in (refusal, None):
        result = scorer.score([refusal] * 4, QUESTION, answer)
        assert (result.uncertainty, result.accept, result.flags) == (0, False, ("refused",))


def test_a_method_that_reads_only_text_leaves_tool_calls_unscored():
    made = call("search", query="Peru")["message"]
    assert semuq.score([made] * 3, answer=made, method="match@1").reason == "tool_call"
    result = semuq.score(["Lima", made, "Lima"], answer="Lima", method="match@1")
    assert (result.n_samples, result.flags) == (2, ("missing_samples",))


def test_passages_keep_their_places_and_all_that_they_say():
    result = {"type": "tool_result", "tool_use_id": "1", "content": "Sunny"}
    context = [
        "Plain.",
        None,
        {"id": 7, "text": "A retrieved passage."},
        {"page_content": "A document.", "metadata": {"page": 1}},
        {"text": "Good soup.", "stars": 4},
        call("weather", "Checking.", city="Lima")["message"],
        {"role": "user", "content": [result, {"type": "image", "source": {"data": "AAAA"}}]},
    ]
    plain, blank, found, document, record, called, told = parse_row({"context": context}).passages
    assert (plain, blank, found, document) == ("Plain.", "", "A retrieved passage.", "A document.")
    assert json.loads(record) == context[4]
    assert "Checking." in called and "Lima" in called
    assert told == "Sunny"
