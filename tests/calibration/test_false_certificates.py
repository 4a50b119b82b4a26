"""Ways in which ordinary files could certify answers that are wrong."""

import json
import random

import pytest

import semuq
from semuq import CalibrationError
from support.calibrated import CITIES, labelled_rows
from support.cli import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LLM = {"model": "small", "temperature": 1.0}
# Seeded rows get the same scores for good only from a released version.
SEALED = semuq.Scorer("match@1")


def sums(numbers, right=True, **fields):
    """The samples always agree with the answer."""
    return [
        {"question": f"What is {i} + {i}?", "answer": answer, "samples": [answer] * 3, **fields}
        for i in numbers
        for answer in [str(2 * i) if right else "-1"]
    ]


RIGHT = sums(range(40), correct=True)


@pytest.mark.parametrize("unmarked", [{}, {"correct": None}, {"correct": ""}, {"correct": "nope"}])
def test_a_file_in_which_only_the_right_answers_are_marked_is_refused(unmarked):
    with pytest.raises(CalibrationError, match=r'every verdict is "right".*row 41'):
        semuq.calibrate(RIGHT + sums(range(40, 80), right=False, **unmarked))


def test_the_command_refuses_it_too_under_the_role_wrong(tmp_path):
    lines = [f"{i}+{i}?,{i},{i},{i},{'0' if i < 40 else ''}" for i in range(80)]
    (tmp_path / "a.csv").write_text("\n".join(["question,answer,s1,s2,is_wrong", *lines]))
    done = run("calibrate", tmp_path / "a.csv", "-o", tmp_path / "cal.json")
    assert (done.returncode, (tmp_path / "cal.json").exists()) == (1, False)
    assert "blank or unreadable" in done.stderr


def test_honest_files_with_no_blank_or_with_both_verdicts_still_work():
    assert semuq.calibrate(RIGHT).evidence.accepted == 40
    rows = labelled_rows(600)
    for row in rows[::2]:
        row["correct"] = None
    with pytest.warns(UserWarning, match="300 of 600 rows have no verdict"):
        assert semuq.calibrate(rows, scorer=SEALED, risk=0.2).evidence.rows == 300


def test_gold_shows_that_nearly_all_wrong_answers_were_left_unmarked():
    rows = sums(range(80), correct=True) + sums([80], right=False, correct=False)
    rows += sums(range(81, 100), right=False)
    with pytest.raises(CalibrationError, match="19 of 19 answers without a verdict differ"):
        semuq.calibrate([{**row, "gold": str(2 * i)} for i, row in enumerate(rows)])


def test_a_verdict_that_was_asked_for_and_is_not_clear_counts_as_wrong():
    one_wrong = sums(range(80), correct=True) + sums([80], right=False, correct=False)
    assert semuq.calibrate(one_wrong + sums([81], correct="?")).evidence.wrong == 2
    with pytest.raises(CalibrationError, match="30 of 111 rows have no clear verdict"):
        semuq.calibrate(one_wrong + sums(range(81, 111), right=False, correct="not sure"))


def test_a_judge_that_gives_up_on_the_wrong_answers_certifies_nothing():
    rows = sums(range(40), gold="x") + sums(range(40, 80), right=False, gold="x")
    with pytest.raises(CalibrationError, match="blank or unreadable"):
        semuq.calibrate(rows, judge=lambda answer, gold: answer != "-1" or None)
    with pytest.raises(semuq.InputError, match="no row has a verdict"):
        semuq.calibrate(rows, judge=lambda answer, gold: None)


@pytest.mark.parametrize(
    "copy",
    [
        lambda i: {"id": i, "question": "Capital of Peru?"},
        lambda i: {"id": i},
        lambda i: {"question": " " * i + "capital of PERU" + "?" * (i % 3)},
        lambda i: {"question": "Capital of Peru?", "samples": ["Lima", "Lima", f"Lima{'!' * i}"]},
        lambda i: {"samples": random.Random(i).sample(["Lima", "Lima.", "It is Lima"], 3)},
    ],
)
def test_copies_and_near_copies_count_once(copy):
    row = {"answer": "Lima", "samples": ["Lima"] * 3, "correct": True}
    with pytest.raises(CalibrationError, match=r"(?s)these 1 rows.*39 rows repeat"):
        semuq.calibrate([row | copy(i) for i in range(40)])


def test_a_file_given_three_times_gives_the_same_calibration():
    rows = labelled_rows(200)
    assert semuq.calibrate(rows * 3, scorer=SEALED, risk=0.2) == semuq.calibrate(
        rows, scorer=SEALED, risk=0.2
    )


def test_one_instruction_over_many_passages_is_many_questions():
    rows = [{**row, "question": "Sum it.", "context": row["question"]} for row in RIGHT]
    assert semuq.calibrate(rows).evidence.rows == 40


def test_counting_repeats_once_does_not_hide_an_error_that_is_often_asked_for():
    rows = sums(range(100), correct=True) + sums([100], right=False, correct=False) * 50
    with pytest.raises(CalibrationError, match="With their repeats, 50 of 150 are wrong"):
        semuq.calibrate(rows)


def test_a_refusal_is_never_accepted_with_any_method():
    refusal = {"answer": "I don't know.", "samples": ["I don't know."] * 3}
    refusals = [{**row, **refusal} for row in sums(range(40, 50), correct=True)]
    calibration = semuq.calibrate(RIGHT + refusals, scorer=semuq.Scorer("seu"))
    assert calibration.evidence.accepted == 40
    result = semuq.Scorer(calibration=calibration).score(**refusal)
    assert (result.accept, "refused" in result.flags) == (False, True)


