"""Every API gets the same verdicts, through its provider's own client."""

import json

import anthropic
import openai
import pytest
from pydantic import BaseModel

from support.apis import as_message, as_response, response_events
from support.calibrated import CITIES
from support.callers import CHAT, MESSAGES, RESPONSES, Call, both_ways, each_api, in_turn, stream_of
from support.endpoint import DROP, Response, choice, chunks, completion
from support.serving import QUESTION, is_sample, match_scorer, proxying

FALLBACK = "Ask a person."
LOOK_UP = Call("look_up", {"city": "Lima"})


class City(BaseModel):
    name: str


@pytest.fixture(scope="module")
def shared_proxies(calibrated):
    with (
        proxying(n=4) as plain,
        proxying(scorer=calibrated, on_doubt="withhold", fallback=FALLBACK) as withholding,
    ):
        yield plain, withholding


def scripted(proxy):
    def use(script):
        proxy[1].script = script
        proxy[1].requests.clear()
        return proxy

    return use


@pytest.fixture
def plain(shared_proxies):
    return scripted(shared_proxies[0])


@pytest.fixture
def withholding(shared_proxies):
    return scripted(shared_proxies[1])


@each_api
@both_ways
def test_a_reply_gets_the_librarys_score(plain, api, stream):
    samples = ["Lima", "Cusco", "Lima", "It is Lima."]
    client, _ = plain(in_turn("Lima", samples))
    said = api.ask(client, stream)
    expected = match_scorer().score(samples, "Capital of Peru?", "Lima").to_dict()
    usage = {"prompt_tokens": 28, "completion_tokens": 12, "requests": 4}
    assert said.text == "Lima"
    assert said.semuq.pop("usage") == usage
    assert said.semuq.pop("uncertainty") == pytest.approx(expected.pop("uncertainty"), abs=1e-6)
    assert said.semuq == {**expected, "withheld": False}


@each_api
@both_ways
def test_a_doubtful_answer_is_withheld_and_a_sure_one_is_not(withholding, api, stream):
    client, _ = withholding(in_turn("Lima", CITIES[1:]))
    said = api.ask(client, stream)
    assert (said.text, said.semuq["accept"], said.semuq["withheld"]) == (FALLBACK, False, True)
    request = {"model": "m", "stream": stream, **api.asking}
    raw = client.post(f"{api.path}?explain=true", json=request).text
    assert [city for city in CITIES if city[:3] in raw] == []
    withholding(in_turn("Lima", ["Lima"]))
    assert api.ask(client, stream).text == "Lima"


def test_samples_are_neither_stored_nor_added_to_a_conversation(plain):
    client, upstream = plain(in_turn("Lima", ["Lima"]))
    said = RESPONSES.ask(client, False, store=True, previous_response_id="resp_0")
    samples = [request.body for request in upstream.requests if is_sample(request)]
    assert said.semuq["uncertainty"] == 0
    assert [(s["store"], s["previous_response_id"]) for s in samples] == [(False, "resp_0")] * 4
    upstream.requests.clear()
    assert RESPONSES.ask(client, False, conversation="conv_1").semuq["uncertainty"] is None
    assert len(upstream.requests) == 1


def test_a_withheld_structured_reply_is_a_refusal_that_parse_understands(withholding):
    client, _ = withholding(in_turn('{"name": "Lima"}', [f'{{"name": "{c}"}}' for c in CITIES[1:]]))
    chat = client.llm.chat.completions.parse(model="m", messages=QUESTION, response_format=City)
    assert (chat.choices[0].message.parsed, chat.choices[0].message.refusal) == (None, FALLBACK)
    response = client.llm.responses.parse(model="m", input="Where?", text_format=City)
    assert (response.output_parsed, response.output[0].content[0].refusal) == (None, FALLBACK)
    message = client.claude.messages.parse(model="m", **MESSAGES.asking, output_format=City)
    assert (message.parsed_output, message.stop_reason) == (None, "refusal")


@each_api
@both_ways
def test_a_doubtful_tool_call_is_scored_and_passes(withholding, api, stream):
    client, _ = withholding(in_turn(LOOK_UP, [Call("look_up", {"city": c}) for c in CITIES[1:]]))
    said = api.ask(client, stream)
    assert (said.calls, said.semuq["accept"], said.semuq["withheld"]) == ([LOOK_UP], False, False)
    assert said.semuq["uncertainty"] > 0.5


@each_api
def test_the_operator_may_withhold_tool_calls_too(calibrated, api):
    script = in_turn(LOOK_UP, [Call("look_up", {"city": city}) for city in CITIES[1:]])
    with proxying(script, calibrated, on_doubt="withhold", withhold_tool_calls=True) as proxy:
        said = api.ask(proxy[0], True)
        assert (said.calls, said.semuq["withheld"]) == ([], True)
        proxy[1].script = in_turn(LOOK_UP, [LOOK_UP])
        assert api.ask(proxy[0], True).calls == [LOOK_UP]


@pytest.mark.parametrize("opted_in", [False, True])
def test_tools_that_the_provider_runs_get_samples_only_by_choice(opted_in):
    tools = [{"type": "mcp", "server_label": "shop"}]
    with proxying(in_turn("Lima", ["Lima"]), n=2, provider_tools=opted_in) as (client, upstream):
        reason = RESPONSES.ask(client, False, tools=tools).semuq["reason"]
    assert (reason, len(upstream.requests)) == ((None, 3) if opted_in else ("provider_tools", 1))


