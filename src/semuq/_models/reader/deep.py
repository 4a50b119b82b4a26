"""The deep reader: the first layers of a cross-encoder from the hub, with shipped changes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load
from tokenizers import Tokenizer

from semuq._errors import ModelError
from semuq._models.encoders.built import BuiltModel
from semuq._models.hub import model_folder, read_json
from semuq._models.reader.labels import KINDS, STANCES
from semuq._models.reader.quick import Floats, Indices, shipped

MODELS = {
    "deep": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "multilingual": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
}
MOST_PIECES = 192
MARKS = 4  # of a piece: in the second text, a capital, in both texts, part of a comparison


class Pieces(NamedTuple):
    """Two texts as the cross-encoder takes them. `spans` are places in the second, or (0, 0)."""

    ids: Indices
    marks: NDArray[np.bool_]
    spans: Indices


@dataclass(frozen=True, slots=True)
class DeepReading:
    spans: Indices  # where each piece of the text starts and ends
    focus: Floats  # for each piece
    stance: Floats
    kind: Floats


class Splitter:
    def __init__(self, folder: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # the library raises the bare class
            raise ModelError(f"{folder / 'tokenizer.json'} is damaged: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_PIECES)

    def reading(self, question: str, text: str) -> Pieces:
        return self._pieces(question, text, comparing=False)

    def comparison(self, question: str, one: str, other: str) -> Pieces:
        return self._pieces(f"{question} § {one}", other, comparing=True)

    def _pieces(self, *texts: str, comparing: bool) -> Pieces:
        # The tokenizer would drop line breaks, which tell a list or a heading from a sentence.
        found = self._tokenizer.encode(*(text.replace("\n", "¶") for text in texts))
        ids, sides, offsets = found.ids, found.sequence_ids, found.offsets
        pairs = set(zip(ids, sides, strict=True))
        marks = [
            (side == 1, texts[side][start:end].lstrip()[:1].isupper(), (piece, 1 - side) in pairs)
            if side is not None
            else (False, False, False)
            for piece, side, (start, end) in zip(ids, sides, offsets, strict=True)
        ]
        marked = np.column_stack([marks, np.full(len(ids), comparing)])
        return Pieces(np.array(ids), marked, np.array(offsets) * marked[:, :1])


class DeepReader:
    """Each text runs by itself, so that no other can change its reading. Threads may share it."""

    def __init__(self, name: str, threads: int) -> None:
        folder = model_folder(MODELS[name], needs="tokenizer.json")
        file = shipped(f"{name}.safetensors")
        self._own = load(file)
        self._splitter = Splitter(folder)
        config = read_json(folder / "config.json")
        self._first_position = first_position(config)
        weights = folder / "model.safetensors"

        def build() -> tuple[bytes, Floats]:
            from semuq._models.encoders.graph import build_graph, read_weights

            changed = _changed(read_weights(weights), self._own)
            layers = {"num_hidden_layers": int(self._own["layers"][0])}
            return build_graph(config | layers, changed, int8=True)

        self._model = BuiltModel(weights, [hashlib.sha256(file).hexdigest()], build, threads)

    def read(self, question: str, text: str) -> DeepReading:
        pieces = self._splitter.reading(question, text)
        outputs = self._run(pieces)
        inside = pieces.marks[:, 0]
        stance, kind = np.split(np.exp(outputs[0, 2 : 2 + STANCES + KINDS]), [STANCES])
        focus = _chance(outputs[inside, 0])
        return DeepReading(pieces.spans[inside], focus, stance / stance.sum(), kind / kind.sum())

    def compare(self, question: str, one: str, other: str) -> float:
        """The chance that two replies give the same answer."""
        return float(_chance(self._run(self._splitter.comparison(question, one, other))[0, 1]))

    def _run(self, pieces: Pieces) -> Floats:
        places = np.arange(len(pieces.ids))
        inputs = {
            "words": self._model.words[pieces.ids] + pieces.marks @ self._own["marks"],
            "positions": places + self._first_position,
            "pad": places[None],
            "mask": np.ones((1, len(places)), np.int32),
            "unpad": places,
        }
        states = self._model.session.run(None, inputs)[0]
        outputs: Floats = states @ self._own["head.weight"].T + self._own["head.bias"]
        return outputs


def first_position(config: dict[str, Any]) -> int:
    return 0 if config["model_type"] == "bert" else int(config["pad_token_id"]) + 1


def _changed(weights: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Add each low-rank change, stored as two int8 factors and a scale, to its matrix."""
    for name in own:
        if name.endswith(".up"):
            layer = name.removesuffix(".up")
            change = (own[name] * own[f"{layer}.scale"]) @ own[f"{layer}.down"]
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + change
    return weights


def _chance(logits: Sequence[float] | Floats) -> Floats:
    chances: Floats = (1 + np.tanh(np.asarray(logits, np.float32) / 2)) / 2
    return chances
