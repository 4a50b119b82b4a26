"""Read texts with small networks over the word table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from semuq._models.reader.comparing import Comparer
from semuq._models.reader.readings import Floats, Indices, Readings, layout
from semuq._models.reader.skimming import Skimmer
from semuq._models.reader.words import STEM, STEMS, Lexicon, Words
from semuq._models.table import Table

WEIGHTS = Path(__file__).with_name("weights")
TABLE = "sentence-transformers/all-MiniLM-L6-v2"
_ODDS_A_VOTE = 12
SAMPLED = slice(2000, None, 10_000)  # the rows by which a copy of it is known
_LEAST_FOCUS = 1e-4
_WORDS_A_RUN = 4000  # pooling costs texts times words, so a large row is read in parts


def echoes_of(words: Words, asking: int) -> NDArray[np.bool_]:
    """Whether each word is among the first few, which are the question's."""
    stems, asked = words[:, STEM], np.zeros(STEMS, np.bool_)
    asked[stems[:asking]] = True
    return asked.take(stems)


class QuickReader:
    """Never runs a transformer. Safe to share between threads.

    It reads with the table `given` if that is a copy of the one that it was trained on.
    """

    def __init__(self, given: Table | None = None, folder: Path = WEIGHTS) -> None:
        own = _loaded(folder / "skim.safetensors")
        is_copy = given and given.rows[SAMPLED].shape == own["table"].shape
        is_copy = given and is_copy and np.allclose(given.rows[SAMPLED], own["table"], atol=1e-3)
        self.table = given if given and is_copy else Table(TABLE)
        self.table.rows[0] = 0  # it stands for no piece
        self.lexicon = Lexicon(self.table.pieces)
        self.cues = frozenset(
            own["cues"].tolist()
        )  # keys of words that may mean yes, no or no idea
        self._skim = Skimmer(own, self.table.rows)
        self.compare = Comparer(_loaded(folder / "compare.safetensors"))

    def read(self, question: str, texts: Sequence[str]) -> Readings:
        words, counts = self.lexicon.rows([question, *texts])
        if len(words) > _WORDS_A_RUN and len(texts) > 1:
            half = len(texts) // 2
            return self.read(question, texts[:half]) + self.read(question, texts[half:])
        asking, (bounds, owners) = counts[0], layout(counts)
        echoes = echoes_of(words, asking)
        found, stance, kind = self._skim(words, echoes, bounds, owners)
        bounds, owners = bounds[1:] - asking, owners[asking:] - 1
        focus = np.maximum(found[asking:, -1], _LEAST_FOCUS)
        words, echoes = words[asking:], echoes[asking:]
        _share(focus, words[:, STEM], echoes)
        peaks = np.maximum.reduceat(focus, bounds[:-1])
        focus /= peaks.take(owners)
        gates = found[asking:, :-1]
        return Readings(words, bounds, owners, echoes, focus, gates, peaks, stance[1:], kind[1:])


def _share(focus: Floats, stems: Indices, echoes: NDArray[np.bool_]) -> None:
    """The other texts are evidence too: a word's odds of being in focus grow with its focus in
    them. A rival that a text plainly dismisses has odds too low to gain."""
    own = focus * focus
    own[echoes] = 0  # words of the question are in every text
    gain = _ODDS_A_VOTE * np.minimum(np.bincount(stems, own).take(stems) - own, 2)
    focus *= (1 + gain) / (1 + focus * gain)


def _loaded(file: Path) -> dict[str, Any]:
    """They are stored at half the precision that they are used at."""
    own = load_file(file)
    return own | {name: v.astype(np.float32) for name, v in own.items() if v.dtype == np.float16}
