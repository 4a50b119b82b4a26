"""What the release's server said and recorded, in `server/`, still holds."""

import json
import re
from pathlib import Path

import pytest

import semuq
from support.calibrated import CITIES
from support.endpoint import completion
from support.serving import is_sample, proxying

SEALED = Path(__file__).parent / "server"


def sealed(name):
    text = (SEALED / name).read_text(encoding="utf-8")
    return list(map(json.loads, text.splitlines())) if name.endswith("l") else json.loads(text)


def upstream(request):
    guesses = is_sample(request) and "Atlantis" in request.prompt
    return completion(CITIES[: request.n] if guesses else ["Lima"] * request.n, id="chatcmpl-1")


def as_released(now, then):
    """`now` without the fields added since. The wording of a message may change."""
    if isinstance(now, dict) and isinstance(then, dict):
        kept = {name: as_released(now[name], then[name]) for name in then if name in now}
        return kept | {"message": then["message"]} if isinstance(now.get("message"), str) else kept
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def content(reply):
    if reply.headers["content-type"].startswith("text/event-stream"):
        return [json.loads(data) for data in re.findall(r"data: (\{.*)", reply.text)]
    return reply.json()


def test_routes_give_the_same_statuses_fields_and_metrics():
    scorer = semuq.Scorer(calibration=SEALED / "calibration.json")
    with proxying(upstream, scorer, on_doubt="withhold") as (client, _):
        for then in sealed("exchanges.jsonl"):
            reply = client.request(then["method"], then["path"], json=then["body"])
            assert reply.status_code == then["status"], then
            assert reply.headers["content-type"].startswith(then["type"]), then
            if "reply" in then:
                assert as_released(content(reply), then["reply"]) == then["reply"]
        series = {line.rpartition(" ")[0] for line in client.get("/metrics").text.splitlines()}
        paths = client.get("/openapi.json").json()["paths"]
    assert set((SEALED / "metrics.txt").read_text().splitlines()) <= series
    for operation, name in sealed("operations.json").items():
        method, path = operation.split()
        assert paths[path][method.lower()]["operationId"] == name


def test_recorded_traffic_opens_scores_and_calibrates():
    then = sealed("traffic-results.json")
    rows = list(semuq.read_rows(SEALED / "traffic.jsonl"))
    scores = [result.uncertainty for result in semuq.Scorer("match@1").score_many(rows)]
    assert scores == pytest.approx(then["uncertainty"], abs=1e-6)
    labelled = [{**row, "correct": right} for row, right in zip(rows, then["correct"], strict=True)]
    calibration = semuq.calibrate(labelled, risk=then["risk"], scorer=semuq.Scorer("match@1"))
    assert calibration.threshold == pytest.approx(then["threshold"], abs=1e-6)
    assert calibration.sampling["model"] == "m"