@pytest.mark.parametrize("withhold", [False, True])
def test_small_talk_is_withheld_only_by_choice(calibrated, withhold):
    greetings = ["Hello! How can I help?", "Good morning!", "Hi there, what can I do for you?"]
    script = in_turn("Nice to meet you! What would you like to know?", greetings)
    with proxying(script, calibrated, on_doubt="withhold", withhold_small_talk=withhold) as proxy:
        verdict = proxy[0].chat(messages=[{"role": "user", "content": "Hi!"}]).semuq
    assert "no_claim" in verdict["flags"]
    assert verdict["withheld"] == (withhold and not verdict["accept"])


@each_api
def test_the_best_supported_reply_can_take_the_answers_place(api):
    with proxying(in_turn("Cusco", ["Lima"]), n=4, reply="best") as (client, _):
        for stream in (False, True):
            said = api.ask(client, stream)
            assert (said.text, said.semuq["withheld"]) == ("Lima", False)
            assert said.semuq["uncertainty"] < 0.5


QUITO = completion(["Quito"]).body
UNREADABLE = {
    "a part of another API": [{"type": "spoken", "text": "Quito"}],
    "a list in a list": [["Quito"]],
    "beside a sure text": [{"type": "text", "text": "Lima"}, {"type": "other", "words": "Quito"}],
    "Responses' part": [{"type": "output_text", "text": "Quito"}],
    "bare strings": ["Quito"],
    "an object": {"text": "Quito"},
}
ODD_REPLIES = {
    **{name: Response(completion([choice(said)]).body) for name, said in UNREADABLE.items()},
    "a text choice": Response({"choices": [{"text": "Quito"}]}),
    "another API's body": Response(as_message(QUITO)),
    "an unknown body": Response({"answer": "Quito"}),
    "plain text": Response(b"Quito"),
    "a mislabelled stream": stream_of(chunks(QUITO), "application/json"),
    "a body labelled as a stream": Response(
        json.dumps(QUITO).encode(), headers={"content-type": "text/event-stream"}
    ),
    "another API's stream": stream_of(response_events(as_response(QUITO))),
    "a stream of text": stream_of(["Quito", "[DONE]"]),
    "filtered half-way": Response(completion([choice("Quito", "content_filter")]).body),
    "beside a refusal": Response(completion([choice("Quito", refusal="No.")]).body),
    "a call that is none": Response(completion([choice("Quito", "tool_calls")]).body),
    "quoted in an error": Response({"error": {"message": "x", "failed_generation": "Quito"}}, 400),
    "beside an error": Response({**QUITO, "error": {"message": "x"}}),
}


@each_api
@pytest.mark.parametrize("kind", ODD_REPLIES)
def test_under_withholding_no_text_passes_unchecked(withholding, api, kind):
    odd = ODD_REPLIES[kind]
    data = odd.body if isinstance(odd.body, bytes) else json.dumps(odd.body).encode()
    client, _ = withholding(in_turn(Response(data, odd.status, odd.headers), ["Lima"]))
    for stream in (False, True):
        reply = client.post(api.path, json={"model": "m", "stream": stream, **api.asking})
        assert reply.status_code == odd.status
        assert "Qui" not in reply.text


def test_under_withholding_a_caller_is_not_redirected_past_the_check(withholding):
    client, _ = withholding(lambda request: Response(b"", 307, {"location": "/elsewhere"}))
    reply = client.post(CHAT.path, json={"model": "m", **CHAT.asking})
    assert (reply.status_code, reply.headers.get("location")) == (502, None)


def test_a_mislabelled_stream_is_read_and_scored(plain):
    client, _ = plain(in_turn(stream_of(chunks(completion(["Lima"]).body), "text/plain"), ["Lima"]))
    said = CHAT.ask(client, True)
    assert (said.text, said.semuq["uncertainty"]) == ("Lima", 0)


@each_api
def test_a_stream_that_breaks_off_is_raised_by_its_client(plain, api):
    broken = Response(events=[": thinking", DROP], headers={"content-length": 9999})
    client, _ = plain(in_turn(broken, ["Lima"]))
    with pytest.raises((openai.APIError, anthropic.APIError)):
        api.ask(client, True)


def test_anthropics_clients_send_their_kind_of_key_and_get_their_kind_of_error():
    keys = {"api_key": "callers-key", "upstream_key": "sk-operator-0123456789"}
    with proxying(in_turn("Lima", ["Lima"]), n=2, **keys) as (client, upstream):
        assert MESSAGES.ask(client, False).semuq["uncertainty"] == 0
        older = {"x-api-key": "callers-key", "anthropic-version": "2023-06-01"}
        reply = client.post(MESSAGES.path, json={"model": "m", **MESSAGES.asking}, headers=older)
        assert reply.json()["semuq"]["uncertainty"] == 0
        with pytest.raises(anthropic.AuthenticationError) as refused:
            client.claude.with_options(api_key="wrong").models.list()
    assert (refused.value.body["type"], refused.value.body["error"]["type"]) == (
        "error",
        "authentication_error",
    )
    for request in upstream.requests:
        assert request.headers["x-api-key"] == keys["upstream_key"]
        assert "anthropic-version" in request.headers
        assert "callers-key" not in str(request.headers)


@both_ways
def test_negative_token_counts_count_as_none(plain, stream):
    usage = {"prompt_tokens": -1, "completion_tokens": 5}
    client, _ = plain(lambda request: completion(["Lima"] * request.n, usage=usage))
    _, verdict = client.said(
        stream, **{"stream_options": {"include_usage": True}} if stream else {}
    )
    assert (verdict["uncertainty"], verdict["usage"]["prompt_tokens"]) == (0, 0)
