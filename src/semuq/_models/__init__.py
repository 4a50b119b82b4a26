"""Turn text into evidence: vectors, token tables and entailment."""

from collections.abc import Sequence
from typing import Protocol

from numpy.typing import ArrayLike


class Embedder(Protocol):
    """Your own encoder for `seu`. Give it a `name` so that a calibration can recognise it."""

    def encode(self, texts: list[str], /) -> ArrayLike:
        """One vector for each text."""


class NliModel(Protocol):
    """Your own classifier for `se`, `dse` and `kle`."""

    def classify(self, pairs: Sequence[tuple[str, str]], /) -> ArrayLike:
        """For each premise and hypothesis, the chances of contradiction, neutral and entailment."""
