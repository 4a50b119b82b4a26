"""Read one number, in digits of any script or in words."""

import re
import unicodedata
from typing import NamedTuple

from semuq._methods.match.v2.exact.lexicon import LETTER, lexicon

HAN_DIGITS = "〇零一二两兩三四五六七八九"
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ−ˣ", "0123456789-+n-x")
VULGAR = "¼-¾⅐-⅞"

_UNITS_IN_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMANS = {"x" * (n // 10) + _UNITS_IN_ROMAN[n % 10]: n for n in range(2, 30) if n not in (5, 10)}
PERIODS = frozenset("minute hour day week fortnight month year decade century".split())
ARTICLE = re.compile(rf"\b[Aa]n?(?= (?:{'|'.join(sorted(PERIODS))})\b)")

_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8}
_HAN_SCALES |= {"億": 10**8, "兆": 10**12, "백": 100, "천": 1000, "만": 10**4, "억": 10**8}
_HAN_AS_DIGITS = str.maketrans(f"{HAN_DIGITS}点", "0012223456789.", ",")
_HAN_PART = re.compile(rf"\d+(?:[.,]\d+)?|[{HAN_DIGITS}]+(?:点[{HAN_DIGITS}]+)?|\S")
_HAN = re.compile(
    rf"(?:(?:\d{{1,9}}(?:[.,]\d{{1,4}})?|[{HAN_DIGITS}]{{1,2}}(?:点[{HAN_DIGITS}]{{1,4}})?|(?=十))"
    rf"(?:(?!千[米克瓦卡]|兆[瓦帕赫字])[{''.join(_HAN_SCALES)}]){{1,3}}"
    rf"(?: (?=\d+[천만억]))?){{1,8}}"
    rf"(?:\d{{1,4}}|[{HAN_DIGITS}]{{1,2}})?|[{HAN_DIGITS}]{{1,12}}"
)
_DIGITS = re.compile(
    r"(?P<digits>[1-9]\d{0,2}(?P<group>[,.'’ \u00a0\u202f\u2009٬])\d{3}(?:(?P=group)\d{3}){0,12}"
    r"(?!\d)(?:(?!(?P=group))[.,٫]\d{1,30})?"
    r"|\d\d?(?:,\d\d){1,8},\d{3}(?!\d)(?:\.\d{1,30})?"  # lakhs and crores
    r"|\d{1,60}(?:[.٫]\d{1,30}|(?<!\d,\d),\d{1,30}(?!,?\d))?|\.\d{1,30})"
    r"(?:[eE](?P<e>[-+−]?\d\d?)(?!\d)"
    r"|(?P<times> ?[×x*·] ?10)?(?:\^[({]?(?P<power>[-+−]?\d\d?)(?![\d.]\d)[)}]?"
    r"|(?P<raised>[⁻⁺]?[⁰¹²³⁴-⁹]{1,2})))?"
)
_FRACTION = re.compile(
    rf"(?:(\d{{1,9}})[ -]?)??"
    rf"(?:(?<!\d)(\d{{1,12}})[/⁄]([1-9]\d{{0,11}})(?![\d/]|[.,]\d)|([{VULGAR}]))"
)
_DECIMAL_COMMA_LANGUAGE = re.compile(
    r"[À-ÖØ-öø-ӿ]|\b(?:de[rns]?|das|und|ist|sind|es|l[ae]s?|est|el|una?|por|di|il|het|een|en|og"
    r"|och|jest|yang|etwa|Euro|Gramm|Meter)\b"
)
_ENGLISH = re.compile(r"\b(?:[Tt]he|is|of|and|was|are|about|to)\b")
_BETWEEN = re.compile(r"[ -](?:(?:and|y|e|et|und|ve|și) |و ?)?")
_AND_A_HALF = re.compile(r" (?:and (?:a|one)[ -]half|y medi[oa]|et demie?|e me(?:i|zz)[oa])\b|半")
_DENOMINATORS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5}
_DENOMINATORS |= {"sixth": 6, "seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
_OVER = re.compile(rf"[ -]({'|'.join(_DENOMINATORS)})s?\b")
_PART = re.compile(r"(?i)(half)(?: an?\b)?|(?<=\ba )(quarter|third)(?: of an?\b|(?= of|\W*\Z))")
_ROMAN = re.compile(r"X{0,2}(?:IX|IV|V?I{0,3})\b(?<=[IVX]{2})")
_POINT = re.compile(r" point(?= )")
_WORD_GOES_ON = re.compile(LETTER)


class Numeral(NamedTuple):
    value: float
    end: int
    step: float = 1
    """Its last digit that is not zero; 0 for a fraction, which is exact."""
    other: float | None = None
    """The value if "1.500" or "1,500" is written by the other convention."""
    digits: str = ""
    doubtful: bool = False
    """A word that is a number only before a unit, as German "ein" and Italian "due"."""


def read_numeral(text: str, at: int) -> Numeral | None:
    """The number that starts at `at`, with any words such as "million" after it."""
    first = text[at : at + 1]
    if not text.isascii() and (han := _HAN.match(text, at)):
        value = _han_value(han[0])
        return Numeral(value, han.end(), _step(value), doubtful=len(han[0]) == 1)
    if first.isalpha():
        return _in_words(text, at)
    numeral = _fraction(text, at) or _in_digits(text, at)
    return numeral and _scaled(text, numeral)


def with_half(text: str, numeral: Numeral) -> Numeral:
    half = _AND_A_HALF.match(text, numeral.end)
    return Numeral(numeral.value + 0.5, half.end(), 0.1) if half else numeral


def times(numeral: Numeral, factor: float, end: int) -> Numeral:
    other = numeral.other and _tidy(numeral.other * factor)
    return Numeral(_tidy(numeral.value * factor), end, numeral.step * abs(factor), other)


def _tidy(value: float) -> float:
    """1.1 million is 1,100,000, not a hair more."""
    return float(f"{value:.15g}") if isinstance(value, float) else value


def _step(value: float) -> float:
    if isinstance(value, int) and value % 10:
        return 1
    mantissa, _, exponent = f"{value:.14e}".partition("e")
    return 10.0 ** (int(exponent) - len(mantissa.rstrip("0")) + 2)


def _fraction(text: str, at: int) -> Numeral | None:
    if not (found := _FRACTION.match(text, at)):
        return None
    whole, top, bottom, vulgar = found.groups()
    part = unicodedata.numeric(vulgar) if vulgar else int(top) / int(bottom)
    is_pair = not vulgar and 40 <= int(bottom) < int(top) < 260  # as a blood pressure is
    if is_pair or (whole and part >= 1):
        return None
    return Numeral(int(whole or 0) + part, found.end(), 0)


def _in_digits(text: str, at: int) -> Numeral | None:
    if not (found := _DIGITS.match(text, at)):
        return None
    digits, group = found["digits"], found["group"] or ""
    other = None
    if digits.isdecimal():
        value: float = int(digits)
    elif group in (",", ".") and digits.replace(group, "", 1).isdecimal():
        grouped, decimal = int(digits.replace(group, "")), float(digits.replace(",", "."))
        if _DECIMAL_COMMA_LANGUAGE.search(near := text[max(at - 99, 0) : at + 99]) and not (
            _ENGLISH.search(near)
        ):
            value, other = (grouped, decimal) if group == "." else (decimal, grouped)
        else:
            value, other = (decimal, grouped) if group == "." else (grouped, None)
    else:
        plain = digits.replace(group or "," * (digits.count(",") > 1), "")
        value = int(plain) if plain.isdecimal() else float(re.sub("[,٫]", ".", plain))
    numeral = Numeral(value, found.end(), _step(value), other, digits)
    if not (power := found["e"] or found["power"] or found["raised"]):
        return numeral
    exponent = int(power.translate(SUPERSCRIPTS))
    if found["e"] or found["times"]:
        return times(numeral, 10**exponent, found.end())
    if not 0 < value < 1000 or (found["raised"] and len(digits) > 2):  # "in 1969¹" is a footnote
        return numeral
    return Numeral(value**exponent, found.end(), 0)


def _scaled(text: str, numeral: Numeral) -> Numeral:
    for _ in range(3):
        scale = lexicon().scales.at(text, numeral.end + text.startswith((" ", "\xa0"), numeral.end))
        if scale is None or text[scale[1] - 1] in _HAN_SCALES:
            break
        numeral = times(numeral, *scale)
    return numeral


def _han_value(written: str) -> float:
    total = section = digit = 0.0
    scale = 1
    for part in _HAN_PART.findall(written):
        if part not in _HAN_SCALES:
            digit = float(part.translate(_HAN_AS_DIGITS))
            continue
        scale = _HAN_SCALES[part]
        if scale < 10**4:
            section += (digit or 1) * scale
        elif total < scale:
            total, section = ((total + section + digit) or 1) * scale, 0
        else:
            total, section = total + (section + digit) * scale, 0
        digit = 0
    if written[-1] in HAN_DIGITS and written[-2:-1] in _HAN_SCALES:  # 两千五 is 2,500
        digit *= scale / 10
    return _tidy(total + section + digit)


def _in_words(text: str, at: int) -> Numeral | None:
    words = lexicon()
    if part := _PART.match(text, at):
        value = 1 / _DENOMINATORS[(part[1] or part[2]).lower()]
        ended = not _WORD_GOES_ON.match(text, part.end())
        return _scaled(text, Numeral(value, part.end(), 0)) if ended else None
    if (roman := _ROMAN.match(text, at)) and roman[0].lower() in ROMANS:
        return Numeral(ROMANS[roman[0].lower()], roman.end())
    if article := ARTICLE.match(text, at):
        return Numeral(1, article.end())
    if first := words.numbers.at(text, at):
        (value, doubtful), end = first
    elif scale := words.scales.at(text, at):
        value, end, doubtful = *scale, False
    else:
        return None
    numeral = _continued(text, value, end)
    if numeral.end > end:
        return numeral
    year = 12 < value <= 20 and text.startswith(" ", end) and words.numbers.at(text, end + 1)
    if year and 10 <= year[0][0] < 100:  # "nineteen eighty-four"
        return Numeral(value * 100 + year[0][0], year[1])
    if value < 10 and (over := _OVER.match(text, end)):
        return Numeral(value / _DENOMINATORS[over[1]], over.end(), 0)
    return numeral._replace(doubtful=doubtful)


def _continued(text: str, value: float, end: int) -> Numeral:
    """Go on through "two hundred and five thousand", "two point five" and "one and a half"."""
    words = lexicon()
    total: float = 0
    while (gap := _BETWEEN.match(text, end)) and total + value < 10**18:
        if half := _AND_A_HALF.match(text, end):
            value, end = value + 0.5, half.end()
        elif (point := _POINT.match(text, end)) and words.numbers.at(text, point.end() + 1):
            place, end = 1.0, point.end()
            while (digit := words.numbers.at(text, end + 1)) and text[end] == " ":
                place /= 10
                value, end = value + digit[0][0] * place, digit[1]
        elif (scale := words.scales.at(text, end + 1)) and (value or total < scale[0]):
            value, total = (total + value, 0) if total < scale[0] > 100 else (value, total)
            value, end = value * scale[0], scale[1]
            if scale[0] >= 1000:
                total, value = total + value, 0
        elif (more := words.numbers.at(text, gap.end())) and (
            total + value >= 100 and more[0][0] < _step(total + value)
        ):
            value, end = value + more[0][0], more[1]
        else:
            break
    value = _tidy(total + value)
    return Numeral(value, end, _step(value))
