import pytest
from fastapi import FastAPI

from semuq import Flag, InputError, Reason, create_app
from support.serving import ROW, match_scorer, running, serving


def test_mounted_in_another_application_it_scores_and_is_still_guarded(monkeypatch):
    monkeypatch.setenv("SEMUQ_API_KEY", "sesame")
    outer = FastAPI()
    outer.mount("/uq", create_app())
    with running(outer) as client:
        assert client.post("/uq/v1/score", json=ROW).status_code == 401
        client.headers["authorization"] = "Bearer sesame"
        reply = client.post("/uq/v1/score", json=ROW).json()
        assert 'route="/v1/score",status="200"' in client.get("/uq/metrics").text
    assert reply["uncertainty"] == match_scorer().score(**ROW).uncertainty


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"upstram": "x"}, "no setting 'upstram'"),
        ({"share": 0.5}, "--share needs --upstream"),
        ({"upstream": "http://127.0.0.1:1", "on_doubt": "withold"}, "on_doubt: .*'withhold'"),
        ({"allow_host": "one.test"}, "allow_host: .*list"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(InputError, match=words):
        create_app(**settings)


def test_the_openapi_document_has_every_code_and_every_field_of_a_result():
    with serving() as client:
        fields = client.get("/openapi.json").json()["components"]["schemas"]["OutputRow"]
        result = client.post("/v1/score?explain=true", json=ROW).json()
    assert result.keys() <= fields["properties"].keys()
    assert all(f"`{code}`" in fields["properties"]["reason"]["description"] for code in Reason)
    assert all(f"`{code}`" in fields["properties"]["flags"]["description"] for code in Flag)
