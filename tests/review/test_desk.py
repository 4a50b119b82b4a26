import json
import random

import pytest

import semuq
from semuq._labels.judges import STRING_JUDGE
from semuq._labels.llm_judge import choose_judge
from semuq._labels.verdict_file import VerdictFile
from semuq._review import answers, app
from support.endpoint import Endpoint, call, error
from support.reviewing import desk_for, label, reviewing, unlabelled, write_rows
from support.serving import ROW, match_scorer, running, until


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "_REST", 0)
    return tmp_path / "rows.jsonl"


def give(desk, verdict):
    state = desk.state()
    desk.mark(state["card"]["key"], verdict, state["kind"])
    return state["card"]


@pytest.mark.filterwarnings("ignore")
def test_labelling_ends_in_the_calibration_that_calibrate_makes(path, monkeypatch):
    monkeypatch.setattr("semuq._evaluation.calibration_output.draw", lambda *_: None)
    truth = unlabelled(path)
    data, desk = path.read_bytes(), desk_for(path)
    counts = []
    while "ready" not in (state := desk.state())["progress"]:
        counts.append(state["progress"]["needed"])
        give(desk, truth[state["card"]["question"]])
    assert counts[:36] == list(range(36, 0, -1))
    assert not state["progress"]["ready"]["saved"]
    assert "at most 30% of accepted answers are wrong" in desk.calibrate()
    assert desk.state()["progress"]["ready"]["saved"]
    made = semuq.Calibration.load(path.with_name("cal.json"))
    assert made.rule == semuq.calibrate(path, risk=0.3, scorer=match_scorer()).rule
    assert path.read_bytes() == data


def test_skips_give_no_guarantee_and_the_page_is_told_why(path):
    unlabelled(path)
    desk = desk_for(path)
    for _ in range(36):
        give(desk, "skip")
    progress = desk.state()["progress"]
    assert progress["needed"] > 0 and progress["why"] and "ready" not in progress
    with pytest.raises(semuq.CalibrationError):
        desk.calibrate()
    assert not path.with_name("cal.json").exists()


def test_the_random_order_hides_the_score_and_takes_no_verdict_out_of_turn(path):
    questions = list(unlabelled(path))
    desk = desk_for(path)
    shown = [give(desk, "right") for _ in range(10)]
    assert [card["question"] for card in shown] != questions[:10]
    assert {card["uncertainty"] for card in shown} == {None}
    last = list(answers.Answers(path, match_scorer(), None, "random").order)[-1]
    with pytest.raises(semuq.InputError, match="not the next one"):
        desk.mark(last, "right", "fair")


def test_triage_starts_with_the_worst_and_never_counts(path):
    unlabelled(path, 20)
    triage = desk_for(path, order="doubtful")
    scores = [give(triage, "wrong")["uncertainty"] for _ in range(20)]
    assert scores == sorted(scores, reverse=True) and scores[0] > scores[-1]
    assert triage.state()["card"] is triage.state()["progress"] is None
    named = {entry.row for entry in VerdictFile(path).read()}
    assert named == {f"line {index + 1}, id {index}" for index in range(20)}
    fair = desk_for(path)
    state = fair.state()
    assert (state["progress"]["labels"], state["left"]) == (0, 20)
    assert state["card"]["opinions"] == [{"kind": "triage", "verdict": "wrong", "by": None}]
    with pytest.raises(semuq.InputError, match="another order"):  # a tab left open since triage
        fair.mark(state["card"]["key"], "wrong", "triage")


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_and_undos_from_two_reviews_and_restarts_all_stand(path, seed):
    unlabelled(path, 30)
    rng, desks, expected = random.Random(seed), [desk_for(path), desk_for(path)], {}
    for _ in range(30):
        desk, step = rng.choice(desks), rng.choice(["right", "wrong", "skip", "undo", "restart"])
        if step == "restart":
            desks[0] = desk_for(path)
        elif step != "undo":
            expected[give(desk, step)["key"]] = step
        elif expected:
            key, _ = expected.popitem()
            desk.mark(key, "undo", "fair")
            assert desk.state()["card"]["key"] == key
    for desk in desks:
        state = desk.state()
        assert sorted(state["tally"].elements()) == sorted(expected.values())
        assert state["left"] == 30 - len(expected)


def test_a_growing_file_adds_rows_but_never_takes_away_the_answer_on_show(path):
    unlabelled(path, 200)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:2]) + lines[2][:40])
    desk = desk_for(path)
    first = desk.state()
    assert (first["left"], first["notes"]) == (2, [])
    path.write_bytes(b"".join([*lines[:100], b"{broken\n", *lines[100:]]))
    grown = desk.state()
    assert (grown["left"], grown["card"]["key"]) == (200, first["card"]["key"])
    assert "line 101" in grown["notes"][0]
    path.unlink()
    assert "could not be read again" in desk.state()["notes"][0]
    give(desk, "right")
    assert desk.state()["tally"] == {"right": 1}


