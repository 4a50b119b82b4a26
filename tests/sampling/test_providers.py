"""Each script acts as one provider's documentation, or reports about it, say that it does."""

import json

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import semuq
from semuq._replies import CHAT
from semuq._sampling.base import Sampling
from semuq._sampling.connect import connect
from semuq._transport.failures import read_error
from semuq._transport.tasks import run
from support.endpoint import Endpoint, Response, choice, completion, error


def ask(script, **options):
    with Endpoint(script) as server:
        answer = semuq.ask("Capital of Peru?", base_url=server.url, model="m", **options)
    return answer, [request.body for request in server.requests]


def numbered(request, count=None):
    return [f"city {request.number}.{i}" for i in range(request.n if count is None else count)]


def only_one(refusal):
    return lambda request: refusal if "n" in request.body else completion(numbered(request))


def capped(most, refusal):
    return lambda request: refusal if request.n > most else completion(numbered(request))


GEMINI = [{"error": {"code": 400, "message": "Multiple candidates is not enabled for this model"}}]
N_SCRIPTS = {
    "vllm honours it": (lambda request: completion(numbered(request)), 1),
    "ollama ignores it": (lambda request: completion(numbered(request, 1)), 10),
    "a silent cap": (lambda request: completion(numbered(request, min(request.n, 4))), 3),
    "too many": (lambda request: completion(numbered(request, request.n + 2)), 1),
    "a stated cap": (capped(8, error(400, "candidateCount must be in the range [1, 8]")), 2),
    "llama.cpp": (capped(4, error(400, "n_cmpl cannot be greater than the number of slots")), 10),
    "openai": (only_one(error(400, "Unsupported parameter: 'n'", param="n")), 10),
    "groq": (only_one(error(400, "'n' : number must be at most 1")), 10),
    "anthropic": (only_one(error(400, "n: Input should be 1")), 10),
    "gemini": (only_one(Response(GEMINI, 400)), 10),
    "deepseek": (only_one(Response({"detail": "Invalid n value"}, 422)), 10),
    "litellm": (only_one(error(500, "UnsupportedParamsError: does not support ['n']")), 10),
}


@pytest.mark.parametrize("provider", N_SCRIPTS)
def test_ten_different_samples_whatever_happens_to_n(provider):
    script, calls = N_SCRIPTS[provider]
    answer, bodies = ask(script)
    assert len(set(answer.samples)) == answer.n_samples == 10
    assert answer.answer not in answer.samples
    assert answer.usage.requests == calls + 1
    assert not answer.flags
    assert all(body.get("n") != 1 for body in bodies)


def test_a_refusal_is_learnt_once_and_only_from_a_call_that_then_works():
    def script(request):
        if request.prompt == "odd":
            return error(400, "invalid top_p or something")
        return capped(5, error(400, "n is at most 5"))(request)

    with Endpoint(script) as server:
        sampler = connect(base_url=server.url)
        assert "invalid top_p" in run(sampler.draw("odd", 10, Sampling())).error
        run(sampler.draw("first", 10, Sampling()))
        draw = run(sampler.draw("second", 10, Sampling()))
    assert [request.n for request in server.requests if request.prompt == "second"] == [5, 5]
    assert draw.used["top_p"] == 0.95


def reasoning_model(request):
    body = request.body
    if "max_tokens" in body:
        return error(400, "Use 'max_completion_tokens' instead.", param="max_tokens")
    if body.get("temperature", 1) != 1:
        return error(400, "Only the default (1) value is supported.", param="temperature")
    for name in ("top_p", "logprobs", "n"):
        if name in body:
            return error(400, "Unsupported parameter", param=name, code="unsupported_parameter")
    return "Lima"


def test_a_reasoning_model_records_what_was_really_used():
    answer, bodies = ask(reasoning_model, logprobs=True)
    assert answer.samples == ("Lima",) * 10
    used = answer.sampling
    assert (used["temperature"], used["top_p"], used["answer_temperature"]) == (1, None, None)
    assert set(answer.flags) == {"settings_refused", "answer_not_greedy"}
    assert answer.sample_logprobs == [None] * 10
    assert bodies[-1]["max_completion_tokens"] == 600


def test_of_two_settings_that_exclude_each_other_the_temperature_stays():
    refusal = error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    answer, _ = ask(lambda r: refusal if "top_p" in r.body else "Lima", temperature=0.7)
    assert (answer.sampling["temperature"], answer.sampling["top_p"]) == (0.7, None)


def test_a_validation_error_that_quotes_the_request_drops_only_its_field():
    def script(request):
        detail = [{"loc": ["body", "logprobs"], "msg": "Extra inputs", "input": request.body}]
        return Response({"detail": detail}, 422) if "logprobs" in request.body else "Lima"

    answer, _ = ask(script, logprobs=True)
    assert (answer.sampling["temperature"], answer.sampling["top_p"]) == (1, 0.95)


