import asyncio
import itertools
import json
import threading

import openai
import pytest

import semuq
from support.calibrated import labelled_rows
from support.cli import run
from support.endpoint import Endpoint, call, choice, completion

HISTORY = [
    {"role": "user", "content": "I am in Peru."},
    {"role": "assistant", "content": "Enjoy!"},
    {"role": "user", "content": "What is the capital?"},
]


def test_the_defaults_make_two_calls_at_once_and_nothing_else():
    both = threading.Barrier(2, timeout=30)

    def script(request):
        both.wait()
        return completion((["Lima"] * 7 + ["Cusco"] * 3)[: request.n])

    with Endpoint(script) as server:
        answer = semuq.ask("Capital of Peru?", base_url=server.url)
    asked = {"model": "scripted", "messages": [{"role": "user", "content": "Capital of Peru?"}]}
    assert sorted((request.body for request in server.requests), key=len) == [
        {**asked, "temperature": 0, "max_tokens": 600},
        {**asked, "temperature": 1, "top_p": 0.95, "max_tokens": 600, "n": 10},
    ]
    assert answer.uncertainty == semuq.score(answer.samples, answer.question, "Lima").uncertainty
    assert answer.usage == semuq.Usage(prompt_tokens=14, completion_tokens=33, requests=2)
    assert answer.explanation is answer.sample_logprobs is answer.p_correct is None


def test_a_method_that_needs_logprobs_asks_for_them():
    reply = choice("Lima", tokens=[("Li", -0.5), ("ma", -0.25)])
    with Endpoint(lambda request: completion([reply] * request.n)) as server:
        answer = semuq.ask("Q", base_url=server.url, scorer=semuq.Scorer("gnll"))
    assert [request.body["logprobs"] for request in server.requests] == [True]
    assert answer.uncertainty == 0.75


