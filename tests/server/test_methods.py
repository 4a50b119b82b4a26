"""The methods that need no samples, and samples from a second model."""

import json

import pytest

from semuq import Scorer
from support.callers import CHAT, RESPONSES, both_ways, each_api, in_turn
from support.endpoint import choice, completion, error
from support.serving import QUESTION, is_sample, match_scorer, proxying, serving

PASSAGE = "The Harbour Bridge opened in 1932. The tunnel opened in 1992."
ASKED = f"{PASSAGE}\n\nWhen did the Harbour Bridge open?"
TOKENS = [("It", -0.01), (" is", -0.01), (" Lima", -2.5)]


def asking(api, text):
    return (
        {"input": text} if api is RESPONSES else {"messages": [{"role": "user", "content": text}]}
    )


@each_api
def test_ground_checks_the_answer_against_the_prompt_with_no_further_call(api):
    scorer, scores = Scorer("ground"), []
    with proxying(scorer=scorer) as (client, upstream):
        for answer in ("The Harbour Bridge opened in 1932.", "The Harbour Bridge opened in 1957."):
            upstream.script = in_turn(answer, [])
            scores.append(api.ask(client, True, **asking(api, ASKED)).semuq["uncertainty"])
            expected = scorer.score(answer=answer, question=ASKED, context=[ASKED]).uncertainty
            assert scores[-1] == expected
    assert scores[0] < scores[1]
    assert len(upstream.requests) == 2


def with_tokens_if_asked(request):
    asked = request.body.get("logprobs") or request.body.get("include")
    return completion([choice("It is Lima", tokens=TOKENS if asked else None)])


@both_ways
@pytest.mark.parametrize("api", [CHAT, RESPONSES], ids=["chat", "responses"])
def test_logprob_asks_for_what_it_needs_and_the_caller_sees_only_what_they_asked(api, stream):
    with proxying(with_tokens_if_asked, Scorer("logprob")) as (client, upstream):
        assert api.ask(client, stream).semuq["uncertainty"] > 0.5
        request = {"model": "m", "stream": stream, **api.asking}
        assert "-2.5" not in client.post(api.path, json=request).text
        wanted = (
            {"logprobs": True} if api is CHAT else {"include": ["message.output_text.logprobs"]}
        )
        assert "-2.5" in client.post(api.path, json=request | wanted).text
    assert len(upstream.requests) == 3


def test_an_upstream_that_refuses_log_probabilities_still_gives_its_answer():
    def script(request):
        return error(403, "no logprobs") if "logprobs" in request.body else "Lima"

    with proxying(script, Scorer("logprob")) as (client, upstream):
        text, verdict = client.said(False)
    assert (text, verdict["reason"]) == ("Lima", "no_logprobs")
    assert upstream.requests[-1].body == {"model": "m", "messages": QUESTION}


def test_the_judge_is_the_callers_own_model_with_the_callers_key():
    def script(request):
        return "Cusco" if request.prompt == QUESTION[0]["content"] else "No"

    with proxying(script, Scorer("judge")) as (client, upstream):
        verdict = client.chat().semuq
    assert verdict["uncertainty"] > 0.5
    assert verdict["usage"]["requests"] == 1
    assert [sent.headers["authorization"] for sent in upstream.requests] == [
        "Bearer callers-key"
    ] * 2


def test_blend_lets_a_passage_outvote_agreeing_samples():
    with proxying(lambda request: "It opened in 1957.", Scorer("blend"), n=3) as (client, _):
        verdict = client.chat(**asking(CHAT, ASKED)).semuq
    assert verdict["uncertainty"] >= 0.5 > min(verdict["parts"].values())


def test_samples_can_come_from_a_second_model():
    def script(request):
        return "Cusco" if request.body["model"] == "other" else "Lima"

    with proxying(script, sample_model="other", n=3) as (client, upstream):
        text, verdict = client.said(False)
    assert (text, verdict["uncertainty"] > 0.5) == ("Lima", True)
    assert [request.body["model"] for request in upstream.requests if is_sample(request)] == [
        "other"
    ]


def test_score_takes_passages_without_samples():
    row = {"answer": "The Harbour Bridge opened in 1957.", "context": [PASSAGE]}
    with serving(scorer := Scorer("ground")) as client:
        assert client.post("/v1/score", json=row).json() == scorer.score(**row).to_dict()
        assert client.post("/v1/score", json={"answer": "Lima"}).json()["reason"] == "no_context"
        assert client.get("/v1/settings").json()["traits"]["needs_context"] is True


def test_score_takes_assistant_messages_and_a_schema():
    def message(city):
        function = {"name": "look_up", "arguments": json.dumps({"city": city})}
        return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}

    calls = {"answer": message("Lima"), "samples": [message("Cusco")] * 3}
    typed = {"samples": ['{"a": "x"}', '{"a": "y"}'], "schema": {"type": "object"}}
    with serving() as client:
        results = client.post("/v1/score?explain=true", json=[calls, typed]).json()
    expected = [result.uncertainty for result in match_scorer().score_many([calls, typed])]
    assert [result["uncertainty"] for result in results] == expected
    assert results[0]["explanation"]["fields"][0]["alternatives"][0]["value"] == "Cusco"


def test_a_prompt_too_long_for_ground_keeps_its_reply_and_gets_a_reason():
    with proxying(lambda request: "It opened in 1932.", Scorer("ground")) as (client, _):
        verdict = client.chat(**asking(CHAT, "Bridges. " * 120_000)).semuq
    assert (verdict["uncertainty"], verdict["reason"]) == (None, "invalid_row")
    assert "the limit is 1,000,000" in verdict["message"]
