"""Embeddings from an OpenAI-compatible endpoint."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._errors import InputError, ModelError

_REFUSED = (400, 413, 422)


class OpenAIEmbedder:
    """An embedder behind an OpenAI-compatible `/embeddings` route.

    `base_url` and `api_key` default to `OPENAI_BASE_URL` and `OPENAI_API_KEY`. A batch that the
    endpoint refuses is halved, so only the rows with a text that it cannot take go unscored.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        batch_size: int = 64,
    ) -> None:
        import openai

        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}")
        self._key = api_key or os.environ.get("OPENAI_API_KEY")
        if not (self._key or base_url or os.environ.get("OPENAI_BASE_URL")):
            raise ModelError(f"the embedder openai:{model} needs OPENAI_API_KEY or OPENAI_BASE_URL")
        self.name = f"openai:{model}"
        self._model = model
        self._batch_size = batch_size
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=4, timeout=120
        )

    def encode(self, texts: list[str]) -> NDArray[np.float64]:
        """One vector a text; NaN for a text that the endpoint refuses."""
        vectors: list[Any] = []
        size = self._batch_size
        while len(vectors) < len(texts):
            batch = texts[len(vectors) : len(vectors) + size]
            if reply := self._request(batch, may_refuse=True):
                vectors += reply
            elif len(batch) > 1:
                size = len(batch) // 2
            else:
                # If one plain word is refused too, the fault is not in the text.
                [probe] = self._request(["word"], may_refuse=False)
                vectors.append(np.full(len(probe), np.nan))
                size = self._batch_size
        if len({len(vector) for vector in vectors}) > 1:
            raise ModelError(f"the embedder {self.name} gave vectors of different lengths")
        return np.array(vectors, dtype=np.float64)

    def _request(self, texts: list[str], *, may_refuse: bool) -> list[Any]:
        import openai

        try:
            reply = self._client.embeddings.create(
                model=self._model, input=texts, encoding_format="float"
            )
            by_index = {item.index: list(item.embedding) for item in reply.data}
            return [by_index[index] for index in range(len(texts))]
        except openai.OpenAIError as error:
            if may_refuse and getattr(error, "status_code", None) in _REFUSED:
                return []
            cause = str(error).replace(self._key, "[key]") if self._key else str(error)
        except (AttributeError, KeyError, TypeError, ValueError):
            cause = "its reply does not hold one embedding for each text"
        raise ModelError(
            f"the embedder {self.name} at {self._client.base_url.host} failed: {cause}"
        )
