"""The commands of docs/review.md, as they are written there."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from support import reviewing, serving
from support.cli import run

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_whole_loop_runs_on_the_example_data_and_survives_a_kill(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/review.md").read_text(encoding="utf-8")
    lines = re.findall(r"(?<!-->\n)^```sh\n(.*)\n```", page, re.M)
    copy, review, calibrate, serve, curl, audit = map(shlex.split, lines)

    recorded = Path(shutil.copy(*copy[1:]))
    rows = map(json.loads, recorded.read_text(encoding="utf-8").splitlines())
    truth = {row["question"]: "right" if row["correct"] else "wrong" for row in rows}

    with reviewing.command(*review[2:]) as (_, client):
        for _ in range(20):
            state = reviewing.label(client, lambda card: truth[card["question"]])
    with reviewing.command(*review[2:]) as (_, client):
        assert client.get("/v1/review").json() == state
        while "ready" not in state["progress"]:
            state = reviewing.label(client, lambda card: truth[card["question"]])
        assert f"at {state['progress']['labels']}\nlabels" in page
        client.post("/v1/calibration").raise_for_status()
    from_the_page = json.loads(Path("cal.json").read_text(encoding="utf-8"))

    assert run(*calibrate[1:]).returncode == 0
    assert json.loads(Path("cal.json").read_text(encoding="utf-8")) == from_the_page

    with serving.command(*serve[2:], "--workers", 0) as (_, client):
        assert client.post("/v1/score", content=curl[-1]).json()["accept"] is True

    audited = run(*audit[1:])
    assert audited.returncode == 0, audited.stdout
    assert "capitals" in audited.stdout


def test_a_file_that_is_not_there_is_named(tmp_path):
    done = run("review", tmp_path / "absent.jsonl")
    assert done.returncode == 1
    assert "absent.jsonl: there is no such file" in done.stderr
