"""How well each word of a claim is matched in each place of other texts, by the word table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semuq._methods.match.v2.claims.places import Place, places, together
from semuq._models.reader import words
from semuq._models.reader.words import KEY, LOOKS, PIECES, SHAPE, STEM, Lexicon
from semuq._models.table import Table

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

QUESTION_CHARS = 300  # of a longer question, the end is read
_UNRELATED = 0.25  # the cosine that words reach by chance
_SAME_STEM = 0.8
_ECHO = 0.2  # what a word of the question counts for
_FIRST_WORD = 1996  # the table holds single characters, then words from the commonest down


def rarity(pieces: NDArray[np.int64]) -> Floats:
    """From near 0 for "the" to 1 for any word past the commonest few thousand."""
    ranks = np.maximum(pieces - _FIRST_WORD, 0)
    found: Floats = np.minimum(np.log(ranks + 2) / np.log(4000), 1) ** 3
    return found


class Claim(NamedTuple):
    """The words of one sentence, without its punctuation. `weights` is how much each one says."""

    text: str
    rows: words.Words
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    weights: Floats
    names: Mask
    numbers: Mask

    @classmethod
    def of_all(cls, claims: Sequence["Claim"]) -> "Claim":
        arrays = (
            np.concatenate([claim[i] for claim in claims]) for i in range(1, len(cls._fields))
        )
        return cls("", *arrays)

    def importance(self, question: "Claim") -> Floats:
        """The weights, where words that only repeat the question count for little."""
        echoes = (self.rows[:, STEM, None] == question.rows[:, STEM]).any(axis=1)
        weights: Floats = self.weights * np.where(echoes, _ECHO, 1)
        return weights


class Words:
    """Reads claims, and the texts that they are compared with."""

    def __init__(self, table: Table, lexicon: Lexicon | None = None) -> None:
        self._table = table
        self.lexicon = Lexicon(table.pieces) if lexicon is None else lexicon

    def claim(self, text: str) -> Claim:
        rows, _ = self.lexicon.rows([text])
        starts, ends = words.places(rows)
        kept = rows[:, SHAPE] % LOOKS >= words.LOWER
        rows = rows[kept]
        look, rank = rows[:, SHAPE] % LOOKS, rows[:, 0] - _FIRST_WORD
        numbers = look == words.NUMBER
        whole = np.where(rank >= 0, rarity(rows[:, 0]), np.where(look == words.CASELESS, 0.5, 0.05))
        weights = np.where(numbers | (rows[:, 1] > 0), 1.0, whole)
        names = ((look == words.CAPITAL) | (look == words.UPPER)) & (weights > 0.1)
        names[:1] = False
        return Claim(text, rows, starts[kept], ends[kept], weights, names, numbers)

    def vectors(self, rows: words.Words) -> Floats:
        """A number is like no other word, and a word in pieces is only roughly their sum."""
        pieces = rows[:, :PIECES]
        vectors: Floats = self._table.rows[pieces[:, 0]]
        split = np.flatnonzero(pieces[:, 1])
        sums = np.einsum("wpd,wp->wd", self._table.rows[pieces[split]], pieces[split] > 0)
        vectors[split] = 0.8 * sums / np.linalg.norm(sums, axis=1, keepdims=True)
        vectors[(pieces[:, 0] == 0) | (rows[:, SHAPE] % LOOKS == words.NUMBER)] = 0
        return vectors


def read_claims(reader: Words, answer: str) -> list[tuple[Place, Claim]]:
    """The sentences, table rows or fields of an answer that have words."""
    claims = ((place, reader.claim(together([place]))) for place in places([answer]))
    return [(place, claim) for place, claim in claims if len(claim.rows)]


class Index:
    """The words of some places. A search costs a claim's length times their total length."""

    def __init__(self, reader: Words, texts: Sequence[str]) -> None:
        self._reader = reader
        rows, counts = reader.lexicon.rows(texts)
        firsts = np.cumsum(counts) - counts
        kept = rows[:, SHAPE] % LOOKS >= words.LOWER
        kept[firsts] = True  # so that no place is empty
        self._firsts = (np.cumsum(kept) - 1)[firsts]
        rows = rows[kept]
        _, examples, self._spelling = np.unique(rows[:, KEY], True, True)
        self._keys, self._stems = rows[examples, KEY], rows[examples, STEM]
        self._vectors = reader.vectors(rows[examples])
        self._pairs = pairs(rows)

    def matches(self, claim: Claim) -> Floats:
        """[words, places]: each word's best match in each place, from 0 to 1."""
        cosines = self._vectors @ self._reader.vectors(claim.rows).T
        likeness = np.maximum((cosines - _UNRELATED) / (1 - _UNRELATED), 0)
        likeness[(self._stems[:, None] == claim.rows[:, STEM]) & (likeness > 0)] = _SAME_STEM
        likeness[self._keys[:, None] == claim.rows[:, KEY]] = 1
        return np.maximum.reduceat(likeness.T[:, self._spelling], self._firsts, axis=1)

    def phrases(self, claim: Claim) -> Mask:
        """[words, places]: whether the place has the word after the same word as the claim."""
        return np.logical_or.reduceat(pairs(claim.rows)[:, None] == self._pairs, self._firsts, 1)


def pairs(rows: words.Words) -> NDArray[np.int64]:
    """A number for each word's stem together with the one before it."""
    both = rows[:, STEM].copy()
    both[1:] += (rows[:-1, STEM] + 1) * words.STEMS
    return both
