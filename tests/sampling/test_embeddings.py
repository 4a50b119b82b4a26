"""What providers of embeddings do differently."""

import pytest

import semuq
from support.endpoint import Endpoint, Response, error

ROWS = [{"samples": ["Lima", "Cusco"]}, {"samples": ["Lima", "word " * 600]}]


def scored(script):
    with Endpoint(script) as server:
        scorer = semuq.Scorer("seu", semuq.OpenAIEmbedder("m", base_url=server.url))
        return scorer.score_many(ROWS)


def vectors(request):
    data = [
        {"embedding": [1, len(text)], "index": i} for i, text in enumerate(request.body["input"])
    ]
    del data[0]["index"]
    return Response({"data": data})


def test_an_embedding_without_an_index_has_its_position():
    assert scored(vectors)[0].uncertainty == pytest.approx(1 - 21 / (17 * 26) ** 0.5, abs=1e-6)


@pytest.mark.parametrize("message", ["input is too large to process", "something broke"])
def test_a_text_that_fails_the_server_costs_only_its_row(message):
    def script(request):
        return error(500, message) if len(str(request.body)) > 999 else vectors(request)

    assert [result.reason for result in scored(script)] == [None, "embedding_failed"]


def test_an_outage_is_an_error():
    with pytest.raises(semuq.ModelError, match="HTTP 500"):
        scored(lambda request: error(500))
