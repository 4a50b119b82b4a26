"""Number words and units of measure."""


def _numbered(words: str, start: int, step: int = 1) -> dict[str, float]:
    return {
        word: start + step * i for i, same in enumerate(words.split()) for word in same.split("/")
    }


CARDINALS = (
    _numbered("zero one/once two/twice three four five six seven eight nine ten eleven twelve", 0)
    | _numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13)
    | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
    | _numbered("一 二/两 三 四 五 六 七 八 九", 1)
)
ORDINALS = (
    _numbered("first second/ii third/iii fourth/iv fifth sixth/vi seventh/vii eighth/viii", 1)
    | _numbered("ninth/ix tenth eleventh twelfth/xii thirteenth/xiii fourteenth/xiv", 9)
    | _numbered("fifteenth/xv sixteenth/xvi seventeenth eighteenth nineteenth twentieth", 15)
)
SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6}
SCALES |= {"billion": 1e9, "bn": 1e9, "trillion": 1e12}
SCALES |= {"十": 10, "百": 1e2, "千": 1e3, "万": 1e4, "億": 1e8, "亿": 1e8}
FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
CURRENCY_SIGNS = frozenset("$€£¥₹")

# Base unit -> size in that unit -> spellings. Only exact conversions are listed.
_UNITS: dict[str, dict[float, str]] = {
    "": {0.01: "% percent pct"},
    "m": {
        1e-9: "nm nanometre nanometer",
        1e-3: "mm millimetre millimeter",
        1e-2: "cm centimetre centimeter",
        1: "m metre meter",
        1e3: "km kilometre kilometer",
        0.0254: "inch inches",
        0.3048: "ft foot feet",
        0.9144: "yd yard",
        1609.344: "mi mile",
    },
    "g": {
        1e-6: "mcg μg microgram",
        1e-3: "mg milligram",
        1: "g gram",
        1e3: "kg kilo kilogram",
        1e6: "tonne ton",
        28.349523125: "oz ounce",
        453.59237: "lb pound",
    },
    "l": {1e-3: "ml millilitre milliliter", 1: "l litre liter", 3.785411784: "gal gallon"},
    "tsp": {1: "tsp teaspoon", 3: "tbsp tablespoon", 48: "cup"},
    "s": {
        1e-3: "ms millisecond",
        1: "sec second",
        60: "min minute",
        3600: "h hr hour",
        86400: "day",
        604800: "wk week",
    },
    "month": {1: "month", 12: "yr year", 120: "decade"},
    "byte": {
        1: "byte",
        1e3: "kb kilobyte",
        1e6: "mb megabyte",
        1e9: "gb gigabyte",
        1e12: "tb terabyte",
    },
    "hz": {1: "hz hertz", 1e3: "khz kilohertz", 1e6: "mhz megahertz", 1e9: "ghz gigahertz"},
    "w": {1: "w watt", 1e3: "kw kilowatt", 1e6: "mw megawatt"},
    "v": {1: "v volt"},
    "mph": {1: "mph"},
    "celsius": {1: "c celsius centigrade"},
    "fahrenheit": {1: "f fahrenheit"},
    "kelvin": {1: "kelvin"},
    "dollar": {1: "$ usd dollar", 0.01: "cent"},
    "euro": {1: "€ eur euro"},
    "pound": {1: "£ gbp"},
    "yen": {1: "¥ jpy yen"},
    "rupee": {1: "₹ inr rupee"},
}
UNITS = {
    spelling + plural: (base, size)
    for base, sizes in _UNITS.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
    for plural in ("", "s")[: 1 + (len(spelling) > 1)]
}
