"""The deep reader: the first layers of a cross-encoder from the hub, with shipped changes."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load
from tokenizers import Tokenizer

from semuq._errors import ModelError
from semuq._models.encoders.built import BuiltModel
from semuq._models.hub import model_folder, read_json
from semuq._models.reader.labels import STANCES
from semuq._models.reader.quick import Floats, Indices, shipped

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
MARKS = 3  # of a piece: it is in the reply, it has a capital, question and reply both have it
_MOST_PIECES = 192


class Pieces(NamedTuple):
    """A question and a reply as the cross-encoder takes them."""

    ids: Indices
    marks: NDArray[np.bool_]
    spans: Indices  # where each starts and ends in the reply; (0, 0) for the others


class DeepReading(NamedTuple):
    spans: Indices  # of the reply's pieces
    focus: Floats  # for each of them
    stance: Floats
    kind: Floats


class Splitter:
    def __init__(self, folder: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # the library raises the bare class
            raise ModelError(f"{folder / 'tokenizer.json'} is damaged: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_PIECES)

    def __call__(self, question: str, reply: str) -> Pieces:
        # The tokenizer would drop line breaks, which tell a list or a heading from a sentence.
        texts = [text.replace("\n", "¶") for text in (question, reply)]
        found = self._tokenizer.encode(texts[0], texts[1])
        ids, sides, offsets = found.ids, found.sequence_ids, found.offsets
        present = set(zip(ids, sides, strict=True))
        marks = np.zeros((len(ids), MARKS), np.bool_)
        marks[[side is not None for side in sides]] = [
            (side == 1, texts[side][start].isupper(), (piece, 1 - side) in present)
            for piece, side, (start, _) in zip(ids, sides, offsets, strict=True)
            if side is not None
        ] or False
        return Pieces(np.array(ids), marks, np.array(offsets) * marks[:, :1])


class DeepReader:
    """Each text runs by itself, so that no other can change its reading. Threads may share it."""

    def __init__(self, threads: int) -> None:
        folder = model_folder(MODEL, needs="tokenizer.json")
        file = shipped("deep.safetensors")
        self._own = load(file)
        self._split = Splitter(folder)
        weights = folder / "model.safetensors"

        def build() -> tuple[bytes, Floats]:
            from semuq._models.encoders.graph import build_graph, read_weights

            changed = _changed(read_weights(weights), self._own)
            layers = {"num_hidden_layers": int(self._own["layers"][0])}
            return build_graph(read_json(folder / "config.json") | layers, changed, int8=True)

        self._model = BuiltModel(weights, [hashlib.sha256(file).hexdigest()], build, threads)

    def read(self, question: str, reply: str) -> DeepReading:
        pieces = self._split(question, reply)
        places = np.arange(len(pieces.ids))
        inputs = {
            "words": self._model.words[pieces.ids] + pieces.marks @ self._own["marks"],
            "positions": places,
            "pad": places[None],
            "mask": np.ones((1, len(places)), np.int32),
            "unpad": places,
        }
        states = self._model.session.run(None, inputs)[0]
        odds = np.exp(states @ self._own["head.weight"].T + self._own["head.bias"])
        inside = pieces.marks[:, 0]
        focus, (stance, kind) = odds[inside, 0], np.split(odds[0, 1:], [STANCES])
        return DeepReading(
            pieces.spans[inside], focus / (1 + focus), stance / stance.sum(), kind / kind.sum()
        )


def _changed(weights: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Add each low-rank change, stored as two int8 factors and a scale, to its matrix."""
    for name in own:
        if name.endswith(".up"):
            layer = name.removesuffix(".up")
            change = (own[name] * own[f"{layer}.scale"]) @ own[f"{layer}.down"]
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + change
    return weights
