"""The default encoder: BERT on ONNX Runtime, over packed tokens."""

import math
import os
from collections.abc import Sequence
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
from semuq._support import Lazy

Tokens = tuple[int, ...]

_TOKENS_A_RUN = 256  # keeps padding and memory small, and a run's data near the core
_TOKENS_TO_SHARE = 48  # from here on, two runs side by side beat one run on two threads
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
        self._threads = threads or cores()
        try:
            self._tokenizer = Tokenizer.from_file(str(layout.folder / "tokenizer.json"))
        except Exception as error:  # the library raises the bare class
            raise ModelError(f"{layout.folder / 'tokenizer.json'} is damaged: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(layout.max_tokens)
        self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        weights = layout.folder / "model.safetensors"

        def build() -> tuple[bytes, NDArray[np.float32]]:
            from semuq._models.encoders.graph import build_graph, read_weights

            return build_graph(layout.config, read_weights(weights), precision == "int8")

        threads = min(self._threads, _THREADS_A_RUN)
        self._model = BuiltModel(weights, [precision, layout.config], build, threads)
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
        plans = [_plan(group) for group in groups]
        runs = [[g[i] for i in run] for g, plan in zip(groups, plans, strict=True) for run in plan]
        if 1 < min(self._threads, _THREADS_A_RUN) <= len(runs):
            with ThreadPoolExecutor(self._threads) as pool:
                done = iter(list(pool.map(partial(self._run, self._one_thread.get()), runs)))
        else:
            done = (self._run(self._model.session, run) for run in runs)
        return [
            np.concatenate([next(done) for _ in plan])[np.argsort(np.concatenate(plan))]
            for plan in plans
        ]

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


def _plan(texts: Sequence[Tokens]) -> list[list[int]]:
    """Positions in `texts`, in runs of like length and equal work. Threads play no part in it."""
    total = sum(map(len, texts))
    count = 1 if total < _TOKENS_TO_SHARE else 2 * math.ceil(total / (2 * _TOKENS_A_RUN))
    runs: list[list[int]] = [[] for _ in range(count)]
    before = 0
    for index in sorted(range(len(texts)), key=lambda i: len(texts[i])):
        runs[(before + len(texts[index]) // 2) * count // total].append(index)
        before += len(texts[index])
    return [run for run in runs if run]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
