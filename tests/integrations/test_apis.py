"""`wrap` with the real clients, in every way that they can ask for a reply."""

import asyncio

import anthropic
import openai
import pytest
from pydantic import BaseModel

import semuq
from support.endpoint import Endpoint, call, choice, completion, error

QUESTION = "Capital of Peru?"
MESSAGES = [{"role": "user", "content": QUESTION}]
CHAT = {"model": "m", "messages": MESSAGES}
RESPONSE = {"model": "m", "input": QUESTION}
MESSAGE = {"model": "m", "messages": MESSAGES, "max_tokens": 50}
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


class City(BaseModel):
    name: str


def saying(first, later):
    """The tests' own requests set no temperature, and samples always do."""

    def script(request):
        return completion([later if "temperature" in request.body else first] * request.n)

    return script


def clients(server, asynchronous=False, **options):
    kinds = (openai.OpenAI, anthropic.Anthropic)
    kinds = (openai.AsyncOpenAI, anthropic.AsyncAnthropic) if asynchronous else kinds
    urls = (server.url, server.url.removesuffix("/v1"))
    return [
        semuq.wrap(kind(base_url=url, api_key="k", max_retries=0), **{"n": 3, **options})
        for kind, url in zip(kinds, urls, strict=True)
    ]


def every_way(gpt, claude):
    """The text that the application reads, and the score beside it."""
    reply = gpt.chat.completions.create(**CHAT)
    yield reply.choices[0].message.content, reply.semuq
    reply = gpt.responses.create(**RESPONSE)
    yield reply.output_text, reply.semuq
    for messages in (claude.messages, claude.beta.messages):
        reply = messages.create(**MESSAGE)
        yield reply.content[0].text, reply.semuq

    chunks = list(gpt.chat.completions.create(**CHAT, stream=True))
    yield "".join(c.choices[0].delta.content or "" for c in chunks), chunks[-1].semuq
    events = list(gpt.responses.create(**RESPONSE, stream=True))
    yield "".join(e.delta for e in events if e.type.endswith("text.delta")), events[-1].semuq
    events = list(claude.messages.create(**MESSAGE, stream=True))
    yield "".join(e.delta.text for e in events if e.type.endswith("k_delta")), events[-1].semuq

    with gpt.chat.completions.stream(**CHAT) as stream:
        reply = stream.get_final_completion()
    yield reply.choices[0].message.content, reply.semuq
    with gpt.responses.stream(**RESPONSE) as stream:
        reply = stream.get_final_response()
    yield reply.output_text, reply.semuq
    with claude.messages.stream(**MESSAGE) as stream:
        text = "".join(stream.text_stream)
        assert stream.get_final_message().semuq is stream.semuq
    yield text, stream.semuq


def test_every_way_gives_the_score_of_the_stored_row():
    expected = semuq.score(["Cusco"] * 3, QUESTION, "It is Lima").uncertainty
    with Endpoint(saying("It is Lima", "Cusco")) as server:
        found = list(every_way(*clients(server)))
    assert [(text, answer.uncertainty) for text, answer in found] == [("It is Lima", expected)] * 10
    stored = semuq.Scorer().score_many(answer.to_dict() for _, answer in found)
    assert {result.uncertainty for result in stored} == {expected}


def test_every_way_can_return_the_best_supported_reply():
    with Endpoint(saying("Cusco", "It is Lima")) as server:
        found = list(every_way(*clients(server, reply="best")))
    for text, answer in found:
        assert text == answer.answer == "It is Lima"
        assert sorted(answer.samples) == ["Cusco", "It is Lima", "It is Lima"]
        assert answer.sampling["reply"] == "best"


@pytest.mark.parametrize(("reply", "name"), [("first", "Cusco"), ("best", "Lima")])
def test_parse(reply, name):
    with Endpoint(saying('{"name": "Cusco"}', '{"name": "Lima"}')) as server:
        gpt, claude = clients(server, reply=reply)
        chat = gpt.chat.completions.parse(**CHAT, response_format=City)
        response = gpt.responses.parse(**RESPONSE, text_format=City)
        message = claude.messages.parse(**MESSAGE, output_format=City)
    parsed = [chat.choices[0].message.parsed, response.output_parsed, message.parsed_output]
    assert parsed == [City(name=name)] * 3
    for scored in (chat, response, message):
        assert scored.semuq.n_samples == 3
        assert list(scored.semuq.schema["properties"]) == ["name"]


def test_a_history_with_the_clients_own_objects_in_an_iterator():
    with Endpoint(saying("Lima", "Lima")) as server:
        _, claude = clients(server)
        said = {"role": "assistant", "content": claude.messages.create(**MESSAGE).content}
        server.requests.clear()
        reply = claude.messages.create(**MESSAGE | {"messages": iter([*MESSAGES, said, *MESSAGES])})
    assert reply.semuq.n_samples == 3
    assert all(r.body["messages"] == server.requests[0].body["messages"] for r in server.requests)
    assert server.requests[0].body["messages"][1]["content"][0]["text"] == "Lima"