def test_labels_on_the_top_of_a_sorted_sheet_are_refused():
    rows = sorted(labelled_rows(), key=lambda row: row["samples"].count(row["answer"]))
    for row in rows[100:-50]:
        row["correct"] = None
    with pytest.raises(CalibrationError, match="not a fair draw"):
        semuq.calibrate(rows, scorer=SEALED, risk=0.3)


def test_a_file_sorted_by_its_verdicts_is_split_fairly():
    rows = sorted(labelled_rows(), key=lambda row: row["correct"])
    evidence = semuq.calibrate(rows, scorer=SEALED, risk=0.2, adaptive=True).evidence
    assert evidence.wrong > 0
    assert evidence.accepted / evidence.certifying_rows == pytest.approx(
        evidence.accepted_share, abs=0.06
    )


def test_rows_that_another_method_accepted_cannot_speak_for_those_it_rejected():
    kept = [{**row, "accept": True, "method": "seu", "method_version": 1} for row in RIGHT]
    with pytest.raises(CalibrationError, match="an earlier decision accepted every"):
        semuq.calibrate(kept)
    assert semuq.calibrate(kept, scorer=semuq.Scorer("seu")).evidence.accepted == 40


def test_rows_that_an_earlier_rule_stopped_early_are_refused():
    stopped = sums(range(40, 60), right=False, correct=False, accept=True, sampling=LLM)
    whole = [{**row, "samples": row["samples"] * 2} for row in RIGHT]
    with pytest.raises(CalibrationError, match=r"stopped 20 rows before their 6 samples.*-n 3"):
        semuq.calibrate(whole + stopped)


def test_verdicts_that_the_first_release_left_beside_a_new_answer_are_refused():
    rows = sums(range(40), right=False, correct=True)
    rows = [{**row, "input_answer": str(2 * i), "gold": str(2 * i)} for i, row in enumerate(rows)]
    with pytest.raises(CalibrationError, match="an earlier answer"):
        semuq.calibrate(rows)
    relabelled = [{**row, "input_answer": "-1", "gold": row["answer"]} for row in RIGHT]
    assert semuq.calibrate(relabelled).evidence.wrong == 0


def test_a_good_model_does_not_certify_a_bad_one_that_it_is_mixed_with():
    good, other = sums(range(400), correct=True, sampling=LLM), {"model": "other"}
    with pytest.raises(CalibrationError, match="model 'other' 10 of 10 accepted"):
        semuq.calibrate(good + sums(range(400, 410), right=False, correct=False, sampling=other))
    mixed = semuq.calibrate(good + sums(range(400, 410), correct=True, sampling=other))
    mixed.check_sampling(model="other")
    with pytest.raises(CalibrationError, match="'other' or 'small', not 'large'"):
        mixed.check_sampling(model="large")


def test_the_user_can_declare_names_that_mean_one_model(tmp_path):
    rows = [{**row, "sampling": LLM} for row in RIGHT]
    plain, dated = semuq.calibrate(rows), {**rows[0], "sampling": {"model": "small-0613"}}
    [refused] = semuq.Scorer(calibration=plain).score_many([dated])
    assert (refused.accept, "--same-model" in refused.message) == (False, True)
    assert semuq.Scorer(calibration=plain.same_model("small-0613")).score_many([dated])[0].accept

    semuq.calibrate([dated, *rows[1:]], same_model="small-0613").save(tmp_path / "cal.json")
    saved = semuq.Calibration.load(tmp_path / "cal.json")
    assert (saved.sampling["model"], saved.models) == ("small", ("small-0613",))


@pytest.mark.parametrize("procedure", [{"reply": "best"}, {"sample_model": "second"}])
def test_a_calibration_knows_its_reply_and_its_second_model(tmp_path, procedure):
    usual, other = ([{**row, "sampling": LLM | more} for row in RIGHT] for more in ({}, procedure))
    for rows, rest, version in ((usual, other, 1), (other, usual, 2)):
        semuq.calibrate(rows).save(tmp_path / "cal.json")
        assert json.loads((tmp_path / "cal.json").read_text())["version"] == version
        own, foreign = semuq.Scorer(calibration=tmp_path / "cal.json").score_many(
            [rows[0], rest[0]]
        )
        assert (own.accept, foreign.accept, foreign.reason) == (True, False, "calibration_mismatch")
    with pytest.raises(CalibrationError, match="calibrate each by itself"):
        semuq.calibrate(usual[:20] + other[20:])


def test_an_answer_that_is_its_own_first_sample_is_pointed_out():
    rows = labelled_rows()
    for row in rows:
        row["answer"] = row["samples"][0]
    assert {row["answer"] for row in rows} == set(CITIES)
    with pytest.warns(UserWarning, match="its own first sample"):
        semuq.calibrate(rows, scorer=SEALED, risk=0.3)


def test_the_best_reply_gets_a_verdict_of_its_own():
    """The first reply is right, and is outvoted."""
    rows = [{**row, "samples": ["-1"] * 3, "gold": row["answer"]} for row in RIGHT]
    with pytest.raises(CalibrationError, match=r"Of the (\d+) most certain answers, \1 are wrong"):
        semuq.calibrate(rows, reply="best")
    with pytest.raises(semuq.InputError, match="need 'gold'"):
        semuq.calibrate(RIGHT, reply="best")
    mended = [{**row, "answer": "-1", "gold": row["answer"], "correct": False} for row in RIGHT]
    assert semuq.calibrate(mended, reply="best").sampling == {"reply": "best"}
