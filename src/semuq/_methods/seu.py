"""Semantic embedding uncertainty: 1 minus the mean cosine over all pairs of samples."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._codes import Flag, Reason
from semuq._methods.base import Measure, Method, Setup
from semuq._models.encoders import load_encoder
from semuq._rows import Row
from semuq._support import Lazy

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def seu(vectors: NDArray[Any], counts: NDArray[Any]) -> float:
    """SEU of samples whose distinct `vectors` occur `counts` times, in O(Md).

    With s the sum of the M unit vectors, the pairs' cosines add up to (|s|^2 - M) / 2.
    """
    scaled = vectors / np.abs(vectors).max(axis=1, keepdims=True).astype(np.float64)
    total = (counts / np.sqrt(np.einsum("ij,ij->i", scaled, scaled))) @ scaled
    m = float(counts.sum())
    return max(0.0, (m * m - float(total @ total)) / (m * (m - 1)))


@dataclass(frozen=True, slots=True)
class SEUOptions:
    prefix: str | None = None


class SEU(Method):
    name = "seu"
    version = 1
    title = "SEU"
    model = "embedder"
    takes_vectors = True

    def __init__(self, setup: Setup) -> None:
        self._prefix = setup.parse_options(SEUOptions).prefix
        self._encoder = Lazy(
            partial(
                load_encoder,
                DEFAULT_EMBEDDER if setup.embedder is None else setup.embedder,
                prefix=self._prefix,
                precision=setup.precision,
                device=setup.device,
                threads=setup.threads,
            )
        )

    def settings(self) -> dict[str, Any]:
        encoder = self._encoder.get()
        options = {"prefix": self._prefix}
        return {"embedder": encoder.name, "precision": encoder.precision, "options": options}

    def measure(self, rows: Sequence[Row], explain: bool) -> list[Measure]:
        measures: dict[int, Measure] = {}
        pending: dict[int, tuple[Counter[Hashable], set[str]]] = {}
        for index, row in enumerate(rows):
            if row.vectors is not None:
                measures[index] = Measure(seu(row.vectors, np.ones(len(row.vectors))))
                continue
            counts, flags = self._look(row.samples)
            if len(counts) == 1:  # every cosine is 1, whatever the vector
                measures[index] = Measure(0.0, tuple(sorted(flags)))
            else:
                pending[index] = counts, flags
        if pending:
            embedded = self._encoder.get().embed([list(counts) for counts, _ in pending.values()])
            for (index, (counts, flags)), vectors in zip(pending.items(), embedded, strict=True):
                measures[index] = _measure(vectors, counts, flags)
        return [measures[index] for index in range(len(rows))]

    def _look(self, samples: Sequence[str]) -> tuple[Counter[Hashable], set[str]]:
        """How often the encoder sees each distinct input, and what it misses."""
        repeats = Counter(samples)
        texts = sorted(repeats)
        counts: Counter[Hashable] = Counter()
        flags: set[str] = set()
        for text, seen in zip(texts, self._encoder.get().see(texts), strict=True):
            counts[seen.key] += repeats[text]
            if seen.truncated:
                flags.add(Flag.TRUNCATED)
            if seen.unknown_tokens:
                flags.add(Flag.UNKNOWN_TOKENS)
        if len(counts) < len(texts) and len(counts) < len({"".join(t.split()) for t in texts}):
            flags.add(Flag.INDISTINCT)
        return counts, flags


def _measure(vectors: NDArray[Any], counts: Counter[Hashable], flags: set[str]) -> Measure:
    if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
        message = "the embedder gave no usable vector for one of the samples"
        return Measure(None, tuple(sorted(flags)), reason=Reason.EMBEDDING_FAILED, message=message)
    if _has_twins(vectors, list(counts)):
        flags.add(Flag.INDISTINCT)
    return Measure(seu(vectors, np.array(list(counts.values()))), tuple(sorted(flags)))


def _has_twins(vectors: NDArray[Any], keys: list[Hashable]) -> bool:
    """Whether texts that differ by more than white space got the very same vector."""
    spelled = {"".join(key.split()) if isinstance(key, str) else key for key in keys}
    return len({vector.tobytes() for vector in vectors}) < len(spelled)
