"""Sampling through each API and each client, from one model or two."""

import asyncio
import json

import anthropic
import openai
import pytest

import semuq
from semuq._replies import FORMATS
from semuq._sampling.base import Sampling
from semuq._sampling.connect import connect
from semuq._transport.tasks import run
from support.endpoint import Endpoint, call, choice, completion, error

CLIENTS = {
    "responses": lambda url: openai.OpenAI(base_url=url, api_key="k"),
    "async responses": lambda url: openai.AsyncOpenAI(base_url=url, api_key="k"),
    "messages": lambda url: anthropic.Anthropic(base_url=url[:-3], api_key="k"),
    "async messages": lambda url: anthropic.AsyncAnthropic(base_url=url[:-3], api_key="k"),
}
REQUESTS = {
    "responses": openai.types.responses.response_create_params.ResponseCreateParamsBase,
    "messages": anthropic.types.message_create_params.MessageCreateParamsBase,
}


@pytest.mark.parametrize("way", [*CLIENTS, "address responses", "address messages"])
def test_ask_speaks_each_api(way):
    api = way.split()[-1]
    with Endpoint(lambda request: f"city {request.number}") as server:
        llm = {"llm": CLIENTS[way](server.url)} if way in CLIENTS else {"base_url": server.url}
        answer = semuq.ask("Q", system="Be brief.", n=3, seed=1, logprobs=True, api=api, **llm)
    assert len({answer.answer, *answer.samples}) == answer.usage.requests == 4
    assert (answer.flags, answer.sampling["model"]) == ((), "scripted")
    for request in server.requests:
        assert request.path == f"/v1/{api}" and "Be brief." in json.dumps(request.body)
        assert (
            request.body.keys() - {"temperature", "top_p"} <= REQUESTS[api].__annotations__.keys()
        )
        assert request.body.get("store") is (False if api == "responses" else None)


def test_each_api_gets_only_its_own_makers_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-anthropic")
    with Endpoint() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
        semuq.ask("Q", api="messages", n=2)
    headers = server.requests[0].headers
    assert (headers["x-api-key"], headers["anthropic-version"]) == ("sk-anthropic", "2023-06-01")
    assert "sk-openai" not in str(headers)


@pytest.mark.parametrize("api", ["responses", "messages"])
def test_refused_settings_and_a_server_that_only_streams(api):
    def script(request):
        if "top_p" in request.body:
            return error(400, "`temperature` and `top_p` cannot both be specified")
        if "include" in request.body:
            return error(400, "logprobs are not supported with reasoning models.", param="include")
        return "Lima" if request.body.get("stream") else error(400, "Stream must be set to true")

    with Endpoint(script) as server:
        answer = semuq.ask("Q", base_url=server.url, api=api, n=2, logprobs=True)
    assert (answer.samples, answer.flags) == (("Lima", "Lima"), ("settings_refused",))


def test_samples_see_the_callers_conversation_but_never_join_it():
    request = {"model": "m", "input": [{"role": "user", "content": "And Peru?"}], "stream": True}
    shared = {"instructions": "Be brief.", "previous_response_id": "resp_1", "tools": []}
    own = {"store": True, "conversation": "c", "background": True, "metadata": {"a": "b"}}
    with Endpoint() as server:
        sampler = connect(base_url=server.url).like(
            request | shared | own, format=FORMATS["responses"]
        )
        run(sampler.draw("unused", 1, Sampling()))
    settings = {"temperature": 1, "top_p": 0.95, "max_output_tokens": 600, "store": False}
    assert server.requests[0].body == {"model": "m", "input": request["input"]} | shared | settings


@pytest.mark.parametrize("api", FORMATS)
def test_tool_calls_are_kept_as_assistant_messages_also_when_resumed(api, tmp_path):
    source, output = tmp_path / "questions.jsonl", tmp_path / "rows.jsonl"
    source.write_text('{"question": "Weather?"}')
    with Endpoint(lambda r: completion([call("weather", city="Lima")] * r.n)) as server:
        for _ in range(2):
            semuq.sample(source, output, base_url=server.url, api=api, n=2)
    row = json.loads(output.read_text())
    assert len(server.requests) <= 3
    for message in (row["answer"], *row["samples"]):
        [made] = message["tool_calls"]
        assert made["function"] == {"name": "weather", "arguments": '{"city": "Lima"}'}


def test_the_answers_tokens_are_stored_with_their_rivals():
    token = {"token": "Lima", "logprob": -0.5, "top_logprobs": [{"logprob": -0.5}, {"logprob": -2}]}
    reply = choice("Lima") | {"logprobs": {"content": [token]}}
    with Endpoint(lambda request: completion([reply] * request.n)) as server:
        row = semuq.ask("Q", base_url=server.url, n=2, logprobs=True).to_dict()
    assert row["answer_tokens"] == [{"token": "Lima", "logprob": -0.5, "top": [-0.5, -2]}]
    assert (row["answer_logprobs"], row["sample_logprobs"]) == ([-0.5], [[-0.5]] * 2)
    assert [r.body.get("top_logprobs") for r in server.requests if r.n > 1] == [None]


@pytest.mark.parametrize("second", ["big", lambda prompt: "Lima"])
def test_a_second_model_shows_a_belief_that_the_first_repeats(second):
    with Endpoint(lambda request: "Lima" if request.body["model"] == "big" else "Quito") as server:
        answer = semuq.ask("Capital of Peru?", base_url=server.url, model="m", sample_llm=second)
    assert (answer.answer, set(answer.samples)) == ("Quito", {"Lima"})
    assert answer.uncertainty > 0.5
    names = answer.sampling["model"], answer.sampling["sample_model"]
    assert names == ("m", "big" if second == "big" else "unnamed")


def test_an_llm_object_keeps_what_it_has_learnt_across_calls_and_loops():
    def script(request):
        return error(400, "n must be 1", param="n") if request.n > 1 else "Lima"

    with Endpoint(script) as server:
        llm = semuq.LLM(base_url=server.url, concurrency=1)
        answers = [semuq.ask("Q", llm, n=3)]
        answers += [asyncio.run(semuq.aask("Q", llm, n=3)) for _ in range(2)]
    assert [answer.n_samples for answer in answers] == [3, 3, 3]
    assert sum(request.n > 1 for request in server.requests) == 1
