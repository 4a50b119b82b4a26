"""Retries, errors that end a run, and keys that must stay secret."""

import logging
import socket
import threading
import time
import traceback
from email.utils import formatdate

import pytest

import semuq
from semuq._transport.failures import read_error
from support.endpoint import DROP, HANG, Endpoint, Response, call, choice, completion, error

KEY = "sk-test-0123456789/abcdef"


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Rate limit reached", code="rate_limit_exceeded"),
        error(529, "Overloaded"),
        Response(b"<html>Bad gateway</html>", 502),
        error(200, "Provider returned error", code=502),
        Response(b'{"choices": [{"mess'),
        Response({"choices": []}),
        Response({"choices": None}),
        DROP,
        HANG,
    ],
)
def test_a_passing_fault_is_retried(fault):
    with Endpoint(lambda request: fault if request.number < 2 else "Lima") as server:
        answer = semuq.ask("Q", base_url=server.url, timeout=0.5 if fault is HANG else 60)
    assert (answer.answer, answer.n_samples, answer.flags) == ("Lima", 10, ())


def test_a_redirect_is_followed():
    def script(request):
        moved = Response(b"", 308, {"location": "/v2/chat/completions"})
        return moved if request.path.startswith("/v1") else "Lima"

    with Endpoint(script) as server:
        assert semuq.ask("Q", base_url=server.url).n_samples == 10


def test_retry_after_is_obeyed():
    times = []

    def script(request):
        if request.n == 1:
            return "Lima"
        times.append(time.monotonic())
        return "Lima" if times[1:] else error(429, headers={"retry-after-ms": "300"})

    with Endpoint(script) as server:
        semuq.ask("Q", base_url=server.url)
    assert times[1] - times[0] >= 0.3


def test_retry_after_in_each_of_its_forms():
    def wait(value):
        return read_error(429, {}, {"retry-after": value}).wait

    assert (wait("2"), wait("-1"), wait("soon")) == (2, 0, None)
    assert 90 < wait(formatdate(time.time() + 100, usegmt=True)) <= 100


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(402, "Insufficient Balance"), "no credit"),
        (error(429, "You exceeded your quota", type="insufficient_quota"), "no credit"),
        (error(429, code="project_spend_limit_exceeded"), "no credit"),
        (error(400, "Your credit balance is too low"), "no credit"),
        (error(200, "Add credits", code=402), "no credit"),
        (error(401, "Incorrect API key"), "OPENAI_API_KEY"),
        (error(400, "Bad request", details=[{"reason": "API_KEY_INVALID"}]), "check the key"),
        (error(400, "API key not valid. Please pass a valid API key."), "check the key"),
        (error(403, "Not for your region"), "may use this model"),
        (error(404, "No such model"), "model's name"),
        (error(429, headers={"retry-after": "3600"}), "wait 3,600 s"),
        (error(500, "Broken", headers={"x-should-retry": "false"}), "Broken"),
        (error(400, "The maximum context length is 8 tokens"), "context length"),
        (Response(b"<html>", headers={"content-type": "text/html"}), "base URL"),
    ],
)
def test_a_lasting_fault_is_not_retried(fault, message):
    with Endpoint(lambda request: fault) as server, pytest.raises(semuq.SamplingError) as caught:
        semuq.ask("Q", base_url=server.url)
    assert message in str(caught.value)
    assert len(server.requests) <= 2


