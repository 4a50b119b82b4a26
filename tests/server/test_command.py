import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.cli import run
from support.endpoint import Endpoint, error
from support.serving import ROW, command, has_ended, match_scorer, until

UPSTREAM = ("--upstream", "http://127.0.0.1:1/v1")  # never called: each of these stops at the start


def workers_of(process):
    return psutil.Process(process.pid).children()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_requests_finish_and_nothing_private_is_logged(number):
    stopping = threading.Event()

    def script(request):
        if request.prompt == "private prompt":
            return error(401, "private-key is wrong")
        assert stopping.wait(30)
        return "It is Lima"

    environment = {**os.environ, "SEMUQ_UPSTREAM_KEY": "private-key"}
    with (
        Endpoint(script) as upstream,
        command("--upstream", upstream.url, "--workers", 1, env=environment) as (process, client),
        ThreadPoolExecutor() as pool,
    ):
        assert client.base_url.host == "127.0.0.1"
        private = {"messages": [{"role": "user", "content": "private prompt"}], "model": "m"}
        assert client.post("/v1/chat/completions?key=private", json=private).status_code == 401
        replies = [pool.submit(client.said, stream) for stream in (False, True)]
        until(lambda: sum(r.prompt != "private prompt" for r in upstream.requests) == 4)
        [worker] = workers_of(process)
        worker.send_signal(number)  # as a terminal and a service manager do
        process.send_signal(number)
        until(lambda: not is_listening(client.base_url.port))
        assert not has_ended(worker)
        stopping.set()
        for text, verdict in (reply.result() for reply in replies):
            assert (text, verdict["uncertainty"]) == ("It is Lima", 0)
        assert process.communicate(timeout=30)[1] == ""
        assert has_ended(worker)
    assert {request.headers["authorization"] for request in upstream.requests} == {
        "Bearer private-key"
    }


def test_a_killed_worker_is_replaced_and_none_outlives_the_server():
    expected = match_scorer().score(**ROW).uncertainty
    with command("--workers", 1) as (process, client):
        assert client.post("/v1/score", json=ROW).json()["uncertainty"] == expected
        workers_of(process)[0].kill()
        assert client.post("/v1/score", json=ROW).json()["uncertainty"] == expected
        [worker] = workers_of(process)
        process.kill()
        until(lambda: has_ended(worker))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("--upstream", "localhost:8080"), "base URL must look like"),
        (("--share", "0.5"), "--share needs --upstream"),
        ((*UPSTREAM, "--on-doubt", "withhold"), "needs --calibration"),
        ((*UPSTREAM, "--temperature", "0"), "temperature above 0"),
        ((*UPSTREAM, "--upstream-key", "k", "--host", "0.0.0.0"), "SEMUQ_API_KEY"),
    ],
)
def test_a_mistake_stops_the_server_at_the_start(args, words):
    done = run("serve", "--port", 0, *args)
    assert done.returncode == 1
    assert words in done.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1, port {port}" in run("serve", "--port", port).stderr
