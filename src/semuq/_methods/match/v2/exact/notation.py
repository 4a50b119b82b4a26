"""Bring LaTeX and Unicode mathematics to one plain notation."""

import re
import unicodedata

from semuq._methods.match.v2.exact.expressions import FUNCTIONS
from semuq._methods.match.v2.exact.numerals import SUPERSCRIPTS, VULGAR

_GREEK = "alpha beta gamma delta epsilon theta mu pi rho sigma tau phi psi omega".split()
_SPELLINGS = {
    "": "left right big Big bigl bigr displaystyle boxed fbox",
    " ": "quad qquad",
    "*": "cdot times ast",
    "/": "div",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "≠": "ne neq",
    "<": "lt",
    ">": "gt",
    "=": "equiv",
    "≈": "approx",
    "±": "pm",
    "∞": "infty",
    "∈": "in",
    "∪": "cup",
    "√": "sqrt",
    "λ": "lambda",
    "|": "lvert rvert vert mid",
    "(": "langle",
    ")": "rangle",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "⦃⦄": "emptyset varnothing",
    "⇒": "implies Rightarrow iff Leftrightarrow Longrightarrow therefore",
    "\\frac": "dfrac tfrac cfrac",
    "\\binom": "dbinom tbinom",
}
_COMMANDS = {name: plain for plain, names in _SPELLINGS.items() for name in names.split()}
_COMMANDS |= {name: unicodedata.lookup(f"GREEK SMALL LETTER {name.upper()}") for name in _GREEK}
_COMMANDS |= {name: f" {name}" for name in FUNCTIONS}
_COMMANDS |= {"{": "⦃", "}": "⦄", "%": "%", "$": "$", "*": "*", "!": "", "\\": "\\\\"}
_COMMANDS |= dict.fromkeys(",;: ", " ")
_SYMBOLS = str.maketrans("−–×·⋅÷⩽⩾⟨⟩~\n&", "--***/≤≥()  &")
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{3})", ","),
        (r"\^ ?\{?\\circ\}?", "°"),
        (r"\\(?:text\w*|mbox|math(?:rm|bf|it)|operatorname) ?\{([^{}]*)\}", r" \1"),
        (r"(?<![a-z\\])(sqrt|pi)(?![a-z])", r"\\\1"),
        (r"(?<=\d) (\d+)/(\d+)", r"\\frac{\1}{\2}"),
        (r"(?<=\d) factorial", "!"),
        (r"(?<=[\d)]) x (?=[\d(])", "*"),
        (r"(?<=\S)\*\*(?=\S)", "^"),
        (r" ?\\pmod ?(?:\{\w+\}|\w+)", ""),
        (r"<=", "≤"),
        (r">=", "≥"),
        (r"\+/-", "±"),
    )
]
_COMMAND = re.compile(r"\\([a-zA-Z]+|.)")
_RAISED = re.compile("[⁰¹²³⁴-⁹⁻⁺ⁿˣ]+")
_VULGAR = re.compile(f"[{VULGAR}]")


def plain_notation(formula: str) -> str:
    """Sets come out in ⦃⦄, since braces also group."""
    for pattern, plain in _REWRITES:
        formula = pattern.sub(plain, formula)
    formula = _COMMAND.sub(lambda found: _COMMANDS.get(found[1], found[0]), formula)
    if not formula.isascii():
        formula = _RAISED.sub(lambda found: f"^{{{found[0].translate(SUPERSCRIPTS)}}}", formula)
        formula = _VULGAR.sub(lambda found: _fraction(found[0]), formula)
    return " ".join(formula.translate(_SYMBOLS).split()).strip(" .,;")


def _fraction(vulgar: str) -> str:
    top, bottom = unicodedata.normalize("NFKC", vulgar).split("⁄")
    return f"\\frac{{{top}}}{{{bottom}}}"
