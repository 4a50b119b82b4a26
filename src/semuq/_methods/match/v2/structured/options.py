"""The user's choices about structured answers, and the limits of what is compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["json", "sql", "python", "code", "literal"]
# For a question and an answer, how far each other text disagrees: 0 to 1, with the cut at 0.5.
Disagreement = Callable[[str | None, str, Sequence[str]], Sequence[float]]

MAX_ITEMS = 2_000  # in one list
MAX_VALUES = 50_000  # in one document
MAX_FREE_TEXTS = 1_000  # that differ between the answer and its samples
MAX_CODE_CHARS = 50_000
MAX_LINE_CHARS = 2_000  # of code that is read as tokens: some lexers are quadratic in a line


class TooLarge(Exception):
    """Past one of the limits."""

    def __str__(self) -> str:
        return f"the answer is too large to compare: {self.args[0]}"


class Malformed(Exception):
    """Not valid in its language, or cut off."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StructuredOptions:
    """
    Attributes:
        structure: The kind of answer. "auto" recognises it, and "off" reads all text as prose.
        ignore: Fields that do not count: names, or JSON Pointers in which `*` is any one step.
            As text, they are separated by commas.
    """

    structure: Literal["auto", "off"] | Kind = "auto"
    ignore: tuple[str, ...] | str = ()

    def ignored(self) -> tuple[str, ...]:
        names = self.ignore.split(",") if isinstance(self.ignore, str) else self.ignore
        return tuple(name.strip() for name in names if name.strip())
