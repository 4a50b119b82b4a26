"""Write the words and symbols by which match@2 reads numbers, units, money and dates.

    pip install babel pint unicode-rbnf
    python training/lexicon.py

Spellings come from Unicode CLDR (through Babel and unicode-rbnf) and the sizes of units from Pint.
They are written out once, since those libraries take a second to load and a version's scores must
not move with their releases. Nothing here is random.
"""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import pint
from babel import Locale
from huggingface_hub import hf_hub_download
from unicode_rbnf import FormatPurpose, RbnfEngine

TARGET = Path(__file__).parents[1] / "src/semuq/_methods/match/v2/exact/lexicon.json"
# Where two languages share a spelling, the earlier one has it.
LANGUAGES = (
    "en en_GB de es fr pt it nl pl ru uk tr sv da nb cs el ro hu fi id vi ar he fa hi th "
    "zh zh_Hant ja ko"
).split()
BY_CHARACTER = ("zh", "zh_Hant", "ja", "ko", "th")
CURRENCIES = (
    "USD EUR GBP JPY CNY INR CHF CAD AUD NZD SGD HKD KRW RUB BRL MXN PLN TRY SEK NOK DKK CZK HUF "
    "RON UAH ILS AED SAR EGP ZAR NGN IDR THB VND PHP TWD"
).split()
MEASURES = (
    "length area volume mass duration speed digital energy power electric frequency pressure "
    "temperature"
).split()
PREFIXED = "m g s l L W Wh V A Ah Hz J N Pa Ω F eV mol cal bar Gy Sv".split()
PLAIN = (
    "h min ft yd mi lb oz mph kph psi atm rpm hp ha gal tsp tbsp K °C °F dB cc kt dL dl cl cL cm "
    "hPa t B kB MB GB TB PB KiB MiB GiB TiB bit kbit Mbit Gbit ppm mmHg m² km² cm² ft² m³ cm³"
).split()
# What people type, and CLDR leaves out.
INFORMAL = {
    "kg": "kilo kilos kgs Kg KG кг кило 公斤 キロ",
    "km": "kms Km KM км",
    "lb": "lbs",
    "ug": "mcg ug",
    "s": "sec secs",
    "min": "mins",
    "hour": "hr hrs",
    "day": "tagen 日間",
    "week": "wk wks",
    "fortnight": "fortnight",
    "month": "mo monaten ヶ月 ヵ月 カ月",
    "year": "yr yrs jahren 年間",
    "kB": "KB kb",
    "MB": "mb",
    "GB": "gb",
    "kbit": "Kb",
    "Mbit": "Mb",
    "Gbit": "Gb",
    "kbit/s": "kbps Kbps",
    "Mbit/s": "Mbps",
    "Gbit/s": "Gbps",
    "tonne": "tonne tonnes ton tons",
    "degC": "℃ celsius centigrade degrees_c degrees_centigrade °_C",
    "degF": "℉ fahrenheit degrees_f °_F",
    "ft²": "sq_ft",
    "km²": "sq_km km2 km^2",
    "m²": "m2 m^2",
    "cm²": "cm2 cm^2",
    "m³": "m3 m^3",
    "cm³": "cm3 cm^3",
}
INFORMAL_MONEY = {"USD": "$ US$ bucks", "JPY": "¥", "CNY": "元 块 RMB yuan", "INR": "Rs Rs."}
INFORMAL_MONEY |= {"KRW": "원", "RUB": "руб", "BRL": "reais", "PLN": "złotych złote", "TRY": "TL"}
INFORMAL_NUMBERS = {"twice": 2, "anderthalb": 1.5, "eineinhalb": 1.5, "डेढ़": 1.5, "ढाई": 2.5}
INFORMAL_NUMBERS |= {"полтора": 1.5, "полторы": 1.5, "półtora": 1.5, "anderhalf": 1.5}
HALVES = "halb halbe halbes halben media medio demi demie meia meio mezza mezzo yarım pół".split()
INFORMAL_SCALES = {"dozen": 12, "hundred": 100, "bn": 10**9, "mn": 10**6, "mio": 10**6}
INFORMAL_SCALES |= {"mrd": 10**9, "млн": 10**6, "млрд": 10**9, "тыс": 1000, "mln": 10**6}
INFORMAL_SCALES |= {"lakh": 10**5, "lakhs": 10**5, "crore": 10**7, "crores": 10**7, "सौ": 100}
INFORMAL_SCALES |= {"ratus": 100, "yüz": 100, "trăm": 100, "हजार": 1000}

