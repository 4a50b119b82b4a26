"""Compare programs and literals, each by the normal form of its kind."""

import re
from collections.abc import Hashable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from semuq._methods.match.v2.structured.options import MAX_CODE_CHARS, Kind, Malformed, TooLarge
from semuq._methods.match.v2.structured.python import literal_form, python_form
from semuq._methods.match.v2.structured.recognition import recognise
from semuq._support import MAX_NESTING

_WORD = re.compile(r"""'[^'\n]*'|"[^"\n]*"|((?:#|--|//) .*)|\w+(?:\.\d+)?|[<>=!&|]+|[^\s;]""")
_BRACKET = re.compile(r"[()\[\]{}]")
_MOST_WORDS = 600  # that are aligned one by one, between a common start and a common end


@lru_cache(maxsize=512)
def program_form(source: str, kind: Kind, language: str, question: str | None) -> Hashable:
    """Equal for programs that are the same. Raises `Malformed` or `TooLarge`."""
    if len(source) > MAX_CODE_CHARS:
        raise TooLarge(f"its code has more than {MAX_CODE_CHARS:,} characters")
    steps = (1 if bracket in "([{" else -1 for bracket in _BRACKET.findall(source))
    if max(accumulate(steps), default=0) > MAX_NESTING:
        raise TooLarge(f"its code is nested more than {MAX_NESTING} deep")
    try:
        if kind == "literal":
            return literal_form(source)
        if kind == "python":
            return python_form(source, question)
        if kind == "sql":
            from semuq._methods.match.v2.structured.sql import sql_form

            return sql_form(source, question)
    except RecursionError:
        raise TooLarge("its code is nested too deeply to parse") from None

    from semuq._methods.match.v2.structured.tokens import code_tokens

    return tuple(token.text for token in code_tokens(source.strip(), language))


def likely_language(source: str) -> str:
    """For code whose fence does not say. JavaScript's tokens suit most languages with braces."""
    if source.lstrip().startswith("<"):
        return "xml"
    return "javascript" if re.search(r"[{;]\s*\n|=>|\A(?:function|const|let)\b", source) else "bash"


def same_program(ours: str, theirs: str) -> bool | None:
    """For two strings in a document; None unless both hold SQL, or both Python or other code."""
    if " " not in ours or not (block := recognise(ours, None)) or block.start > 10:
        return None
    if block.kind == "json":
        return False
    try:
        language = block.language or likely_language(ours)
        forms = [program_form(text, block.kind, language, None) for text in (ours, theirs)]
    except (Malformed, TooLarge):
        return False
    return forms[0] == forms[1]


def changed_spans(ours: str, theirs: str, kind: Kind) -> list[tuple[int, int]]:
    """The words of our program that theirs changes, leaving out renamings and comments."""
    a, b = ([word for word in _WORD.finditer(text) if not word[1]] for text in (ours, theirs))
    keys = [
        [w[0].lower() if kind == "sql" and w[0][0] != "'" else w[0] for w in words]
        for words in (a, b)
    ]
    pairs = zip(*keys, strict=False)
    shared = next((i for i, (x, y) in enumerate(pairs) if x != y), min(len(a), len(b)))
    window = slice(shared, shared + _MOST_WORDS)
    edits = SequenceMatcher(None, keys[0][window], keys[1][window], autojunk=False).get_opcodes()
    changed = [(shared + i, shared + j) for tag, i, j, _, _ in edits if tag != "equal" and i < j]
    spans = []
    for first, last in changed:
        word = keys[0][first]
        renamed = last == first + 1 and word.isidentifier() and keys[0].count(word) > 1
        if not (renamed and word not in keys[1] and len(changed) > 1):
            spans.append((a[first].start(), a[last - 1].end()))
    return spans
