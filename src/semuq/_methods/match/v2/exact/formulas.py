"""Find the formulas in a text, in LaTeX or plain, and give each its value."""

import math
import re
from functools import lru_cache

from semuq._methods.match.v2.exact.expressions import FUNCTIONS, Unreadable
from semuq._methods.match.v2.exact.forms import normal_forms, spelling
from semuq._methods.match.v2.exact.notation import plain_notation
from semuq._methods.match.v2.exact.numerals import VULGAR, Numeral
from semuq._methods.match.v2.exact.quantities import amount_value, read_quantity
from semuq._methods.match.v2.exact.values import Value

LONGEST = 400  # characters of a formula; a longer one is compared as it is written

_BRACED = (
    r"(?:[^{}]|\{(?>(?:[^{}]|\{(?>(?:[^{}]|\{(?>(?:[^{}]|\{[^{}]{0,99}+\}){0,99})\})"
    r"{0,99})\}){0,199})\})"
)
BOXED = re.compile(rf"\\(?:boxed|fbox) ?\{{((?>{_BRACED}{{1,{LONGEST}}}))\}}")
NO_SOLUTION = re.compile(
    r"(?i)\bno (?:real )?(?:solution|root)s?\b|\bsolution set is empty|\bempty set|∅"
)
_DELIMITED = re.compile(
    rf"\$\$([^$]{{1,{LONGEST}}}+)\$\$|\\\[(.{{1,{LONGEST}}}?)\\\]|\\\((.{{1,{LONGEST}}}?)\\\)"
    rf"|(?<![\\\w])\$(?=\S)((?>(?:[^$\n\\]|\\.){{1,{LONGEST}}}))(?<=[^\s(*/=+-])\$(?!\d)"
    rf"|{BOXED.pattern}",
    re.DOTALL,
)
_SIGN = re.compile(r"[=^<>≤≥±√π+∞!\\⁰¹²³⁴-⁹ⁿˣ(\[{]|\*(?:pi|\*\d(?<=\w...))")
_ATOM = (
    rf"(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+(?:\.\d+)?|\\(?:[a-zA-Z]+|[{{}}])|(?:{'|'.join(FUNCTIONS)}|sqrt|pi)"
    rf"(?![a-z]{{2}})(?: (?=\w\b))?|(?!(?:so|is|of|to|in|or|if|be) )[a-zA-Z]{{1,2}}"
    rf"(?![a-zA-Z’]|'\w)|(?<=\^\d) (?=[a-z]\^)|_\w|[α-ω√∞⁰¹²³⁴-⁹⁻ⁿˣ{VULGAR}]|(?<=\]), ?(?=\[)"
    r"|[(\[{][-−]?|[)\]}]|,(?= ?[-−]?[\w∞./]{1,9}(?:, ?[-−]?[\w./]{1,9}){0,8}[)\]}]) ?[-−]?"
    rf"| (?=(?:{'|'.join(FUNCTIONS)})\b)|'(?=\()|!(?= ?[=/*)])|(?<=\d)!(?=\S)"
    r"|(?<=\^\w) (?=\((?=[^()]*[a-z])(?:[-+−^\d ²³]|[a-z](?![a-z])){3,40}\)))"
)
# Atomic groups, since before Python 3.11.5 a possessive repeat of a group can lose its place.
_TERM = rf"(?>{_ATOM}{{1,60}})"
_OPERATOR = r"(?: ?(?:<=|>=|[-+−=^<>≤≥≈±×·÷/∈∪]|\*(?!\*)) ?[-−±]?|\*\*(?=[\w(])|:(?=\w))"
_RUN = re.compile(rf"(?<![\w\\.$'’])[-−±]?{_TERM}(?>(?:{_OPERATOR}{_TERM}){{0,60}})(?!\w)")
_ALGEBRA = re.compile(
    r"[√π±\\]|sqrt|\*pi|\w\*\*\d|\d!|[\^⁰¹²³⁴-⁹ⁿˣ]|[(\[{][-−]?[\d∞][^()]*, ?[-−]?[\d∞]"
    r"|(?<![a-zA-Z])[a-zA-Z]\)? ?[=<>≤≥+]|[=<>≤≥+] ?[-−]?\d*[a-zA-Z](?![a-zA-Z])"
)
_SCIENTIFIC = re.compile(r"[-−]?(?:[\d.]+ ?[×x*·] ?)?10(?:\^[({]?[-−]?\d+[)}]?|[⁻⁰¹²³⁴-⁹]+)")
_UNIT_POWER = re.compile(r"\d*(?:[ckm]?m|ft|in|s|m/s)(?:\^[23]|[²³])")
_PRICES = re.compile(r"\d[^\\=^]*[a-zA-Z]{3}")


