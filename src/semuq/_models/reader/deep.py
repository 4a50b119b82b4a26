"""The deep readers: NLI models from the hub, with shipped changes that teach them two questions."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from semuq._errors import ModelError
from semuq._models.hub import model_folder
from semuq._models.reader.layers import sigmoid
from semuq._models.reader.quick import WEIGHTS
from semuq._models.verifier.pairs import BASE, CONTRADICTED, SUPPORTED, Pair
from semuq._support import Lazy, Memory

if TYPE_CHECKING:
    from semuq._models.verifier.runner import Verifier

MODELS = {"deep": BASE, "multilingual": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"}
_REMEMBERED = 4096
_PLAIN = re.compile(
    r"(?i)(?:\A|[.!?:\n。！] ?)[\s*]*(?:yes|yep|yeah|no|nope|true|false|correct|incorrect"
    r"|ja|nein|nee|oui|non|s[íì]|sim|não|tak|nie|да|нет|evet|hayır"
    r"|はい|いいえ|是的|不是|네|아니요|نعم|لا|हाँ|नहीं)"
    r"\**(?:[,.!;、。，،]| [-–—]|\Z)"
)


def is_plain(reply: str) -> bool:
    """Whether a sentence opens with a word for yes or no, and a stop after it."""
    return bool(_PLAIN.search(reply))


def means_yes(question: str, reply: str) -> Pair:
    """With a full stop, the question reads as the statement that a yes confirms."""
    return Pair(reply, "", question.rstrip("?？؟ ") + ".")


def says_the_same(question: str, one: str, other: str) -> Pair:
    return Pair(other, question, one)


class DeepReader:
    """Its model is opened for the first row that needs it."""

    def __init__(self, name: str, threads: int) -> None:
        self.is_multilingual, self._model = name == "multilingual", MODELS[name]
        self._verifier = Lazy(lambda: self._open(name, threads))
        self._memory = Memory[float](_REMEMBERED)

    def fetch(self) -> str:
        """The model's folder."""
        try:
            return str(model_folder(self._model, needs="tokenizer.json"))
        except ModelError as error:
            raise ModelError(f"{error}. The option reader=fast does without it") from error

    def chances(self, asked: Sequence[Pair]) -> list[float]:
        """Of a yes to each. A row's replies come again in each of its rounds, and are read once."""
        return self._memory.recall(asked, lambda new: self._read([asked[at] for at in new]))

    def _open(self, name: str, threads: int) -> "Verifier":
        from semuq._models.verifier.runner import Verifier

        return Verifier(self.fetch(), "int8", threads, WEIGHTS / f"{name}.npz", self._model)

    def _read(self, asked: Sequence[Pair]) -> list[float]:
        classes = np.array([verdict.classes for verdict in self._verifier.get().verify(asked)])
        chances: list[float] = sigmoid(classes[:, SUPPORTED] - classes[:, CONTRADICTED]).tolist()
        return chances
