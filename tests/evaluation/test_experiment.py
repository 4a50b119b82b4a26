import json
import sqlite3
import subprocess
import threading
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

import semuq
from semuq import InputError
from semuq._evaluation import metrics
from semuq._experiment import run as running
from semuq._experiment.config import read_config
from semuq._models import nli as nli_models
from semuq._report.table import Table
from support.cli import SEMUQ, run
from support.endpoint import HANG, Endpoint, choice, completion, error
from support.nli import same_last_word

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTIONS = 6

CONFIG = """
seeds = [0, 1]
methods = {methods}
{more}
[sampling]
samples = {samples}
[prompts]
sentence = 'Put \\boxed{{}} round it: {{question}}'
[judge]
model = "judge"
base_url = "{url}"
[[datasets]]
name = "capitals"
file = "questions.csv"
[[llms]]
model = "lab/tiny"
base_url = "{url}"
concurrency = 1
"""


def llm(request):
    """It knows the answer to the even questions and guesses at the odd ones."""
    if request.body["model"] == "judge":
        return str(int(json.loads(request.prompt)["answer"] == "Lima"))
    known = int(request.prompt[-2]) % 2 == 0
    seed = request.body["seed"]
    texts = ["Lima" if known else f"Town{seed + i}" for i in range(request.n)]
    return completion([choice(text, tokens=[(text, -0.1 if known else -2)]) for text in texts])


def configure(folder, url, methods=("gnll", "se", "dse", "kle"), samples=3, more=""):
    lines = [f"Capital {number}?,Lima" for number in range(QUESTIONS)]
    (folder / "questions.csv").write_text("\n".join(["question,gold", *lines, lines[0]]))
    config = folder / "study.toml"
    config.write_text(CONFIG.format(url=url, methods=list(methods), samples=samples, more=more))
    return config


@pytest.fixture
def nli(monkeypatch):
    scripted = same_last_word()
    classify = nli_models.open_nli(scripted).classifier.get()
    monkeypatch.setattr(nli_models, "_load", lambda *_: classify)
    return scripted


@pytest.fixture
def study(tmp_path, monkeypatch, nli):
    """Run an experiment in this process, without the seconds that figures and intervals take."""
    monkeypatch.setattr(running, "write_report", lambda trials, _: Table(trials))
    monkeypatch.setattr(metrics, "RESAMPLES", 10)

    def go(server, **settings):
        config = configure(tmp_path, server.url, **settings)
        return running.run_experiment(
            config, tmp_path / "out", lambda *_: nullcontext(lambda *_: None)
        )

    return go


def sampled(tmp_path, seed):
    file = tmp_path / f"out/samples/capitals.tiny.seed-{seed}.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_every_method_is_measured_at_every_m_for_every_seed(study, tmp_path):
    with Endpoint(llm) as server:
        table, failed = study(server)
    assert [(trial.seed, trial.compared, trial.accuracy) for trial in table.trials] == [
        (0, QUESTIONS, 0.5),
        (1, QUESTIONS, 0.5),
    ]
    for found in table.trials[0].methods.values():
        assert [(point.samples, point.auroc) for point in found.by_samples] == [(2, 1), (3, 1)]
    assert not failed

    asked = [request for request in server.requests if request.body["model"] != "judge"]
    assert sum(request.body["temperature"] == 0 for request in asked) == QUESTIONS
    assert all(request.prompt.startswith(r"Put \boxed{} round it: Capital") for request in asked)
    first, second = sampled(tmp_path, 0), sampled(tmp_path, 1)
    assert {row["question"] for row in first} == {f"Capital {i}?" for i in range(QUESTIONS)}
    guesses = [{text for row in rows for text in row["samples"]} for rows in (first, second)]
    assert guesses[0] & guesses[1] == {"Lima"}


def test_nothing_is_paid_for_twice_and_a_new_method_needs_no_new_samples(study, nli):
    with Endpoint(llm) as server:
        first, _ = study(server, methods=["kle"])
        paid = len(server.requests), len(nli.pairs)
        again, _ = study(server, methods=["kle"])
        more, _ = study(server, more="options.kle.t = 0.5")
    assert again.trials == first.trials
    assert (len(server.requests), len(nli.pairs)) == paid
    assert more.trials[0].methods["kle"].settings["options"]["t"] == 0.5
    assert more.trials[0].methods["se"].auroc == 1


def test_a_method_keeps_the_version_that_the_folder_began_with(study):
    def versions(*methods):
        found = study(server, methods=methods)[0].trials[0].methods
        return [each.settings["method_version"] for each in found.values()]

    with Endpoint(llm) as server:
        assert versions("match@1") == versions("match") == [1]
        assert versions("match", "match@2") == [1, 2]
        assert versions("match") == [1]


def test_a_larger_m_draws_only_the_samples_that_are_lacking(study, tmp_path):
    with Endpoint(llm) as server:
        study(server, methods=["gnll"])
        before, paid = sampled(tmp_path, 0), len(server.requests)
        study(server, methods=["gnll"], samples=5)
    assert sum(request.n for request in server.requests[paid:]) == 2 * QUESTIONS * 2
    assert [row["samples"][:3] for row in sampled(tmp_path, 0)] == [
        row["samples"] for row in before
    ]


