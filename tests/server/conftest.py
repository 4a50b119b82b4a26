import pytest

import semuq
from support.calibrated import labelled_rows


@pytest.fixture(scope="session")
def calibrated():
    """A scorer for the model "m", with four samples."""
    rows = labelled_rows(samples=4, sampling={"model": "m"})
    return semuq.Scorer(calibration=semuq.calibrate(rows, risk=0.2))
