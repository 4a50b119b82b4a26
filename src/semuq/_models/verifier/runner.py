"""Run the verifier."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from semuq._errors import ModelError
from semuq._models.encoders.built import BuiltModel
from semuq._models.encoders.tuned import cores
from semuq._models.hub import model_folder
from semuq._models.verifier.pairs import BASE, CLASSES, Encoder, Pair, Verdict, distances

WEIGHTS = Path(__file__).with_name("weights.npz")


class Verifier:
    """Each pair has a run and a thread to itself, so nothing beside it can change its verdict."""

    def __init__(
        self,
        name: str,
        precision: str,
        threads: int | None,
        weights: Path = WEIGHTS,
        base: str = BASE,
    ) -> None:
        """`name` is a copy of the model `base`, to which `weights` are the changes."""
        folder = model_folder(name, needs="tokenizer.json")

        def build() -> tuple[bytes, NDArray[np.float32]]:
            from semuq._models.verifier.graph import build_graph

            with np.load(weights) as changes:
                return build_graph(folder, dict(changes), precision == "int8")

        try:
            self._encoder = Encoder(folder)
            facts = ["verifier", precision, crc32(weights.read_bytes())]
            self._model = BuiltModel(folder / "model.safetensors", facts, build, threads=1)
        except Exception as error:  # the tokenizer's library raises the bare class
            raise ModelError(f"{name!r} is not a whole copy of {base}: {error}") from error
        self._threads = threads or cores()

    def verify(self, pairs: Sequence[Pair]) -> list[Verdict]:
        distinct = list(dict.fromkeys(pairs))
        if min(self._threads, len(distinct)) < 2:
            verdicts = {pair: self._verdict(pair) for pair in distinct}
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                verdicts = dict(zip(distinct, pool.map(self._verdict, distinct), strict=True))
        return [verdicts[pair] for pair in pairs]

    def _verdict(self, pair: Pair) -> Verdict:
        ids, offsets = self._encoder.encode(pair)
        rows = distances(len(ids))
        inputs = {
            "words": self._model.words[ids],
            "positions": np.arange(len(ids)),
            "distances": rows,
            "backwards": np.roll(rows[::-1], -1),
        }
        logits = self._model.session.run(None, inputs)[0]
        claim = logits[-1 - len(offsets) : -1]
        classes = logits[0, :CLASSES] + claim[:, CLASSES:-1].mean(axis=0)
        return Verdict(classes, claim[:, -1], offsets)
