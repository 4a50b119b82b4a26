import pytest

from semuq._sampling import transport


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT", 0.0005)
