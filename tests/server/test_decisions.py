import json

import pytest

import semuq
from support.calibrated import CITIES, labelled_rows
from support.callers import both_ways
from support.cli import run
from support.endpoint import choice, completion, error
from support.serving import QUESTION, ROW, is_sample, proxying

SAMPLING = {"model": "m", "temperature": 0.7, "top_p": 0.9, "max_tokens": 50}
WITHHOLDING = {"on_doubt": "withhold", "on_failure": "withhold", "fallback": "Ask a person."}


@pytest.fixture(scope="module")
def adaptive(tmp_path_factory):
    path = tmp_path_factory.mktemp("calibration") / "adaptive.json"
    semuq.calibrate(labelled_rows(sampling=SAMPLING), risk=0.2, adaptive=True).save(path)
    return semuq.Scorer(calibration=path)


def sure(request):
    return "Lima"


def guessing(request):
    if is_sample(request):
        return completion([CITIES[1 + (request.number + i) % 9] for i in range(request.n)])
    answer = choice("Lima", tokens=[("Lima", -1.0)], reasoning_content="Perhaps Lima")
    return completion([answer], citations=["Lima"])


def test_a_sure_answer_is_accepted_after_few_samples_drawn_as_calibrated(adaptive):
    with proxying(sure, adaptive) as (client, upstream):
        verdict = client.chat(max_tokens=500).semuq
        assert client.metric('semuq_decisions_total{decision="accept"}') == 1
    samples = [request for request in upstream.requests if is_sample(request)]
    assert verdict["accept"] is True
    assert verdict["p_correct"] > 0.7
    assert verdict["n_samples"] == sum(request.n for request in samples) < 10
    assert all(request.body.items() >= SAMPLING.items() for request in samples)


@both_ways
def test_a_doubtful_answer_is_only_annotated_by_default(adaptive, stream):
    with proxying(guessing, adaptive) as (client, _):
        text, verdict = client.said(stream)
        assert client.metric('semuq_decisions_total{decision="reject"}') == 1
    assert (text, verdict["accept"], verdict["withheld"]) == ("Lima", False, False)


@both_ways
def test_a_withheld_answer_is_a_normal_completion_that_leaks_nothing(adaptive, stream):
    request = {"model": "m", "messages": QUESTION, "stream": stream}
    with proxying(guessing, adaptive, **WITHHOLDING) as (client, _):
        text, verdict = client.said(stream)
        raw = client.post("/v1/chat/completions?explain=true", json=request).text
        assert client.metric("semuq_withheld_total") == 2
    assert (text, verdict["accept"], verdict["withheld"]) == ("Ask a person.", False, True)
    assert '"finish_reason":"stop"' in raw
    assert [city for city in CITIES if city in raw] == []


def test_a_withheld_stream_keeps_its_usage_and_suits_the_clients_helper(adaptive):
    with proxying(guessing, adaptive, **WITHHOLDING) as (client, _):
        fields = {"model": "m", "messages": QUESTION, "stream_options": {"include_usage": True}}
        with client.llm.chat.completions.stream(**fields) as stream:
            reply = stream.get_final_completion()
    assert (reply.choices[0].message.content, reply.usage.prompt_tokens) == ("Ask a person.", 7)


@both_ways
def test_withholding_lets_a_sure_answer_through_but_no_unchecked_one(adaptive, stream):
    with proxying(sure, adaptive, **WITHHOLDING) as (client, _):
        assert client.said(stream)[0] == "Lima"
        for fields, reason in (
            ({"n": 2}, "several_choices"),
            ({"model": "x"}, "calibration_mismatch"),
        ):
            text, verdict = client.said(stream, **fields)
            assert (text, verdict["reason"], verdict["accept"]) == ("Ask a person.", reason, False)


def test_samples_that_partly_fail_are_a_failure_and_not_a_doubt(adaptive):
    def script(request):
        if not is_sample(request):
            return "Lima"
        return completion(["Lima"]) if request.n > 1 else error(402, "no credit")

    with proxying(script, adaptive, on_doubt="withhold", on_failure="pass") as (client, _):
        text, verdict = client.said(False)
    assert (text, verdict["reason"], verdict["accept"]) == ("Lima", "sampling_failed", False)
    assert verdict["usage"]["requests"] == 1


