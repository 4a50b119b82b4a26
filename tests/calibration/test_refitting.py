"""A method that fits its own weights to labels, and has evidence before any sample is drawn."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import semuq
from semuq._methods import METHODS
from semuq._methods.base import Measure, Method

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@dataclass
class Options:
    known: list[float] = field(default_factory=list)


class Crammer(Method):
    """It learns the wrong answers by heart, so on the rows that it has seen it looks perfect."""

    name, version, min_samples, takes_samples, uses_answer = "crammer", 1, 0, True, True

    def __init__(self, setup):
        self.known = setup.parse_options(Options).known

    @staticmethod
    def refit(parts, wrong):
        return {"known": [each["id"] for each, bad in zip(parts, wrong, strict=True) if bad]}

    def settings(self):
        return {"options": {"known": self.known}}

    def measure(self, rows, explain):
        return [self.one(row) for row in rows]

    def one(self, row):
        if not row.context:
            return Measure(None, reason=semuq.Reason.NO_CONTEXT)
        number, free = map(float, row.context.split())
        strays = [sample != row.answer for sample in row.samples]
        value = 1.0 if number in self.known else np.mean([free, free, *strays])
        return Measure(float(value), parts={"id": number})


@pytest.fixture(autouse=True)
def _crammer(monkeypatch):
    monkeypatch.setitem(METHODS, "crammer", (f"{__name__}:Crammer",))


def make_rows(count, seed, informative=True):
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        doubt = rng.choice([0.02, 0.02, 0.3, 0.9]) if informative else 0.0
        row = {"question": f"Q{number}", "answer": "a", "context": f"{seed}{number:04} {doubt}"}
        samples = ["b" if rng.random() < doubt else "a" for _ in range(6)]
        rows.append({**row, "samples": samples, "correct": rng.random() > (doubt or 0.25)})
    return rows


@pytest.mark.parametrize("adaptive", [False, True])
def test_weights_are_fitted_on_rows_that_certify_nothing(adaptive):
    scorer = semuq.Scorer("crammer")
    with pytest.raises(semuq.CalibrationError, match="more rows will not help"):
        semuq.calibrate(make_rows(400, 1, informative=False), scorer=scorer, adaptive=adaptive)
    calibration = semuq.calibrate(make_rows(400, 1), scorer=scorer, adaptive=adaptive)
    assert calibration.evidence.certifying_rows == 300
    assert 0 < len(semuq.Scorer(calibration=calibration).settings["options"]["known"]) < 100


def test_clear_cases_are_decided_with_no_sample_and_the_rest_ask_for_some():
    calibration = semuq.calibrate(make_rows(600, 1), scorer=semuq.Scorer("crammer"), adaptive=True)
    assert calibration.rounds == (0, 2, 4, 6)
    scorer, rows = semuq.Scorer(calibration=calibration), make_rows(400, 2)
    results = scorer.score_many(rows)
    accepted = [row["correct"] for row, result in zip(rows, results, strict=True) if result.accept]
    assert np.mean(accepted) > 0.9
    assert np.mean([result.n_samples for result in results]) < 2

    clear, unclear, lacking = scorer.score_many(
        [{"answer": "a", "context": f"0 {doubt}"} for doubt in (0.02, 0.1)]
        + [{"answer": "a", "samples": ["a"] * 6}]
    )
    assert (clear.accept, clear.n_samples) == (True, 0)
    assert (unclear.accept, unclear.flags) == (False, ("needs_more_samples",))
    assert (lacking.accept, lacking.reason) == (False, "no_context")
