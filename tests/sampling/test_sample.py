import json
import resource
import signal
import subprocess
import threading

import pytest

import semuq
from support.cli import SEMUQ, run
from support.endpoint import HANG, Endpoint, call, completion, error
from support.faults import survive


def echo(request):
    return request.prompt


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "questions.jsonl"
    path.write_text("".join(f'{{"question": "q{i}"}}\n' for i in range(40)))
    return path


def sample(server, questions, out, **settings):
    return semuq.sample(
        list(questions), out, base_url=server.url, **{"n": 3, "concurrency": 4} | settings
    )


def test_a_failed_prompt_keeps_its_place_and_is_all_that_is_drawn_again(out):
    with Endpoint(lambda r: error(500, "B is broken") if r.prompt == "B" else r.prompt) as server:
        assert len(sample(server, "ABC", out).failed) == 1
    a, b, c = rows = rows_of(out)
    assert (a["samples"], b["samples"], c["samples"]) == (["A"] * 3, [None] * 3, ["C"] * 3)
    assert (a["error"], b["error"]) == (None, "HTTP 500: B is broken")
    assert [r.uncertainty is None for r in semuq.Scorer().score_many(rows)] == [False, True, False]

    with Endpoint(echo) as server:
        assert not sample(server, "ABC", out).failed
        assert [request.prompt for request in server.requests] == ["B", "B"]
    assert [row["samples"] for row in rows_of(out)] == [[name] * 3 for name in "ABC"]


def test_calls_are_bounded_and_a_wait_holds_up_nothing_else(out):
    def script(request):
        return error(429, headers={"retry-after": "1"}) if request.number == 50 else request.prompt

    questions = [f"q{i}" for i in range(200)]
    with Endpoint(script) as server:
        sample(server, questions, out)
    assert [row["answer"] for row in rows_of(out)] == questions
    assert server.most_at_once <= 4
    retry = [r for r in server.requests if r.body == server.requests[50].body][1]
    assert retry.number > 55
    assert len(server.requests) == 401


def test_a_partly_drawn_row_is_topped_up_with_new_seeds(out):
    def script(request, broken=(11,)):
        seed = request.body["seed"]
        return error(500) if seed in broken else completion([f"seed {seed}"])

    with Endpoint(script) as server:
        sample(server, "A", out, seed=10)
    with Endpoint(lambda request: script(request, ())) as server:
        sample(server, "A", out, seed=10)
    (row,) = rows_of(out)
    assert len(server.requests) == 1
    assert len({row["answer"], *row["samples"]}) == 4


def test_an_edited_input_pays_only_for_its_new_questions(out):
    with Endpoint(lambda request: f"{request.prompt}{request.number}") as server:
        sample(server, "ABA", out)
        first, second, third = (row["answer"] for row in rows_of(out))
        assert sample(server, "CAAB", out).resumed == 3
    assert [row["answer"] for row in rows_of(out)][1:] == [first, third, second]
    assert first != third and len(server.requests) == 8


@pytest.mark.parametrize("other", [{"n": 4}, {"model": "other"}, {"top_p": 1}, {"logprobs": True}])
def test_other_settings_are_refused(out, other):
    with Endpoint() as server:
        sample(server, "A", out)
        with pytest.raises(semuq.InputError, match=f"other settings: {next(iter(other))} was"):
            sample(server, "A", out, **other)
    assert len(server.requests) == 2


def test_no_credit_stops_the_run_and_keeps_what_was_paid_for(out):
    broke = error(429, type="insufficient_quota")
    with (
        Endpoint(lambda request: broke if request.number >= 6 else "Lima") as server,
        pytest.raises(semuq.SamplingError, match="no credit"),
    ):
        sample(server, "ABCDEFGH", out, concurrency=1)
    assert len(server.requests) <= 8 and not out.exists()
    with Endpoint() as server:
        assert sample(server, "ABCDEFGH", out).resumed == 3


def test_settings_that_fail_every_question_stop_the_run(out):
    with (
        Endpoint(lambda request: error(400, "prompt is too long")) as server,
        pytest.raises(semuq.SamplingError, match="first 50 questions all failed"),
    ):
        sample(server, map(str, range(500)), out)
    assert len(server.requests) < 120


@pytest.mark.parametrize("name", ["correct", "Is Correct", "WRONG", "is_hallucination", "mark"])
def test_nothing_said_of_an_earlier_answer_describes_the_new_one(out, name):
    row = {"question": "1 + 1?", "answer": "2", "gold": "2", name: True, "answer_logprobs": [-0.1]}
    row |= {"accept": True, "semuq_format": 1}
    with Endpoint(lambda request: "-1") as server:
        summary = sample(server, [row], out, columns={"correct": "mark"} if name == "mark" else {})
    assert summary.renamed == {
        k: f"input_{k}" for k in ("answer", name, "answer_logprobs", "accept")
    }
    [read] = semuq.read_rows(out)
    assert (read["answer"], read["gold"]) == ("-1", ["2"])
    assert not read.keys() & {"correct", "answer_logprobs"}


