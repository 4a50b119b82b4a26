"""What the verifier reads and what it says, in training and in use."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from semuq._replies.text import storable

BASE = "cross-encoder/nli-deberta-v3-xsmall"
SUPPORTED, INVENTED, CONTRADICTED, NO_CLAIM = range(CLASSES := 4)
MOST_TOKENS = 512
_QUESTION_TOKENS = 32
_START, _BREAK = 1, 2


class Pair(NamedTuple):
    evidence: str
    question: str
    claim: str


class Tokens(NamedTuple):
    """The claim's tokens come last, before one closing break; `offsets` are their spans in it."""

    ids: list[int]
    offsets: list[tuple[int, int]]


class Verdict(NamedTuple):
    """Logits: of each class for the claim, and of being at fault for each of its tokens."""

    classes: NDArray[np.float32]
    faults: NDArray[np.float32]
    offsets: list[tuple[int, int]]


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a text is text

    def encode(self, pair: Pair) -> Tokens:
        evidence, question, claim = map(self._spell, pair)
        asked = [*question.ids[-_QUESTION_TOKENS:], _BREAK] if question.ids else []
        said = claim.ids[: MOST_TOKENS - 2 * _QUESTION_TOKENS] or [_BREAK]
        rest = [_BREAK, *asked, *said, _BREAK]
        ids = [_START, *evidence.ids[: MOST_TOKENS - len(rest) - 1], *rest]
        return Tokens(ids, claim.offsets[: len(said)] or [(0, 0)])

    def _spell(self, text: str) -> Encoding:
        valid = storable(text)
        return self._tokenizer.encode(valid, add_special_tokens=False)


def distances(length: int) -> NDArray[np.int64]:
    """DeBERTa's rows for the distances from `length - 1` down to `-length`, far ones in buckets."""
    distance = np.arange(length - 1, -length - 1, -1)
    far = 128 + np.ceil(np.log(np.maximum(abs(distance), 128) / 128) / np.log(511 / 128) * 127)
    bucket = np.where(abs(distance) <= 128, distance, far * np.sign(distance))
    return np.asarray(np.clip(bucket + 256, 0, 511), np.int64)
