import json
from pathlib import Path

import numpy as np
import pytest

import semuq
from support.calibrated import CITIES, labelled_rows
from support.cli import run

LLM = {"model": "small", "temperature": 1.0, "top_p": 0.95, "max_tokens": 600}
SURE = {"samples": ["Lima"] * 10, "answer": "Lima"}


@pytest.fixture(scope="module", params=[False, True], ids=["fixed", "adaptive"])
def calibration(request):
    return semuq.calibrate(labelled_rows(sampling=LLM), adaptive=request.param)


@pytest.fixture(scope="module")
def scorer(calibration):
    return semuq.Scorer(calibration=calibration)


def test_use_decides_as_calibrating_did(calibration, scorer):
    results = scorer.score_many(labelled_rows())
    evidence = calibration.evidence
    assert np.mean([r.accept for r in results]) == pytest.approx(evidence.accepted_share, abs=1e-4)
    assert np.mean([r.n_samples for r in results]) == pytest.approx(evidence.mean_samples, abs=0.01)
    assert (evidence.mean_samples < 6) == (len(calibration.rounds) > 1)


def test_new_rows_meet_the_risk_and_p_correct_is_right_on_average(scorer):
    rows = labelled_rows(1000, seed=1)
    results = scorer.score_many(rows)
    accepted = [row["correct"] for row, result in zip(rows, results, strict=True) if result.accept]
    assert len(accepted) > 350 and np.mean(accepted) > 0.9
    right = np.mean([row["correct"] for row in rows])
    assert np.mean([result.p_correct for result in results]) == pytest.approx(right, abs=0.05)


def test_a_saved_calibration_is_the_same(calibration, tmp_path):
    calibration.save(tmp_path / "cal.json")
    assert semuq.Calibration.load(tmp_path / "cal.json") == calibration
    assert (tmp_path / "cal.json").stat().st_size < 8000
    assert semuq.score(**SURE, calibration=tmp_path / "cal.json").accept is True


def test_a_file_of_format_version_1_still_decides_alike():
    scorer = semuq.Scorer(calibration=Path(__file__).with_name("version-1.json"))
    sure, unsure = scorer.score(**SURE), scorer.score(CITIES, answer="Lima")
    assert (sure.accept, sure.n_samples, sure.p_correct) == (True, 4, 0.9)
    assert (unsure.accept, unsure.n_samples, unsure.p_correct) == (False, 10, 0.1)


@pytest.mark.parametrize(
    "row",
    [
        {"samples": ["Lima"], "answer": "Lima"},
        {"samples": ["Lima"] + [""] * 9, "answer": "Lima"},
        {"samples": ["I don't know."] * 10, "answer": "I don't know."},
        {**SURE, "answer": " "},
        {**SURE, "answer": "Oslo"},
        {**SURE, "answer": None},
        {**SURE, "sampling": {**LLM, "model": "large"}},
        {"samples": "Lima"},
    ],
)
def test_what_is_never_accepted(scorer, row):
    assert [result.accept for result in scorer.score_many([SURE, row])] == [True, False]


def test_too_few_samples_ask_for_more_and_extra_ones_are_not_used():
    scorer = semuq.Scorer(calibration=semuq.calibrate(labelled_rows(), n=6))
    short = scorer.score(["Lima"] * 5, answer="Lima")
    assert (short.accept, short.p_correct, short.flags) == (False, None, ("needs_more_samples",))
    long = scorer.score(["Lima"] * 6 + CITIES, answer="Lima")
    assert (long.accept, long.n_samples) == (True, 6)


def test_other_settings_are_refused_with_the_reason(calibration, scorer):
    for choice, cause in [
        ({"method": "seu"}, "method 'match', not 'seu'"),
        ({"embedder": "nobody/nothing"}, "embedder .*, not 'nobody/nothing'"),
    ]:
        with pytest.raises(semuq.CalibrationError, match=cause):
            semuq.Scorer(calibration=calibration, **choice)
    with pytest.raises(semuq.CalibrationError, match="rows with an answer"):
        scorer.score(SURE["samples"])
    with pytest.raises(semuq.CalibrationError, match="for 10 samples, not 5"):
        calibration.check_sampling(5)
    with pytest.raises(semuq.CalibrationError, match=r"temperature 1\.0, not 0\.5"):
        calibration.check_sampling(10, model="small", temperature=0.5)


