"""Give every way of writing an amount, a time or a date one key."""

from collections.abc import Sequence
from functools import lru_cache

from semuq._methods.match.v1.tokens import CONTENT, FILLER, NEGATOR, NUMBER, Token
from semuq._methods.match.v1.units import CARDINALS, CURRENCY_SIGNS, FRACTIONS, SCALES, UNITS

_NOTHING = Token("", FILLER)
_YEARS = range(1000, 2100)


@lru_cache(maxsize=4096)
def quantity(value: float, unit: str = "") -> Token:
    """The token of a number, or of an amount in one of `UNITS`."""
    bare = f"{value + 0.0:.15g}"
    if not unit:
        # A long decimal supports its roundings, so 1/3 agrees with 0.33.
        rounded = [f"{round(value, n):.15g}" for n in (2, 3, 4) if value != round(value, 3)]
        kind = "#year" if value.is_integer() and int(value) in _YEARS else NUMBER
        return Token(bare, kind=kind, implies=tuple(rounded), value=value, numeric=True)
    base, size = UNITS[unit]
    implies = (bare, f"{bare} pound") if unit.startswith("pound") else (bare,)
    return Token(f"{value * size:.12g} {base}".strip(), kind=NUMBER, implies=implies, value=value)


def clock(hour: int, minute: int, half: str = "") -> Token:
    """A time of day; `half` is "am", "pm" or unknown."""
    written = f"{hour}:{minute:02}"
    key = f"{hour + 12}:{minute:02}" if half == "pm" and hour < 12 else f"{written} {half}".strip()
    implies = (written,) if minute else (written, str(hour))
    return Token(key, kind=NUMBER, implies=implies, numeric=not half)


def find_quantities(tokens: Sequence[Token]) -> list[tuple[int, int, Token]]:
    """The start, end and token of runs such as "$ 1.2 million" and "twenty one days"."""
    found = []
    end = 0
    padded = [*tokens, _NOTHING, _NOTHING, _NOTHING, _NOTHING]
    for start in [i for i, token in enumerate(tokens) if token.numeric]:
        if start >= end:
            token, end = _read_quantity(padded, start)
            found.append((start, end, token))
    return found


def _read_quantity(tokens: Sequence[Token], at: int) -> tuple[Token, int]:
    first, second = tokens[at], tokens[at + 1]
    if first.surface == "i":  # a numeral only after a name: "Elizabeth I"
        return (quantity(1.0) if tokens[at - 1].capital else first), at + 1
    if second.surface in ("am", "pm") and first.key.replace(":", "", 1).isdecimal():
        hour, _, minute = first.key.partition(":")
        return clock(int(hour), int(minute or 0), second.surface), at + 2
    if first.surface == "one" and _is_pronoun(tokens, at):
        return Token("one", FILLER, "one"), at + 1
    if first.value is not None:
        value, end = _read_number(tokens, at)
        return _read_unit(value, tokens, end)
    if second.value is None or ":" in first.key:
        return first, at + 1
    value, end = _read_number(tokens, at + 1)
    if first.surface in CURRENCY_SIGNS:
        if tokens[end].surface == "m":
            value, end = value * 1e6, end + 1
        return quantity(value, first.surface), end
    if tokens[at - 1].value is not None:  # "5 minus 3" subtracts
        return first, at + 1
    return _read_unit(-value, tokens, end)


def _is_pronoun(tokens: Sequence[Token], at: int) -> bool:
    """As in "one of them" and "the tall one"."""
    if tokens[at].capital or tokens[at + 1].part == CONTENT:
        return False
    return tokens[at + 1].key == "of" or tokens[at - 1].part in (CONTENT, NEGATOR)


def _read_number(tokens: Sequence[Token], at: int) -> tuple[float, int]:
    """The value that starts at `at`, with any words that continue it, and where it ends."""
    total, value = 0.0, tokens[at].value or 0.0
    while True:
        last, at = tokens[at].surface, at + 1
        word, following = tokens[at].surface, tokens[at + 1].surface
        if word in SCALES:
            value = (value or 1) * SCALES[word]
            if SCALES[word] >= 1000 or not word.isascii():
                total, value = total + value, 0.0
        elif word in CARDINALS and (last in SCALES or CARDINALS.get(last, 0) >= 20):
            value += CARDINALS[word]
        elif word == "and" and last in SCALES and following in CARDINALS:
            value, at = value + CARDINALS[following], at + 1
        elif (word, following, tokens[at + 2].surface) == ("and", "a", "half"):
            value, at = value + 0.5, at + 2
        elif last in CARDINALS and value < 10 and word.removesuffix("s") in FRACTIONS:
            return value / FRACTIONS[word.removesuffix("s")], at + 1
        elif last.isdecimal() and "/" in word:
            return value + (tokens[at].value or 0), at + 1
        else:
            return total + value, at


def _read_unit(value: float, tokens: Sequence[Token], at: int) -> tuple[Token, int]:
    word, following = tokens[at].surface, tokens[at + 1].surface
    if (word, following) == ("per", "cent"):
        return quantity(value, "%"), at + 2
    if word in CURRENCY_SIGNS and tokens[at + 1].value is not None:  # "two $10 bills"
        return quantity(value), at
    if word in ("mile", "miles") and (following, tokens[at + 2].surface) == ("per", "hour"):
        return quantity(value, "mph"), at + 3
    if (
        word in ("°", "degree", "degrees", "a", "an")
        and following in UNITS
        and (len(word) > 2 or word == "°" or value == 0.5)
    ):
        return quantity(value, following), at + 2
    return (quantity(value, word), at + 1) if word in UNITS else (quantity(value), at)
