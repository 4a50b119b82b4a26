"""The normal form of a result: a value, an equation, a point, an interval or a set of them."""

import math
import re
from fractions import Fraction
from itertools import pairwise
from typing import Any

from semuq._methods.match.v2.exact.expressions import Number, Points, Unreadable, evaluate
from semuq._methods.match.v2.exact.values import alike

# A tag, then numbers or further forms.
Form = tuple[Any, ...]

_LIST = re.compile(r"(?:[,;∪] ?)?\b(?:and|or)\b|[,;∪]")
_EQUALS = re.compile("[=∈]")
_ORDER = re.compile("([<>≤≥])")
_MIRRORED = str.maketrans("<>≤≥", "><≥≤")
_NAME = re.compile(r"[^\W\d_πei](?:_\{?\w+\}?)?")
_LABEL = re.compile(rf"{_NAME.pattern}'*(?: ?\([^()]*\))?|.*[a-zA-Z]{{3}}.*|(?:d\w/)?d\w|[A-Z]+")
_MATRIX = re.compile(r"\\begin\{[pb]?matrix\}(.*)\\end\{[pb]?matrix\}")
_THOUSANDS = re.compile(r"(?<![\d,.(\[⦃])\d{1,3}(?:,\d{3})+(?![\d,)\]⦄])")
_TRAILER = re.compile(
    r"°|\$|(?<=[\d})π]) +(?!(?:and|or)\b)[a-zA-Z ]{2,}(?:\^\{?\d\}?)?$| ?\+ ?C$|(?<=[\d})]) ?\+ ?c$"
)
_SET_BUILDER = re.compile(r"⦃ ?[a-z](?: ?∈[^|:]*)? ?[|:]([^⦄]*)⦄")
_FUNCTION = re.compile("sin|cos|tan|cot|sec|csc|log|ln|exp")


def normal_forms(formula: str) -> tuple[Form, Form]:
    """The form of a formula in plain notation, and a second reading of it or ().

    "y = 2x + 3" gives a value for y, and is also an equation.
    """
    formula = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), formula.rpartition("⇒")[2])
    formula = _SET_BUILDER.sub(r"\1", formula)
    formula = _TRAILER.sub(lambda found: found[0] * bool(_FUNCTION.search(found[0])), formula)
    items = _split(_ungrouped(formula), _LIST)
    if len(items) == 1 and "±" not in _split(items[0], _EQUALS)[-1]:
        return _statement(items[0])
    names = [_split(item, _EQUALS)[0] for item in items]
    if len(set(names)) == len(items) > 1 and all(map(_NAME.fullmatch, names)):
        named = sorted(zip(names, items, strict=True))
        if "=" in formula and len({name[0] for name in names}) > 1:
            return ("()", *(_statement(item)[0] for _, item in named)), ()
    return _set(items), ()


def _split(formula: str, separator: re.Pattern[str]) -> list[str]:
    """Split outside brackets. A separator that is a group stays in the list."""
    parts, start = [], 0
    for found in separator.finditer(formula):
        before = formula[: found.start()]
        if sum(map(before.count, "([{⦃")) == sum(map(before.count, ")]}⦄")):
            parts += [formula[start : found.start()].strip(), *found.groups()]
            start = found.end()
    return [*parts, formula[start:].strip()]


def _is_enclosed(formula: str, openers: str) -> bool:
    depth = 0
    for place, character in enumerate(formula):
        depth += (character in "([{⦃") - (character in ")]}⦄")
        if depth == 0:
            return place == len(formula) - 1 > 0 and formula[0] in openers
    return False


def _ungrouped(formula: str) -> str:
    formula = formula.strip()
    while _is_enclosed(formula, "{"):
        formula = formula[1:-1].strip()
    return formula


def _set(items: list[str]) -> Form:
    signed = [item.replace("±", sign) for item in items for sign in "+-"[: 1 + ("±" in item)]]
    members = {spelling(form): form for item in signed if item for form in _statement(item)[:1]}
    ordered = [members[key] for key in sorted(members)]
    return ordered[0] if len(ordered) == 1 else ("set", *ordered)


