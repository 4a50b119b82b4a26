import http.client
from contextlib import closing, contextmanager

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from support.serving import QUESTION, running, serving


@contextmanager
def passing(**settings):
    """A proxy whose upstream answers every request with what it got, and lists the requests."""
    seen = []

    async def echo(request):
        seen.append(f"{request.method} {request.scope['raw_path'].decode()}")
        body, query = (await request.body()).decode(), request.url.query
        key = request.headers.get("authorization")
        return JSONResponse({"body": body, "query": query, "key": key, "data": [], "id": "x"})

    app = Starlette(routes=[Route("/{any:path}", echo, methods=["GET", "POST", "DELETE"])])
    with running(app) as upstream, serving(upstream=f"{upstream.url}/v1", **settings) as client:
        yield client, seen


def test_routes_that_generate_nothing_go_straight_on():
    with passing(on_failure="withhold") as (client, seen):
        assert client.llm.models.retrieve("org/model:7b").key == "Bearer callers-key"
        assert "Lima" in client.post("/v1/embeddings", json={"input": "Lima"}).json()["body"]
        client.llm.moderations.create(input="Lima")
        client.llm.responses.input_tokens.count(model="m", input="Lima")
        client.claude.messages.count_tokens(model="m", messages=QUESTION)
        assert client.get("/v1/models?a=1&a=2").json()["query"] == "a=1&a=2"
    assert seen == [
        "GET /v1/models/org%2Fmodel:7b",
        "POST /v1/embeddings",
        "POST /v1/moderations",
        "POST /v1/responses/input_tokens",
        "POST /v1/messages/count_tokens",
        "GET /v1/models",
    ]


def test_another_route_passes_only_as_the_operator_lists_it():
    with passing(allow_route=["GET /v1/files*", "/v1/completions"]) as (client, seen):
        statuses = [
            client.get("/v1/files/f1").status_code,
            client.post("/v1/completions").status_code,
        ]
        refused = [client.delete("/v1/files/f1"), client.get("/v1/organization/users")]
    assert (statuses, seen) == ([200, 200], ["GET /v1/files/f1", "POST /v1/completions"])
    assert all(reply.status_code == 404 and "--allow-route" in reply.text for reply in refused)


def test_under_withholding_a_listed_route_that_could_generate_text_is_refused():
    with passing(allow_route=["/v1/*"], on_failure="withhold") as (client, seen):
        for line in ("POST completions", "GET responses/r1", "GET files/f1/content", "POST new"):
            method, path = line.split()
            reply = client.request(method, f"/v1/{path}")
            assert (reply.status_code, reply.json()["error"]["code"]) == (403, "unchecked_route")
        client.post("/v1/files", content=b"x")
    assert seen == ["POST /v1/files"]


def test_a_models_id_cannot_lead_to_another_route():
    with passing() as (client, seen):
        for step in ("..", "%2e%2e", "%252e%252e", "x%2f..%2f..", "..;", "..%5c"):
            # httpx would resolve the dots before it sent them.
            with closing(http.client.HTTPConnection("127.0.0.1", client.base_url.port)) as plain:
                plain.request("GET", f"/v1/models/{step}/files")
                assert plain.getresponse().status == 404
    assert seen == []
