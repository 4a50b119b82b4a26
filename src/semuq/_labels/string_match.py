"""The string judge: does the answer hold an accepted answer?"""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from semuq._replies import ToolCall, read_reply

_THOUSANDS_OR_APOSTROPHE = re.compile(r"(?<=\d),(?=\d{3}\b)|['’]")
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_LATIN_ACCENT = re.compile(r"[\u0300-\u036f]")
# A number keeps its sign and decimals: 5 is neither -5 nor 3.5.
_WORD = re.compile(r"(?:(?<![\w-])-)?\d+(?:\.\d+)*|[^\s\d.-]+")
_ARTICLES = {"a", "an", "the"}
_LETTER_GOLD = re.compile(r"[(\[]?([A-Za-z])[.)\]]*")
_LETTER = r"(?<![\w'’])(?<!\w\.)([A-Za-z])(?![\w'’]|\.\w)"
_CHOSEN = re.compile(
    rf"^\W*{_LETTER}[.):\]]|(?i:answer)(?: is)?\W+(?:(?i:option)\W+)?{_LETTER}", re.MULTILINE
)
# "I" and "a" before a word are words themselves, and so is an "A" that opens a sentence.
_NO_LETTER = re.compile(
    r"(?:\b[Iia]|(?:^|(?<=[.!?:\n]))[\s\"“*]*A)(?= +\w)(?! +(?:is|or|because)\b)"
)
_FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)


def string_match(answer: str, gold: Sequence[str]) -> bool | None:
    """Whether an accepted answer occurs as whole words, apart from case, accents and articles.

    An option's letter must be the one that the answer chooses. JSON is compared by value.
    """
    found = [_matches(answer, reference.strip()) for reference in gold]
    return True if True in found else None if None in found else False


def _matches(answer: str, reference: str) -> bool | None:
    if reference.startswith(("{", "[")) and (wanted := _structure(reference)) is not None:
        given = _structure(answer)
        if given is not None or isinstance(wanted, dict):
            return bool(_canonical(given) == _canonical(wanted))
    if letter := _LETTER_GOLD.fullmatch(reference):
        return _chooses(answer, letter[1].upper())
    words, said = _words(reference), " ".join(_words(answer))
    if not words:
        return answer.strip() == reference
    if _ARTICLES.issuperset(words):
        return said == " ".join(words)
    # A last "A" is no article (Vitamin A), nor is a first one that has rivals (A minor, C minor).
    kept = [*(word for word in words[:-1] if word not in _ARTICLES), words[-1]]
    start = r"(?<! [b-z])" if words[0] == "a" else ""
    phrase = " (?:(?:a|an|the) )*".join(map(re.escape, kept))
    return bool(re.search(f"{start} {phrase} ", f" {said} "))


def _chooses(answer: str, letter: str) -> bool | None:
    text = _NO_LETTER.sub(" ", answer)
    named = re.findall(_LETTER, text)
    letters = {found for found in named if found.isupper()} or {found.upper() for found in named}
    if len(letters) > 1:
        chosen = {(first or cued).upper() for first, cued in _CHOSEN.findall(text)}
        letters = chosen & letters or letters
    return None if letter in letters and len(letters) > 1 else letter in letters


def _words(text: str) -> list[str]:
    text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    text = _THOUSANDS_OR_APOSTROPHE.sub("", unicodedata.normalize("NFC", text)).replace("−", "-")
    # Combining marks are kept: in Indic scripts they are the vowels.
    text = "".join(c if c in ".-" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return _WORD.findall(_UNSPACED.sub(r" \1 ", text))


def calls_text(calls: Iterable[ToolCall]) -> str:
    """Tool calls as JSON, without their ids. One call is an object, and several are a list."""
    plain = [
        {"name": call.name, "arguments": _json(call.arguments, call.arguments)} for call in calls
    ]
    return json.dumps(plain[0] if len(plain) == 1 else plain, ensure_ascii=False)


def _json(text: str, otherwise: Any = None) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return otherwise


def _structure(text: str) -> Any:
    """The JSON that a text is, or holds in a fence or after a sentence."""
    fenced = _FENCED.search(text)
    start = re.search(r"[\[{]", text) if text.rstrip().endswith(("}", "]")) else None
    value = _json(fenced[1] if fenced else text[start.start() :] if start else "")
    if isinstance(value, dict) and "tool_calls" in value:
        return _json(calls_text(read_reply(value).calls))
    return value


def _canonical(value: Any) -> Any:
    """The order of keys and of calls does not count, nor how a number is spelled."""
    if isinstance(value, dict):
        if _is_call(value) and isinstance(arguments := value["arguments"], str):
            value = {**value, "arguments": _json(arguments, arguments)}
        return sorted((key, _canonical(item)) for key, item in value.items()), "object"
    if isinstance(value, list):
        items = list(map(_canonical, value))
        if not (value and all(map(_is_call, value))):
            return items
        return items[0] if len(items) == 1 else sorted(items, key=repr)
    if isinstance(value, bool):
        return value, "boolean"  # Python takes true for 1
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"name", "arguments"}