def test_a_review_can_start_before_the_first_row_is_recorded(path):
    path.touch()
    desk = desk_for(path)
    assert desk.state()["card"] is None
    write_rows(path, [ROW])
    assert desk.state()["card"]["answer"] == ROW["answer"]


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ({"answer": "<think>Hm, 1932?</think>It opened in 1957."}, "It opened in 1957."),
        ({"answer": None}, "It opened in 1932."),
        ({"answer": call("find", year=1957)["message"]}, 'find({"year": 1957})'),
    ],
)
def test_the_card_shows_what_is_to_be_judged(path, row, answer):
    asked = {"question": "When did it open?", "samples": ["It opened in 1932."] * 3}
    card = desk_for(write_rows(path, [asked | row])).state()["card"]
    assert card["answer"] == answer
    for span in (card["explanation"] or {}).get("unsupported", ()):
        assert answer[span["start"] : span["end"]] == span["text"]


def proposal(desk):
    until(lambda: {"verdict", "why"} & {k for k, v in opinion(desk).items() if v})
    return opinion(desk)


def opinion(desk):
    return desk.state()["card"]["opinions"][0]


def test_a_judge_proposes_and_its_verdicts_are_kept_as_a_models(path):
    desk = desk_for(write_rows(path, [ROW | {"gold": "Cusco"}]), judge=STRING_JUDGE)
    assert proposal(desk) == {"kind": "model", "verdict": "wrong", "by": "the string judge"}
    assert [entry.kind for entry in VerdictFile(path).read()] == ["model"]
    assert desk.state()["progress"]["labels"] == 0


def test_an_llm_judges_rows_without_gold_and_only_those_that_are_near(path):
    unlabelled(path)
    with Endpoint(lambda request: "No") as llm:
        desk = desk_for(path, judge=choose_judge(None, "critic", llm.url))
        assert proposal(desk) == {"kind": "model", "verdict": "wrong", "by": "critic"}
        until(lambda: len(VerdictFile(path).read()) == 4)
        assert opinion(desk_for(path, judge=choose_judge(None, "critic", llm.url)))["verdict"]
    assert len(llm.requests) == 4


def test_a_judge_that_fails_says_why_and_holds_nobody_up(path):
    with Endpoint(lambda request: error(400, "no such model")) as llm:
        desk = desk_for(write_rows(path, [ROW]), judge=choose_judge(None, "critic", llm.url))
        assert "no such model" in proposal(desk)["why"]
    give(desk, "right")
    assert [entry.kind for entry in VerdictFile(path).read()] == ["fair"]


def test_the_routes_refuse_other_origins_wrong_keys_and_bad_verdicts(path):
    unlabelled(path, 3)
    with reviewing(desk_for(path), api_key="sesame") as client:
        assert client.get("/v1/review").status_code == 401
        client.headers["authorization"] = "Bearer sesame"
        good = {"key": client.get("/v1/review").json()["card"]["key"], "verdict": "right"}
        good["kind"] = "fair"
        for status, body, headers in [
            (403, good, {"origin": "http://localhost:1"}),
            (403, good, {"sec-fetch-site": "same-site"}),
            (422, good | {"verdict": "maybe"}, {}),
            (422, [good], {}),
            (409, good | {"key": "unknown"}, {}),
            (409, good | {"kind": "model"}, {}),
        ]:
            reply = client.post("/v1/verdicts", content=json.dumps(body), headers=headers)
            assert reply.status_code == status
        assert client.post("/v1/calibration").status_code == 409
        assert VerdictFile(path).read() == []
        assert label(client, lambda card: "right")["tally"] == {"right": 1}
    with reviewing(desk_for(path)) as client:
        assert client.get("/v1/review", headers={"host": "rebound.test"}).status_code == 403


@pytest.mark.parametrize(("host", "keyed"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_a_page_that_other_machines_could_reach_gets_a_key_in_its_link(
    path, monkeypatch, host, keyed
):
    def serve(built, listener, ready):  # on loopback, whichever address was bound
        with running(built) as client:
            ready(client.url)
            key = links[0].partition("#")[2] or "none"
            assert client.get("/v1/review").status_code == (401 if keyed else 200)
            assert client.get("/v1/review", headers={"x-api-key": key}).status_code == 200

    links = []
    monkeypatch.setattr(app, "serve", serve)
    app.run(desk_for(write_rows(path, [ROW])), (host, 0), None, print, links.append)
    assert ("#" in links[0]) == keyed
