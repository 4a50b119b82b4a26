import json
import math
import os

import pytest

import semuq
from semuq._evaluation import shared_nli
from semuq._evaluation.panel import Panel
from semuq._evaluation.stored import stored_trial
from semuq._labels.labelled import read_labelled
from semuq._methods.base import Setup
from semuq._report.table import Table
from support.cli import run
from support.nli import ScriptedNli, same_last_word


def logprob_rows(uncertainties, labels, column="correct"):
    return [
        {"answer": "Lima", "answer_logprobs": [-value], column: label}
        for value, label in zip(uncertainties, labels, strict=True)
    ]


def sampled_rows(count=24):
    """Every third answer is wrong, and its samples disagree."""
    wrong, right = ["Cusco", "Quito", "Bern", "Oslo"], ["Lima", "It is Lima", "Lima", "Lima"]
    return [
        {"question": f"Capital {i}?", "samples": samples, "answer": samples[0], "gold": ["Lima"]}
        for i in range(count)
        for samples in [right if i % 3 else wrong]
    ]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_the_column_role_says_whether_1_means_correct_or_wrong(tmp_path):
    file = write(tmp_path / "a.jsonl", logprob_rows([0.1, 0.2, 0.8, 0.9], [1, 1, 0, 0], "label"))
    for role, expected in (("correct", 1), ("wrong", 0)):
        done = run("evaluate", file, "--method", "gnll", "--column", f"{role}=label", "--json")
        assert json.loads(done.stdout)["results"][0]["methods"]["gnll"]["auroc"] == expected


def test_a_method_that_skips_the_hardest_rows_is_not_flattered():
    correct = [True] * 3 + [False] * 3 + [True, True, False, False]
    rows = logprob_rows([0.1] * 3 + [0.9] * 3 + [0.9, 0.9, 0.1, 0.1], correct)
    for row, samples in zip(rows[:6], [["a", "a"]] * 3 + [["a", "b"]] * 3, strict=True):
        row["samples"] = samples
    found = semuq.evaluate(rows, ["gnll", "dse"], nli=same_last_word())
    gnll, dse = found["methods"].values()
    assert (found["rows"], found["compared"], gnll["scored"], dse["scored"]) == (10, 6, 10, 6)
    assert dse["unscored"] == {"too_few_samples": 4}
    assert gnll["auroc"] == dse["auroc"] == 1
    assert found["differences"] == [
        {"first": "gnll", "second": "dse", "auroc": 0, "interval": (0, 0)}
    ]
    assert any("6 of 10 rows" in note for note in found["notes"])


def test_a_method_without_its_evidence_leaves_the_others_their_rows():
    found = semuq.evaluate(sampled_rows(), ["se", "dse"], nli=same_last_word())
    assert (found["compared"], found["methods"]["dse"]["auroc"]) == (24, 1)
    assert found["methods"]["se"]["auroc"] is None
    assert "no_logprobs: 24" in found["methods"]["se"]["undefined"]


def test_one_class_gives_a_reason_and_no_number():
    gnll = semuq.evaluate(logprob_rows([0.1, 0.2], [True, True]), "gnll")["methods"]["gnll"]
    assert (gnll["auroc"], gnll["aurac"], gnll["prr"]) == (None, None, None)
    assert "every answer is right" in gnll["undefined"]


def test_methods_share_the_nli_work_and_each_is_charged_as_if_alone(monkeypatch):
    def costs(*methods):
        nli = ScriptedNli(same_last_word().rule)
        # One second passes for each character that the model reads.
        monkeypatch.setattr(shared_nli, "perf_counter", lambda: len("".join(sum(nli.pairs, ()))))
        found = semuq.evaluate(sampled_rows(), methods, nli=nli)["methods"]
        return {name: each["seconds_per_question"] for name, each in found.items()}, nli.pairs

    (dse, _), (kle, kle_pairs) = costs("dse"), costs("kle")
    assert 0 < dse["dse"] < kle["kle"]
    for order in (("dse", "kle"), ("kle", "dse")):
        together, pairs = costs(*order)
        assert together == pytest.approx(dse | kle)
        assert sorted(pairs) == sorted(kle_pairs)


def test_scorers_can_be_compared_with_each_other():
    rows = logprob_rows([0.2, 0.3], [True, False])
    rows[0]["answer_logprobs"] *= 2
    mean = semuq.Scorer("gnll", options={"likelihood": "mean"})
    found = semuq.evaluate(rows, ["gnll", mean])["methods"]
    assert {name: each["auroc"] for name, each in found.items()} == {"gnll": 0, "gnll #2": 1}


def test_two_versions_of_a_method_are_compared_and_reported_apart(tmp_path):
    file = write(tmp_path / "a.jsonl", sampled_rows())
    panel = Panel(["match@1", "match"], Setup(options={"match@2": {"reader": "fast"}}))
    trial = stored_trial("a", read_labelled(file, panel.methods, None, None), panel)
    assert [(d.first, d.second) for d in trial.differences] == [("match@1", "match@2")]
    assert trial.methods["match@2"].settings["options"]["reader"] == "fast"
    assert Table([trial]).header[-2:] == ["match@1", "match@2"]


def test_verdicts_come_from_correct_unless_a_judge_is_named_or_there_is_none():
    rows = [{**row, "gold": "Lima"} for row in logprob_rows([0.1, 0.2, 0.3], [False, True, None])]
    given = semuq.evaluate(rows, "gnll")
    assert (given["judge"], given["rows"], given["accuracy"]) == (None, 2, 0.5)
    assert "row 3" in given["notes"][0]
    assert semuq.evaluate(rows, "gnll", judge="string")["accuracy"] == 1
    assert semuq.evaluate(rows, "gnll", judge=lambda answer, gold: False)["accuracy"] == 0
    assert semuq.evaluate(rows[2:], "gnll")["judge"]["judge"] == "string"


def test_bad_rows_are_counted_and_the_rest_are_evaluated(tmp_path):
    rows = logprob_rows([0.1, 0.9, -math.e, 0.5], [True, False, True, "perhaps"])
    file = write(tmp_path / "a.jsonl", rows)
    file.write_text(file.read_text() + "{broken\n")
    found = semuq.evaluate(file, "gnll")
    assert (found["rows"], found["compared"], found["methods"]["gnll"]["auroc"]) == (3, 2, 1)
    assert found["methods"]["gnll"]["unscored"] == {"invalid_row": 1}
    assert "2 of 5 rows" in found["notes"][0]
    assert "line 4" in found["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "has a verdict"),
        (("--method", "entropy"), "unknown method"),
        (("--option", "t=1"), "--option kle.t=0.5"),
        (("--option", "kle.t=1"), "not being evaluated"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, message):
    file = write(tmp_path / "a.jsonl", [{"samples": ["a", "b"]}])
    done = run("evaluate", file, "--method", "gnll", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_by_default_only_the_cheap_methods_of_the_base_install_run(tmp_path):
    file = write(tmp_path / "[bold]a.jsonl", sampled_rows(6))
    done = run("evaluate", file, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    lines = [line.split() for line in done.stdout.splitlines() if line]
    assert lines[0][0] == "[bold]a:"
    assert [(line[0], line[1], line[-1]) for line in lines[3:5]] == [
        ("match", "1.000", "6/6"),
        ("seu", "1.000", "6/6"),
    ]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "sklearn", "scipy", "matplotlib", "math_verify", "openai"}
