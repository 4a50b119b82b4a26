"""A value found in a text, and when two of them are the same."""

import math
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "number", "range", "ratio", "date", "time", "version", "identifier", "formula", "choice",
    "literal",
]  # fmt: skip

_CONVERSION_ERROR = 0.03  # the most by which a rounded conversion may be off
_POUND = 0.45359237


class Value(NamedTuple):
    """`text[start:end]` and what it stands for. Equal keys mean the same value."""

    start: int
    end: int
    kind: Kind
    key: str
    parts: tuple[Any, ...] = ()
    """What is compared: an amount in base units, (year, month, day)... None matches anything."""
    other: tuple[Any, ...] = ()
    """A second reading of `parts`, as "3:00" and "04/05/2024" have."""
    number: float | None = None
    """The amount in its own unit."""
    unit: str = ""
    """The dimension, such as "m", "m/s" or "USD"."""
    size: float = 1
    """Of the unit as written, in base units, leaving out any "per month"."""
    step: float = 0
    """The last digit that is not zero, in the amount's own unit."""
    rounded: bool = False
    """Whether it may stand for any amount within half a step: "3.14", "about 300"."""
    spelled: bool = False
    digits: str = ""
    """As written, since 3.10 may be a version."""


def amount_key(amount: float) -> str:
    """Whole numbers keep every digit, and others lose the noise of floating point."""
    if isinstance(amount, int) and abs(amount) > 10**12:
        return f"{amount:x}h"
    return f"{amount + 0.0:.13g}"


def same_value(a: Value, b: Value) -> bool:
    """Whether both can be true of one thing: the same, or one a less exact form of the other."""
    if a.key == b.key:
        return True
    if a.kind > b.kind:
        a, b = b, a
    match a.kind, b.kind:
        case "number", "number":
            return _same_amount(a, b)
        case "number", "version":
            return not a.unit and version_key(a.digits) == b.key
        case "date", "number":
            return (not b.unit and a.parts[:1] == (b.number,)) or b.digits == f"{a.parts[0]}年"
        case "number", "time":
            return _same_time(a, b)
        case ("range", "range" | "ratio"):
            shorter, longer = sorted((a.unit, b.unit), key=len)
            return a.other == b.other and (not shorter or longer.startswith(f"{shorter}/"))
        case "ratio", "time":
            return bool(a.other == divmod(b.parts[0], 60))
        case "date", "date":
            shared = any(x and y for x, y in zip(a.parts, b.parts, strict=False))
            return shared and _either_reading(a, b)
        case ("time", "time") | ("formula", "formula"):
            return _either_reading(a, b)
        case "literal", "literal":  # a file's name agrees with its whole path
            shorter, longer = sorted((a.key, b.key), key=len)
            return longer.endswith((f"/{shorter}", f".{shorter}"))
    return False


def rival_values(a: Value, b: Value) -> bool:
    """Whether they are different values of one sort, so that one contradicts the other."""
    return _sort(a) == _sort(b) and not same_value(a, b)


def version_key(digits: str) -> str:
    while digits.endswith(".0"):
        digits = digits[:-2]
    return f"v{digits}"


def _sort(value: Value) -> tuple[str, str]:
    if value.kind == "number" and len(value.digits) == 4 and not value.unit:
        return ("date" if 1000 <= value.parts[0] < 2100 else "number"), ""
    is_money = value.unit[:3].isupper() and value.unit[:3].isalpha() and len(value.unit) > 2
    return ("number" if value.kind == "range" else value.kind), "money" if is_money else value.unit


def _either_reading(a: Value, b: Value) -> bool:
    """Two values that are ambiguous in the same way are taken to be written in the same way."""
    if alike(a.parts, b.parts):
        return True
    if a.other and b.other:
        return False
    return alike(a.other or a.parts, b.other or b.parts)


def alike(a: Any, b: Any) -> bool:
    """Equality of nested parts, up to the noise of floating point."""
    if a is None or b is None or a == b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(alike, a, b))
    if isinstance(a, str | tuple) or isinstance(b, str | tuple):
        return False
    inexact = not (isinstance(a, int) and isinstance(b, int))
    return inexact and bool(abs(a - b) <= 1e-11 * min(abs(a), abs(b)) < math.inf)


def _same_time(amount: Value, time: Value) -> bool:
    if amount.unit == "s":  # "1 h 30" may be a duration
        return bool(amount.parts[0] == 60 * time.parts[0])
    is_hour = not amount.unit and amount.number in range(25)
    return is_hour and bool(time.parts[0] % 720 == amount.parts[0] % 12 * 60)


def _same_amount(a: Value, b: Value) -> bool:
    assert a.number is not None and b.number is not None
    if a.unit == b.unit:
        return _either_reading(a, b) or _rounds_to(a, b) or _rounds_to(b, a)
    if len(a.unit) > len(b.unit):
        return _same_amount(b, a)
    if a.unit:  # "$10" and "$10 a month"; "5 pounds" and "£5"; "5 degrees" and "5 °C"
        pounds = {a.unit, b.unit} == {"GBP", "kg"} and alike(a.size * b.size, _POUND)
        lacks_rate = b.unit.startswith(f"{a.unit}/") and alike(a.parts[0], b.number * b.size)
        degrees = {a.unit, b.unit} == {"°", "K"}
        return lacks_rate or ((pounds or degrees) and a.number == b.number)
    bare = b._replace(unit="", parts=(b.number,), other=(), size=1)
    if b.unit == "°" and alike(a.number, math.radians(b.number)):
        return True
    if b.unit == "%":
        share = bare._replace(parts=b.parts, number=b.parts[0], step=b.step / 100)
        return _same_amount(a, bare) or _same_amount(a, share)
    return _same_amount(a, bare)


def _rounds_to(fine: Value, coarse: Value) -> bool:
    """Whether `coarse` is `fine` rounded, or converted and rounded."""
    target, amount = coarse.parts[0], fine.parts[0]
    ratio = max(fine.size, coarse.size) / min(fine.size, coarse.size)
    converted = not alike(ratio, float(round(ratio)))
    if not (converted or coarse.rounded or (fine.step == 0 and 0 < coarse.step < 0.1)):
        return False
    scale = coarse.size if coarse.unit == "K" or not coarse.number else target / coarse.number
    slack = abs(coarse.step * scale) / 2
    finer = converted or fine.step * fine.size < coarse.step * coarse.size
    return finer and bool(abs(amount - target) <= min(slack, _CONVERSION_ERROR * abs(target)))