@pytest.mark.parametrize("api", ["responses", "messages"])
def test_calls_from_another_api_and_a_second_model_are_kept_and_resumed(tmp_path, api):
    def script(request):
        return completion([call("look_up", by=request.body["model"])])

    out, choices = tmp_path / "out.csv", {"api": api, "model": "first", "sample_llm": "second"}
    with Endpoint(script) as server:
        sample(server, "A", out, **choices)
        assert sample(server, "A", out, **choices).resumed == 1
        with pytest.raises(semuq.InputError, match="sample_model was 'second', now 'third'"):
            sample(server, "A", out, **choices | {"sample_llm": "third"})
    assert [request.api for request in server.requests] == [api] * 4
    [row] = semuq.read_rows(out)
    said = [reply["tool_calls"][0]["function"] for reply in (row["answer"], *row["samples"])]
    assert [json.loads(one["arguments"])["by"] for one in said] == ["first", *["second"] * 3]


def test_long_replies_fit_a_workbook(tmp_path):
    with Endpoint(lambda request: "Lima. " * 600) as server:
        sample(server, "AB", out := tmp_path / "x.xlsx", n=10)
    assert [row["samples"] for row in semuq.read_rows(out)] == [[("Lima. " * 600).strip()] * 10] * 2


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_the_few_samples_that_an_outage_leaves_get_no_score(tmp_path, name):
    def script(request):
        return completion(["Lima"]) if request.number < 3 else error(400)

    with Endpoint(script) as server:
        sample(server, "A", out := tmp_path / name, n=10, concurrency=1)
    assert next(semuq.read_rows(out))["samples"].count("Lima") == 2
    assert semuq.score_file(out, tmp_path / "scores.jsonl").reasons == {"sampling_failed": 1}


def test_the_command_keeps_columns_and_bad_rows_and_no_key(tmp_path, out):
    source = tmp_path / "in.csv"
    source.write_text("ID;Frage;answer\n007;Peru?;Lima\n008; ;x\n009;fails;y\n", "utf-8-sig")

    def script(request):
        return error(400, f"bad {request.path}") if request.prompt == "fails" else request.path

    with Endpoint(script) as server:
        url = f"{server.url}?api_key=0123456789abcdef"
        done = run("sample", source, "--base-url", url, "--column", "question=Frage", "-o", out)
    good, blank, failed = rows_of(out)
    assert (good["ID"], good["question"], good["input_answer"]) == ("007", "Peru?", "Lima")
    assert (len(good["samples"]), blank["error"]) == (10, "the question is empty")
    assert failed["error"].endswith("api_key=[hidden]")
    assert (done.returncode, done.stdout) == (1, "")
    assert "14 prompt and 33 completion tokens" in done.stderr
    assert "1 of 3 rows lack some replies" in done.stderr
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"0123456789" not in stored + done.stderr.encode()


def test_ctrl_c_stops_at_once_and_the_run_resumes(source, out):
    stuck = threading.Event()

    def script(request):
        return stuck.set() or HANG if request.number >= 40 else request.prompt

    with Endpoint(script) as server:
        command = [*SEMUQ, "sample", source, "--base-url", server.url, "-o", out]
        with subprocess.Popen([*command, "--concurrency", "1"], stderr=subprocess.PIPE) as client:
            assert stuck.wait(60)
            client.send_signal(signal.SIGINT)
            assert b"run the same command" in client.communicate(timeout=60)[1]
    assert client.returncode == 130
    with Endpoint(echo) as server:
        assert run("sample", source, "--base-url", server.url, "-o", out).returncode == 0
    assert len(server.requests) == 40


def test_a_full_disk_is_an_error_and_the_run_resumes(source, out):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    with Endpoint(echo) as server:
        command = ["sample", source, "--base-url", server.url, "-o", out, "--concurrency", 2]
        assert "free space" in run(*command, preexec_fn=small_disk).stderr
        assert len(server.requests) > 10 and not out.exists()
        assert run(*command).returncode == 0
    assert [row["answer"] for row in rows_of(out)] == [f"q{i}" for i in range(40)]
    assert len(server.requests) <= 80 + 4


def test_kills_and_faults_lose_only_the_calls_in_flight(tmp_path):
    outcome = survive(
        tmp_path, questions=30, kills=2, n=4, most_choices=2, concurrency=8, timeout=1
    )
    assert max(outcome["calls repeated, by run"]) <= 8
