import json
import socket
import threading

import openai
import pytest

from semuq import Scorer
from support.callers import both_ways
from support.endpoint import DROP, HANG, Response, choice, completion, error
from support.serving import QUESTION, is_sample, match_scorer, proxying, serving, until

MATCH_1 = Scorer("match@1")  # its scores are fixed, and it does not score tool calls
TOOL_CALL = {"id": "1", "type": "function", "function": {"name": "map", "arguments": "{}"}}
TOOLS = [{"type": "function", "function": {"name": "map", "parameters": {"type": "object"}}}]


def test_the_request_goes_up_unchanged_and_the_reply_comes_back_whole():
    answer = completion([choice("Lima", tokens=[("Lima", -0.1)])], {"x-request-id": "r1"}, odd=[1])
    samples = ["Lima", "Cusco", "Lima"]
    request = {"model": "m", "messages": QUESTION, "temperature": 0, "seed": 7, "x": {"y": 1}}

    def script(request):
        return completion(samples) if is_sample(request) else answer

    with proxying(script, n=3) as (client, upstream):
        headers = {"openai-organization": "org", "cookie": "session=1"}
        reply = client.post("/v1/chat/completions?api-version=1", json=request, headers=headers)
        assert (
            client.metric('semuq_upstream_tokens_total{kind="completion",purpose="samples"}') == 9
        )
        assert client.metric('semuq_upstream_tokens_total{kind="completion",purpose="answer"}') == 3

    result = match_scorer().score(samples, "Capital of Peru?", "Lima").to_dict()
    usage = {"prompt_tokens": 7, "completion_tokens": 9, "requests": 1}
    assert reply.json() == {**answer.body, "semuq": {**result, "withheld": False, "usage": usage}}
    assert reply.headers["x-request-id"] == "r1"
    assert [sent.body for sent in upstream.requests if not is_sample(sent)] == [request]
    for sent in upstream.requests:
        assert sent.path == "/v1/chat/completions?api-version=1"
        assert (sent.headers["openai-organization"], sent.headers.get("cookie")) == ("org", None)


@both_ways
def test_a_callers_settings_cannot_fake_agreement(stream):
    def script(request):
        greedy = request.body["temperature"] == 0 or request.body.get("seed") == 7
        towns = ["Lima", "Cusco", "Quito", "Iquitos"]
        return "Lima" if greedy or "top_k" in request.body else completion(towns[: request.n])

    with proxying(script, n=4) as (client, _):
        text, verdict = client.said(stream, temperature=0, seed=7, extra_body={"top_k": 1})
    assert (text, verdict["n_samples"]) == ("Lima", 4)
    assert verdict["uncertainty"] > 0.5


def test_samples_keep_the_callers_tools_format_and_token_limit():
    fields = {"tools": TOOLS, "response_format": {"type": "json_object"}, "stop": ["\n"]}
    with proxying(lambda request: '{"city": "Lima"}') as (client, upstream):
        usage = {"include_usage": True}
        _, verdict = client.said(True, max_completion_tokens=2000, stream_options=usage, **fields)
    [sample] = [request.body for request in upstream.requests if is_sample(request)]
    ours = {"n": 10, "temperature": 1, "top_p": 0.95, "max_tokens": 2000}
    assert sample == {"model": "m", "messages": QUESTION, **fields, **ours}
    assert verdict["uncertainty"] == 0


@both_ways
def test_samples_are_drawn_while_the_answer_is(stream):
    together = threading.Barrier(2, timeout=10)

    def script(request):
        together.wait()
        return "Lima"

    with proxying(script) as (client, _):
        assert client.said(stream)[1]["uncertainty"] == 0


def test_passages_in_the_prompt_do_not_hide_a_disagreement():
    passages = (
        "[1] The bridge opened in 1932. [2] The tunnel opened in 1957. [3] Tolls began in 1964."
    )
    messages = [{"role": "user", "content": f"{passages}\n\nWhen did the bridge open?"}]

    def uncertainty(years):
        texts = [f"The bridge opened in {year}." for year in years]
        with proxying(lambda request: completion(texts[: request.n]), MATCH_1, n=6) as (client, _):
            return client.chat(messages=messages).semuq["uncertainty"]

    assert uncertainty([1932] * 6) < 0.05
    assert uncertainty([1932, 1957, 1964] * 2) > 0.4


def test_explain_gives_the_text_that_positions_refer_to():
    def script(request):
        return "It is Lima." if is_sample(request) else "<think>Hm.</think>\n🙂 It is Cusco."

    with proxying(script, n=2) as (client, upstream):
        verdict = client.chat(extra_query={"explain": "true"}).semuq
    span = verdict["explanation"]["unsupported"][-1]
    assert verdict["answer"][span["start"] : span["end"]] == "Cusco"
    assert verdict["samples"] == ["It is Lima."] * 2
    assert {request.path for request in upstream.requests} == {"/v1/chat/completions"}


@both_ways
@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_an_upstream_error_keeps_its_status_body_and_headers(stream, status):
    refusal = error(
        status, "no", {"retry-after": "3", "access-control-allow-origin": "*"}, code="x"
    )
    with proxying(lambda request: HANG if is_sample(request) else refusal) as (client, _):
        reply = client.post("/v1/chat/completions", json={"messages": QUESTION, "stream": stream})
    assert (reply.status_code, reply.content) == (status, json.dumps(refusal.body).encode())
    assert reply.headers["retry-after"] == "3"
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"error": {"code": 502}}', b'{"choices": 1}'])
def test_a_reply_that_is_no_completion_passes_as_it_is(body):
    with proxying(lambda request: Response(body)) as (client, _):
        assert client.post("/v1/chat/completions", json={"messages": 3}).content == body