def test_the_asynchronous_clients():
    async def use(gpt, claude):
        replies = [await gpt.responses.create(**RESPONSE), await claude.messages.create(**MESSAGE)]
        async with gpt.responses.stream(**RESPONSE) as stream:
            replies.append(await stream.get_final_response())
        async with claude.messages.stream(**MESSAGE) as stream:
            replies.append(await stream.get_final_message())
        return [reply.semuq.samples for reply in replies]

    with Endpoint(saying("Lima", "Cusco")) as server:
        assert asyncio.run(use(*clients(server, asynchronous=True))) == [("Cusco",) * 3] * 4


def test_samples_are_not_stored_and_do_not_join_a_conversation():
    with Endpoint(saying("Lima", "Lima")) as server:
        gpt, _ = clients(server)
        gpt.responses.create(**RESPONSE, store=True, previous_response_id="resp_1")
        samples = [r.body for r in server.requests if "temperature" in r.body]
        assert [(s["store"], s["previous_response_id"]) for s in samples] == [(False, "resp_1")] * 3
        held = gpt.responses.create(**RESPONSE, conversation="conv_1")
    assert (held.semuq.reason, len(server.requests)) == ("held_conversation", 5)


@pytest.mark.parametrize(
    ("allowed", "reason", "calls"), [(False, "provider_tools", 1), (True, None, 4)]
)
def test_tools_that_the_provider_runs(allowed, reason, calls):
    tool = {"type": "mcp", "server_label": "shop", "server_url": "http://shop.invalid"}
    with Endpoint(saying("Lima", "Lima")) as server:
        gpt, _ = clients(server, provider_tools=allowed)
        reply = gpt.responses.create(**RESPONSE, tools=[tool])
    assert (reply.semuq.reason, len(server.requests)) == (reason, calls)


@pytest.mark.parametrize("stream", [False, True])
def test_a_paid_reply_outlives_a_broken_scorer(stream):
    def broken(texts):
        raise RuntimeError("out of memory")

    def script(request):
        return completion(["Lima", "Cusco", "Quito"][: request.n])

    with Endpoint(script) as server:
        gpt, _ = clients(server, scorer=semuq.Scorer("seu", broken))
        reply = gpt.chat.completions.create(**CHAT, stream=stream)
        answer = list(reply)[-1].semuq if stream else reply.semuq
        asked = semuq.ask(QUESTION, base_url=server.url, n=3, scorer=semuq.Scorer("seu", broken))
    for found in (answer, asked):
        assert (found.answer, found.reason) == ("Lima", "scorer_unavailable")
        assert found.samples == ("Lima", "Cusco", "Quito")


@pytest.mark.parametrize("refuses", [False, True])
def test_log_probabilities_are_asked_for(refuses):
    def script(request):
        if refuses and request.body.get("logprobs"):
            return error(403, "You are not allowed to request logprobs from this model")
        tokens = request.body.get("logprobs") and [("Li", -0.5), ("ma", -0.25)]
        return completion([choice("Lima", tokens=tokens)])

    with Endpoint(script) as server:
        gpt, _ = clients(server, method="gnll", n=None)
        reply = gpt.chat.completions.create(**CHAT)
    expected = (None, "no_logprobs") if refuses else (0.75, None)
    assert (reply.semuq.uncertainty, reply.semuq.reason) == expected
    if not refuses:
        logprobs = reply.choices[0].logprobs
        for given in ({"answer_logprobs": logprobs}, {"answer_logprobs": logprobs.content}):
            assert semuq.score(answer="Lima", method="gnll", **given).uncertainty == 0.75
        assert semuq.score(answer=reply, method="gnll").uncertainty == 0.75


def test_samples_from_a_second_model():
    with Endpoint(lambda request: {"m": "Lima", "other": "Cusco"}[request.body["model"]]) as server:
        gpt, _ = clients(server, sample_llm="other")
        answer = gpt.chat.completions.create(**CHAT).semuq
    assert (answer.answer, answer.samples) == ("Lima", ("Cusco",) * 3)
    assert (answer.sampling["model"], answer.sampling["sample_model"]) == ("m", "other")


@pytest.mark.parametrize(("city", "doubtful"), [("Lima", False), ("Cusco", True)])
def test_a_tool_call_is_scored_and_its_row_scores_the_same(city, doubtful):
    with Endpoint(saying(call("weather", city="Lima"), call("weather", city=city))) as server:
        gpt, _ = clients(server)
        answer = gpt.chat.completions.create(**CHAT, tools=[WEATHER], tool_choice="required").semuq
    assert (answer.uncertainty >= 0.5) == doubtful
    assert (answer.answer, answer.samples) == ("", (None,) * 3)
    assert answer.answer_call["tool_calls"][0]["function"]["name"] == "weather"
    assert semuq.Scorer().score_many([answer.to_dict()])[0].uncertainty == answer.uncertainty
