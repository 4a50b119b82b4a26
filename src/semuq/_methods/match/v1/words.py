"""Make the token of one word, from the word lists and the embedding table."""

import re
import unicodedata
from functools import lru_cache
from math import sqrt
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from semuq._methods.match.v1 import lexicon, tokens, units
from semuq._methods.match.v1.quantities import clock
from semuq._methods.match.v1.tokens import CONTENT, LETTER, Token
from semuq._models.table import Table

_PARTS = {
    word: part
    for part, words in {
        tokens.FILLER: lexicon.FILLERS | {"="},
        tokens.COPULA: lexicon.COPULAS,
        tokens.PREPOSITION: lexicon.PREPOSITIONS,
        tokens.CONJUNCTION: lexicon.CONJUNCTIONS,
        tokens.NEGATOR: lexicon.NEGATORS,
        tokens.CLAUSE_END: lexicon.CLAUSE_OPENERS | set(",;:()—、،"),
        tokens.SENTENCE_END: set(".!?。।؟"),
    }.items()
    for word in words
}
_CONTENT_IN_CAPITALS = frozenset({"A", "May", "US", "WHO", "IT"})
_NUMBERS = units.CARDINALS | units.ORDINALS | units.SCALES | {"half": 0.5, "quarter": 0.25}
_ACCENTS = re.compile("[\u0300-\u036f]")

REMEMBERED = 1 << 15  # entries in each memo
_UNSETTLED = -1.0
_RARE_WORD_SALIENCE = 0.8
_CHARACTER_SALIENCE = 0.6


def is_meaningful(symbol: str) -> bool:
    """Whether a character that is no letter or digit says something, unlike quotes and markup."""
    if symbol in _PARTS or symbol == "%":
        return True
    return unicodedata.category(symbol) in ("Sc", "Sm", "So") and symbol not in "|~"


@lru_cache(REMEMBERED)
def plain_token(written: str) -> Token:
    """The token as far as the word lists settle it. The table is not needed for its key."""
    word = written.casefold()
    if not word.isascii():
        word = (
            unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
            or word
        )
    capital = written[0].isupper()
    if word in _PARTS and written not in _CONTENT_IN_CAPITALS:
        return Token(word, _PARTS[word], word, numeric=written == "I")
    if word in _NUMBERS and word != "k":
        value = float(_NUMBERS[word])
        return Token(f"{value:.15g}", CONTENT, word, capital=capital, value=value, numeric=True)
    if word in ("noon", "midnight"):
        return clock(12, 0, "pm" if word == "noon" else "am")
    if len(word) == 1 and word not in "+<>":
        salience = 0.0 if _is_hiragana(word) else _CHARACTER_SALIENCE
        numeric = word in units.CURRENCY_SIGNS
        return Token(word, CONTENT, word, LETTER * capital, salience, numeric=numeric)
    key = lexicon.stem(word)
    kind, key, opposite = lexicon.contrasts().get(key) or ("", key, lexicon.opposite(key))
    numeric = word in ("minus", "negative")
    return Token(key, CONTENT, word, kind, _UNSETTLED, capital, opposite, numeric)


class Words:
    """Adds what an embedding table knows: a word's vector and its salience."""

    def __init__(self, table: Table) -> None:
        self._table = table
        things, framing = (
            np.mean([self._vector(word, table.pieces(word)) for word in sorted(words)], axis=0)
            for words in (lexicon.THINGS, lexicon.FRAMING)
        )
        # Scaled so that a typical framing word projects to 0, and a typical thing to 1.
        self._axis = (things - framing) / np.sum((things - framing) ** 2)
        self._origin = float(framing @ self._axis)

    def token(self, written: str) -> Token:
        plain = plain_token(written)
        if plain.salience != _UNSETTLED:
            return plain
        word = plain.surface
        pieces = self._table.pieces(word)
        vector = self._vector(word, pieces)
        if _is_known(word, pieces):
            salience = min(max(float(vector.dot(self._axis)) - self._origin, 0.0), 1.0)
        else:
            salience = 0.0 if _is_hiragana(word) else _RARE_WORD_SALIENCE
        return Token(
            plain.key,
            CONTENT,
            word,
            plain.kind,
            salience,
            plain.capital,
            plain.opposite,
            plain.numeric,
            vector,
        )

    def _vector(self, word: str, pieces: list[int]) -> NDArray[np.float32]:
        rows = self._table.rows
        if len(pieces) == 1:
            return np.asarray(rows[pieces[0]])
        if _is_known(word, pieces):
            vector = rows[pieces[0]] + rows[pieces[1]]
        else:
            # The sum of many small pieces says little, so such words are compared by spelling.
            marked = f" {word} "
            vector = np.zeros(rows.shape[1], np.float32)
            for i in range(len(word)):
                vector[crc32(marked[i : i + 3].encode()) % len(vector)] = 1
        return np.asarray(vector / sqrt(vector.dot(vector)))


def _is_known(word: str, pieces: list[int]) -> bool:
    return len(pieces) == 1 or (len(pieces) == 2 and len(word) > 4)


def _is_hiragana(word: str) -> bool:
    """The script of Japanese particles and endings."""
    return "\u3041" <= word[0] <= "\u309f"
