"""What must not cross the proxy: the operator's key one way, the caller's address the other."""

import asyncio
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq._server.hiding import Hider
from support.callers import each_api, in_turn, stream_of
from support.endpoint import Response, completion, error
from support.serving import QUESTION, proxying

KEY = "sk-test/0123456789abcdef"
ECHO = f"Incorrect API key provided: {KEY}"
ECHOES = {
    "an error": error(401, ECHO, {"retry-after": "3"}),
    "escaped": Response(json.dumps({"error": ECHO}).replace("/", "\\/").encode(), 401),
    "not JSON": Response(ECHO.encode(), 403),
    "with status 200": error(200, ECHO),
    "in a stream": stream_of([{"error": {"message": ECHO}}]),
    "in a header": Response(b"{}", 401, {"x-detail": ECHO}),
}


@pytest.fixture(scope="module")
def proxy():
    with proxying(upstream_key=KEY, n=2) as running:
        yield running


@pytest.mark.parametrize("kind", ECHOES)
@pytest.mark.parametrize("path", ["chat/completions", "responses", "messages", "embeddings"])
def test_an_echo_of_the_operators_key_is_hidden(proxy, path, kind):
    client, upstream = proxy
    upstream.script = lambda request: ECHOES[kind]
    reply = client.post(f"/v1/{path}", json={"model": "m", "messages": QUESTION, "input": "Hi"})
    shown = f"{reply.text} {list(reply.headers.values())}"
    assert "0123456789" not in shown
    assert "Incorrect API key provided: [hidden]" in shown
    assert reply.status_code == ECHOES[kind].status
    assert reply.headers.get("retry-after") == ECHOES[kind].headers.get("retry-after")


@each_api
def test_the_samples_error_does_not_show_it_either(proxy, api):
    client, upstream = proxy
    upstream.script = in_turn("Lima", [error(401, ECHO)])
    assert "provided: [hidden]" in api.ask(client, False).semuq["message"]


@given(st.lists(st.integers(0, 90), max_size=8))
def test_a_key_is_hidden_wherever_the_pieces_are_cut(cuts):
    data = f"sk-{KEY} and sk-test/0 and {KEY}{KEY}s".encode()
    ends = [0, *sorted(cuts), len(data)]

    async def pieces():
        for start, end in pairwise(ends):
            yield data[start:end]

    async def hidden():
        return b"".join([p async for p in Hider(frozenset([KEY])).in_stream(pieces())])

    assert asyncio.run(hidden()) == data.replace(KEY.encode(), b"[hidden]")


def test_a_placeholder_key_stays_in_answers():
    with proxying(lambda request: "Goats eat anything.", upstream_key="anything") as (client, _):
        assert client.said(False)[0] == client.said(True)[0] == "Goats eat anything."


@pytest.mark.parametrize(
    ("keys", "whose"),
    [({}, "caller"), ({"upstream_key": KEY}, "operator"), ({"api_key": "callers-key"}, "none")],
)
def test_an_upstream_error_says_whose_key_was_sent(keys, whose):
    with proxying(lambda request: error(401), **keys) as (client, _):
        client.headers["authorization"] = "Bearer callers-key"
        reply = client.post("/v1/chat/completions", json={"messages": QUESTION})
        assert client.get("/v1/settings").json()["proxy"]["upstream_key"] == whose
    assert reply.headers["x-semuq-upstream-key"] == whose


def test_addresses_and_headers_for_one_hop_go_no_further(proxy):
    client, upstream = proxy
    replied = {"connection": "x-back", "x-back": "1", "x-kept": "1"}
    upstream.script = lambda request: completion(["Lima"] * request.n, replied)
    upstream.requests.clear()
    names = ["CF-Connecting-IP", "True-Client-IP", "X-Real-IP", "X-Envoy-External-Address", "Via"]
    private = dict.fromkeys(names, "2001:db8::7") | {"X-Visitor": "203.0.113.7", "X-Hop": "1"}
    kept = {"x-membership": "gold", "x-app-version": "1.2.3.4"}
    headers = {**private, **kept, "Connection": "keep-alive, X-Hop"}
    request = {"model": "m", "messages": QUESTION}
    reply = client.post("/v1/chat/completions", json=request, headers=headers)
    assert ("x-back" in reply.headers, "x-kept" in reply.headers) == (False, True)
    assert len(upstream.requests) == 2
    for sent in upstream.requests:
        assert not sent.headers.keys() & {name.lower() for name in private}
        assert sent.headers.items() >= kept.items()
