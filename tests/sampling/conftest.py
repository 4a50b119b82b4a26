import pytest

from semuq._transport import retrying


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.0005)