def test_the_usual_variables(monkeypatch):
    with Endpoint(models=("a", "b")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/chat/completions")
        monkeypatch.setenv("OPENAI_API_KEY", "secret")
        monkeypatch.setenv("OPENAI_ORG_ID", "org")
        with pytest.raises(semuq.InputError, match="lists 2, such as a, b"):
            semuq.ask("Q")
        assert semuq.ask("Q", model="b").sampling["model"] == "b"
    request = server.requests[0]
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == "Bearer secret"
    assert request.headers["openai-organization"] == "org"


def test_a_history_with_a_system_prompt_and_the_clients_own_message():
    turn = openai.types.chat.ChatCompletionMessage(role="assistant", content="Enjoy!")
    with Endpoint() as server:
        answer = semuq.ask([HISTORY[0], turn, HISTORY[2]], base_url=server.url, system="Be brief.")
    system = {"role": "system", "content": "Be brief."}
    assert server.requests[0].body["messages"] == [system, *HISTORY]
    assert (answer.question, answer.context) == ("What is the capital?", "I am in Peru.\nEnjoy!")


def test_passages_come_before_the_question():
    answer = semuq.ask("How long?", lambda prompt: prompt, context=["14 days.", "Or 30."], n=2)
    assert answer.answer == "14 days.\nOr 30.\n\nHow long?"
    assert (answer.question, answer.context) == ("How long?", "14 days.\nOr 30.")


@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_the_users_client_can_be_used_again(kind):
    with Endpoint() as server:
        client = kind(base_url=server.url, api_key="k", default_headers={"x-team": "7"})
        assert [semuq.ask("Q", client).n_samples for _ in range(2)] == [10, 10]
    assert all(request.headers["x-team"] == "7" for request in server.requests)


def test_a_function_gets_the_settings_that_it_names():
    async def llm(messages, temperature, seed=None, other=1):
        messages.append("mine")
        return f"<think>hm</think>{len(messages)} {temperature} {seed}"

    answer = semuq.ask(HISTORY, llm, n=2, seed=5)
    assert (answer.answer, answer.samples) == ("4 0.0 4", ("4 1.0 5", "4 1.0 6"))
    assert (answer.sampling["temperature"], answer.sampling["top_p"]) == (1, None)


def test_a_blocking_function_runs_side_by_side():
    everyone = threading.Barrier(11, timeout=30)
    assert len(set(semuq.ask("Q", lambda prompt: str(everyone.wait())).samples)) == 10


def test_a_functions_failure_is_a_missing_sample():
    def llm(prompt, seed):
        return str(1 // (seed - 2))

    answer = semuq.ask("Q", llm, n=3, seed=1)
    assert answer.samples == ("-1", None, "1")
    assert answer.sampling["error"].startswith("ZeroDivisionError")
    with pytest.raises(semuq.SamplingError, match="ZeroDivisionError"):
        semuq.ask("Q", llm, seed=3)


def test_both_twins_work_inside_a_running_loop():
    async def notebook():
        return semuq.ask("Q", lambda prompt: "Lima"), await semuq.aask("Q", lambda prompt: "Lima")

    first, second = asyncio.run(notebook())
    assert first == second


def test_cancelling_cancels_the_samples():
    waiting = set()

    async def llm(prompt):
        waiting.add(task := asyncio.current_task())
        try:
            await asyncio.Future()
        finally:
            waiting.remove(task)

    async def impatient():
        asking = asyncio.ensure_future(semuq.aask("Q", llm))
        while len(waiting) < 11:  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        asking.cancel()
        await asyncio.wait([asking])
        assert not waiting

    asyncio.run(impatient())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"question": " \n"}, "question is empty"),
        ({"question": ["one", "two"]}, "list of messages"),
        ({"n": 1}, "from 2 to 2,048"),
        ({"n": 2.5}, "whole number"),
        ({"temperature": 0}, "at 0 they agree"),
        ({"temperature": float("nan")}, "temperature"),
        ({"top_p": 95}, "top_p"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"concurrency": 0}, "concurrency"),
        ({"scorer": "seu"}, "semuq.Scorer"),
        ({"llm": "gpt-4o"}, "as `model`"),
        ({"llm": lambda prompt: ["Lima"]}, "return text"),
        ({"llm": None, "model": "gpt-4o"}, "no LLM is set"),
        ({"extra_body": {"top_k": 0}}, "for an endpoint"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(semuq.InputError, match=message):
        semuq.ask(**{"question": "Q", "llm": lambda prompt: "Lima", **options})


@pytest.fixture(scope="module")
def adaptive():
    sampling = {"model": "scripted", "temperature": 0.8, "top_p": 0.9, "max_tokens": 50}
    rows = labelled_rows(1500, sampling=sampling)
    return semuq.Scorer(calibration=semuq.calibrate(rows, risk=0.2, adaptive=True))


def test_adaptive_asking_is_the_procedure_that_was_certified(adaptive):
    used = set()
    for index, row in enumerate(labelled_rows(30, seed=1)):
        row["samples"][index % 10] = row["samples"][0] if index % 3 else None
        queue = iter(row["samples"])

        async def llm(prompt, temperature, row=row, queue=queue):
            return next(queue) if temperature else row["answer"]

        live = semuq.ask(row["question"], llm, scorer=adaptive, concurrency=1)
        replayed = adaptive.score_many([row])[0]
        assert (live.accept, live.p_correct) == (replayed.accept, replayed.p_correct)
        assert live.n_samples == replayed.n_samples == len(list(filter(None, live.samples)))
        used.add(live.n_samples)
    assert min(used) < 10 and len(used) > 1


def test_a_calibration_gives_the_defaults_and_refuses_others_before_any_call(adaptive):
    with Endpoint() as server:
        for other in ({"n": 5}, {"temperature": 1}, {"model": "other"}):
            with pytest.raises(semuq.CalibrationError, match="the calibration is for"):
                semuq.ask("Q", base_url=server.url, scorer=adaptive, **other)
        assert not server.requests
        answer = semuq.ask("Q", base_url=server.url, scorer=adaptive)
    assert answer.accept and len(answer.samples) < 10
    assert (answer.sampling["temperature"], answer.sampling["max_tokens"]) == (0.8, 50)


def test_later_rounds_repeat_no_request(adaptive):
    cities = itertools.cycle(["Lima", "Oslo", "Lima", "Lima", "Riga"])

    def script(request):
        return completion([next(cities) for _ in range(request.n)]) if request.n > 1 else "Lima"

    with Endpoint(script) as server:
        semuq.ask("Q", base_url=server.url, scorer=adaptive)
    bodies = [json.dumps(request.body) for request in server.requests]
    assert len(set(bodies)) == len(bodies) > 2


def test_the_command_explains_and_keeps_text_as_text():
    samples = ["It is Lima."] * 3 + ["[red]Cusco\x1b[2J"]
    answer = "It is Quito. Enjoy your trip!"
    with Endpoint(lambda request: completion(samples) if request.n > 1 else answer) as server:
        done = run("ask", "Capital of Peru?", "--base-url", server.url, "-n", 4)
    shown = " ".join(done.stdout.split())
    for part in (f"Answer {answer}", "not a probability", "Most agreed It is Lima.", "75% It is"):
        assert part in shown
    assert "Quito" in shown.partition("Unsupported")[2].partition("Least sure")[0]
    assert "[red]Cusco\\x1b[2J" in shown
    assert "likely to be right" not in shown


def test_the_command_shows_disputed_fields():
    def script(request):
        return call("book", city="Lima" if request.n == 1 else "Cusco", nights=2)

    with Endpoint(lambda request: completion([script(request)] * request.n)) as server:
        done = run("ask", "Book a room in Peru.", "--base-url", server.url, "-n", 3)
    disputed = " ".join(done.stdout.split()).partition("Disputed")[2].partition("Groups")[0]
    assert 'city: "Lima", or "Cusco" (100%)' in disputed and "nights" not in disputed


def test_the_commands_json_is_a_row_that_scores_the_same(adaptive, tmp_path):
    adaptive.calibration.save(tmp_path / "cal.json")
    with Endpoint() as server:
        arguments = ["--base-url", server.url, "--calibration", tmp_path / "cal.json", "--json"]
        done = run("ask", "-", *arguments, "--extra-body", 'a={"b": false}', input="Peru?\n")
    row = json.loads(done.stdout)
    assert (row["question"], row["answer"], row["accept"]) == ("Peru?", "Lima", True)
    assert adaptive.score_many([row])[0].p_correct == row["p_correct"]
    assert server.requests[0].body["a"] == {"b": False}
