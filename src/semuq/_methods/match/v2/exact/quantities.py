"""Read an amount: a number with its sign, currency and unit, a range or a ratio."""

import re

from semuq._methods.match.v2.exact.lexicon import Unit, lexicon
from semuq._methods.match.v2.exact.numerals import Numeral, read_numeral, times, with_half
from semuq._methods.match.v2.exact.values import Value, amount_key, version_key

_NO_UNIT = Unit("", 1)
_FOOT = Unit("m", 0.3048)
_FEET = re.compile(r"['′’] ?\d\d?[\"″”]")
_INCHES = re.compile(r"[\"″”]| ?in\b")
_MINUS = (
    r"(?<![\w)%°-])[-−–]|\b(?i:minus|negative|moins|menos|минус|overdrawn by) |[负負]|零下|マイナス"
)
# What stands before the digits. It is matched at the end of a short window.
_BEFORE = re.compile(
    rf"(?P<minus>{_MINUS})?(?:(?P<money>\b[A-Z]{{1,2}}[$¥]|\b[A-Z]{{3}}|\bRs\.?|[$€£¥₹₩₽₺₪₫₴₱฿￥%]|百分之)"
    r"[ \xa0]?(?P<inner>[-−])?)?\Z"
)
_MAY_PRECEDE = frozenset("-−–$€£¥₹₩₽₺₪₫₴₱฿￥%之负負下ス \xa0.DRPYFs")
_BELOW_ZERO = re.compile(r" (?:below (?:zero|freezing)|overdrawn|in the red|BCE?)\b")
_ROUGHLY = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some|circa|ca\.|etwa|rund|environ"
    r"|aproximadamente|cerca de|unos|около) |[~≈约約] ?)\W{0,3}\Z"
)
_SUFFIX = re.compile(r"(?:[kKMB]|(?P<money>[mbT]|MM| [MB]))(?![\w/²³])")
_SUFFIXES = {"k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}
_BEFORE_UNIT = re.compile(r"\*{0,2}(?: de | d['’]|\. (?=Euro|руб|[€$])| of an? |[ \xa0\u202f-])?")
_PER = re.compile(r" ?/ ?| (?:per|an?|each|every|pro|par|por|al|im|в) ")
_SQUARED = re.compile(r"²|\^2| squared")
_ORDINAL = re.compile(r"(?:st|nd|rd|th|[ºª]|er|ème|e)\b|[个個人名位次回本件台只岁歳層层号倍명개번]")
_AND = re.compile(r"(?:,(?= \w+ (?:min|sec|day|month|hour)))? (?:and |und |et |y )?|")
_OUT_OF = re.compile(r" (?:out of|in) (?:every )?")
_TO = re.compile(r" ?[-–—~〜～至到] ?| (?:to|bis|à|a|до|through) |( and | und | et | y | e )")
_BETWEEN = re.compile(r"(?i)\b(?:between|zwischen|entre) \W?\Z")
_RATIO = re.compile(r" ?[:：∶比] ?|/| parts? (?:\w+ ){0,3}?(?:to|for every|per) ")
_NAME_BEFORE = re.compile(r"(?:\b[A-Z][\w+#]*|\b[a-z][A-Z]+) \Z")
_NOT_A_NAME = re.compile(r"(?i)\b(?:about|around|roughly|approximately|exactly|only|just|is) \Z")


def read_quantity(text: str, at: int, floor: int = 0) -> Value | None:
    """The amount whose number starts at `at`. Its sign or currency may go back to `floor`."""
    first = _read_amount(text, at, floor)
    if first is None or first.start == first.end:
        return None
    if (ratio := _RATIO.match(text, first.end)) and not first.unit:
        terms = [first]
        while ratio and len(terms) < 6 and (term := _read_amount(text, ratio.end(), ratio.end())):
            terms.append(term)
            ratio = _RATIO.match(text, term.end)
        if len(terms) > 1 and not text.startswith(": ", first.end):
            return _ratio(terms)
    if share := _share(text, first):
        return share
    to = _TO.match(text, first.end)
    if to and (not to[1] or _BETWEEN.search(text, max(first.start - 11, 0), first.start)):
        digits = to.end() + (text[to.end() : to.end() + 1] in ("$", "€", "£", "-", "−"))
        if second := _read_amount(text, digits, to.end()):
            return _range(first, second, spaced=to[0] == " - ") or first
    return _as_version(text, first)


def amount_value(start: int, numeral: Numeral, unit: Unit = _NO_UNIT, per: float = 1) -> Value:
    def in_base_units(number: float) -> tuple[float]:
        return (
            number if unit[1:] == (1, 0) and per == 1 else number * unit.size / per + unit.zero,
        )

    parts = in_base_units(numeral.value)
    return Value(
        start,
        numeral.end,
        "number",
        f"{amount_key(parts[0])} {unit.dimension}".rstrip(),
        parts,
        in_base_units(numeral.other) if numeral.other else (),
        numeral.value,
        unit.dimension,
        unit.size,
        numeral.step,
        rounded=0 < numeral.step < 1 and abs(numeral.value) >= 100 * numeral.step,
        digits=numeral.digits,
    )


def whole_number(digits: str) -> Value:
    step = 10.0 ** (len(digits) - len(digits.rstrip("0")))
    return amount_value(0, Numeral(int(digits), len(digits), step, None, digits))


def _read_amount(text: str, at: int, floor: int) -> Value | None:
    if (numeral := read_numeral(text, at)) is None:
        return None
    start, sign, money = _read_prefix(text, at, floor)
    if (suffix := _SUFFIX.match(text, numeral.end)) and (money or not suffix["money"]):
        numeral = times(numeral, _SUFFIXES[suffix[0][-1].lower()], suffix.end())
    scaled = not numeral.digits and not text[at].isalpha() and abs(numeral.value) >= 10**6
    unit, per, end = _read_unit(text, numeral.end, money)
    if numeral.doubtful and end == numeral.end and len(text.strip(" \n*.。!")) > end - at:
        return None
    if unit.dimension:
        numeral = with_half(text, numeral._replace(end=end))
        numeral = _with_smaller_units(text, numeral, unit) if per == 1 else numeral
        end = numeral.end
    if below := _BELOW_ZERO.match(text, end):
        sign, end = -1, below.end()
    if sign < 0:
        numeral = times(numeral, -1, end)
    value = amount_value(start, numeral._replace(end=end), unit, per)
    if text[end - 1] == "年":  # a year of the calendar, or that many years
        value = value._replace(digits=f"{numeral.value:g}年")
    roughly = scaled or (numeral.step >= 1 and _ROUGHLY.search(text, max(start - 18, 0), start))
    if roughly or text[at].isalpha():
        return value._replace(rounded=bool(roughly), spelled=text[at].isalpha())
    return value


def _read_prefix(text: str, at: int, floor: int) -> tuple[int, int, Unit | None]:
    """Where the amount starts, its sign, and the currency written before it."""
    if at <= floor or text[at - 1] not in _MAY_PRECEDE:
        return at, 1, None
    before = _BEFORE.search(text, max(at - 16, floor), at)
    assert before is not None
    money = None
    if before["money"]:
        symbol = lexicon().symbols.at(before["money"].replace("百分之", "%"), 0)
        if symbol is None or symbol[0].size not in (1, 0.01):
            return at, 1, None
        money = symbol[0]
    return before.start(), -1 if before["minus"] or before["inner"] else 1, money


def _unit_at(text: str, at: int) -> tuple[Unit, int] | None:
    words = lexicon()
    symbol, name = words.symbols.at(text, at), words.units.at(text, at)
    found = name if name and (not symbol or name[1] > symbol[1]) else symbol
    if found and (squared := _SQUARED.match(text, found[1])):
        return Unit(f"{found[0].dimension}**2", found[0].size ** 2), squared.end()
    return found


def _read_unit(text: str, at: int, money: Unit | None) -> tuple[Unit, float, int]:
    """The unit, the size of the unit that it is "per", and where they end."""
    gap = _BEFORE_UNIT.match(text, at)
    assert gap is not None
    found = (_FOOT, at + 1) if _FEET.match(text, at) else _unit_at(text, gap.end())
    if found and text[found[1] - 1] in "$€£" and text[found[1] : found[1] + 1].isdigit():
        found = None  # "two $10 bills"
    if money and not (found and found[0].dimension.isupper() and len(found[0].dimension) == 3):
        found = money, at
    if not found:
        return _NO_UNIT, 1, counted.end() if (counted := _ORDINAL.match(text, at)) else at
    unit, end = found
    if (per := _PER.match(text, end)) and (under := _unit_at(text, per.end())):
        return Unit(f"{unit.dimension}/{under[0].dimension}", unit.size), under[0].size, under[1]
    return unit, 1, end


def _with_smaller_units(text: str, numeral: Numeral, unit: Unit) -> Numeral:
    """Add the minutes of "2 hours and 15 minutes"."""
    size = unit.size
    while (gap := _AND.match(text, numeral.end)) and (more := read_numeral(text, gap.end())):
        smaller, per, end = _read_unit(text, more.end, None)
        if unit == _FOOT and (inches := _INCHES.match(text, more.end)):
            smaller, end = Unit("m", _FOOT.size / 12), inches.end()
        if size == 3600 and unit.dimension == "s" and smaller == Unit("m", 1):  # "2h 15m"
            smaller = Unit("s", 60)
        if smaller.dimension != unit.dimension or per != 1 or more.value * smaller.size >= size:
            break
        if smaller.size >= size:
            break
        share, size = smaller.size / unit.size, smaller.size
        numeral = Numeral(numeral.value + more.value * share, end, more.step * share)
    return numeral


def _share(text: str, part: Value) -> Value | None:
    """One in four, but not "5 in 2019"."""
    joint = None if part.unit else _OUT_OF.match(text, part.end)
    whole = joint and read_numeral(text, joint.end())
    if not whole or not 0 < (part.number or 0) <= whole.value or 1000 < whole.value < 2200:
        return None
    return amount_value(part.start, Numeral(part.parts[0] / whole.value, whole.end, 0))


def _ratio(terms: list[Value]) -> Value:
    numbers = tuple(term.number or 0 for term in terms)
    key = ":".join(map(amount_key, numbers))
    return Value(terms[0].start, terms[-1].end, "ratio", key, numbers, numbers)


def _range(low: Value, high: Value, spaced: bool) -> Value | None:
    """The first end takes the unit and scale of the second: "5 to 10 million", "1939-45"."""
    assert low.number is not None and high.number is not None
    if low.unit and low.unit not in (high.unit or low.unit, high.unit.partition("/")[0]):
        return None
    first, last = low.number, high.number
    if (len(low.digits), len(high.digits)) == (4, 2) and low.digits.isdecimal():
        last += first // 100 * 100
    elif low.digits and not high.digits and not high.spelled:
        while first * 1000 <= last and first > 0:
            first *= 1000
    per = high.parts[0] / high.number / high.size if "/" in high.unit and high.number else 1
    ends = (
        first * per * (low.size if low.unit else high.size),
        last * per * (high.size if high.unit else low.size),
    )
    if ends[0] >= ends[1]:  # a score or a ratio, unless it is a subtraction or a fall
        return None if spaced or low.unit or high.unit or first > 999 else _ratio([low, high])
    unit = high.unit or low.unit
    key = f"{amount_key(ends[0])} to {amount_key(ends[1])} {unit}".rstrip()
    return Value(low.start, high.end, "range", key, ends, (first, last), unit=unit)


def _as_version(text: str, value: Value) -> Value:
    """Python 3.10 is not Python 3.1."""
    if value.unit or not value.digits.endswith("0") or value.digits.count(".") != 1:
        return value
    window = max(value.start - 30, 0), value.start
    if _NAME_BEFORE.search(text, *window) and not _NOT_A_NAME.search(text, *window):
        return Value(value.start, value.end, "version", version_key(value.digits))
    return value