def test_an_unknown_seed_field_is_dropped():
    unknown = Response([{"error": {"message": 'Unknown name "seed": Cannot find field.'}}], 400)
    answer, _ = ask(lambda r: unknown if "seed" in r.body else completion(["Lima"]), seed=3)
    assert answer.n_samples == 10
    assert answer.sampling["seed"] is None


def test_no_greedy_answer_leaves_gnll_without_a_score():
    answer, _ = ask(reasoning_model, scorer=semuq.Scorer("gnll"))
    assert (answer.uncertainty, answer.reason) == (None, "no_logprobs")


@hypothesis_settings(max_examples=12)
@given(n=st.integers(2, 12), cap=st.integers(1, 5), seed=st.integers(0, 2**31))
def test_no_two_replies_share_a_seed(n, cap, seed):
    def vllm(request):
        seeds = range(request.body["seed"], request.body["seed"] + min(request.n, cap))
        return completion([f"seed {seed % 2**31}" for seed in seeds])

    answer, _ = ask(vllm, n=n, seed=seed)
    assert answer.samples == tuple(f"seed {(seed + i) % 2**31}" for i in range(n))
    assert answer.answer not in answer.samples


def cache(key, mark):
    """One choice a call, from a cache under `key(body)`; `mark` turns a reply into its copy."""
    kept = {}

    def script(request):
        fresh = completion(numbered(request, 1))
        if request.body.get("cache") == {"no-cache": True}:
            return fresh
        stored = kept.setdefault(key(request.body), fresh)
        return fresh if stored is fresh else mark(stored.body)

    return script


def test_a_cache_of_whole_requests_is_never_hit():
    answer, _ = ask(cache(lambda body: json.dumps({**body, "n": 1}), Response))
    assert len(set(answer.samples)) == 10


@pytest.mark.parametrize(
    "mark",
    [
        Response,
        lambda body: Response(body | {"id": "new"}, headers={"X-OpenRouter-Cache-Status": "HIT"}),
        lambda body: Response(body | {"id": "new", "usage": {"prompt_tokens": 0}}),
    ],
    ids=["same id", "header", "no charge"],
)
def test_copies_from_a_cache_are_not_agreement(mark):
    answer, _ = ask(cache(lambda body: body["temperature"], mark))
    assert (answer.uncertainty, answer.reason) == (None, "sampling_failed")
    assert "cached_samples" in answer.flags


def test_litellms_cache_is_bypassed_once_it_shows():
    def hit(body):
        return Response(body, headers={"x-litellm-cache-key": "abc"})

    answer, bodies = ask(cache(lambda body: body["temperature"], hit))
    assert len(set(answer.samples)) == 10
    assert "cache" not in bodies[0]


