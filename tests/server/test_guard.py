import socket

import pytest

from semuq._server import web
from support.serving import QUESTION, ROW, proxying, serving

CHAT = {"model": "m", "messages": QUESTION}


@pytest.fixture(scope="module")
def guarded():
    access = {"allow_host": ["*.corp.test"], "max_body_bytes": 2000}
    with proxying(upstream_key="operators-key", **access) as running:
        yield running


@pytest.fixture
def client(guarded):
    guarded[1].requests.clear()
    return guarded[0]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.test"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"host": "rebound.test:8000", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "localhost.other.test"}, 403),
        ({"host": "127.0.0.1.other.test"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"content-type": "text/plain; application/json"}, 415),
    ],
    ids=str,
)
def test_another_sites_page_cannot_spend_the_key(client, guarded, headers, status):
    assert client.post("/v1/chat/completions", json=CHAT, headers=headers).status_code == status
    assert guarded[1].requests == []


def test_another_sites_page_gets_no_leave_and_no_models(client):
    asking = {"origin": "https://other.test", "access-control-request-method": "POST"}
    reply = client.options("/v1/chat/completions", headers=asking)
    assert reply.status_code == 403
    assert "access-control-allow-origin" not in reply.headers
    assert client.get("/v1/models", headers={"sec-fetch-site": "cross-site"}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "LOCALHOST:8000", "origin": "http://LOCALHOST:8000"},
        {"host": "[::1]:8000"},
        {"host": "semuq.corp.test"},
        {"origin": "https://behind-a-gateway.test", "sec-fetch-site": "same-origin"},
    ],
    ids=str,
)
def test_our_own_page_and_names_are_let_in(client, headers):
    assert client.post("/v1/chat/completions", json=CHAT, headers=headers).status_code == 200


def test_a_probe_may_use_any_name(client):
    assert client.get("/healthz", headers={"host": "pod-7"}).status_code == 200


@pytest.mark.parametrize("path", ["/v1/score", "/v1/chat/completions"])
def test_a_large_body_is_refused_with_or_without_a_length(client, path):
    headers = {"content-type": "application/json"}
    for content in (b" " * 2001, iter([b" " * 500] * 5)):
        reply = client.post(path, content=content, headers=headers)
        assert (reply.status_code, reply.json()["error"]["code"]) == (413, "body_too_large")


def start_of_a_post(client, length):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20)
    head = f"POST /v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{{"
    connection.sendall(head.encode())
    return connection


def test_a_declared_length_is_refused_before_the_body_comes(client):
    with start_of_a_post(client, 10**12) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_stalled_upload_gives_up_its_place(monkeypatch):
    monkeypatch.setattr(web, "BODY_SECONDS", 0.3)
    with serving(max_requests=1) as client, start_of_a_post(client, 100) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
        assert client.post("/v1/score", json=ROW).status_code == 200


def test_an_api_key_guards_all_but_the_page_and_the_probe():
    with serving(api_key="open sesame") as client:
        for wrong in ("", "Bearer", "Bearer open", "Basic open sesame", "Bearer é".encode()):
            headers = {"authorization": wrong}
            assert client.post("/v1/score", json=ROW, headers=headers).status_code == 401
            assert client.get("/metrics", headers=headers).status_code == 401
        right = {"authorization": "bearer open sesame", "host": "any.test"}
        assert client.post("/v1/score", json=ROW, headers=right).status_code == 200
        assert [client.get(path).status_code for path in ("/", "/healthz")] == [200, 200]


@pytest.mark.parametrize(
    ("ours", "operators", "sent"),
    [
        (None, None, "Bearer callers-key"),
        (None, "operators-key", "Bearer operators-key"),
        ("callers-key", "operators-key", "Bearer operators-key"),
        ("callers-key", None, None),
    ],
)
def test_which_key_goes_upstream(monkeypatch, ours, operators, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    with proxying(upstream_key=operators, api_key=ours) as (client, upstream):
        assert client.chat().semuq["uncertainty"] == 0
    assert [request.headers.get("authorization") for request in upstream.requests] == [sent, sent]


def test_a_request_chooses_no_model_file_or_address(client, guarded, tmp_path):
    choices = {"method": "seu", "embedder": str(tmp_path), "calibration": str(tmp_path / "c.json")}
    plain = client.post("/v1/score", json=ROW).json()
    assert client.post("/v1/score", json={**ROW, **choices}, params=choices).json() == plain

    with proxying() as (_, elsewhere):
        fields = {"model": f"hf:{tmp_path}", "base_url": elsewhere.url, "upstream": elsewhere.url}
        headers = {"x-forwarded-host": f"127.0.0.1:{elsewhere.server_port}"}
        client.post("/v1/chat/completions", json={**CHAT, **fields}, params=fields, headers=headers)
    assert elsewhere.requests == []
    assert [request.body["model"] for request in guarded[1].requests] == [fields["model"]] * 2
    assert all("x-forwarded-host" not in request.headers for request in guarded[1].requests)
