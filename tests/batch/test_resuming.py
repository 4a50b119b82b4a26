"""Unchanged rows are never scored twice, and a run keeps its method."""

import random
from contextlib import suppress

import pytest

import semuq
from semuq._methods import METHODS
from support.endpoint import Endpoint, error
from support.tables import questions, read_jsonl
from support.toy import Toy


class NewerToy(Toy):
    version = 2


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(METHODS, "toy", ("support.toy:Toy",))


def stop_after(count, rows, out, method="toy"):
    def stop(summary):
        if summary.rows >= count:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        semuq.score_file(rows, out, method, progress=stop)
    assert not out.exists()


@pytest.mark.parametrize("seed", range(3))
def test_unchanged_rows_resume_wherever_they_lie(tmp_path, seed):
    rows = [*questions(600), "not a row"]
    stop_after(512, rows, out := tmp_path / "out.jsonl")
    rows[7] = rows[7] | {"answer": "Another"}
    rows.append({"answer": "New"})
    random.Random(seed).shuffle(rows)
    assert semuq.score_file(rows, out, "toy").resumed == 511
    semuq.score_file(rows, fresh := tmp_path / "fresh.jsonl", "toy")
    assert read_jsonl(out) == read_jsonl(fresh)


@pytest.mark.parametrize("wanted", ["toy", "toy@1"])
def test_a_run_keeps_the_version_that_it_began_with(tmp_path, monkeypatch, wanted):
    rows = questions(600)
    stop_after(256, rows, out := tmp_path / "out.jsonl")
    monkeypatch.setitem(METHODS, "toy", ("support.toy:Toy", f"{__name__}:NewerToy"))
    with pytest.raises(semuq.InputError, match="method_version was 1, now 2"):
        semuq.score_file(rows, out, "toy@2")
    assert semuq.score_file(rows, out, wanted).resumed == 256
    assert {row["method_version"] for row in read_jsonl(out)} == {1}
    assert semuq.score_file(rows, out, "toy").method_version == 2


def test_only_the_rows_whose_judge_failed_are_paid_for_again(tmp_path):
    def judged(script):
        with Endpoint(script) as server:
            judge = semuq.Scorer("judge", options={"base_url": f"{server.url}?key=0123456789"})
            return semuq.score_file(questions(7), out, judge), len(server.requests)

    out = tmp_path / "out.jsonl"
    summary, _ = judged(lambda request: error(400) if "Oslo" in str(request.body) else "Yes")
    assert summary.reasons == {"judge_failed": 1}
    assert b"0123456789" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    summary, calls = judged(lambda request: "Yes")
    assert (summary.resumed, summary.reasons, calls) == (6, {}, 1)
    assert list(tmp_path.iterdir()) == [out]