def test_a_sure_model_is_not_taken_for_a_cache():
    answer, _ = ask(lambda request: completion(["Lima"], id="chatcmpl-7"))
    assert (answer.n_samples, answer.flags) == (10, ())
    assert answer.uncertainty == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (choice("<think>Cusco?</think>\n\nLima"), "Lima"),
        (choice("Cusco? No.</think>Or</think> Lima"), "Lima"),
        (choice("<thought>Cusco?</thought>Lima"), "Lima"),
        (choice("Lima", reasoning_content="Cusco?"), "Lima"),
        (choice([{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Lima"}]), "Lima"),
        (choice("Lima \ud83d"), "Lima ?"),
        (choice("Lima is", "length"), "Lima is"),
        (choice("<think>Cusco? Or", "length"), None),
        (choice("", "length", reasoning="Cusco? Or"), None),
        (choice(None), None),
        (choice(" \u200b"), None),
        (choice("Lim", "content_filter"), None),
        (choice(None, refusal="I can't help."), None),
    ],
)
def test_only_a_final_answer_is_a_sample(reply, text):
    answer, _ = ask(lambda request: completion([reply] * request.n), n=2, max_tokens=9)
    assert (answer.answer, answer.samples) == (text or "", (text, text))
    assert (answer.uncertainty is None) == (text is None)
    assert ("cut_off" in answer.flags) == (reply.get("finish_reason") == "length")


def test_thinking_that_is_cut_before_its_only_tag_is_not_a_sample():
    replies = [choice("Hm.</think>Lima"), choice("Okay, so the user asks", "length")] * 2
    answer, _ = ask(lambda request: completion(replies[: request.n]), n=4)
    assert answer.samples == ("Lima", None, "Lima", None)


def test_thinking_in_one_call_exposes_a_cut_in_another():
    def script(request):
        thinks = request.body["temperature"] == 0
        return completion([choice("Hm.</think>Lima") if thinks else choice("Okay, so", "length")])

    assert ask(script, max_tokens=9)[0].samples == (None,) * 10


def test_samples_that_all_run_out_of_tokens_are_not_agreement():
    answer, _ = ask(lambda request: completion([choice("Okay, so", "length")] * request.n))
    assert (answer.uncertainty, answer.reason) == (None, "unfinished")


def test_azure_filters_some_choices_or_the_whole_prompt():
    replies = ["Lima", choice("Li", "content_filter"), "Lima"]
    answer, _ = ask(lambda request: completion(replies[: request.n]), n=3)
    assert (answer.n_samples, set(answer.flags)) == (2, {"filtered", "missing_samples"})

    answer, bodies = ask(lambda request: error(400, "Filtered.", code="content_filter"))
    assert (answer.uncertainty, len(bodies)) == (None, 2)
    assert "filtered" in answer.flags


@pytest.mark.parametrize(
    ("reply", "logprobs"),
    [
        (choice("Lima", tokens=[("Li", -0.5), ("ma", -0.25)]), [-0.5, -0.25]),
        (choice("A</think>Lima", tokens=[("A", -3), ("</think>", -2), ("Lima", -1)]), [-1]),
        (choice("Lima", tokens=[("Lima?", -3), (" Lima", -1)], reasoning="Lima?"), [-1]),
        (choice("Lima", tokens=[("Li", -9999.0), ("ma", -0.25)]), None),
        (choice("Lima") | {"logprobs": {"content": []}}, None),
    ],
)
def test_logprobs_are_the_final_answers(reply, logprobs):
    answer, _ = ask(lambda request: completion([reply] * request.n), n=2, logprobs=True)
    assert [answer.answer_logprobs, *answer.sample_logprobs] == [logprobs] * 3


def test_a_server_that_only_streams():
    def piece(index, finish_reason=None, **delta):
        return {"choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}]}

    def script(request):
        if not request.body.get("stream"):
            return error(400, "This model only supports stream mode")
        events = [": ping", {"choices": []}, piece(1, content="Cu"), piece(0, content="Li")]
        events += [piece(0), piece(1, "stop", content="sco"), piece(0, "stop", content="ma")]
        return Response(events=[*events, {"choices": [], "usage": {"completion_tokens": 4}}])

    with Endpoint(script) as server:
        sampler = connect(base_url=server.url)
        run(sampler.draw("first", 1, Sampling()))
        draw = run(sampler.draw("second", 2, Sampling()))
    assert [reply.text for reply in draw.replies] == ["Lima", "Cusco"]
    assert draw.usage.completion_tokens == 4


def test_blank_lines_before_the_json():
    def deepseek(request):
        return Response(b"\n\n" + json.dumps(completion(["Lima"] * request.n).body).encode())

    assert ask(deepseek)[0].n_samples == 10


KEYS = ["message", "content", "logprobs", "logprob", "bytes", "reasoning", "delta", "type"]
KEYS += ["finish_reason", "choices", "index", "error", "detail", "code", "loc"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(KEYS),
            inner,
        )
    ),
)


@given(JSON)
def test_no_shape_of_reply_crashes_its_reader(value):
    whole = {"choices": [value, {"message": value, "logprobs": value}]}
    for reply in CHAT.read(whole) + CHAT.read(CHAT.gather([whole], False)):
        assert isinstance(reply.text, str | None)
    assert read_error(200, value, {}).status >= 400


@pytest.mark.parametrize(("lost", "reason"), [(1, None), (8, "unfinished"), (10, "unfinished")])
def test_the_easy_samples_that_finish_are_not_confidence(lost, reason):
    replies = [choice("", "length")] * lost + ["Lima"] * (10 - lost)
    answer, _ = ask(lambda request: completion(replies) if request.n > 1 else "Lima")
    assert (answer.reason, answer.uncertainty is None) == (reason, bool(reason))


def test_a_token_limit_among_the_extra_fields_is_the_one_that_is_sent():
    answer, bodies = ask(lambda request: "Lima", extra_body={"max_completion_tokens": 4000})
    assert {(body["max_completion_tokens"], "max_tokens" in body) for body in bodies} == {
        (4000, False)
    }
    assert answer.sampling["max_tokens"] == 4000


def test_an_ending_that_is_not_known_to_be_whole_is_named():
    cut = [choice("The capital is", "abort")] * 10
    answer, _ = ask(lambda request: completion(cut) if request.n > 1 else "Lima")
    assert (answer.reason, "'abort'" in answer.message) == ("sampling_failed", True)
