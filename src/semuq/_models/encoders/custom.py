"""Encoders that take whole texts: the user's own object, or an embeddings endpoint."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._errors import ModelError
from semuq._models.encoders.base import Seen


class CustomEncoder:
    def __init__(self, name: str, encode: Callable[[list[str]], Any], prefix: str) -> None:
        self.name = name
        self.precision: str | None = None
        self._encode = encode
        self._prefix = prefix

    def see(self, texts: Sequence[str]) -> list[Seen]:
        return [Seen(text) for text in texts]

    def embed(self, groups: Sequence[Sequence[str]]) -> list[NDArray[Any]]:
        texts = list(dict.fromkeys(text for group in groups for text in group))
        given = self._encode([self._prefix + text for text in texts])
        try:
            vectors = np.asarray(given, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"the embedder {self.name} gave no matrix of numbers: {error}"
            ) from error
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise ModelError(
                f"the embedder {self.name} must give one vector a text, "
                f"but gave shape {vectors.shape} for {len(texts)} texts"
            )
        place = {text: index for index, text in enumerate(texts)}
        return [vectors[[place[text] for text in group]] for group in groups]
