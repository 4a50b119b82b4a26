"""What a cell holds: a printed list, a verdict, or text that a spreadsheet must not run."""

import ast
import json
import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from semuq._errors import InputError
from semuq._files.values import as_json

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')"""
    r"|(?P<dropped>,\s*dtype=[^)]*)"
    r"|(?P<open>(?:np\.\w+|array)?\(|[\[{])"
    r"|(?P<close>[)\]}])"
    r"|(?P<joint>[,:])"
    r"|(?P<word>[^\s,:()\[\]{}'\"]+|\S)",
    re.DOTALL,
)
_NUMBER = re.compile(r"[-+]?(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WORDS = {"None": "None", "nan": "None", "<NA>": "None", "np.True_": "True", "np.False_": "False"}
_WORDS |= {"True": "True", "False": "False"}
_QUOTED_LIST = re.compile(r"""\s*\[\s*(["'{\]]|np\.)""")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

# TRUE and FALSE as spreadsheets write them in their languages, then yes and no.
_TRUE = (
    "true t wahr vrai verdadero vero verdadeiro waar sant sand sann tosi prawda pravda igaz doğru "
    "истина істина αληθες αληθές yes y ja oui sí si sim да 是 はい ✓ ✔ ✅"
)
_FALSE = (
    "false f falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş "
    "yanlış ложь хибність ψευδες ψευδές no n nein non não nee nej нет 否 いいえ ✗ ✘ ❌"
)
_VERDICTS = {word.casefold(): words is _TRUE for words in (_TRUE, _FALSE) for word in words.split()}
# These speak of the answer, whichever way the column's name points.
_VERDICT_WORDS = dict.fromkeys(("correct", "right", "pass", "passed"), True)
_VERDICT_WORDS |= dict.fromkeys(("incorrect", "wrong", "fail", "failed"), False)
_NO_VERDICT = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-", "<na>")


def parse_printed(cell: str, name: str, *, numbers_as_text: bool = False) -> Any:
    """A list or mapping as JSON, Python or NumPy prints it. None for a blank cell.

    With `numbers_as_text` 007 stays as it is, unless the list holds JSON objects.
    """
    value = _parse(cell.strip(), name, numbers_as_text)
    has_objects = numbers_as_text and isinstance(value, list) and dict in map(type, value)
    return _parse(cell.strip(), name, False) if has_objects else value


def _parse(cell: str, name: str, numbers_as_text: bool) -> Any:
    if not cell:
        return None
    number = str if numbers_as_text else None
    if cell[0] in "[({":
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=number, parse_float=number, strict=False)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            source = _as_python(cell, numbers_as_text)
            with warnings.catch_warnings(action="ignore"):  # an unknown escape, as in '\d'
                return ast.literal_eval(source)
    shortened = ' NumPy has left items out ("...").' if re.search(r"\s\.\.\.,?\s", cell) else ""
    raise InputError(f'{name!r} must be a list such as ["a", "b"], not {cell!r:.60}.{shortened}')


def _as_python(cell: str, numbers_as_text: bool) -> str:
    """NumPy prints no commas, and Python would join ['Oslo' 'Bergen'] into one text."""
    source: list[str] = []
    after_value, end = False, 0
    for token in _TOKEN.finditer(cell):
        kind, text = token.lastgroup, token[0]
        if kind == "dropped":
            continue
        if after_value and kind in ("text", "word", "open"):
            if token.start() == end:
                raise ValueError("a stray quote")
            source.append(",")
        if kind == "word":
            if text not in _WORDS and not _NUMBER.fullmatch(text):
                raise ValueError("text without quotes")
            text = _WORDS.get(text) or (repr(text) if numbers_as_text else text)
        source.append(text[-1] if kind == "open" else text.replace("\n", r"\n"))
        after_value, end = kind in ("text", "word", "close"), token.end()
    return "".join(source)


def list_or_text(value: Any) -> Any:
    """A printed list of texts or messages as that list. Other text, such as [0, 1], stays."""
    if isinstance(value, str) and _QUOTED_LIST.match(value):
        with suppress(InputError):
            return parse_printed(value, "", numbers_as_text=True)
    return value


def cell_text(value: Any) -> Any:
    """A number as it was typed: pandas makes 1912.0 of 1912 when its column has a gap."""
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return str(value) if isinstance(value, int) else value


def parse_verdict(value: Any, role: str, name: str) -> bool | None:
    """Whether the answer is correct, from a column with the role `correct` or `wrong`."""
    word = str(value).strip().casefold()
    if _NUMBER.fullmatch(number := word.replace(",", ".")) and float(number) in (0, 1):
        word = "true" if float(number) else "false"
    if word in _VERDICTS:
        return _VERDICTS[word] == (role == "correct")
    if word in _VERDICT_WORDS:
        return _VERDICT_WORDS[word]
    if word in _NO_VERDICT:
        return None
    raise InputError(
        f"{name!r} must be true or false (1 or 0, yes or no, pass or fail), not {value!r:.40}"
    )


def parse_gold(value: Any, name: str) -> list[str]:
    """The accepted answers."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(InputError):
            printed = parse_printed(value, name, numbers_as_text=True)
            value = printed if isinstance(printed, dict) and "ground_truth" in printed else value
    if isinstance(value, Mapping) and "ground_truth" in value:  # verl's `reward_model`
        value = value["ground_truth"]
    value = list_or_text(value)
    if isinstance(value, dict) or (isinstance(value, list) and dict in map(type, value)):
        return [as_json(value)]  # a JSON answer, or a message with tool calls
    items = [cell_text(item) for item in (value if isinstance(value, list | tuple) else [value])]
    if any(isinstance(item, Mapping | list | tuple) for item in items):
        raise InputError(f"{name!r} must be text or a list of texts, not {value!r:.60}")
    return [str(item) for item in items if item is not None and str(item).strip()]


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run when it opens a CSV file."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard_formula(text: str) -> str:
    """Undo `guard_formula`."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
