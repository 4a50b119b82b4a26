"""The unit that texts are compared in."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray


class Part(Enum):
    """What a token does in its sentence."""

    CONTENT = auto()
    FILLER = auto()
    COPULA = auto()
    PREPOSITION = auto()
    CONJUNCTION = auto()
    NEGATOR = auto()
    POSSESSIVE = auto()
    CLAUSE_END = auto()
    SENTENCE_END = auto()


@dataclass(slots=True, eq=False)
class Token:
    """A word, number or symbol. Tokens are shared between texts and threads: never change one.

    Tokens with one `key` mean the same; those of one `kind` with different keys exclude each
    other. `salience`, from 0 to 1, is how much it looks like an answer rather than wording.
    """

    key: str
    part: Part = Part.CONTENT
    surface: str = ""  # the word as written, in lower case
    kind: str = ""
    salience: float = 1.0
    capital: bool = False
    opposite: str | None = None
    implies: tuple[str, ...] = ()  # other keys that it supports, as "5 mg" supports "5"
    value: float | None = None
    numeric: bool = False  # whether it can begin a quantity
    vector: NDArray[np.float32] | None = None
