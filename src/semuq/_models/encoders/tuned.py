"""The default encoder: BERT on ONNX Runtime, over packed tokens."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from semuq._errors import ModelError
from semuq._models.encoders.base import Seen
from semuq._models.encoders.built import BuiltModel
from semuq._models.encoders.layout import BertLayout
from semuq._models.lazy import Lazy

Tokens = tuple[int, ...]

_PLACES_A_RUN = 2048  # texts x longest; bounds memory, and keeps a run's data near the core
_THREADS_A_RUN = 4  # one question's matrices are too small for more


class TunedEncoder:
    """A question's texts never share a run with another question's.

    In int8, a last-bit difference from other padding could round the other way and grow. Apart,
    a row has the same score alone and in any batch, and batches spread over cores with no waiting.
    """

    def __init__(self, name: str, layout: BertLayout, precision: str, threads: int | None) -> None:
        self.name = name
        self.precision: str | None = precision
        self._layout = layout
        self._threads = threads or _cores()
        try:
            self._tokenizer = Tokenizer.from_file(str(layout.folder / "tokenizer.json"))
        except Exception as error:  # the library raises the bare class
            raise ModelError(f"{layout.folder / 'tokenizer.json'} is damaged: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(layout.max_tokens)
        self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        self._model = BuiltModel(layout, precision, min(self._threads, _THREADS_A_RUN))
        self._one_thread = Lazy(partial(self._model.open, 1))

    def see(self, texts: Sequence[str]) -> list[Seen]:
        seen = []
        for text in texts:
            text = self._layout.prefix + text
            encoding = self._tokenizer.encode(text.lower() if self._layout.lower_case else text)
            tokens = tuple(encoding.ids)
            unknown = not self._unknown.isdisjoint(tokens)
            seen.append(Seen(tokens, bool(encoding.overflowing), unknown))
        return seen

    def embed(self, groups: Sequence[Sequence[Tokens]]) -> list[NDArray[Any]]:
        if self._threads == 1 or len(groups) < 4 * self._threads:
            return [self._embed_group(self._model.session, group) for group in groups]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(partial(self._embed_group, self._one_thread.get()), groups))

    def _embed_group(self, session: Any, texts: Sequence[Tokens]) -> NDArray[np.float32]:
        vectors = np.empty((len(texts), self._model.words.shape[1]), np.float32)
        for run in _runs(texts):
            vectors[run] = self._run(session, [texts[i] for i in run])
        return vectors

    def _run(self, session: Any, texts: list[Tokens]) -> NDArray[np.float32]:
        lengths = np.array([len(text) for text in texts])
        starts = lengths.cumsum() - lengths
        places = np.arange(lengths.max())
        real = places < lengths[:, None]
        unpad = np.flatnonzero(real)
        inputs = {
            "words": self._model.words[list(chain.from_iterable(texts))],
            "positions": unpad % len(places),
            "pad": (starts[:, None] + places) * real,
            "mask": real.astype(np.int32),
            "unpad": unpad,
        }
        hidden: NDArray[np.float32] = session.run(None, inputs)[0]
        # A sum points the same way as the mean, and only the direction is used.
        return hidden[starts] if self._layout.pooling == "cls" else np.add.reduceat(hidden, starts)


def _runs(texts: Sequence[Tokens]) -> Iterator[list[int]]:
    """Positions in `texts`, in runs of like length."""
    run: list[int] = []
    for index in sorted(range(len(texts)), key=lambda i: len(texts[i])):
        if run and (len(run) + 1) * len(texts[index]) > _PLACES_A_RUN:
            yield run
            run = []
        run.append(index)
    yield run


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
