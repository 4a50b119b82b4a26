import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import semuq
from semuq import audit
from semuq._calibration.audit import ErrorRate
from semuq._calibration.significance import p_same_share, rate_interval
from support.calibrated import labelled_rows
from support.cli import run

RELEASED = Path(__file__).parents[1] / "release" / "calibrations"


@pytest.fixture(scope="module", params=[False, True], ids=["fixed", "adaptive"])
def calibration(request):
    rows = labelled_rows(sampling={"model": "small"})
    return semuq.calibrate(rows, scorer=semuq.Scorer("match@1"), adaptive=request.param)


def newer(count=300, **changes):
    return [row | changes for row in labelled_rows(count, seed=1)]


def spoiled(count=300):
    """Half of the answers about one topic become wrong, and their scores stay."""
    rows = [row | {"topic": "ab"[row["id"] % 2]} for row in newer(count)]
    return [row | {"correct": False} if row["id"] % 4 == 1 else row for row in rows]


@given(st.integers(1, 3000), st.floats(0, 1))
def test_the_interval_is_clopper_and_pearsons(count, share):
    hits = int(count * share)
    expected = stats.binomtest(hits, count).proportion_ci(0.95)
    assert rate_interval(count, hits, 0.025) == pytest.approx(tuple(expected), abs=1e-6)


@given(st.integers(1, 300), st.floats(0, 1), st.integers(1, 300), st.floats(0, 1))
def test_two_shares_are_compared_by_fishers_test(rows, share, other_rows, other_share):
    hits, others = int(rows * share), int(other_rows * other_share)
    table = [[hits, rows - hits], [others, other_rows - others]]
    tails = (stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
    found = p_same_share((hits, rows), (others, other_rows))
    assert found == pytest.approx(min(1, 2 * min(tails)), abs=1e-7)


@pytest.mark.parametrize("count", [5, 40, 150])
def test_at_the_risk_itself_labels_raise_a_false_alarm_at_most_once_in_forty(count):
    alarms = [ErrorRate.of(count, wrong, 0.1).is_too_high() for wrong in range(count + 1)]
    assert 0 < stats.binom.pmf(np.flatnonzero(alarms), count, 0.1).sum() <= 0.025


def test_rows_like_the_calibrations_give_no_evidence_against_it(calibration):
    rows = newer()
    found = audit(rows, calibration)
    accepted = [r.accept for r in semuq.Scorer(calibration=calibration).score_many(rows)]
    wrong = sum(accept and not row["correct"] for accept, row in zip(accepted, rows, strict=True))
    assert (found["broken"], found["drifted"]) == (False, [])
    assert (found["errors"]["labelled"], found["errors"]["wrong"]) == (sum(accepted), wrong)
    assert audit(newer(correct=None), calibration)["finding"] == "no_evidence"
    assert audit(newer(correct=True), calibration)["finding"] == "holds"


def test_more_errors_break_it_and_a_column_shows_where(calibration):
    found = audit(spoiled(), calibration, by="topic")
    assert (found["finding"], found["drifted"]) == ("broken", [])
    assert {g["value"]: g["above_risk"] for g in found["by"]["topic"]} == {"a": False, "b": True}


def test_copies_of_one_error_raise_no_alarm_but_are_shown(calibration):
    error = {"question": "Where?", "answer": "Oslo", "samples": ["Oslo"] * 10, "correct": False}
    found = audit(newer(correct=True) + [error] * 100, calibration)
    assert (found["finding"], found["errors"]["wrong"]) == ("no_evidence", 1)
    assert found["errors_with_repeats"]["wrong"] == 100


def test_marking_only_right_answers_does_not_show_that_it_holds(calibration):
    rows = [row | {"correct": row["correct"] or None} for row in spoiled()]
    found = audit(rows, calibration)
    assert (found["finding"], "only one kind" in found["notes"][-1]) == ("no_evidence", True)


def test_without_labels_drift_shows(calibration):
    rows = newer(correct=None)
    sure = [row for row in rows if len(set(row["samples"])) == 1]
    assert {"accepted", "scores"} == set(audit(sure, calibration)["drifted"])
    assert audit(sure, calibration)["finding"] == "drifted"
    assert audit([row | {"correct": True} for row in sure], calibration)["finding"] == "holds"
    failing = [row | {"samples": []} if row["id"] % 10 == 0 else row for row in rows]
    assert audit(failing, calibration)["drifted"] == ["unscored"]


def test_a_released_calibration_has_less_to_compare():
    found = audit(spoiled(), RELEASED / "adaptive.json")
    assert [name for name, shift in found["drift"].items() if shift["p_value"]] == ["accepted"]
    assert found["finding"] == "broken"


def test_mistakes_are_named(calibration):
    with pytest.raises(semuq.CalibrationError, match=r"covers none .* not 'large'"):
        audit(newer(5, sampling={"model": "large"}), calibration)
    with pytest.raises(semuq.InputError, match="no column is called 'topic'"):
        audit(newer(5), calibration, by="topic")
    with pytest.raises(semuq.InputError, match="no row to audit"):
        audit([], calibration)
    with pytest.raises(ValueError, match="between 0 and 1"):
        replace(calibration, risk=1)


@pytest.mark.slow
def test_the_command_exits_with_0_3_or_1(tmp_path):
    for name, rows in (("good", newer(80)), ("bad", spoiled(200))):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    using = ("--calibration", RELEASED / "fixed.json")
    good = run("audit", tmp_path / "good.jsonl", *using, "--json")
    assert (good.returncode, json.loads(good.stdout)["broken"]) == (0, False)
    bad = run("audit", tmp_path / "bad.jsonl", *using, "--by=topic", f"--plot={tmp_path}/a.png")
    assert (bad.returncode, bad.stdout[:7], "above the risk" in bad.stdout) == (3, "Broken:", True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert run("audit", tmp_path / "good.jsonl").returncode == 1