UNITS = pint.UnitRegistry()


@cache
def common_english() -> frozenset[str]:
    """BERT's vocabulary is in order of frequency."""
    path = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "vocab.txt")
    return frozenset(Path(path).read_text("utf-8").split("\n")[:20_000])


def misleads(word: str, language: str) -> bool:
    """Danish "fire" (4) and French "an" (year) would be found all over English text."""
    return not language.startswith("en") and word.isascii() and word in common_english()


def tidy(spelling: str) -> str:
    plain = re.sub(r"\{0\}|[\u200e\u200f]", "", spelling).replace("İ", "i").replace("-", " ")
    return " ".join(plain.lower().split())


def spellings(language: str) -> Iterator[tuple[str, float]]:
    engine = RbnfEngine.for_language("no" if language == "nb" else language)
    rounded = [*range(100, 1000, 10), *range(1000, 10_000, 100), *range(10_000, 100_001, 5000)]
    for number in [*range(100), *rounded]:
        spelled = engine.format_number(number)
        inflected = number <= 20 or (number < 100 and number % 10 == 0)
        for text in sorted(spelled.text_by_ruleset.values()) if inflected else [spelled.text]:
            composed = number >= 100 and " " in tidy(text) and "cent" not in text.split()[-1]
            if not composed and not re.search(r"\d", text):
                yield tidy(text), number
        if language == "fr" and spelled.text.endswith("cents"):
            yield tidy(spelled.text[:-1]), number
        if language == "de" and 2 <= number <= 12:
            yield f"{spelled.text}einhalb", number + 0.5
        if language == "en" and 0 < number < 100:
            yield tidy(engine.format_number(number, FormatPurpose.ORDINAL).text), number


def numbers() -> dict[str, list[object]]:
    """Spelling -> value, and whether it is a number only before a unit or by itself."""
    found: dict[str, list[object]] = {w: [n, False] for w, n in INFORMAL_NUMBERS.items()}
    found |= {word: [0.5, True] for word in HALVES}
    for language in LANGUAGES:
        if language not in (*BY_CHARACTER, "en_GB"):
            for word, value in spellings(language):
                slight = value == 1 or len(word) < 4 or misleads(word, language)
                found.setdefault(word, [value, language != "en" and slight])
    return found


def scales() -> dict[str, int]:
    found = dict(INFORMAL_SCALES)
    for language in LANGUAGES:
        for patterns in Locale.parse(language).compact_decimal_formats["long"].values():
            for size, pattern in patterns.items():
                word = tidy(pattern.pattern.replace("0", "").replace("'", ""))
                if word and pattern.pattern.count("0") == 1 and not misleads(word, language):
                    found.setdefault(word, int(size))
    return found


def measure(unit: str) -> list[object]:
    """The dimension, the size and the zero of a unit, in SI base units."""
    zero, one = (UNITS.Quantity(n, unit).to_base_units() for n in (0, 1))
    size = float(f"{one.magnitude - zero.magnitude:.15g}")
    size = 5 / 9 if math.isclose(size, 5 / 9) else 1.0 if math.isclose(size, 1) else size
    return [f"{one.units:~C}" or unit, size, round(zero.magnitude, 12)]


@cache
def cldr_measure(unit: str) -> list[object] | None:
    kind, _, name = unit.partition("-")
    if special := {"percent": ["%", 0.01, 0], "degree": ["°", 1, 0]}.get(name):
        return special
    name = name.replace("decade", "decayear")  # Pint's decade is a ratio
    if kind in MEASURES and name not in ("point", "pinch", "drop", "quarter", "ton", "generic"):
        name = re.sub(r"(square|cubic)-", r"\1 ", name).replace("-per-", "/").replace("-", "_")
        with suppress(pint.PintError):
            return measure(name)
    return None


