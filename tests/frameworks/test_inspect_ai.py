import itertools
import math

import pytest

import semuq
from support.endpoint import Endpoint
from support.needs import need

pytestmark = pytest.mark.slow


def test_epochs_reduce_to_their_uncertainty(tmp_path, monkeypatch):
    need("inspect_ai")
    from inspect_ai import Epochs, Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import get_model
    from inspect_ai.scorer import includes

    from semuq.integrations.inspect_ai import uncertainty

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    texts = {"sure": ["lima"] * 3, "torn": ["lima", "oslo", "riga"], "silent": ["lima", "", ""]}
    queues = {question: itertools.cycle(answers) for question, answers in texts.items()}
    samples = [Sample(question, target="lima", id=question) for question in texts]
    task = Task(samples, scorer=includes(), epochs=Epochs(3, ["mean", uncertainty()]))
    with Endpoint(lambda request: next(queues[request.prompt])) as server:
        model = get_model("openai-api/local/m", base_url=server.url, api_key="none")
        (log,) = eval(task, model, log_dir=str(tmp_path), display="none")

    assert log.status == "success", log.error
    scores = {score.sample_id: score for score in log.reductions[1].samples}
    for question in ("sure", "torn"):
        assert scores[question].value == pytest.approx(semuq.score(texts[question]).uncertainty)
    assert math.isnan(scores["silent"].value) and scores["silent"].reason == "too_few_samples"
    mean = (scores["sure"].value + scores["torn"].value) / 2
    assert log.results.scores[1].metrics["accuracy"].value == pytest.approx(mean)
