"""`semuq score`, run as a user runs it."""

import gzip
import json
import os
import resource
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

import semuq
from support.calibrated import labelled_rows
from support.cli import SEMUQ, run
from support.tables import jsonl, questions, read_jsonl

ROWS = questions(1000)


@pytest.fixture(scope="module")
def expected():
    results = semuq.Scorer().score_many(ROWS)
    return [row | result.to_dict() for row, result in zip(ROWS, results, strict=True)]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    return tmp_path / "in.jsonl"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_bad_rows_keep_their_place_and_the_others_are_scored(expected):
    text = jsonl(ROWS[:1]) + "{broken\n\n" + jsonl([{"id": "x", "samples": [[]]}, ROWS[1]])
    done = run("score", "-", input=text)
    first, broken, wrong, last = map(json.loads, done.stdout.splitlines())
    assert [first, last] == expected[:2]
    assert (broken["uncertainty"], broken["reason"]) == (None, "invalid_row")
    assert broken["message"].startswith("line 2: not valid JSON")
    assert wrong["id"] == "x"
    assert wrong["message"].startswith("line 4: 'samples[0]' must be text, not list")
    assert done.returncode == 0
    assert "Scored 2 of 4 rows" in done.stderr
    assert "invalid_row: 2. The first is line 2" in done.stderr


def test_users_columns_are_kept_and_an_old_decision_is_set_aside(tmp_path):
    row = {"Question ID": 7, "runs": ["a", "b"], "method": "mine", "correct": "unsure"}
    (tmp_path / "in.gz").write_bytes(
        gzip.compress(jsonl([row | {"accept": True, "semuq_format": 1}]).encode())
    )
    out = tmp_path / "out.parquet"
    done = run("score", tmp_path / "in.gz", "--column", "samples=runs", "--explain", "-o", out)
    [scored] = pq.read_table(out).to_pylist()
    assert (scored["id"], scored["runs"], scored["input_method"]) == (7, ["a", "b"], "mine")
    assert (scored["input_accept"], "accept" in scored) == (True, False)
    assert {group["text"] for group in scored["explanation"]["groups"]} == {"a", "b"}
    assert "method as input_method" in done.stderr
    assert done.stdout == ""


def test_json_lines_need_no_table_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "semuq", "score", "-", "-o", "o.jsonl"]
    done = subprocess.run(
        command, input=jsonl(ROWS[:2]), capture_output=True, text=True, cwd=tmp_path
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "numpy" in imported
    assert not imported & {"pyarrow", "openpyxl", "pandas", "rich"}


def test_the_input_is_never_overwritten(source):
    with source.open() as stdin:
        for given in (source, "-"):
            done = run("score", given, "-o", source, stdin=stdin)
            assert (done.returncode, "overwrite" in done.stderr) == (1, True)
    assert read_jsonl(source) == ROWS


def test_a_closed_pipe_is_quiet(source):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SEMUQ, "score", source], **pipes) as process:
        assert json.loads(process.stdout.readline())["id"] == "q0"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_terminal_gets_a_table_in_which_text_stays_text():
    row = {"id": "q1", "question": "[bold]Peru?\x1b[2J", "samples": ["Lima", "Lima"]}
    screen, terminal = os.openpty()
    subprocess.run(
        [*SEMUQ, "score", "-", "--explain"],
        input=jsonl([row]).encode(),
        stdout=terminal,
        check=True,
    )
    header, line, group = os.read(screen, 4096).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert header.split() == ["id", "uncertainty", "question", "answer", "notes"]
    assert line.split() == ["q1", "0.000", r"[bold]Peru?\x1b[2J"]
    assert group.split() == ["100%", "Lima"]


def stop_midway(out, how):
    """Feed all but the last row, so that the run cannot finish, and stop it once it has work."""
    command = [*SEMUQ, "score", "-", "-o", out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(jsonl(ROWS[:-1]).encode())
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not any(path.stat().st_size for path in out.parent.glob(".*.tmp")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(how)
        assert b"Traceback" not in process.stderr.read()
    assert not out.exists()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes(source, expected, tmp_path, how):
    stop_midway(out := tmp_path / "out.jsonl", how)
    assert "resumed" in run("score", source, "-o", out).stderr
    assert read_jsonl(out) == expected
    assert names(tmp_path) == ["in.jsonl", "out.jsonl"]


def test_resuming_refuses_other_settings_and_notices_changed_rows(source, expected, tmp_path):
    stop_midway(out := tmp_path / "out.jsonl", signal.SIGKILL)
    refused = run("score", source, "-o", out, "--explain")
    assert (refused.returncode, "explain was False, now True" in refused.stderr) == (1, True)

    assert expected[0]["uncertainty"] != expected[1]["uncertainty"]
    source.write_text(jsonl([ROWS[1], ROWS[0], *ROWS[2:]]))
    run("score", source, "-o", out)
    assert read_jsonl(out) == [expected[1], expected[0], *expected[2:]]


def test_a_full_disk_loses_nothing(source, expected, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    out = tmp_path / "out.jsonl"
    assert run("score", source, "-o", out, preexec_fn=limit_file_size).returncode == 1
    assert not out.exists()
    assert "resumed" in run("score", source, "-o", out).stderr
    assert read_jsonl(out) == expected


def test_vectors_are_scored_with_no_model_on_disk(tmp_path):
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    offline.pop("HF_HUB_CACHE", None)
    text, out = jsonl([{"vectors": [[1, 0], [0, 1]]}]), tmp_path / "out.jsonl"
    run("score", "-", "--method", "seu", "-o", out, input=text, env=offline)
    assert read_jsonl(out)[0]["uncertainty"] == pytest.approx(1)


def test_a_calibration_decides_and_a_bad_row_is_never_accepted(tmp_path):
    rows = labelled_rows()
    semuq.calibrate(rows, risk=0.2).save(calibration := tmp_path / "cal.json")
    text, out = jsonl(rows[:30]) + "{broken\n", tmp_path / "out.jsonl"
    done = run("score", "-", "--calibration", calibration, "-o", out, input=text)
    expected = [r.accept for r in semuq.Scorer(calibration=calibration).score_many(rows[:30])]
    assert set(expected) == {True, False}
    assert [row["accept"] for row in read_jsonl(out)] == [*expected, False]
    assert f"accepted {sum(expected)}." in done.stderr
