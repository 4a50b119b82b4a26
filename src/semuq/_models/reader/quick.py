"""The two small networks over the word table: one reads texts, and one compares what they say."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from semuq._models.encoders.built import open_session
from semuq._models.reader.labels import ANSWER, KINDS, NO_STANCE, STANCES
from semuq._models.reader.words import (
    KEY,
    LOOKS,
    SHAPE,
    SHAPES,
    STEM,
    STEMS,
    SYMBOL,
    Lexicon,
    Words,
)
from semuq._models.table import Table

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

TABLE = "sentence-transformers/all-MiniLM-L6-v2"
KEPT_WORDS = 16  # of each text, for comparing
BARE_WORDS = 10  # the most in a text that may need no reading
BARE_FOCUS = np.where(np.arange(SHAPES) % LOOKS > SYMBOL, 1, 0.1).astype(np.float32)
_MOST_EDITS = 2
_EDIT_RANK = 0.2  # enough to be kept, though not at the answer's cost
_WORDS_A_RUN = 4000  # pooling costs texts times words, so a large row is read in parts
_NO_STANCE = np.eye(STANCES, dtype=np.float32)[[NO_STANCE]]
_ANSWER = np.eye(KINDS, dtype=np.float32)[[ANSWER]]


def shipped(name: str) -> bytes:
    return (files(__package__) / "weights" / name).read_bytes()


@dataclass(slots=True)
class Readings:
    """Some texts' words, one text after another: text i has `bounds[i]` to `bounds[i + 1]`."""

    words: Words
    bounds: Indices
    states: Floats  # what each word means where it stands
    focus: Floats  # the chance that each word is part of the answer to the question
    stance: Floats  # for each text, the chances of the stances in `labels`
    kind: Floats  # and of the kinds

    def of(self, text: int) -> slice:
        return slice(self.bounds[text], self.bounds[text + 1])


def skimming_inputs(words: Words, counts: Sequence[int]) -> dict[str, Any]:
    """The reading network's inputs for a question, which comes first, and its replies."""
    return {
        "words": words,
        "echoes": _among(words[:, STEM], words[: counts[0], STEM]),
        "owners": np.arange(len(counts)).repeat(counts),
        "bounds": np.array([0, *accumulate(counts)]),
    }


def strongest(readings: Readings) -> tuple[Indices, Floats]:
    """Each text's words with most focus, in order, and their focus. Padding has a focus of 0."""
    focus, bounds = readings.focus, readings.bounds
    starts, ends = bounds[:-1, None], bounds[1:, None]
    longest = int((ends - starts).max())
    if longest <= KEPT_WORDS:
        chosen = starts + np.arange(longest)
    else:
        chosen = starts + np.arange(KEPT_WORDS)
        rank = focus + _EDIT_RANK * _edits(readings)
        for text in np.flatnonzero(ends - starts > KEPT_WORDS).tolist():
            start = bounds[text]
            best = rank[start : bounds[text + 1]].argpartition(-KEPT_WORDS)[-KEPT_WORDS:]
            best.sort()
            chosen[text] = best + start
    real = chosen < ends
    chosen *= real
    return chosen, np.maximum(focus[chosen], 1e-4) * real


def _edits(readings: Readings) -> NDArray[np.bool_]:
    """The words in which a text differs from the first, if that is all that it differs in."""
    stems, bounds = readings.words[:, STEM], readings.bounds
    first, edits = readings.of(0), np.zeros(len(stems), np.bool_)
    new = ~_among(stems, stems[first])
    counts = np.add.reduceat(new, bounds[:-1], dtype=np.int64)
    for text in np.flatnonzero(counts <= _MOST_EDITS)[1:].tolist():
        own = readings.of(text)
        if (dropped := ~_among(stems[first], stems[own])).sum() <= _MOST_EDITS:
            edits[own] = new[own]
            edits[first] |= dropped
    return edits


def _among(stems: Indices, others: Indices) -> NDArray[np.bool_]:
    """As `np.isin`, in a fraction of its time."""
    known = np.zeros(STEMS, np.bool_)
    known[others] = True
    return known[stems]


class QuickReader:
    """Never runs a transformer. Safe to share between threads."""

    def __init__(self) -> None:
        self.table = Table(TABLE)
        self.table.rows[0] = 0  # it stands for no piece
        self.lexicon = Lexicon(self.table.pieces)
        own = load(shipped("words.safetensors"))
        self._narrow = self.table.rows @ own["projection"]
        self._shapes, self._cues = own["shapes"], frozenset(own["cues"].tolist())
        self._skim = open_session(shipped("skim.onnx"), 1)
        self._compare = open_session(shipped("compare.onnx"), 1)

    def bare(self, texts: Sequence[str]) -> Readings | None:
        """Short names and amounts are their own answer, and need no reading. None for any other
        texts, such as those with a word that may mean yes, no, or that the model does not know."""
        if not all(len(text) < 8 * BARE_WORDS and text.isascii() for text in texts):
            return None
        words, counts = self.lexicon.rows(texts)
        if max(counts) > BARE_WORDS or not self._cues.isdisjoint(words[:, KEY].tolist()):
            return None
        shapes = words[:, SHAPE]
        states = self._narrow[words[:, 0], : self._shapes.shape[1]] + self._shapes[shapes]
        stance, kind = _NO_STANCE.repeat(len(texts), 0), _ANSWER.repeat(len(texts), 0)
        bounds = np.array([0, *accumulate(counts)])
        return Readings(words, bounds, states, BARE_FOCUS[shapes], stance, kind)

    def read(self, question: str, texts: Sequence[str]) -> Readings:
        words, counts = self.lexicon.rows([question, *texts])
        if len(words) > _WORDS_A_RUN and len(texts) > 1:
            half = len(texts) // 2
            return _joined(self.read(question, texts[:half]), self.read(question, texts[half:]))
        inputs = skimming_inputs(words, counts)
        states, focus, stance, kind = self._skim.run(None, {**inputs, "table": self._narrow})
        return Readings(words, inputs["bounds"][1:], states, focus, stance[1:], kind[1:])

    def compare(
        self, words: Words, states: Floats, focus: Floats, stance: Floats, table: Floats
    ) -> tuple[Floats, Floats]:
        """From each text's strongest words: whether text i says what text j does, as [i, j], and
        how well text i has word k of text j, as [i, j, k]."""
        inputs = {"words": words, "states": states, "focus": focus, "stance": stance}
        agreement, matched = self._compare.run(None, {**inputs, "table": table})
        return agreement, matched


def _joined(first: Readings, second: Readings) -> Readings:
    asked = second.bounds[0]
    words, states, focus = (
        np.concatenate([getattr(first, name), getattr(second, name)[asked:]])
        for name in ("words", "states", "focus")
    )
    bounds = np.concatenate([first.bounds, second.bounds[1:] - asked + first.bounds[-1]])
    stance = np.concatenate([first.stance, second.stance])
    return Readings(words, bounds, states, focus, stance, np.concatenate([first.kind, second.kind]))
