"""A model's token-embedding table, without the network above it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer
from tokenizers.models import WordPiece

from semuq._errors import ModelError
from semuq._models.hub import model_folder

# The table's name in BERT and its relatives, in decoders, in T5, and in static models.
_NAMES = ("word_embeddings.weight", "embed_tokens.weight", "shared.weight", "embeddings")


class Table:
    """`rows[i]` is the unit vector of the tokenizer's piece i."""

    def __init__(self, name: str) -> None:
        folder = model_folder(name, needs="tokenizer.json")
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.rows = _read_rows(folder)
        except Exception as error:  # both libraries raise plain Exception
            raise ModelError(
                f"match needs tokenizer.json and a token table in safetensors form, "
                f"and could not read them from {name!r}: {error}"
            ) from error
        self.rows /= np.sqrt(np.einsum("ij,ij->i", self.rows, self.rows) + 1e-12)[:, None]
        self._tokenizer.no_padding()
        # Some tokenizers mark the start of a word, as in "▁the".
        the = self._tokenizer.encode("of the", add_special_tokens=False).tokens[-1]
        self._word_start: str = the.removesuffix("the")
        self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        model = self._tokenizer.model
        self._in_pieces = model.tokenize if isinstance(model, WordPiece) else None

    def whole(self, word: str) -> int | None:
        """The word's own row, if it has one."""
        row: int | None = self._tokenizer.token_to_id(self._word_start + word)
        return row

    def pieces(self, word: str) -> list[int]:
        """The rows that spell a word, or none if a part of it is unknown to the tokenizer."""
        if (whole := self.whole(word)) is not None:
            return [whole]
        if self._in_pieces and word.isascii() and word.isalpha() and word.islower():
            ids = [token.id for token in self._in_pieces(word)]  # the same, in a third of the time
        else:
            ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        return ids if self._unknown.isdisjoint(ids) else []


def _read_rows(folder: Path) -> NDArray[np.float32]:
    for file in sorted(folder.glob("model*.safetensors")):
        with safe_open(file, "numpy") as tensors:
            for name in tensors.keys():  # noqa: SIM118 (not a mapping)
                if name.endswith(_NAMES):
                    if tensors.get_slice(name).get_dtype() == "BF16":
                        import ml_dtypes  # noqa: F401 (teaches numpy that type; slow to import)
                    return np.asarray(tensors.get_tensor(name), dtype=np.float32)
    raise LookupError("no such table was found")
