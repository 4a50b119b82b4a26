"""Unchanged rows are never scored twice, and a run keeps its method."""

import random
from contextlib import suppress

import pytest

import semuq
from semuq._methods import METHODS
from semuq._methods.base import Measure
from support.tables import questions, read_jsonl
from support.toy import Toy


class NewerToy(Toy):
    version = 2


class FailingJudge(Toy):
    down = frozenset()

    def measure(self, rows, explain):
        failed = Measure(None, reason=semuq.Reason.JUDGE_FAILED, message="down")
        measures = zip(rows, super().measure(rows, explain), strict=True)
        return [failed if row.answer in self.down else measure for row, measure in measures]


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


def test_only_the_rows_whose_judge_failed_are_paid_for_again(tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "toy", (f"{__name__}:FailingJudge",))
    rows, out = questions(7), tmp_path / "out.jsonl"
    with monkeypatch.context() as patch:
        patch.setattr(FailingJudge, "down", {"Oslo"})
        assert semuq.score_file(rows, out, "toy").reasons == {"judge_failed": 1}
    summary = semuq.score_file(rows, out, "toy")
    assert (summary.resumed, summary.reasons) == (6, {})
    assert list(tmp_path.iterdir()) == [out]
