"""The unit that texts are compared in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# What a token does in its sentence. One character each, so that a text's parts make a string
# that can be searched without a loop.
CONTENT = "w"
FILLER = "_"
COPULA = "="
PREPOSITION = "p"
CONJUNCTION = "&"
NEGATOR = "n"
POSSESSIVE = "s"
CLAUSE_END = ","
SENTENCE_END = "."

# Kinds that the code refers to. The others come from `contrasts.txt`.
NAME = "#name"
NUMBER = "#number"
LETTER = "#letter"
VERDICT = "#verdict"
QUANTIFIER = "#all"
MONTH = "#januar"


@dataclass(slots=True, eq=False)
class Token:
    """A word, number or symbol. Tokens are shared between texts and threads: never change one.

    Tokens with one `key` mean the same; those of one `kind` with different keys exclude each
    other. `salience`, from 0 to 1, is how much it looks like an answer rather than wording.
    """

    key: str
    part: str = CONTENT
    surface: str = ""  # the word as written, in lower case
    kind: str = ""
    salience: float = 1.0
    capital: bool = False
    opposite: str = ""  # the key that it denies
    numeric: bool = False  # whether it can begin a quantity
    vector: NDArray[np.float32] | None = None
    value: float | None = None
    implies: tuple[str, ...] = ()  # other keys that it supports, as "5 mg" supports "5"
    reversed: bool = False  # whether a negation exchanged `key` and `opposite`
