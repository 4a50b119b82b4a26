"""Encoders that take as long as a text tells them to. Worker processes can import them."""

import threading
import time
from pathlib import Path


class Spinning:
    """For the text "spin PATH", makes that file and then computes for a minute."""

    def encode(self, texts):
        for path in (text.removeprefix("spin ") for text in texts if text.startswith("spin ")):
            Path(path).touch()
            end = time.monotonic() + 60
            while time.monotonic() < end:
                time.sleep(0.001)
        return [[1.0, len(text)] for text in texts]


class Blocking:
    """Waits on "slow" until released, as native code does: no interrupt reaches it."""

    def __init__(self):
        self.entered, self.release = threading.Event(), threading.Event()

    def encode(self, texts):
        if "slow" in texts:
            self.entered.set()
            self.release.wait(20)
        if "fail" in texts:
            raise RuntimeError(texts)
        return [[1.0, len(text)] for text in texts]
