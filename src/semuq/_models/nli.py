"""Does one text follow from another? A Hugging Face MNLI classifier, or the user's own."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from semuq._errors import InputError, ModelError
from semuq._support import Lazy, extra

DEFAULT_NLI = "cross-encoder/nli-deberta-v3-small"
LABELS = ("contradiction", "neutral", "entailment")

Pair = tuple[str, str]  # premise, hypothesis


class Inference(NamedTuple):
    """The probabilities of `LABELS` for one pair, and whether it was cut to fit the model."""

    contradiction: float
    neutral: float
    entailment: float
    truncated: bool = False

    @property
    def label(self) -> str:
        """The likeliest label. A tie goes to the one that claims less agreement."""
        return max(LABELS, key=lambda name: getattr(self, name))


Classify = Callable[[Sequence[Pair]], list[Inference]]


class Nli:
    """A named classifier that loads on first use."""

    def __init__(self, name: str, load: Callable[[], Classify]) -> None:
        self.name = name
        self.classifier = Lazy(load)

    def infer(self, pairs: Sequence[Pair]) -> dict[Pair, Inference]:
        """Classify each distinct pair once."""
        distinct = list(dict.fromkeys(pairs))
        return dict(zip(distinct, self.classifier.get()(distinct), strict=True)) if pairs else {}


def open_nli(choice: Any, device: str | None = None, threads: int | None = None) -> Nli:
    """From a hub id, a folder, or an object with `classify(pairs)`; None is the default model."""
    if isinstance(choice, Nli):
        return choice
    if choice is None or isinstance(choice, str | os.PathLike):
        name = DEFAULT_NLI if choice is None else os.fspath(choice)
        return Nli(name, lambda: _load(name, device, threads))
    if not callable(getattr(choice, "classify", None)):
        raise InputError(
            "nli must be a hub id, a folder, or an object with a method classify(pairs), "
            f"not {type(choice).__name__}"
        )
    # The prefix tells a calibration to ask for the object instead of looking on the hub.
    name = f"object:{getattr(choice, 'name', None) or type(choice).__qualname__}"
    return Nli(name, lambda: lambda pairs: _checked(choice.classify(pairs), len(pairs)))


def _load(name: str, device: str | None, threads: int | None) -> Classify:
    with extra("local", "An NLI model (for se, dse and kle)"):
        from semuq._models.classifier import MnliClassifier
    classify = MnliClassifier(name, LABELS, device, threads)
    return lambda pairs: list(map(Inference._make, classify(pairs)))


def _checked(output: Any, count: int) -> list[Inference]:
    try:
        table = np.asarray(output, dtype=np.float64)
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.shape != (count, 3) or not ((table >= 0).all() and np.allclose(table.sum(1), 1, 0.01)):
        raise ModelError(
            "the NLI model's classify must give three probabilities a pair, which sum to 1, "
            f"in the order {', '.join(LABELS)}"
        )
    return [Inference(*row) for row in table.tolist()]