def test_an_upstream_that_is_down_or_hangs_up_is_502():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1?key=hush"
        with serving(upstream=url) as client:
            for call in (client.chat, client.llm.models.list):
                with pytest.raises(openai.APIStatusError, match="upstream failed") as caught:
                    call()
                assert (caught.value.status_code, caught.value.code) == (
                    502,
                    "upstream_unreachable",
                )
                assert "hush" not in caught.value.response.text
    with proxying(lambda request: DROP) as (client, _):
        assert client.post("/v1/chat/completions", json={"messages": QUESTION}).status_code == 502


@both_ways
@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (choice(None, "tool_calls", tool_calls=[{"index": 0, **TOOL_CALL}]), "tool_call"),
        (choice(None, refusal="I will not."), "refusal"),
        (choice("", "content_filter"), "refusal"),
        (choice(" ", "length"), "no_text"),
    ],
)
def test_what_is_no_answer_passes_without_waiting_for_samples(stream, reply, reason):
    def script(request):
        return HANG if is_sample(request) else completion([reply])

    with proxying(script, MATCH_1, on_failure="withhold") as (client, _):
        text, verdict = client.said(stream, tools=TOOLS)
    assert text == (reply["message"]["content"] or "")
    assert (verdict["uncertainty"], verdict["reason"], verdict["withheld"]) == (None, reason, False)


def test_a_demanded_tool_call_costs_no_samples():
    call = completion([choice(None, "tool_calls", tool_calls=[TOOL_CALL])])
    with proxying(lambda request: call, MATCH_1) as (client, upstream):
        reply = client.chat(tools=TOOLS, tool_choice="required")
    assert reply.choices[0].message.tool_calls[0].function.name == "map"
    assert len(upstream.requests) == 1


def test_several_choices_all_come_back_unscored():
    with proxying() as (client, upstream):
        reply = client.chat(n=3)
    assert (len(reply.choices), reply.semuq["reason"]) == (3, "several_choices")
    assert len(upstream.requests) == 1


@both_ways
@pytest.mark.parametrize(("policy", "shown"), [("pass", "Lima"), ("withhold", "Ask a person.")])
@pytest.mark.parametrize("failure", [error(402, "no credit"), HANG], ids=["refused", "silent"])
def test_the_operator_chooses_what_failed_sampling_means(stream, policy, shown, failure):
    settings = {"fallback": shown} if policy == "withhold" else {}

    def script(request):
        return failure if is_sample(request) else "Lima"

    with proxying(script, on_failure=policy, sample_timeout=0.2, **settings) as (client, _):
        text, verdict = client.said(stream)
    assert (text, verdict["withheld"]) == (shown, policy == "withhold")
    assert (verdict["uncertainty"], verdict["reason"]) == (None, "sampling_failed")


def test_only_a_share_of_the_traffic_is_scored(monkeypatch):
    draws = iter([0.1, 0.3, 0.9, 0.2])
    monkeypatch.setattr("semuq._server.verdicts.random", lambda: next(draws))
    with proxying(share=0.25, on_failure="withhold") as (client, upstream):
        replies = [client.said(False) for _ in range(4)]
    assert [verdict["reason"] for _, verdict in replies] == [None, *["not_sampled"] * 2, None]
    assert {text for text, _ in replies} == {"Lima"}
    assert sum(map(is_sample, upstream.requests)) == 2


@both_ways
def test_a_caller_who_leaves_cancels_the_answer_and_the_samples(stream):
    body = json.dumps({"model": "m", "messages": QUESTION, "stream": stream})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_server(("127.0.0.1", 0)) as upstream:
        upstream.settimeout(20)
        url = f"http://127.0.0.1:{upstream.getsockname()[1]}/v1"
        with serving(upstream=url, max_requests=1) as client:
            with socket.create_connection(("127.0.0.1", client.base_url.port)) as caller:
                caller.sendall(
                    f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()
                )
                calls = [upstream.accept()[0] for _ in range(2)]
                for call in calls:
                    call.settimeout(20)
                    assert call.recv(4) == b"POST"
                if stream:
                    calls[0].sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
                    assert caller.recv(12) == b"HTTP/1.1 200"
            for call in calls:
                with call:
                    while call.recv(4096):  # times out unless the proxy hangs up too
                        pass
            until(lambda: client.post("/v1/score", json=[]).status_code == 200)


def test_models_pass_through_and_cookies_do_not():
    def script(request):
        return completion(["Lima"] * request.n, {"set-cookie": "user=first; Path=/"})

    with proxying(script) as (client, upstream):
        assert [model.id for model in client.llm.models.list()] == ["scripted"]
        client.chat(), client.chat()
        assert not client.cookies
    assert [request.headers.get("cookie") for request in upstream.requests] == [None] * 4


def test_a_fault_in_the_check_costs_neither_the_answer_nor_the_prompts_privacy(monkeypatch, caplog):
    async def draw(self, prompt, *more):
        raise KeyError(prompt)

    monkeypatch.setattr("semuq._sampling.backends.endpoint.Endpoint.draw", draw)
    with proxying() as (client, _):
        text, verdict = client.said(False)
    assert (text, verdict["uncertainty"], verdict["reason"]) == ("Lima", None, "scorer_unavailable")
    assert "KeyError" in caplog.text
    assert "Peru" not in caplog.text
