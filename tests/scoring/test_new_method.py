"""A new method is its own file and one line in the table."""

import json
import pickle
import sys

import pytest

import semuq
from semuq._cli.main import main
from semuq._methods import METHODS
from support.endpoint import Endpoint
from support.serving import proxying

ROWS = [
    {"question": f"Question {i}?", "answer": "x" * (1 + i % 50), "correct": i % 50 < 40}
    for i in range(300)
]


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(METHODS, "toy", ("support.toy:Toy",))


def test_it_is_listed_and_scores():
    assert "toy@1" in semuq.list_methods()
    scorer = pickle.loads(pickle.dumps(semuq.Scorer("toy")))
    assert scorer.score(answer="Lima").uncertainty == 0.04


def test_the_score_command(tmp_path, monkeypatch):
    source, output = tmp_path / "rows.jsonl", tmp_path / "scores.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in ROWS[:3]))
    monkeypatch.setattr(sys, "argv", ["semuq", "score", str(source), "--method=toy", f"-o{output}"])
    with pytest.raises(SystemExit, match="0"):
        main()
    scores = [json.loads(line)["uncertainty"] for line in output.read_text().splitlines()]
    assert scores == [0.01, 0.02, 0.03]


def test_ask_draws_no_samples_for_it():
    with Endpoint(lambda request: "Lima") as server:
        answer = semuq.ask("Capital of Peru?", base_url=server.url, model="m", method="toy")
    assert (answer.uncertainty, len(server.requests)) == (0.04, 1)


def test_the_server_and_the_proxy():
    with proxying(scorer=semuq.Scorer("toy")) as (client, upstream):
        assert client.post("/v1/score", json={"answer": "Lima"}).json()["uncertainty"] == 0.04
        assert client.said(stream=False)[1]["uncertainty"] == 0.04
    assert len(upstream.requests) == 1


def test_calibrate_and_evaluate():
    calibration = semuq.calibrate(ROWS, scorer=semuq.Scorer("toy"), risk=0.1)
    scorer = semuq.Scorer(calibration=calibration)
    assert [scorer.score(answer="x" * size).accept for size in (10, 50)] == [True, False]
    measured = semuq.evaluate(ROWS, ["toy"])["methods"]["toy"]
    assert measured["auroc"] == 1
