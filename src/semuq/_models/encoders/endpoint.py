"""Embeddings from an OpenAI-compatible endpoint."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._errors import InputError, ModelError, SamplingError
from semuq._replies import CHAT
from semuq._transport.failures import CallError
from semuq._transport.http import has_endpoint, provider_line
from semuq._transport.retrying import Transport
from semuq._transport.tasks import run

_REFUSED = (400, 413, 422, 500)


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
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}")
        if not has_endpoint(base_url, api_key):
            raise ModelError(f"the embedder openai:{model} needs OPENAI_API_KEY or OPENAI_BASE_URL")
        self.name = f"openai:{model}"
        self._model = model
        self._batch_size = batch_size
        self._transport = Transport(provider_line(CHAT, base_url, api_key, 120), 64, retries=4)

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
        request = {"model": self._model, "input": texts, "encoding_format": "float"}
        try:
            data = run(self._transport.call(request, {"path": "embeddings"})).body["data"]
            # Some providers leave out an index, above all one that is 0.
            places = (
                at if item.get("index") is None else item["index"] for at, item in enumerate(data)
            )
            by_index = {at: list(item["embedding"]) for at, item in zip(places, data, strict=True)}
            return [by_index[index] for index in range(len(texts))]
        except (CallError, SamplingError) as error:
            if may_refuse and (status := getattr(error, "status", None)) in _REFUSED:
                if status == 500:  # an outage, unless one plain word still works
                    self._request(["word"], may_refuse=False)
                return []
            cause = str(error)
        except (AttributeError, KeyError, TypeError):
            cause = "its reply does not hold one embedding for each text"
        raise ModelError(f"the embedder {self.name} at {self._transport.line.name} failed: {cause}")
