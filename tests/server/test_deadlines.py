import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
import pytest

from semuq import Scorer
from support.endpoint import HANG, Response, completion
from support.serving import QUESTION, ROW, has_ended, is_sample, proxying, serving, until
from support.stalling import Blocking, Spinning

in_thread_and_process = pytest.mark.parametrize(
    "workers", [0, pytest.param(1, marks=pytest.mark.slow)]
)


@pytest.fixture(autouse=True)
def _workers_find_the_encoders(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


@in_thread_and_process
def test_a_slow_row_is_refused_and_its_worker_is_then_free(workers, tmp_path):
    with serving(Scorer("seu", Spinning()), workers=workers, score_timeout=0.5) as client:
        reply = client.post("/v1/score", json={"samples": [f"spin {tmp_path}/on", "b"]})
        assert (reply.status_code, reply.json()["error"]["code"]) == (504, "score_timeout")
        until(lambda: client.get("/healthz").status_code == 200, 40)
        assert client.post("/v1/score", json=ROW).status_code == 200


@in_thread_and_process
def test_the_work_for_a_caller_who_left_is_stopped(workers, tmp_path):
    with serving(Scorer("seu", Spinning()), workers=workers, score_timeout=600) as client:
        with pytest.raises(httpx2.TimeoutException):
            row = {"samples": [f"spin {tmp_path}/on", "b" * 20_000]}
            client.post("/v1/score", json=row, timeout=0.3)
        assert (tmp_path / "on").exists()
        assert client.post("/v1/score", json=ROW, timeout=40).status_code == 200


def test_health_fails_while_no_worker_can_score_and_waiting_requests_end():
    encoder = Blocking()
    with serving(Scorer("seu", encoder), score_timeout=0.2) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/v1/score", json={"samples": ["slow", "b"]})
        until(lambda: client.get("/healthz").status_code == 503)
        assert client.get("/healthz").json()["status"] == "stuck"
        assert slow.result().status_code == client.post("/v1/score", json=ROW).status_code == 504
        encoder.release.set()
        until(lambda: client.get("/healthz").status_code == 200)
        assert client.post("/v1/score", json=ROW).status_code == 200


def test_scoring_inside_the_proxy_has_the_deadline_too(tmp_path):
    def script(request):
        return completion([f"spin {tmp_path}/on", "b"]) if is_sample(request) else "Lima"

    with proxying(script, Scorer("seu", Spinning()), n=2, score_timeout=0.3) as (client, _):
        text, verdict = client.said(False)
    assert (text, verdict["reason"]) == ("Lima", "scorer_unavailable")
    assert "--score-timeout" in verdict["message"]


def test_an_upstream_that_is_silent_or_trickles_for_ever_is_given_up():
    def trickle():
        while not upstream.stopping.is_set():
            yield " "
            time.sleep(0.01)

    with proxying(lambda request: HANG, upstream_timeout=0.15, sample_timeout=0.1) as proxy:
        client, upstream = proxy
        for _ in range(2):
            reply = client.post("/v1/chat/completions", json={"messages": QUESTION, "model": "m"})
            assert (reply.status_code, reply.json()["error"]["code"]) == (504, "upstream_timeout")
            headers = {"content-type": "application/json"}
            upstream.script = lambda request: Response(events=trickle(), headers=headers)  # noqa: B023


SERVER = """
import sys, semuq
from support.serving import serving
from support.stalling import Spinning
with serving(semuq.Scorer("seu", Spinning()), workers=1) as client:
    client.post("/v1/score", json={"samples": [f"spin {sys.argv[1]}", "b"]})
"""


@pytest.mark.slow
def test_a_busy_worker_ends_with_its_server(tmp_path):
    with subprocess.Popen([sys.executable, "-c", SERVER, tmp_path / "on"]) as server:
        try:
            until((tmp_path / "on").exists, 60)
            [worker] = psutil.Process(server.pid).children()
        finally:
            server.kill()
    until(lambda: has_ended(worker), 10)
