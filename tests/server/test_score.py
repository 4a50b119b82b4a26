import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq import ModelError, Scorer
from semuq._server.pool import ScoringPool
from support.serving import ROW, match_scorer, serving, until
from support.stalling import Blocking


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def expected(row, explain=False):
    return json.loads(json.dumps(match_scorer().score_many([row], explain=explain)[0].to_dict()))


def test_one_row_gets_the_librarys_result_and_keeps_its_id(client):
    reply = client.post("/v1/score", json={"id": "007", **ROW}).json()
    assert reply == {"id": "007", **expected(ROW)}
    assert 0 < reply["uncertainty"] < 1


def test_many_rows_come_back_in_order_and_in_the_shape_sent(client):
    rows = [{"id": i, "samples": ["Lima"] * 3 + ["Cusco"] * (i % 5)} for i in range(70)]
    results = [{"id": row["id"], **expected(row)} for row in rows]
    assert client.post("/v1/score", json=rows).json() == results
    assert client.post("/v1/score", json={"rows": rows}).json() == {"rows": results}
    assert client.post("/v1/score", json=[]).json() == []


def test_a_bad_row_among_many_loses_only_itself(client):
    results = client.post("/v1/score", json=[ROW, {"samples": "Lima"}, 7, ROW]).json()
    assert [result["reason"] for result in results] == [None, "invalid_row", "invalid_row", None]
    assert results[1]["uncertainty"] is None


def test_explanations_come_on_request(client):
    assert client.post("/v1/score?explain=true", json=ROW).json() == expected(ROW, explain=True)
    assert "explanation" not in client.post("/v1/score?explain=false", json=ROW).json()
    assert client.post("/v1/score?explain=maybe", json=ROW).status_code == 422


def test_requests_at_once_each_get_their_own_result(client):
    rows = [{"samples": ["Lima"] * i + ["Cusco", "Quito"]} for i in range(48)]

    def post(i):
        return client.post(f"/v1/score?explain={i % 3 == 0}", json=rows[i]).json()

    with ThreadPoolExecutor(24) as pool:
        results = list(pool.map(post, range(48)))
    assert results == [expected(row, i % 3 == 0) for i, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("body", "status", "code", "words"),
    [
        (b"", 400, "invalid_json", "not JSON"),
        (b'{"samples": ["a",]}', 400, "invalid_json", "line 1 column"),
        (b'{"samples": ["caf\xe9", "b"]}', 400, "invalid_json", "utf-8"),
        (b'{"samples": [' + b"9" * 5000 + b"]}", 400, "invalid_json", "digits"),
        (b'"Lima"', 422, "invalid_request", "samples"),
        (b'{"sample": ["a", "b"]}', 422, "invalid_request", "samples"),
        (b'{"samples": "Lima"}', 422, "invalid_row", "must be a list"),
        (b'{"samples": ["a", {}]}', 422, "invalid_row", "samples[1]"),
        (b'{"samples": ["a", "b"], "id": NaN}', 422, "invalid_request", "id"),
        (b'{"samples": ["a", "b"], "id": 1e999}', 422, "invalid_request", "id"),
        (b"[" * 65 + b"]" * 65, 422, "too_deep", "64"),
        (b"[" * 200_000, 422, "too_deep", "64"),
        (json.dumps({"samples": ["a"] * 129}), 422, "too_many_samples", "128"),
        (json.dumps([{}] * 10_001), 422, "too_many_rows", "10,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_why(client, body, status, code, words):
    reply = client.post("/v1/score", content=body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)
    assert words in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    "body",
    [
        b'\xef\xbb\xbf{"samples": ["Lima", "Cusco", null]}',
        b'{"samples": ["Lima", "Cusco", NaN]}',
        '{"samples": ["Lima", "Cusco", null]}'.encode("utf-16"),
    ],
)
def test_json_as_other_tools_write_it(client, body):
    reply = client.post("/v1/score", content=body).json()
    assert reply == expected({"samples": ["Lima", "Cusco", None]})


def test_half_a_surrogate_pair_survives(client):
    body = b'{"id": "\\ud83d", "samples": ["Lima \\ud83d", "Lima"]}'
    reply = client.post("/v1/score?explain=true", content=body).json()
    assert reply["id"] == "\ud83d"
    assert reply["uncertainty"] is not None


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=8,
)
names = ["id", "samples", "question", "context", "answer", "vectors", "sample_logprobs", "sampling"]


@given(st.dictionaries(st.sampled_from(names), values))
def test_any_json_gets_a_result_or_a_refusal_in_strict_json(client, row):
    reply = client.post("/v1/score?explain=1", content=json.dumps({"samples": ["a", "b"], **row}))
    assert reply.status_code in (200, 422)
    json.loads(reply.content, parse_constant=pytest.fail)


def test_slow_scoring_blocks_nothing_and_the_next_request_gets_429():
    encoder = Blocking()
    with serving(Scorer("seu", encoder), max_requests=1) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/v1/score", json={"samples": ["slow", "b"]})
        until(encoder.entered.is_set)
        assert client.get("/healthz").json() == {"status": "ok", "proxy": False}
        refused = client.post("/v1/score", json=ROW)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert not slow.done()
        encoder.release.set()
        assert slow.result().status_code == 200
        assert client.post("/v1/score", json=ROW).status_code == 200


def test_a_failing_model_is_503_and_the_server_goes_on(caplog):
    with serving(Scorer("seu", Blocking())) as client:
        failed = client.post("/v1/score", json={"samples": ["fail", "private"]})
        assert (failed.status_code, failed.json()["error"]["code"]) == (503, "scorer_unavailable")
        assert "private" not in failed.text + caplog.text
        assert client.post("/v1/score", json=ROW).status_code == 200


def test_a_row_that_breaks_the_scorer_does_not_fail_those_that_waited_with_it():
    encoder = Blocking()

    async def score_all():
        pool = ScoringPool(Scorer("seu", encoder), 0, None)
        calls = [pool.score([{"samples": [text, "b"]}], False) for text in ("a", "fail", "c")]
        return await asyncio.gather(*calls, return_exceptions=True)

    first, failed, last = asyncio.run(score_all())
    assert isinstance(failed, ModelError)
    assert first[0].uncertainty == last[0].uncertainty == pytest.approx(0, abs=1e-6)


def test_metrics_count_scores_reasons_and_statuses():
    with serving() as client:
        score = client.post("/v1/score", json=[ROW, {"samples": ["a"]}]).json()[0]["uncertainty"]
        client.post("/v1/score", content=b"{")
        assert client.get("/no-such-path").json()["error"]["code"] == "not_found"
        assert client.metric("semuq_uncertainty_sum") == score
        assert client.metric('semuq_unscored_total{reason="too_few_samples"}') == 1
        for status in (200, 400):
            labels = f'route="/v1/score",status="{status}"'
            assert client.metric(f"semuq_request_duration_seconds_count{{{labels}}}") == 1
        assert "no-such-path" not in client.get("/metrics").text


def test_the_chat_route_says_that_it_needs_an_upstream(client):
    reply = client.post("/v1/chat/completions", json={})
    assert reply.status_code == 404
    assert "--upstream" in reply.json()["error"]["message"]
