"""Verdicts beside the data, and the count of labels that a guarantee still needs."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq
from semuq._calibration.certifying import Goal
from semuq._calibration.guarantee import candidates, certify
from semuq._calibration.looks import looks
from semuq._calibration.significance import fewest_rows
from semuq._evaluation.calibrating import Calibrator
from semuq._labels.labelled import read_verdicts
from semuq._labels.verdict_file import Entry, VerdictFile, standing_verdicts
from semuq._scorer import method_of
from support.calibrated import labelled_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = labelled_rows(500, samples=4)
RISK, SCORER = 0.2, semuq.Scorer("match@1")


def write(path, rows):
    path.write_text("".join(json.dumps({**row, "correct": None}) + "\n" for row in rows))
    return path


def read(path):
    return read_verdicts(path, [method_of(SCORER)], None, None, default_judge=False)


def label(path, count, kind="fair", verdict=None):
    labelled, file = read(path), VerdictFile(path)
    for index in labelled.queue()[:count]:
        truth = "right" if ROWS[labelled.records[index].fields["id"]]["correct"] else "wrong"
        file.add(Entry(labelled.keys[index], verdict or truth, kind, labelled.pool))


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "rows.jsonl", ROWS)


def test_a_review_ends_in_the_calibration_that_calibrate_then_makes(data):
    before, calibrator = data.read_bytes(), Calibrator(SCORER, Goal(RISK))
    progress = calibrator.labels_needed(read(data))
    assert (progress.labels, progress.needed, progress.left) == (0, 56, 500)
    label(data, 55)
    with pytest.raises(semuq.CalibrationError, match="the next needs 1 more"):
        semuq.calibrate(data, scorer=SCORER, risk=RISK)
    while (progress := calibrator.labels_needed(read(data))).needed:
        label(data, progress.needed)
    assert progress.labels < 300
    label(data, 3)
    with pytest.warns(UserWarning, match=f"Tested on the first {progress.labels} of"):
        assert semuq.calibrate(data, scorer=SCORER, risk=RISK) == progress.study.calibration
    assert data.read_bytes() == before


@pytest.mark.parametrize("kind", ["triage", "model"])
def test_only_the_fair_draw_certifies(data, kind):
    label(data, 200, kind)
    assert len(read(data).queue()) == 500
    with pytest.raises(semuq.InputError, match=r"200 verdicts .* are not used"):
        semuq.calibrate(data, scorer=SCORER, risk=RISK)


def test_a_skipped_answer_counts_as_wrong(data):
    label(data, 56, verdict="right")
    assert semuq.calibrate(data, scorer=SCORER, risk=RISK).evidence.wrong == 0
    for key in read(data).drawn[::2]:
        VerdictFile(data).add(Entry(key, "skip", "fair"))
    with pytest.raises(semuq.CalibrationError, match="28 of 500 rows have no clear verdict"):
        semuq.calibrate(data, scorer=SCORER, risk=RISK)


def test_a_verdict_follows_its_answer_and_lapses_when_that_changes(data):
    label(data, 10)
    first = read(data)
    ids, queue = {row["id"] for row in first.rows}, [first.keys[i] for i in first.queue()]
    moved = read(write(data, ROWS[::-1]))
    assert {row["id"] for row in moved.rows} == ids
    assert [moved.keys[index] for index in moved.queue()] == queue
    changed = read(write(data, [{**row, "answer": "Bern"} for row in ROWS]))
    assert (changed.rows, changed.drawn) == ([], [])
    assert "10 of the review's verdicts are on answers that are not here" in changed.notes()[0]


def test_removing_the_answers_that_were_called_wrong_certifies_nothing(data):
    label(data, 150)
    with pytest.raises(semuq.CalibrationError, match="no longer in the file"):
        semuq.calibrate(
            write(data, [row for row in ROWS if row["correct"]]), scorer=SCORER, risk=RISK
        )


def test_the_latest_verdict_stands_and_undo_puts_a_row_back(data):
    label(data, 2, verdict="right")
    (first, second), file = read(data).drawn, VerdictFile(data)
    file.add(Entry(first, "wrong", "fair"))
    file.add(Entry(second, "undo", "fair"))
    labelled = read(data)
    assert (labelled.correct, labelled.keys[labelled.queue()[0]]) == ([False], second)


def test_writers_at_once_and_a_line_that_a_kill_cut_short_lose_nothing_else(data):
    file = VerdictFile(data)
    file.add(Entry("first", "right", "fair"))
    file.path.write_bytes(file.path.read_bytes() * 2)
    file.path.write_bytes(file.path.read_bytes()[:-20])
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda i: VerdictFile(data).add(Entry(f"{i}", "wrong", "fair")), range(40))
        )
    assert len(file.read()) == len(standing_verdicts(file.read(), "fair")) == 41


@pytest.mark.parametrize(
    ("line", "message"), [('{"semuq_verdicts": 2}', "upgrade"), ('{"key": 1}', "line 1")]
)
def test_a_newer_or_foreign_file_is_refused(data, line, message):
    VerdictFile(data).path.write_text(line)
    with pytest.raises(semuq.InputError, match=message):
        read(data)


@given(st.floats(0.01, 0.5), st.floats(0.5, 0.99), st.integers(0, 5000), st.booleans())
def test_the_looks_rise_reach_the_last_row_and_share_one_chance(risk, confidence, pool, at_once):
    first = list(islice(looks(risk, confidence, pool, at_once), 40))
    counts = [look.labels for look in first]
    assert counts == sorted(set(counts))
    assert pool in counts or pool < fewest_rows(risk, 1 - (1 - confidence) * 3 / 4)
    assert sum(1 - look.confidence for look in first) <= 1 - confidence + 1e-12


def test_no_look_is_spent_on_a_file_that_is_too_short_to_pass():
    assert next(looks(0.1, 0.95, pool=20)) == (116, pytest.approx(1 - 0.05 / 3))
    assert next(looks(0.1, 0.95, pool=40)) == (40, pytest.approx(1 - 0.05 * 3 / 4))


def test_stopping_at_the_first_pass_keeps_the_guarantee_only_with_the_looks():
    """Every threshold is a little too risky, so each certificate is false."""

    def certified(correct, tests):
        found = ((candidates(np.zeros((n, 1)), correct[:n], (2,)), level) for n, level in tests)
        return any(certify(each, RISK, level) for each, level in found)

    planned = [look for look in islice(looks(RISK, 0.95, 400), 9) if look.labels <= 400]
    eager = [(count, 0.95) for count in range(14, 400, 16)]
    draws = np.random.default_rng(0).random((200, 400)) > RISK + 0.001
    assert np.mean([certified(correct, planned) for correct in draws]) <= 0.05
    assert np.mean([certified(correct, eager) for correct in draws]) > 0.1