def test_methods_that_need_no_samples_read_the_passages_and_draw_none(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "write_report", lambda trials, _: Table(trials))

    def reader(request):
        if request.body["model"] == "judge":
            return str(int("Lima" in json.loads(request.prompt)["answer"]))
        return f"The capital is {'Lima' if int(request.prompt[-2]) % 2 else 'Hanoi'}."

    def go(methods):
        config = configure(tmp_path, server.url, methods, samples=0)
        lines = (f"Capital {i}?,Lima,The capital is Lima." for i in range(QUESTIONS))
        (tmp_path / "questions.csv").write_text("\n".join(["question,gold,context", *lines]))
        return running.run_experiment(config, tmp_path, lambda *_: nullcontext(lambda *_: None))

    with Endpoint(reader) as server:
        table, _ = go(["ground"])
        with pytest.raises(InputError, match="is 0, and dse needs samples"):
            go(["ground", "dse"])
    assert table.trials[0].methods["ground"].auroc == 1
    assert {request.body["temperature"] for request in server.requests} == {0}


def test_a_failed_request_leaves_its_row_out_until_a_later_run_mends_it(study):
    def flaky(request):
        sample = request.body["temperature"] and "Capital 1" in request.prompt
        return error(400, "no thanks") if sample else llm(request)

    with Endpoint(flaky) as server:
        table, failed = study(server, methods=["gnll"])
        assert (failed, table.trials[0].compared) == (2, QUESTIONS - 1)
        assert "no thanks" in " ".join(table.notes())
    with Endpoint(llm) as server:
        table, failed = study(server, methods=["gnll"])
    assert (failed, table.trials[0].compared) == (0, QUESTIONS)
    assert all("Capital 1" in r.prompt or r.body["model"] == "judge" for r in server.requests)


def test_stored_samples_are_not_mixed_with_other_settings_or_a_newer_format(study, tmp_path):
    with Endpoint(llm) as server:
        study(server, methods=["gnll"])
        config = tmp_path / "study.toml"
        config.write_text(config.read_text().replace("[sampling]", "[sampling]\ntop_p = 0.5"))
        with pytest.raises(InputError, match=r"top_p was 0\.95, now 0\.5"):
            running.run_experiment(config, tmp_path / "out", lambda *_: nullcontext())
        with closing(sqlite3.connect(next(tmp_path.glob("out/store/samples.*")))) as store:
            store.execute("PRAGMA user_version = 99")
        with pytest.raises(InputError, match="newer semuq"):
            study(server, methods=["gnll"])


@pytest.mark.slow
def test_a_killed_run_resumes_and_its_samples_can_be_evaluated(tmp_path):
    stuck = threading.Event()

    def stalling(request):
        if request.number < 7:
            return llm(request)
        stuck.set()
        return HANG

    out = tmp_path / "out"
    with Endpoint(stalling) as before:
        config = configure(tmp_path, before.url, ["gnll"])
        with subprocess.Popen([*SEMUQ, "experiment", config, "-o", out]) as process:
            reached = stuck.wait(120)
            process.kill()
    with Endpoint(llm) as after:
        done = run("experiment", configure(tmp_path, after.url, ["gnll"]), "-o", out)
    assert reached
    assert done.returncode == 0, done.stderr
    assert "1.000 ± 0.000" in done.stdout
    assert "1.000 ± 0.000" in (out / "report.html").read_text()
    # The last reply may have been on its way when the kill came.
    paid = [request.body for request in before.requests[:6]]
    assert not [request for request in after.requests if request.body in paid]
    found = semuq.evaluate(out / "samples/capitals.tiny.seed-1.jsonl", "gnll")
    assert (found["llm"], found["judge"], found["methods"]["gnll"]["auroc"]) == (
        "lab/tiny",
        None,
        1,
    )


def test_a_bad_question_stops_the_run_before_any_request(tmp_path):
    with Endpoint(llm) as server:
        config = configure(tmp_path, server.url, ["gnll"])
        (tmp_path / "questions.csv").write_text("question,gold\nCapital 1?,Lima\nCapital 2?,\n")
        with pytest.raises(InputError, match=r"questions\.csv, line 3: there is no accepted"):
            running.run_experiment(config, tmp_path / "out", lambda *_: nullcontext())
    assert server.requests == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = [0, 1]", "seeds = [0, 1", "not TOML"),
        ("seeds = [0, 1]", "version = 2\nnews = 1", "newer semuq"),
        ("seeds = [0, 1]", "seeds = [1, 1]", "seeds has '1' more than once"),
        ("samples = 3", "samples = 1", "sampling.samples: .* 2"),
        ("concurrency", "concurency", "llms #1.concurency: unknown key"),
        ("{question}", "{q}", "must contain {question}"),
        ('file = "questions.csv"', "", "not one of triviaqa"),
        ('name = "capitals"', 'name = "x"\nprompt = "poem"', "one of sentence, steps"),
        ("concurrency = 1", '[[llms]]\nmodel = "other/Tiny"', "give each its own name"),
    ],
)
def test_a_fault_in_the_configuration_is_named(tmp_path, old, new, message):
    config = configure(tmp_path, "http://127.0.0.1/v1")
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_config(config)


def test_the_shipped_configurations_are_valid_and_follow_the_paper():
    laptop = read_config(EXAMPLES / "experiment-laptop.toml")
    assert (EXAMPLES / laptop.datasets[0].file).is_file()
    paper = read_config(EXAMPLES / "experiment-paper.toml")
    assert (len(paper.llms), len(paper.datasets), paper.precision) == (6, 4, "float32")
    assert (paper.sampling.samples, paper.sampling.max_tokens) == (10, 600)
    assert paper.judge and not any(dataset.judge for dataset in paper.datasets)
    steps = [dataset.name for dataset in paper.datasets if "step" in paper.template(dataset)]
    assert steps == ["math500"]