def _statement(formula: str) -> tuple[Form, Form]:
    exact, *rounded = _split(formula, re.compile("≈"))
    if rounded and (not exact or _LABEL.fullmatch(exact)):
        exact = rounded[0]
    *sides, right = _split(exact, _EQUALS)
    if not sides or not sides[-1]:
        return _term(right), ()
    left = sides[-1]
    if _NAME.fullmatch(right) and not re.search("[a-zA-Z]", left):
        left, right = right, left
    value = _term(right)
    try:
        equation = _equation(left, right)
    except Unreadable:
        return value, ()
    if _LABEL.fullmatch(left.replace("\\frac", "")) or len(sides) > 1:
        return value, equation if len(value) > 2 else ()
    return equation or value, ()


def _equation(left: str, right: str) -> Form:
    """The same for every multiple of the equation; () for a calculation or an identity."""
    a, b = evaluate(left), evaluate(right)
    if len(a) == 1 == len(b) or alike(_value(a), _value(b)):
        return ()
    gaps = [x - y for x, y in zip(a * (3 // len(a)), b * (3 // len(b)), strict=True)]
    return ("equation", *(_plain(gap / gaps[0]) for gap in gaps[1:])) if gaps[0] else ()


def _term(formula: str) -> Form:
    formula = _ungrouped(formula)
    if matrix := _MATRIX.fullmatch(formula):
        rows = [row.split("&") for row in matrix[1].split("\\\\") if row.strip()]
        cells = [("()", *map(_term, row)) if len(row) > 1 else _term(row[0]) for row in rows]
        return ("()", *cells)
    if formula.startswith("[[") and _is_enclosed(formula, "["):  # a matrix, row by row
        return _term(formula.replace("[", "(").replace("]", ")"))
    if _is_enclosed(formula, "([⦃"):
        items = _split(formula[1:-1], _LIST)
        if formula[0] == "⦃":
            return _set(items)
        if len(items) > 1:  # only the brackets of an interval matter
            return (formula[0] + formula[-1] if len(items) == 2 else "()", *map(_term, items))
    if len(items := _split(formula, _LIST)) > 1:
        return _set(items)
    if len(chain := _split(formula, _ORDER)) > 1:
        return _inequality(chain)
    if re.search(r"(?<![\\a-zA-Z])[a-zA-Z]{4}", _FUNCTION.sub(" ", formula)):
        raise Unreadable(formula)
    return _value(evaluate(formula))


def _inequality(chain: list[str]) -> Form:
    """An interval, where one variable stands between constants."""
    if chain[1] in ">≥":
        chain = [part.translate(_MIRRORED) for part in reversed(chain)]
    if len(chain) == 3 and _NAME.fullmatch(chain[0]):
        chain = ["-∞", "<", *chain]
    elif len(chain) == 3 and _NAME.fullmatch(chain[2]):
        chain = [*chain, "<", "∞"]
    if len(chain) == 5 and _NAME.fullmatch(chain[2]):
        brackets = "(["[chain[1] == "≤"] + ")]"[chain[3] == "≤"]
        return brackets, _term(chain[0]), _term(chain[4])
    gaps = (_term(f"({a})-({b})") for a, b in pairwise(chain[::2]))
    return ("".join(chain[1::2]), *gaps)


def _value(points: Points) -> Form:
    if len(points) == 1:
        return "value", _plain(points[0])
    first, second, negative = map(_plain, points)
    # Roots and logarithms of negative numbers break identities that hold where they are real.
    real = not isinstance(negative, complex) or isinstance(first, complex)
    if alike(first, second) and (not real or alike(first, negative)):
        return "value", first
    return "value", first, second, negative if real else None


def _plain(number: Number) -> int | float | complex:
    if isinstance(number, int | Fraction):
        return int(number) if number.denominator == 1 else float(number)
    if math.isinf(number.real):
        return float(number.real)
    real, imaginary = (part if abs(part) > 1e-13 else 0.0 for part in (number.real, number.imag))
    return complex(real, imaginary) if imaginary else float(real)


def spelling(form: Any) -> str:
    """A key that is equal for equal forms."""
    if isinstance(form, tuple):
        return f"<{' '.join(map(spelling, form))}>"
    whole = isinstance(form, int) and abs(form) > 10**9
    return f"{form:.10g}" if isinstance(form, int | float | complex) and not whole else str(form)