def find_formulas(text: str) -> list[Value]:
    values: list[Value] = []
    start = 0
    if "$" in text or "\\" in text:
        for found in _DELIMITED.finditer(text):
            group = found.lastindex or 0
            if not _PRICES.match(found[group]) or "\\" in found[0]:
                values += _plain_formulas(text, start, found.start())
                values.append(formula_value(found[group], *found.span(group)))
                start = found.end()
    return values + _plain_formulas(text, start, len(text))


def _plain_formulas(text: str, start: int, end: int) -> list[Value]:
    """Runs of symbols that are more than arithmetic, whose numbers count each by itself."""
    values = []
    while sign := _SIGN.search(text, start, end):
        line_end = text.find("\n", sign.end(), end) % (end + 1)
        line_start = max(start, text.rfind("\n", start, sign.start()), sign.start() - 80)
        if _ALGEBRA.search(text, max(sign.start() - 5, start), line_end):
            for run in _RUN.finditer(text, line_start, line_end):
                first, last = _balanced(text, *run.span())
                written = text[first:last]
                if _ALGEBRA.search(written) and not (
                    _SCIENTIFIC.fullmatch(written) or _UNIT_POWER.fullmatch(written)
                ):
                    values.append(formula_value(written, first, last))
        start = line_end
    return values


def _balanced(text: str, start: int, end: int) -> tuple[int, int]:
    """Leave out a bracket that belongs to the sentence."""
    run = text[start:end]
    surplus = sum(map(run.count, "([{")) - sum(map(run.count, ")]}"))
    return start + (surplus > 0 and run[0] in "(["), end - (surplus < 0 and run[-1] in ")]")


def formula_value(formula: str, start: int, end: int) -> Value:
    return _value(formula)._replace(start=start, end=end)


@lru_cache(maxsize=4096)
def _value(formula: str) -> Value:
    if len(formula) > LONGEST:
        return _as_written(formula)
    plain = NO_SOLUTION.sub("⦃⦄", plain_notation(formula))
    if amount := _amount(plain.rpartition("=")[2].strip("{} ") if "," not in plain else plain):
        return amount
    try:
        form, other = normal_forms(plain)
    except (Unreadable, RecursionError, ArithmeticError):
        return _as_written(plain)
    number = form[1] if form[0] == "value" and len(form) == 2 else None
    if isinstance(number, int | float) and math.isfinite(number):
        decimals = re.search(r"(?:^|[=≈{] ?)-?\d*\.(\d+)\}?$", plain)
        return amount_value(0, Numeral(number, 0, 10.0 ** -len(decimals[1]) if decimals else 0))
    return Value(0, 0, "formula", spelling(form), form, other)


def _amount(plain: str) -> Value | None:
    """A ratio, or a number with a unit that cannot be a variable: "50%", "$18.90", "5 cm"."""
    found = re.fullmatch(r"(-?\$?)[\d.,]+(?:[ :\d]+| ?[%°][ CF]*| [a-zA-Z/ ]{2,}(?:\^2)?)?", plain)
    amount = found and read_quantity(plain, found.end(1))
    is_whole = amount and amount.end == len(plain) and (amount.unit or amount.kind == "ratio")
    return amount if is_whole else None


def _as_written(formula: str) -> Value:
    key = re.sub(r"[\s{}]", "", formula)
    return Value(0, 0, "formula", key.casefold() if key.isalpha() else key, ("written", key))
