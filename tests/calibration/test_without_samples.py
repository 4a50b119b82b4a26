"""Methods that read no samples, from labelled rows to a decision."""

import json

import pytest

import semuq
from support.calibrated import CITIES
from support.endpoint import Endpoint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def row(number, right=True):
    city, other = CITIES[number % 10], CITIES[(number + 1) % 10]
    return {
        "question": f"Where does tour {number} end?",
        "context": [f"Tour {number} ends in {city}."],
        "answer": f"It ends in {city if right else other}.",
        "correct": right,
    }


ROWS = [row(number, right=number % 4 > 0) for number in range(60)]
NEW = [row(1), row(62, right=False), {**row(63), "context": None}]


@pytest.mark.slow
def test_ground():
    calibration = semuq.calibrate(ROWS, scorer=semuq.Scorer("ground"), adaptive=True)
    assert calibration.rounds == (0,)
    results = semuq.Scorer(calibration=calibration).score_many(NEW)
    assert [result.accept for result in results] == [True, False, False]
    assert semuq.evaluate(ROWS, "ground")["methods"]["ground"]["auroc"] == 1


@pytest.mark.slow
def test_blend_refits_and_needs_the_evidence_that_it_was_calibrated_on():
    sampled = [row(number, right=number % 4 > 0) for number in range(120)]
    sampled = [each | {"samples": [each["answer"]] * 4} for each in sampled]
    calibration = semuq.calibrate(sampled, scorer=semuq.Scorer("blend"), adaptive=True)
    assert (calibration.rounds, calibration.evidence.certifying_rows) == ((0, 2, 4), 90)
    assert calibration.scorer["options"]["parts"] == ["match", "ground"]
    assert calibration.evidence.mean_samples < 2
    agreeing = [each | {"samples": [each["answer"]] * 4} for each in NEW]
    results = semuq.Scorer(calibration=calibration).score_many(agreeing)
    assert [result.accept for result in results] == [True, False, False]


def test_logprob_is_tied_to_the_tokens_texts():
    def rows(texts):
        for each in ROWS:
            chance = -0.01 if each["correct"] else -3.0
            tokens = [{"token": each["answer"], "logprob": chance}] if texts else [chance]
            yield each | {"answer_logprobs": tokens}

    with_texts, without = (list(rows(texts)) for texts in (True, False))
    for calibrated, expected in ((with_texts, [True, False]), (without, [True, True])):
        calibration = semuq.calibrate(calibrated, scorer=semuq.Scorer("logprob"))
        results = semuq.Scorer(calibration=calibration).score_many([with_texts[1], without[1]])
        assert [result.accept for result in results] == expected


def test_a_judge_is_asked_once_a_row_and_its_calibration_knows_it(monkeypatch):
    def judge(request):
        answer = json.loads(request.prompt)["answer"]
        return "Yes" if request.prompt.count(answer.split()[-1]) > 1 else "No"

    with Endpoint(judge) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        scorer = semuq.Scorer("judge", options={"model": "wise"})
        calibration = semuq.calibrate(ROWS, scorer=scorer)
        assert len(server.requests) == len(ROWS)
        results = semuq.Scorer(calibration=calibration).score_many(NEW)
        assert [result.accept for result in results] == [True, False, False]
        assert {request.body["model"] for request in server.requests} == {"wise"}
        with pytest.raises(semuq.CalibrationError, match="llm 'wise', not 'other'"):
            semuq.Scorer(calibration=calibration, options={"model": "other"})