def unit_names() -> Iterator[tuple[str, list[object]]]:
    for language in LANGUAGES:
        for unit, lengths in Locale.parse(language)._data["unit_patterns"].items():
            if size := cldr_measure(unit):
                # Latin abbreviations are the international symbols, or else too easily misread.
                short = [p for p in lengths.get("short", {}).values() if min(tidy(p) or "a") > "ͯ"]
                for pattern in [*lengths.get("long", {}).values(), *short]:
                    if pattern.startswith("{0}") and not misleads(tidy(pattern), language):
                        yield tidy(pattern), size


def currency_names() -> Iterator[tuple[str, list[object]]]:
    for language in LANGUAGES:
        locale = Locale.parse(language)
        names = {
            code: [tidy(name) for name in (locale.currencies.get(code, code), *plural.values())]
            for code in CURRENCIES
            for plural in [locale._data["currency_names_plural"].get(code, {})]
        }
        noun = 0 if names["CAD"][0].split()[0] == names["AUD"][0].split()[0] else -1
        for code, forms in names.items():
            for word in [*forms, *(form.split()[noun] for form in forms)]:
                if word not in (code.lower(), "real", "won") and not misleads(word, language):
                    yield word, [code, 1, 0]


def symbols() -> dict[str, list[object]]:
    """Spellings in which case matters."""
    found = {"%": ["%", 0.01, 0], "％": ["%", 0.01, 0], "٪": ["%", 0.01, 0], "°": ["°", 1, 0]}
    for symbol in [*PLAIN, *(p + unit for p in ["", *"pnµmkMGT"] for unit in PREFIXED)]:
        if symbol not in ("pm", "F", "Ms", "Ah"):
            found[symbol] = found[symbol.replace("µ", "μ")] = measure(symbol)
    for code, written in INFORMAL_MONEY.items():
        found |= {symbol: [code, 1, 0] for symbol in written.split()}
    for code in CURRENCIES:
        found[code] = [code, 1, 0]
        for locale in map(Locale.parse, LANGUAGES):
            symbol = locale.currency_symbols.get(code, code)
            if not symbol.isascii() or "$" in symbol:
                found.setdefault(symbol.strip("\u200f"), [code, 1, 0])
    return found


def units() -> dict[str, object]:
    cased = symbols()
    names = {"per cent": ["%", 0.01, 0], "cent": ["USD", 0.01, 0], "cents": ["USD", 0.01, 0]}
    for plural in ("", "s"):
        names[f"percentage point{plural}"] = ["point", 1, 0]
        names[f"basis point{plural}"] = ["point", 0.01, 0]
    for unit, written in INFORMAL.items():
        for word in written.split():
            table = names if word.islower() and len(word) > 2 else cased
            table[word.replace("_", " ")] = measure(unit)
    for word, size in [*unit_names(), *currency_names()]:
        shortest = 3 if word.isascii() else 1 if word >= "\u3000" or word in "мглч" else 2
        if len(word) >= shortest and word[0].isalpha():
            names.setdefault(word, size)
    sizes = sorted({tuple(size) for size in [*cased.values(), *names.values()]})
    return {
        "sizes": sizes,
        "symbols": {word: sizes.index(tuple(size)) for word, size in cased.items()},
        "units": {word: sizes.index(tuple(size)) for word, size in names.items()},
    }


def calendar(field: str) -> dict[str, int]:
    found = {"sept": 9} if field == "months" else {}
    for language in LANGUAGES:
        short = (field, language) in (("months", "en"), ("days", "zh"), ("days", "zh_Hant"))
        for context in getattr(Locale.parse(language), field).values():
            for width in ("wide", "abbreviated")[: 1 + short]:
                for number, name in context[width].items():
                    word = tidy(name)
                    if not re.search(r"\d|月$", word) and (
                        field == "months" or not misleads(word, language)
                    ):
                        found.setdefault(word, number)
    return found


def main() -> None:
    lexicon = {"numbers": numbers(), "scales": scales(), **units()}
    lexicon |= {"months": calendar("months"), "weekdays": calendar("days")}
    text = json.dumps(lexicon, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    TARGET.write_text(text + "\n", "utf-8")
    print({name: len(table) for name, table in lexicon.items()})


if __name__ == "__main__":
    main()