def test_seu_is_tied_to_its_precision_vectors_or_object():
    rows = labelled_rows(150)
    int8 = semuq.calibrate(rows, risk=0.3, scorer=semuq.Scorer("seu"))
    assert semuq.Scorer(calibration=int8).settings["precision"] == "int8"
    with pytest.raises(semuq.CalibrationError, match="precision 'int8', not 'float32'"):
        semuq.Scorer(calibration=int8, precision="float32")
    with pytest.raises(semuq.CalibrationError, match="for text, and this row brings 10-number"):
        semuq.Scorer(calibration=int8).score(vectors=np.eye(10))

    def one_hot(texts):
        return np.eye(10)[[CITIES.index(text) for text in texts]]

    own = semuq.calibrate(rows, risk=0.3, scorer=semuq.Scorer("seu", one_hot))
    assert semuq.Scorer(embedder=one_hot, calibration=own).score(**SURE).accept
    with pytest.raises(semuq.CalibrationError, match="your own embedder"):
        semuq.Scorer(calibration=own)

    embedded = [{**row, "vectors": one_hot(row["samples"]).tolist()} for row in rows]
    vectors = semuq.Scorer(
        calibration=semuq.calibrate(embedded, risk=0.3, scorer=semuq.Scorer("seu"))
    )
    assert vectors.score(vectors=one_hot(SURE["samples"])).accept
    assert vectors.score_many([SURE])[0].reason == "calibration_mismatch"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "upgrade semuq"),
        ({"version": "1"}, "damaged at version"),
        ({"scorer": {"method": "match", "method_version": 1.0}}, "must be an integer"),
        ({"format": None}, "not a calibration"),
        ({"rule": []}, "needs rounds"),
        ({"risk": "low"}, "damaged at risk"),
        ({"p_correct": [[[0, 7]]]}, "probabilities"),
        ({"rule": [{"samples": 10, "accept_up_to": 1e999, "reject_above": None}]}, "finite"),
        ({"scorer": {"method": "match", "method_version": 1, "options": 3}}, "options"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(calibration, tmp_path, change, cause):
    file = tmp_path / "cal.json"
    calibration.save(file)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(semuq.CalibrationError, match=cause):
        semuq.Scorer(calibration=file)


def test_the_advice_can_be_followed():
    rows = labelled_rows()
    for row in rows[::5]:
        row["correct"] = False
    with pytest.raises(semuq.CalibrationError, match="more rows will not help") as raised:
        semuq.calibrate(rows)
    lowest = float(str(raised.value).rpartition("support is ")[2].rstrip("."))
    assert semuq.calibrate(rows, risk=lowest).risk == lowest
    with pytest.raises(semuq.CalibrationError):
        semuq.calibrate(rows, risk=lowest - 0.01)
    with pytest.raises(semuq.CalibrationError, match="about 29 in all"):
        semuq.calibrate([{**SURE, "question": f"Q{i}", "correct": True} for i in range(20)])
    with pytest.raises(semuq.CalibrationError, match="fewer than 12 usable samples"):
        semuq.calibrate(rows, n=12)


def test_without_a_calibration_nothing_looks_like_a_probability():
    assert not {"p_correct", "accept"} & set(semuq.score(**SURE).to_dict())


def test_the_commands_from_gold_to_a_decision(tmp_path):
    rows = labelled_rows()
    for row in rows:
        row["gold"] = [row["answer"] if row.pop("correct") else "Nowhere"]
    source, target = tmp_path / "rows.jsonl", tmp_path / "cal.json"
    source.write_text("\n".join(map(json.dumps, rows)))

    refused = run("calibrate", source, "--risk", "0.001", "-o", target)
    assert (refused.returncode, target.exists()) == (1, False)
    assert "lowest risk" in refused.stderr
    assert "between 0 and 1" in run("calibrate", source, "--risk", "10", "-o", target).stderr
    assert "is the input" in run("calibrate", source, "-o", source).stderr

    done = run("calibrate", source, "-o", target)
    assert "at most 10% of accepted answers are wrong" in done.stdout
    assert (tmp_path / "cal.plots.png").read_bytes().startswith(b"\x89PNG")
    scored = map(json.loads, run("score", source, "--calibration", target).stdout.splitlines())
    assert f"About {np.mean([row['accept'] for row in scored]):.0%} of answers" in done.stdout