def test_a_server_that_is_not_running():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(semuq.SamplingError, match=r"cannot reach 127\.0\.0\.1"):
            semuq.ask("Q", base_url=f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")


@pytest.mark.parametrize(
    ("good", "reason"), [(0, "sampling_failed"), (2, "sampling_failed"), (6, None)]
)
def test_the_few_samples_that_an_outage_leaves_are_not_confidence(good, reason):
    def script(request):
        replies = ["Lima"] * good + [choice("Li", "error")] * 10
        return completion(replies[: request.n]) if request.n > 1 else "Lima"

    with Endpoint(script) as server:
        answer = semuq.ask("Q", base_url=server.url)
    assert (answer.reason, answer.n_samples) == (reason, good)
    assert "part-way" in answer.sampling["error"]


@pytest.mark.parametrize("status", [200, 400, 401, 500])
@pytest.mark.parametrize("place", ["argument", "variable", "query", "password", "path"])
def test_an_echoed_key_reaches_no_error_log_or_result(place, status, caplog, monkeypatch):
    def echo(request):
        text = f"You sent {request.path} with {request.headers['authorization']}"
        headers = {"x-echo": text}
        if status == 200:
            return completion([text] * request.n, headers, model=text)
        return error(status, text, headers)

    caplog.set_level(logging.DEBUG)
    quoted = KEY.replace("/", "%2F")
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n" if place == "variable" else "")
    with Endpoint(echo) as server:
        url = {
            "query": f"{server.url}?key={quoted}",
            "password": server.url.replace("//", f"//me:{quoted}@"),
            "path": server.url.replace("/v1", f"/{quoted}/v1"),
        }.get(place, server.url)
        key = KEY if place == "argument" else None
        try:
            seen = repr(semuq.ask("Q", base_url=url, api_key=key, n=2))
        except semuq.SamplingError as caught:
            seen = "".join(traceback.format_exception(caught))
    assert "[hidden]" in seen
    assert "0123456789" not in seen + caplog.text
    if place == "password":  # it travels in base64
        assert server.requests[0].headers["authorization"].split()[1] not in seen + caplog.text


@pytest.mark.parametrize(
    "options",
    [{"base_url": f"localhost:80/v1?key={KEY}"}, {"api_key": f"{KEY}\nmore"}],
)
def test_a_malformed_address_or_key_is_not_quoted(options):
    with Endpoint() as server, pytest.raises(semuq.InputError) as caught:
        semuq.ask("Q", **{"base_url": server.url, **options})
    assert KEY not in str(caught.value)


def test_googles_retry_delay_is_a_retry_after():
    details = [{"@type": "QuotaFailure"}, {"@type": "RetryInfo", "retryDelay": "39.5s"}]
    assert (
        read_error(429, [{"error": {"message": "Slow down", "details": details}}], {}).wait == 39.5
    )


def test_credit_that_running_calls_hold_is_waited_for():
    held = error(402, metadata={"limit_source": "openrouter_in_flight_budget"})
    with Endpoint(lambda request: held if request.number < 2 else "Lima") as server:
        assert semuq.ask("Q", base_url=server.url).n_samples == 10


def test_log_probabilities_that_are_forbidden_are_left_out():
    forbidden = error(403, "You are not allowed to request logprobs from this model")
    with Endpoint(lambda r: forbidden if "logprobs" in str(r.body) else "Lima") as server:
        assert semuq.ask("Q", base_url=server.url, logprobs=True).n_samples == 10
    with Endpoint(lambda r: forbidden) as server, pytest.raises(semuq.SamplingError, match="403"):
        semuq.ask("Q", base_url=server.url, logprobs=True)


def test_waiting_in_a_servers_queue_is_not_a_timeout():
    turn = threading.Lock()

    def one_at_a_time(request):
        with turn:
            time.sleep(0.15)
        return completion(["Lima"])

    with Endpoint(one_at_a_time) as server:
        answer = semuq.ask("Q", base_url=server.url, model="m", timeout=1, n=12)
    assert (answer.n_samples, len(server.requests)) == (12, 13)


@pytest.mark.parametrize(
    ("key", "stays"),
    [("anything", True), ("Placeholder", True), ("not-needed", True), ("a1b2c3d4e5", False)],
)
def test_a_key_that_is_a_plain_word_stays_in_answers(key, stays):
    with Endpoint(lambda request: f"Goats eat {key}.") as server:
        answer = semuq.ask("Q", base_url=server.url, api_key=key, n=2)
    assert answer.answer == f"Goats eat {key if stays else '[hidden]'}."


def test_a_key_is_hidden_in_calls_and_tokens_too():
    replies = [choice(KEY, tokens=[(KEY[:9], -1), (KEY[9:], -1)]), call("log_in", key=KEY)]
    with Endpoint(lambda request: completion(replies[: request.n])) as server:
        answer = semuq.ask("Q", base_url=server.url, api_key=KEY, n=2, logprobs=True)
    assert "abcdef" not in repr(answer)
