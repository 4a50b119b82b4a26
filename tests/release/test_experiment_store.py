"""An experiment that the first release stored goes on with no call, to the same report."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from support.cli import run
from support.endpoint import Endpoint

FOLDER = Path(__file__).with_name("experiment")


def holds(now, then):
    """Whether all that was reported then is reported now. Fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


def report(folder):
    table = list(csv.DictReader((folder / "table.csv").read_text().splitlines()))
    return [json.loads((folder / "results.json").read_text()), table]


@pytest.mark.slow
def test_a_released_store_resumes_without_a_call(tmp_path, monkeypatch):
    shutil.copytree(FOLDER / "store", tmp_path / "store")
    with Endpoint() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        done = run("experiment", FOLDER / "study.toml", "-o", tmp_path)
    assert (done.returncode, server.requests) == (0, [])
    assert holds(report(tmp_path), report(FOLDER))
