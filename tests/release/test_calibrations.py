"""Calibrations that the first release made decide as they did then."""

import json
from pathlib import Path

import pytest

import semuq

FOLDER = Path(__file__).with_name("calibrations")


@pytest.mark.parametrize("name", ["fixed", "adaptive"])
def test_a_released_calibration_gives_the_decisions_that_it_gave(name):
    rows = list(map(json.loads, (FOLDER / "decisions.jsonl").read_text().splitlines()))
    results = semuq.Scorer(calibration=FOLDER / f"{name}.json").score_many(rows)
    for row, result in zip(rows, results, strict=True):
        now = {key: result.to_dict()[key] for key in row[name]}
        assert now.pop("flags") == row[name].pop("flags")
        assert now == pytest.approx(row[name], abs=1e-6)
    assert {result.accept for result in results} == {True, False}


def test_a_name_without_a_version_means_the_calibrations():
    assert semuq.Scorer("match", calibration=FOLDER / "fixed.json").settings["method_version"] == 1
    with pytest.raises(semuq.CalibrationError, match="method_version 1, not 2"):
        semuq.Scorer("match@2", calibration=FOLDER / "fixed.json")
