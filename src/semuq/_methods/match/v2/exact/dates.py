"""Read a date, a day of the week or a time of day."""

import re

from semuq._methods.match.v2.exact.lexicon import lexicon
from semuq._methods.match.v2.exact.numerals import read_numeral
from semuq._methods.match.v2.exact.values import Value

Date = tuple[int | None, int | None, int | None]

_YEAR_FIRST = re.compile(
    r"(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)(?!\.?\d)(?:T(?=\d))?"
    r"|[年년] ?(?:(\d\d?) ?[月월](?: ?(\d\d?) ?[日号일])?)?)"
    r"|(\d\d?)[月월] ?(?:(\d\d?)[日号일])?"
)
_YEAR_LAST = re.compile(r"(\d\d?)(?:([-/.])(\d\d?)\2(\d{4})|/(\d\d?)/(\d\d))(?![./-]?\d)")
_MONTH_OF_YEAR = re.compile(r"(?:(20\d\d)-(0[1-9]|1[0-2])|([01]?\d)/(19\d\d|20\d\d))(?![-/\d])")
_DECADE = re.compile(r"((?:1\d|20)\d0)['’]?s\b")
_DAY_BEFORE = re.compile(r"(\d\d?)(?:st|nd|rd|th|er|[.º])?(?: of | de |[ -])")
_DAY_AFTER = re.compile(r"\.? (?:the )?(\d\d?)(?:st|nd|rd|th)?\b(?![:.,]?\d)")
_YEAR_AFTER = re.compile(r"\.?(?:,? (?:of |del? )?|-)(\d{4})(?!\d)")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:(?:[:：]|(?:\.(?=\d\d ?(?:[aApP]\.?[mM]|Uhr))|h| h ))(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d))?(?![\d:]| ?m\b| ?min))?"
    r"(?: ?(?P<half>[aApP])(?:\.[mM]\.|\.?[mM]\b)|(?P<word> Uhr| o['’]clock|[点時시](?![间間간\d]))"
    r"(?P<past>半)?)?(?: (?:in the|at) (?P<period>morning|afternoon|evening|night))?"
)
_AFTERNOON = re.compile(r"(?:下午|晚上|午後|오후) ?\Z")
_PAST_OR_TO = re.compile(r"(?i)(half past|quarter past|quarter to) ")
_NAMED_TIME = re.compile(r"(?i)(?:12 )?(noon|midday|midnight)\b")


def read_date(text: str, at: int) -> Value | None:
    if not text[at].isdecimal():
        return _in_words(text, at)
    if found := _YEAR_FIRST.match(text, at):
        year, month, day = (
            found[1],
            found[3] or found[5] or found[7],
            found[4] or found[6] or found[8],
        )
        return _date(at, found.end(), (_int(year), _int(month), _int(day)))
    if found := _MONTH_OF_YEAR.match(text, at):
        return _date(at, found.end(), (int(found[1] or found[4]), int(found[2] or found[3]), None))
    if found := _DECADE.match(text, at):
        return Value(at, found.end(), "date", f"{found[1]}s", (None,), unit="decade")
    if found := _YEAR_LAST.match(text, at):
        first, second = int(found[1]), int(found[3] or found[5])
        full_year = int(found[4] or 0) or (int(found[6] or 0) + 50) % 100 + 1950
        readings = [(full_year, second, first), (full_year, first, second)]
        if found[2] != ".":  # dots are European; with slashes, models put the month first
            readings.reverse()
        return _date(at, found.end(), *readings)
    found = _DAY_BEFORE.match(text, at)
    return found and _day_first(text, at, int(found[1]), found.end())


def _day_first(text: str, start: int, day: int, month_at: int) -> Value | None:
    if (named := lexicon().months.at(text, month_at)) is None:
        return None
    month, end = named
    if year := _YEAR_AFTER.match(text, end):
        return _date(start, year.end(), (int(year[1]), month, day))
    return None if text[month_at:end] == "may" else _date(start, end, (None, month, day))


def read_time(text: str, at: int) -> Value | None:
    if named := _NAMED_TIME.match(text, at):
        return _time(at, named.end(), 0 if named[1].lower() == "midnight" else 720)
    if (part := _PAST_OR_TO.match(text, at)) and (hours := read_numeral(text, part.end())):
        offset = {"half past": 30, "quarter past": 15, "quarter to": -15}[part[1].lower()]
        return _time(at, hours.end, hours.value % 12 * 60 + offset, either_half=True)
    found = _CLOCK.match(text, at)
    if not found or found.end() == found.end("hour") or int(found["hour"]) > 24:
        return None
    hour = int(found["hour"])
    minutes = int(found["minute"] or 0) + int(found["second"] or 0) / 60 + 30 * bool(found["past"])
    half = found["half"] or found["period"] or ""
    if half in ("a", "A", "morning"):
        hour %= 12
    elif half or _AFTERNOON.search(text, max(at - 3, 0), at):
        hour = hour % 12 + 12
    elif 0 < hour < 12 and not found["hour"].startswith("0"):
        return _time(at, found.end(), hour * 60 + minutes, either_half=True)
    return _time(at, found.end(), hour % 24 * 60 + minutes)


def _time(start: int, end: int, minutes: float, either_half: bool = False) -> Value:
    key = f"{minutes // 60:02.0f}:{minutes % 60:02g}"
    return Value(start, end, "time", key, (minutes,), (minutes + 720,) if either_half else ())


def _in_words(text: str, at: int) -> Value | None:
    words = lexicon()
    if weekday := words.weekdays.at(text, at):
        return Value(at, weekday[1], "date", f"weekday {weekday[0]}", (None,), unit="weekday")
    spelled = words.numbers.at(text, at)  # "the fourth of July"
    if spelled and text.startswith(" of ", spelled[1]):
        return _day_first(text, at, int(spelled[0][0]), spelled[1] + 4)
    if (named := words.months.at(text, at)) is None:
        return None
    month, end = named
    day = _DAY_AFTER.match(text, end) if text[at].isupper() else None
    year = _YEAR_AFTER.match(text, day.end() if day else end)
    if (last := year or day) is None:
        return None
    return _date(at, last.end(), (_int(year and year[1]), month, _int(day and day[1])))


def _date(start: int, end: int, *readings: Date) -> Value | None:
    valid = [date for date in readings if (date[1] or 1) <= 12 and (date[2] or 1) <= 31]
    if not valid:
        return None
    key = "-".join("?" if part is None else f"{part:02}" for part in valid[0])
    return Value(start, end, "date", key, valid[0], valid[1] if len(valid) > 1 else ())


def _int(digits: str | None) -> int | None:
    return int(digits) if digits else None
