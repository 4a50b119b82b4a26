import asyncio
import json
import threading

import openai
import pytest

import semuq
from support.calibrated import labelled_rows
from support.endpoint import DROP, HANG, Endpoint, Response, choice, chunks, completion, error

MESSAGES = [{"role": "user", "content": "Capital of Peru?"}]
SAMPLES = ["It is Lima", "Lima", "Cusco", "Lima"]
EXPECTED = {"samples": SAMPLES, "question": "Capital of Peru?", "answer": "It is Lima"}


def peru(request):
    return completion(SAMPLES[: request.n])


def wrapped(server, kind=openai.OpenAI, **options):
    return semuq.wrap(kind(base_url=server.url, api_key="k", max_retries=0), **{"n": 4, **options})


def test_the_request_is_unchanged_and_its_settings_cannot_fake_agreement():
    both = threading.Barrier(2, timeout=30)

    def script(request):
        both.wait()
        return peru(request)

    own = {"model": "m", "temperature": 0, "seed": 7, "stop": ["."], "max_tokens": 900}
    headers = {"x-team": "7", "Idempotency-Key": "once"}
    with Endpoint(script) as server:
        reply = wrapped(server).chat.completions.create(
            messages=iter(MESSAGES), extra_headers=headers, tools=openai.omit, **own
        )
    mine, samples = sorted(server.requests, key=lambda request: request.n)
    assert mine.body == {"messages": MESSAGES, **own}
    ours = {"temperature": 1, "top_p": 0.95, "n": 4, "max_tokens": 900}
    assert samples.body == {"messages": MESSAGES, "model": "m", "stop": ["."], **ours}
    assert samples.headers["x-team"] == "7" and "idempotency-key" not in samples.headers
    assert isinstance(reply, openai.types.chat.ChatCompletion)
    assert reply.semuq.uncertainty == semuq.score(**EXPECTED).uncertainty
    assert json.loads(reply.to_json())["semuq"]["samples"] == SAMPLES


def test_only_the_copy_and_its_copies_are_scored():
    with Endpoint(peru) as server:
        client = openai.OpenAI(base_url=server.url, api_key="k")
        scored = semuq.wrap(client, n=4)
        request = {"model": "m", "messages": MESSAGES}
        assert not hasattr(client.chat.completions.create(**request), "semuq")
        assert scored.chat.completions.with_raw_response.create(**request).parse().choices
        assert len(server.requests) == 2
        assert (
            scored.with_options(timeout=30).chat.completions.create(**request).semuq.n_samples == 4
        )
        assert scored.models.list().data[0].id == "scripted"


def test_a_streams_text_is_not_held_up_by_its_samples():
    text_seen = threading.Event()

    def script(request):
        assert request.body.get("stream") or text_seen.wait(30)
        return peru(request)

    text = ""
    with Endpoint(script) as server:
        stream = wrapped(server).chat.completions.create(
            model="m", messages=MESSAGES, stream=True, stream_options={"include_usage": True}
        )
        for chunk in stream:
            text += "".join(choice.delta.content or "" for choice in chunk.choices)
            if text == "It is Lima":
                text_seen.set()
    assert chunk.usage.completion_tokens == 3
    assert chunk.semuq is stream.semuq
    assert chunk.semuq.uncertainty == semuq.score(**EXPECTED).uncertainty


def test_a_stream_whose_last_chunk_has_text_gets_one_more_for_its_score():
    def script(request):
        last = {"index": 0, "delta": {"content": "Lima"}, "finish_reason": "stop"}
        return Response(events=[{"choices": [last]}]) if request.n == 1 else "Lima"

    with Endpoint(script) as server:
        create = wrapped(server).chat.completions.create
        said, last = create(model="m", messages=MESSAGES, stream=True)
    assert (said.choices[0].delta.content, last.choices[0].delta.content) == ("Lima", None)
    assert last.semuq.uncertainty == 0


def test_the_async_client_plain_and_streamed():
    async def use(client):
        request = {"model": "m", "messages": MESSAGES}
        reply = await client.chat.completions.create(**request)
        async with await client.chat.completions.create(**request, stream=True) as stream:
            streamed = [chunk async for chunk in stream]
        async with client.chat.completions.stream(**request) as helper:
            events = [event async for event in helper if event.type == "chunk"]
        return reply.semuq, streamed[-1].semuq, events[-1].chunk.semuq

    with Endpoint(peru) as server:
        plain, streamed, helped = asyncio.run(use(wrapped(server, openai.AsyncOpenAI)))
    assert plain == streamed == helped
    assert plain.samples == tuple(SAMPLES)


@pytest.mark.parametrize("ending", ["error", "closed stream"])
def test_samples_end_with_the_callers_call(ending):
    def script(request):
        return HANG if request.n > 1 else error(400) if ending == "error" else "Lima"

    async def use(client):
        try:
            stream = await client.chat.completions.create(model="m", messages=MESSAGES, stream=True)
            await stream.close()
        except openai.BadRequestError:
            assert ending == "error"
        others = asyncio.all_tasks() - {asyncio.current_task()}
        assert not others or not (await asyncio.wait(others, timeout=20))[1]

    with Endpoint(script) as server:
        asyncio.run(use(wrapped(server, openai.AsyncOpenAI)))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (lambda request: error(402) if request.n > 1 else "Lima", "sampling_failed"),
        (
            lambda request: completion([choice(None, "tool_calls")]) if request.n == 1 else HANG,
            "tool_call",
        ),
    ],
)
def test_a_reply_that_cannot_be_scored_still_arrives(script, reason):
    with Endpoint(script) as server:
        reply = wrapped(server).chat.completions.create(model="m", messages=MESSAGES)
    assert (reply.semuq.uncertainty, reply.semuq.reason) == (None, reason)


def test_a_stream_that_breaks_off_is_not_scored():
    def script(request):
        events = [next(chunks(peru(request).body)), DROP]
        return Response(events=events) if request.n == 1 else "It"

    with Endpoint(script) as server:
        stream = wrapped(server).chat.completions.create(model="m", messages=MESSAGES, stream=True)
        assert len(list(stream)) == 1
    assert stream.semuq.uncertainty is None


def test_a_calibration_decides_and_refuses_another_model():
    rows = labelled_rows(1500, sampling={"model": "m"})
    scorer = semuq.Scorer(calibration=semuq.calibrate(rows, risk=0.2, adaptive=True))
    with Endpoint() as server:
        create = wrapped(server, scorer=scorer, n=None).chat.completions.create
        with pytest.raises(semuq.CalibrationError, match="not 'other'"):
            create(model="other", messages=MESSAGES)
        assert not server.requests
        answer = create(model="m", messages=MESSAGES).semuq
    assert answer.accept and len(answer.samples) < 10


@pytest.mark.slow
def test_a_stream_from_llama_server(llama_server):
    client = semuq.wrap(openai.OpenAI(base_url=llama_server, api_key="none"), n=3)
    *_, last = client.chat.completions.create(
        model="m", messages=MESSAGES, max_tokens=8, stream=True
    )
    assert last.semuq.n_samples == 3 and last.semuq.answer
