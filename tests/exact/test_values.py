"""Values that are written differently, and different values that look alike."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semuq._methods.match.v2.exact import final_results, find_values, rival_values, same_value

# Each line: ways to write one value, then after "≠" values that differ from it.
FAMILIES = """
1,000,000 | 1 000 000 | one million | 1e6 | 10^6 | 1.000.000 | 10 lakh | 100万 | ١٠٠٠٠٠٠ | 1M ≠ 100,000 | 1,000
1234.5 | 1,234.50 | 1.234,5 | 1 234,5 | 1'234.5 | ۱۲۳۴٫۵ ≠ 12345 | 1234.6
21 | twenty-one | einundzwanzig | vingt et un | veintiuno | двадцать один | 二十一 | इक्कीस | २१ ≠ twelve | 20
250 | two hundred and fifty | zweihundertfünfzig | doscientos cincuenta | deux cent cinquante | 二百五十 ≠ 205
2,500,000 | two and a half million | 2.5 million | two million five hundred thousand | 2,5 Millionen ≠ 25 million
-5 | −5 | minus five | negative 5 ≠ 5 | five
0.75 | 3/4 | ¾ | three quarters | 75% | .75 | zero point seven five ≠ 4/3 | 7.5
1/3 | 0.33 | 0.333 | one third ≠ 0.3 | 0.34
1.5 km | 1500 m | 1,500 metres | 1,5 Kilometer | 1.5公里 | 150000 cm | 1.5km ≠ 1.5 m | 1.5 miles | 15 km
5 mW | 5 milliwatts | 0.005 W ≠ 5 MW | 5 megawatts | 5 W
100 Mbps | 100 Mbit/s | 100 megabits per second ≠ 100 MB/s | 10 Mbps
500 mg | 0.5 g | half a gram | 500 milligrams | 500 мг ≠ 500 mcg | 500 g | 50 mg
26.2 miles | 42.2 km ≠ 26.2 km | 42.2 miles
100 °C | 212°F | 100 degrees Celsius | 373.15 K ≠ 100 °F | -100 °C
90 minutes | 1.5 hours | 1 hour 30 minutes | one and a half hours | an hour and a half | 1 h 30 min | 1h 30m | 1 h 30 ≠ 90 seconds | 61 minutes
two years | 24 months | dois anos | 2 Jahre | два года | 两年 | iki yıl | due anni ≠ two months | um ano | três anos
2 weeks | 14 days | a fortnight ≠ 2 days | 15 days
9.8 m/s² | 9.8 m/s^2 ≠ 9.8 m/s
30 minutes | media hora | eine halbe Stunde | une demi-heure ≠ 30 seconds
2500 | 两千五 | 二千五百 ≠ 两千零五
60 km/h | 60 kilometers per hour | 60 kph ≠ 60 mph | 60 m/s
5 ft 10 in | 70 inches | 178 cm | 5'10" ≠ 5 ft | 5 feet 11 inches
$1.5B | 1.5 billion dollars | USD 1,500 million | US$1.5bn ≠ $1.5M | €1.5B | -$1.5B
€12.50 | 12,50 € | EUR 12.5 | 12.50 euros ≠ $12.50 | €125 | €12.05
$10 a month | $10/month | 10 dollars per month | $10 ≠ $10 a year | $100 a month
96 zł | 96 złotych | PLN 96 ≠ 69 zł | 96 €
£5 | 5 pounds | GBP 5 ≠ 5 kg | $5
15% | 15 percent | fifteen per cent | 15 Prozent | %15 | 百分之十五 ≠ 1.5% | 50%
2,102,650 | 2.1 million | about 2,100,000 ≠ 2.2 million | 2,102,651
$19.99 | 19.99 dollars ≠ $20 | $19.90
9007199254740993 | 9,007,199,254,740,993 ≠ 9007199254740992
5-10 days | 5 to 10 days | between 5 and 10 days | five to ten days | 5–10 Tage ≠ 5-15 days | 5 to 10 weeks | 10 days
£45,000–£55,000 a year | £45–55K | £45k to £55k per year ≠ £45k–£55k a month | £45–55 | €45–55K
1939–1945 | 1939-45 | from 1939 to 1945 ≠ 1939-1944
$5 to $10 million | $5-10 million | 5 to 10 million dollars ≠ $5 to $10
2:1 | 2 to 1 | two parts resin to one ≠ 1:2 | 1 to 2 | 3:1
July 20, 1969 | 20 July 1969 | 1969-07-20 | 7/20/1969 | 20.07.1969 | 20 de julio de 1969 | 1969年7月20日 | 20 июля 1969 | the 20th of July, 1969 | July 1969 | 1969 ≠ July 21, 1969 | June 1969 | 1968
03/04/2025 | March 4, 2025 | 3/4/2025 | 3 April 2025 ≠ 04/03/2025 | May 3, 2025
3:30 pm | 15:30 | 3.30 p.m. | 15h30 | 15 h 30 | 下午3点半 | 3:30 ≠ 3:30 am | 3 pm | 03:30
noon | 12 pm | 12:00 ≠ midnight | 12 a.m.
Monday | Montag | 星期一 | 周一 | 月曜日 | lunes ≠ Tuesday | 星期二
v3.10 | version 3.10 | Python 3.10 | 3.10.0 | 3.10 ≠ v3.1 | 3.1.0 | 3.1 | Python 3.11
192.168.1.10 | 192.168.1.10 ≠ 192.168.1.1 | 192.168.10.1
AB-1234 | AB1234 | ab1234 ≠ AB-1243 | AC-1234 | 1234
1984 | nineteen eighty-four | 一九八四年 | 1984年 ≠ the 1980s
the 1990s | 1990's ≠ the 1980s | 1990 seconds
Henry VIII | Henry the Eighth ≠ Henry VII
25% | one in four | 1 out of 4 | a quarter ≠ 1 in 5 | a third
120/80 mmHg | 120/80 ≠ 90/60
March 2024 | 2024-03 | 03/2024 | 二〇二四年 ≠ 2024-04
July 4 | the fourth of July ≠ the fifth of July
half past three | 3:30 pm ≠ quarter to four
-5 °C | 5 degrees below zero ≠ 5 degrees
0.25 percentage points | 25 basis points ≠ 0.25%
555-123-4567 | (555) 123-4567 ≠ 555-123-4568
44 BC | 44 BCE ≠ 44 AD | 43 BC
3^{n-1} | 3^(n-1) | $\\frac{3^n}{3}$ ≠ 3^n-1 | 3^n
$\\frac{\\sqrt2}{2}$ | 1/√2 | sqrt(2)/2 | 0.707 ≠ √2 | $\\frac{\\sqrt3}{2}$
$(x+1)^2$ | x² + 2x + 1 | $1+2x+x^2$ ≠ x² + 1 | (x-1)^2
$\\sin^2 x$ | $1-\\cos^2 x$ | $(\\sin x)^2$ ≠ $\\sin x^2$ | $\\sin 2x$
$\\ln|x| + C$ | $\\ln |x|$ ≠ $\\ln x^2$ | $1/x$
$2^{64}-1$ | 18446744073709551615 ≠ $2^{64}$
$x<2$ | $(-\\infty, 2)$ | 2 > x ≠ x ≤ 2 | x > 2
$(0,9) \\cup (9,36)$ | $9<x<36 \\text{ or } 0<x<9$ ≠ $(0,36)$
$y = 2x + 3$ | 2x - y + 3 = 0 | $3+2x$ ≠ y = 2x - 3 | x = 2y + 3
$\\begin{pmatrix} 1/2 \\\\ 3 \\end{pmatrix}$ | $(0.5, 3)$ ≠ $(3, 0.5)$
$1 \\pm \\sqrt{19}$ | $\\{1-\\sqrt{19}, 1+\\sqrt{19}\\}$ ≠ $1+\\sqrt{19}$
e^x (x^2 + 2x) | (x² + 2x)eˣ | $2xe^x + x^2e^x$ ≠ e^x | e^x (x^2 - 2x)
$[5, \\infty)$ | $\\{x \\in \\mathbb{R} \\mid x \\geq 5\\}$ ≠ $\\{x : x > 5\\}$
$3^{100} \\equiv 4 \\pmod 7$ | 4 ≠ 7
(6, -3, 1) | [6, -3, 1] ≠ [6, 3, 1]
$6-5i$ | $-5i+6$ ≠ $6+5i$
"""  # noqa: E501


def pairs():
    for line in FAMILIES.strip().splitlines():
        same, different = (side.split(" | ") for side in line.split(" ≠ "))
        yield from ((same[0], other, True) for other in same[1:])
        yield from ((same[0], other, False) for other in different)


def only(text):
    [value] = find_values(text)
    return value


def test_families():
    wrong = [
        (a, b, [value.key for value in find_values(b)])
        for a, b, expected in pairs()
        if len(find_values(b)) != 1
        or not same_value(only(a), only(b)) == same_value(only(b), only(a)) == expected
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("It costs $5 and then $10, on 3 May 2024.", ["$5", "$10", "3 May 2024"]),
        ("1. Mix 2 cups\n2. Bake at 180 °C", ["2 cups", "180 °C"]),
        ("The fire was due to a tie, once on May Day.", []),
        ("There are 5 in the box.", ["5"]),
        ("40 × 25 = 1,000", ["40", "25", "1,000"]),
        ("Primes: 2,3,5 and 7", ["2", "3", "5", "7"]),
        ("这是一般的情况", []),
        ("So $x^2$ grows (as does n + 1).", ["x^2", "n + 1"]),
        ("COVID-19 spread in mid-2020.", ["COVID-19", "2020"]),
    ],
)
def test_spans(text, spans):
    assert [text[value.start : value.end] for value in find_values(text)] == spans


def test_the_question_tells_a_version_from_a_decimal():
    assert same_value(only("3.10"), only("3.1"))
    a, b = (find_values(text, "Which version added it?")[0] for text in ("3.10", "3.1"))
    assert not same_value(a, b)


def test_rivals_are_of_one_sort():
    assert rival_values(only("5 kg"), only("6 lb"))
    assert rival_values(only("$5"), only("€5"))
    assert rival_values(only("1969"), only("May 1970"))
    assert not rival_values(only("5 kg"), only("6 km"))
    assert not rival_values(only("5 kg"), only("5000 g"))


PIECES = [
    *"0 1 7 12 000 1969 9999999999 . , : / - − ^ ! % $ € ( ) [ ] { } = < ± | _".split(),
    *"\\ x e ½ ² 万 十 一 〇 两 点 年 半 II km per pm July v İ".split(),
    *r"\frac \sqrt \boxed{ \infty \log \binom sin half million one point to".split(),
    *[" ", " ", " ", "\n", " and ", "answer is ", "**", "٣", "°C", "A", "B"],
]


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=2, max_size=2)
)
def test_any_text_gives_ordered_values_that_compare_alike_both_ways(texts):
    first, second = map(find_values, texts)
    edges = [edge for value in first for edge in (value.start, value.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(texts[0]) for edge in edges)
    results = [value for value in final_results("Solve $x$.", texts) or () if value]
    for a in first + results:
        assert same_value(a, a)
        assert all(same_value(a, b) == same_value(b, a) for b in second)