def test_settings_that_break_the_calibration_are_refused_at_the_start(adaptive):
    with pytest.raises(semuq.CalibrationError, match="temperature"):
        proxying(sure, adaptive, temperature=1.0).__enter__()


def test_score_gives_the_decision_too(adaptive):
    row = {**ROW, "samples": ["Lima"] * 10}
    with proxying(sure, adaptive) as (client, _):
        reply = client.post("/v1/score", json=row).json()
    assert (reply["accept"], reply["p_correct"]) == (True, adaptive.score(**row).p_correct)


def test_recorded_rows_calibrate_once_labelled_even_if_sampling_was_adaptive(adaptive, tmp_path):
    record = tmp_path / "traffic.jsonl"

    def asked(trip):
        question = {"role": "user", "content": f"Where did trip {trip} end?"}
        return [{"role": "system", "content": "[1] A passage."}, question]

    def script(request):
        return (guessing if request.body.get("user") == "wrong" else sure)(request)

    with proxying(script, adaptive, record=record) as (client, _):
        users = ["right", "right", "right", "wrong"] * 15
        ids = [
            client.chat(messages=asked(trip), user=user).semuq["record_id"]
            for trip, user in enumerate(users)
        ]
    assert record.stat().st_mode & 0o077 == 0
    assert "callers-key" not in record.read_text()
    rows = [json.loads(line) for line in record.read_text().splitlines()]
    assert [row["id"] for row in rows] == ids
    assert (rows[0]["question"], rows[0]["context"]) == ("Where did trip 0 end?", "[1] A passage.")
    assert [row["accept"] for row in rows] == [user == "right" for user in users]
    assert {(len(row["samples"]), row["semuq_format"], row["correct"]) for row in rows} == {
        (10, 1, None)
    }

    labelled = [{**row, "correct": user == "right"} for row, user in zip(rows, users, strict=True)]
    assert semuq.calibrate(labelled, risk=0.3, adaptive=True).sampling == SAMPLING
    record.write_text("\n".join(map(json.dumps, labelled)))
    assert run("calibrate", record, "--risk", 0.3, "-o", tmp_path / "next.json").returncode == 0


def test_an_answer_whose_check_failed_is_recorded_without_a_score(adaptive, tmp_path):
    record = tmp_path / "traffic.jsonl"
    with proxying(sure, adaptive, record=record, **WITHHOLDING) as (client, upstream):
        client.chat()
        upstream.script = lambda request: error(402) if is_sample(request) else "Lima"
        client.chat(messages=[{"role": "user", "content": "Where else?"}])
    rows = [json.loads(line) for line in record.read_text().splitlines()]
    assert [(row["reason"], row["withheld"]) for row in rows] == [
        (None, False),
        ("sampling_failed", True),
    ]
    assert [result.reason for result in adaptive.score_many(rows)] == [None, "sampling_failed"]


def test_another_name_of_the_calibrated_model_is_covered_once_declared(adaptive):
    with proxying(sure, adaptive) as (client, _):
        assert "same-model" in client.chat(model="m-2026").semuq["message"]
    declared = semuq.Scorer(calibration=adaptive.calibration.same_model("m-2026"))
    with proxying(sure, declared) as (client, _):
        assert client.chat(model="m-2026").semuq["accept"] is True


def test_recording_appends_survives_rotation_and_never_costs_the_answer(tmp_path):
    record = tmp_path / "logs" / "traffic.jsonl"
    record.parent.mkdir()
    record.write_text('{"id": "kept"}')
    with proxying(record=record) as (client, _):
        first = client.chat().semuq["record_id"]
        moved = record.rename(tmp_path / "old.jsonl")
        assert [json.loads(line)["id"] for line in moved.read_text().splitlines()] == [
            "kept",
            first,
        ]
        second = client.chat().semuq["record_id"]
        assert json.loads(record.read_text())["id"] == second
        record.unlink()
        record.parent.rmdir()
        text, verdict = client.said(False)
    assert (text, verdict["record_id"]) == ("Lima", None)
