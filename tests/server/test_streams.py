import json
import threading

import openai
import pytest

from support.endpoint import DROP, Response, chunks, completion
from support.serving import QUESTION, is_sample, proxying

BODY = completion(["It is Lima"]).body
CHUNKS = list(chunks(BODY, usage=True))
*TOKENS, FINISH, USAGE = CHUNKS


def streaming(events, **settings):
    return proxying(lambda request: "It is Lima" if is_sample(request) else events, **settings)


def raw_events(client):
    request = {"model": "m", "messages": QUESTION, "stream": True}
    return client.post("/v1/chat/completions", json=request).text.split("\n\n")[:-1]


def test_each_token_arrives_before_the_next_is_made_and_before_any_sample():
    received, all_received = threading.Semaphore(0), threading.Event()

    def events():
        for token in TOKENS:
            yield token
            assert received.acquire(timeout=10)
        all_received.set()
        yield FINISH

    def script(request):
        if not is_sample(request):
            return Response(events=events())
        assert all_received.wait(10)
        return "It is Lima"

    seen = []
    with proxying(script) as (client, _):
        for chunk in client.chat(stream=True):
            seen.append(chunk)
            received.release()
    assert [chunk.choices[0].delta.content for chunk in seen] == ["It", " is", " Lima", None]
    assert (seen[-1].choices[0].finish_reason, seen[-1].semuq["uncertainty"]) == ("stop", 0)


@pytest.mark.parametrize("policy", ["pass", "withhold"])
def test_events_keep_their_bytes_and_only_the_last_chunk_gains_a_field(policy):
    sent = [": ping", 'data: {"choices": []}', *CHUNKS]
    with streaming(Response(events=sent), on_failure=policy) as (client, _):
        *early, last, done = raw_events(client)
    assert early == [*sent[:2], *(f"data: {json.dumps(chunk)}" for chunk in CHUNKS[:-1])]
    last = json.loads(last.removeprefix("data: "))
    assert last.pop("semuq")["uncertainty"] == 0
    assert (last, done) == (USAGE, "data: [DONE]")


def test_a_last_chunk_with_text_is_followed_by_one_of_ours():
    only = {**FINISH, "choices": [{**FINISH["choices"][0], "delta": {"content": "It is Lima"}}]}
    with streaming(Response(events=[only])) as (client, _):
        first, last = client.chat(stream=True)
    assert (first.choices[0].delta.content, last.choices[0].delta.content) == ("It is Lima", None)
    assert (last.id, last.object, last.semuq["uncertainty"]) == (first.id, first.object, 0)


def test_events_with_crlf_raw_line_separators_and_no_final_blank_line():
    text = "Lima\u2028é"
    events = [json.dumps(chunk, ensure_ascii=False) for chunk in chunks(completion([text]).body)]
    body = "\r\n\r\n".join(f"data:{event}" for event in events).encode()
    reply = Response(body, headers={"content-type": "text/event-stream; charset=utf-8"})
    with streaming(reply) as (client, _):
        shown, verdict = client.said(True, extra_query={"explain": "1"})
    assert shown == verdict["answer"] == text


def test_a_stream_that_stops_short_is_not_scored():
    with streaming(Response(events=[*TOKENS[:2], DROP])) as (client, _):
        text, verdict = client.said(True)
    assert (text, verdict["uncertainty"], verdict["reason"]) == ("It is", None, "incomplete_answer")


@pytest.mark.parametrize(("policy", "shown"), [("pass", ["It"]), ("withhold", [])])
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Response(events=[TOKENS[0], {"error": {"message": "overloaded"}}]), "overloaded"),
        (Response(events=[TOKENS[0], DROP], headers={"content-length": 9999}), "upstream failed"),
    ],
)
def test_an_error_within_a_stream_is_raised_by_the_client(policy, shown, reply, words):
    seen = []
    with (
        streaming(reply, on_failure=policy) as (client, _),
        pytest.raises(openai.APIError, match=words),
    ):
        seen.extend(chunk.choices[0].delta.content for chunk in client.chat(stream=True))
    assert seen == shown


def test_a_stream_that_ends_properly_needs_no_finish_reason():
    with streaming(Response(events=TOKENS)) as (client, _):
        text, verdict = client.said(True)
    assert (text, verdict["uncertainty"]) == ("It is Lima", 0)
