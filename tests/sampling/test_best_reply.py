"""`reply="best"`: the best-supported reply takes the first one's place."""

import pytest

import semuq
from support.calibrated import labelled_rows
from support.endpoint import Endpoint, choice, completion

QUESTION = "Capital of Peru?"


def ask(first, samples, **options):
    def script(request):
        return completion(samples[: request.n] if request.body["temperature"] else [first])

    with Endpoint(script) as server:
        options = {"n": len(samples), "reply": "best", **options}
        return semuq.ask(QUESTION, base_url=server.url, model="m", **options)


@pytest.mark.parametrize("method", ["match", "match@1", "seu"])
def test_the_majority_wins_and_the_first_reply_becomes_a_sample(method):
    answer = ask("Cusco", ["Quito", "Lima", "Lima", "Lima"], method=method)
    assert (answer.answer, answer.samples) == ("Lima", ("Quito", "Cusco", "Lima", "Lima"))
    stored = semuq.Scorer(method).score_many([answer.to_dict()])[0]
    assert stored.uncertainty == answer.uncertainty


def test_the_first_reply_wins_a_tie():
    assert ask("Cusco", ["Lima", "Lima", "Cusco"]).answer == "Cusco"


@pytest.mark.parametrize("unfit", [choice("It is Lim", "length"), "I don't know."])
def test_a_cut_off_reply_or_a_refusal_does_not_win(unfit):
    assert ask("Cusco", [unfit] * 3, max_tokens=5).answer == "Cusco"


def test_a_calibration_knows_which_reply_it_is_for():
    samples = ["Lima"] * 4
    first = semuq.calibrate(labelled_rows(samples=4), risk=0.2)
    with pytest.raises(semuq.CalibrationError, match="reply"):
        ask("Cusco", samples, calibration=first)
    best = semuq.calibrate(labelled_rows(samples=4, sampling={"reply": "best"}), risk=0.2)
    assert ask("Cusco", samples, calibration=best, reply=None).answer == "Lima"
    with pytest.raises(semuq.CalibrationError, match="reply"):
        ask("Cusco", samples, calibration=best, reply="first")
