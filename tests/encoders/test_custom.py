import pytest

import semuq
from support.endpoint import Endpoint, Response, error

AXES = {"a": [1, 0, 0], "b": [0, 1, 0]}


def embeddings(request):
    """Takes three texts at most, refuses long ones, and answers in reverse order."""
    texts = request.body["input"]
    if len(texts) > 3 or any(len(text) > 20 for text in texts):
        return error(400, "too much input")
    data = [{"index": i, "embedding": AXES.get(t[0], [0, 0, 1])} for i, t in enumerate(texts)]
    return Response({"data": data[::-1]})


def test_an_endpoint_with_small_batches_and_one_text_that_it_refuses():
    rows = [["a1", "b1", ""], ["a2", "c" * 30], ["a3", "a4", "b2", "b3"]]
    with Endpoint(embeddings) as server:
        scorer = semuq.Scorer("seu", semuq.OpenAIEmbedder("small", base_url=server.url))
        results = scorer.score_many({"samples": row} for row in rows)
    assert [result.uncertainty for result in results] == [1.0, None, pytest.approx(2 / 3)]
    assert results[1].reason == "embedding_failed"
    assert results[2].flags == ("indistinct",)
    assert all(all(request.body["input"]) for request in server.requests)


def test_an_endpoint_by_name_uses_the_usual_variables(monkeypatch):
    with Endpoint(embeddings) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
        assert semuq.Scorer("seu", "openai:small").score(["a", "b"]).uncertainty == 1
    assert server.requests[0].headers["authorization"] == "Bearer sk-test"
    assert server.requests[0].body["model"] == "small"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, "the key sk-secret is wrong"), r"the key \[hidden\] is wrong"),
        (error(400, "no such model"), "no such model"),
        (Response({"data": [{"index": 0, "embedding": [1.0]}]}), "one embedding for each text"),
        (Response(b"<html>", headers={"content-type": "text/html"}), "base URL"),
    ],
)
def test_a_failing_endpoint_is_an_error_without_the_key(reply, cause):
    with Endpoint(lambda request: reply) as server, pytest.raises(semuq.ModelError, match=cause):
        embedder = semuq.OpenAIEmbedder("small", base_url=server.url, api_key="sk-secret")
        semuq.Scorer("seu", embedder).score(["a", "b"])


def test_an_object_with_encode_and_a_prefix():
    class Axes:
        def encode(self, texts):
            return [AXES[text.removeprefix("say ")] for text in texts if text.startswith("say ")]

    assert (
        semuq.Scorer("seu", Axes(), options={"prefix": "say "}).score(["a", "b"]).uncertainty == 1
    )
    with pytest.raises(semuq.ModelError, match="one vector a text"):
        semuq.Scorer("seu", Axes()).score(["a", "b"])


@pytest.mark.parametrize("vector", [[0, 0], [float("nan"), 1]])
def test_a_vector_without_a_direction_is_no_agreement(vector):
    result = semuq.Scorer("seu", lambda texts: [vector] * len(texts)).score(["a", "b"])
    assert (result.uncertainty, result.reason) == (None, "embedding_failed")
