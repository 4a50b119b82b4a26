"""The same replies give the same result by every way, and no failure reads as confidence."""

import json
from collections import defaultdict
from itertools import count
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.callers import APIS, in_turn
from support.endpoint import Response, call, choice, completion, error
from support.serving import is_sample, proxying

TEXTS = ["Lima", "It is Lima.", "Cusco", "<think>Cusco?</think>Lima", "I don't know.", "利马"]
replies = st.one_of(
    st.builds(choice, st.sampled_from(TEXTS), st.sampled_from(["stop", "stop", "length"])),
    st.builds(choice, st.just(""), st.sampled_from(["stop", "length", "content_filter"])),
    st.builds(call, st.just("look_up"), city=st.sampled_from(["Lima", "Cusco"])),
)
FAILURES = [
    error(400),
    error(402),
    Response(b"<html>", headers={"content-type": "text/html"}),
    completion([choice("Lima", "abort")]),
    completion([choice("", "length")]),
]
DECIDED = ("uncertainty", "reason", "accept", "p_correct", "n_samples")


@pytest.fixture(scope="module")
def recording(calibrated, tmp_path_factory):
    record = tmp_path_factory.mktemp("traffic") / "traffic.jsonl"
    with proxying(scorer=calibrated, record=record) as (client, upstream):
        yield client, upstream, record


def decided(result):
    return pytest.approx({name: result.get(name) for name in DECIDED}, abs=1e-6)


@settings(max_examples=12)
@given(replies, st.lists(replies, min_size=4, max_size=4))
def test_every_api_streamed_or_not_and_the_record_agree(recording, calibrated, answer, samples):
    client, upstream, record = recording
    orders = defaultdict(count)  # by request, since a cancelled sample can arrive late

    def script(request):
        order = orders[request.body["user"]]
        return completion([samples[next(order) % 4] if is_sample(request) else answer])

    upstream.script = script
    verdicts = []
    for api in APIS:
        for stream in (False, True):
            request = {"model": "m", "stream": stream, "user": uuid4().hex, **api.asking}
            text = client.post(api.path, json=request).text
            verdicts.append(json.JSONDecoder().raw_decode(text.rpartition('"semuq":')[2])[0])
    first = {name: verdicts[0].get(name) for name in DECIDED}
    assert all(first == decided(verdict) for verdict in verdicts)
    if "record_id" in verdicts[-1]:
        row = json.loads(record.read_text().splitlines()[-1])
        assert (row["id"], first) == (verdicts[-1]["record_id"], decided(row))
        assert first == decided(calibrated.score_many([row])[0].to_dict())
        assert first == decided(client.post("/v1/score", json=[row]).json()[0])


@settings(max_examples=25)
@given(st.sampled_from(APIS), st.booleans(), st.sampled_from(FAILURES), st.integers(1, 4))
def test_when_the_dissenting_samples_fail_nothing_is_accepted(
    recording, api, stream, failure, lost
):
    client, upstream, _ = recording
    upstream.script = in_turn("Lima", ["Lima"] * (4 - lost) + [failure] * 99)
    said = api.ask(client, stream)
    assert (said.text, said.semuq["accept"]) == ("Lima", False)
    assert lost < 3 or said.semuq["uncertainty"] is None


@settings(max_examples=25)
@given(st.sampled_from(APIS), st.floats(0, 1))
def test_a_stream_cut_at_any_byte_before_its_end_is_never_accepted(recording, api, share):
    client, upstream, _ = recording
    request = {"model": "m", "stream": True, **api.asking}
    upstream.script = in_turn("It is Lima", ["It is Lima"])
    assert '"accept":true' in client.post(api.path, json=request).text
    whole = client.post(upstream.url + api.path.removeprefix("/v1"), json=request).content
    ends = [whole.find(mark) for mark in (b'"stop"', b"response.completed", b"end_turn")]
    cut = whole[: int(share * max(ends))]
    broken = Response(cut, headers={"content-type": "text/event-stream"})
    upstream.script = in_turn(broken, ["It is Lima"])
    verdict = client.post(api.path, json=request).text.rpartition('"semuq":')[2]
    assert '"uncertainty":null' in verdict
    assert '"accept":false' in verdict
