"""The tokens of code in any language, with its local names made canonical."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, String
from pygments.util import ClassNotFound

from semuq._methods.match.v2.structured.options import MAX_LINE_CHARS, Malformed, TooLarge

_TYPE_FIRST = frozenset(("C", "C++", "C#", "Java", "Dart"))
_NAME_FIRST = frozenset("JavaScript TypeScript JSX TSX Go Rust Kotlin Swift PHP Scala".split())
_ONE_KIND_OF_QUOTE = frozenset("JavaScript TypeScript JSX TSX Bash PHP Ruby HTML CSS YAML".split())
_DECLARING = frozenset(("let", "const", "var", "val", "mut", "auto", "for"))
_CONTROL = frozenset(("if", "while", "for", "switch", "match", "return"))
_PIECE = re.compile(r"\w+|=>|:=|->|\S")
_EXAMPLE = re.compile(r"(?i)\n(?://|#) *(?:example|usage|test)(?: \w+)?s?:? *\n")
_QUOTED_WORD = re.compile(r'\A"([\w./-]+)"\Z')
_PLAIN_STRING = re.compile(r"""(['"])([^'"$`\\]*)\1""")


class Token(NamedTuple):
    text: str
    start: int
    end: int
    kind: Any = None


@lru_cache(maxsize=64)
def _lexer(language: str) -> Any:
    try:
        return get_lexer_by_name({"shell": "bash", "console": "bash"}.get(language, language))
    except ClassNotFound:
        return get_lexer_by_name("text")


def code_tokens(source: str, language: str) -> list[Token]:
    """Without comments, layout, or the punctuation that the language leaves to taste."""
    if max(map(len, source.split("\n"))) > MAX_LINE_CHARS:
        raise TooLarge(f"a line of its code has more than {MAX_LINE_CHARS:,} characters")
    lexer = _lexer(language)
    tokens = _lex(_EXAMPLE.split(source, 1)[0], lexer)
    if lexer.name == "Bash":
        words = (token for token in tokens if token.text != "$" or token.start)
        return [word._replace(text=_QUOTED_WORD.sub(r"\1", word.text)) for word in words]
    if lexer.name == "CSS":
        return _without_optional(tokens, source)
    if lexer.name in _TYPE_FIRST | _NAME_FIRST:
        texts = [token.text for token in tokens]
        if sum(map(texts.count, "([{")) != sum(map(texts.count, ")]}")):
            raise Malformed
        return _with_canonical_names(_without_optional(tokens, source), lexer.name in _TYPE_FIRST)
    return tokens


def _lex(source: str, lexer: Any) -> list[Token]:
    tokens: list[Token] = []
    for start, kind, text in lexer.get_tokens_unprocessed(source + "\n"):
        is_comment = kind in Comment and kind not in (Comment.Preproc, Comment.PreprocFile)
        if is_comment or text == "\\\n":
            continue
        if kind in String and tokens and tokens[-1].kind is String and tokens[-1].end == start:
            tokens[-1] = Token(tokens[-1].text + text, tokens[-1].start, start + len(text), String)
        elif kind in String:
            tokens.append(Token(text, start, start + len(text), String))
        else:
            # To a shell, "rm -rf /tmp" is not "rm -rf / tmp".
            pieces = re.finditer(r"\S+", text) if lexer.name == "Bash" else _PIECE.finditer(text)
            tokens += (Token(p[0], start + p.start(), start + p.end(), kind) for p in pieces)
    if lexer.name in _ONE_KIND_OF_QUOTE:
        tokens = [t._replace(text=_PLAIN_STRING.sub(r'"\2"', t.text)) for t in tokens]
    return _with_indentation(tokens, source) if lexer.name == "YAML" else tokens


def _with_indentation(tokens: list[Token], source: str) -> list[Token]:
    margins = [source[source.rfind("\n", 0, token.start) + 1 : token.start] for token in tokens]
    levels = sorted({margin for margin in margins if not margin.strip()})
    return [
        token if margin.strip() else token._replace(text=f"{levels.index(margin)} {token.text}")
        for token, margin in zip(tokens, margins, strict=True)
    ]


def _without_optional(tokens: list[Token], source: str) -> list[Token]:
    """Drop semicolons that end a line, trailing commas, and the brackets of "(x) =>"."""
    texts = [token.text for token in tokens] + ["}", "", ""]
    dropped: set[int] = set()
    depth = 0
    for i, token in enumerate(tokens):
        depth += (token.text == "(") - (token.text == ")")
        in_header = (
            depth > 0 and "for" in source[source.rfind("\n", 0, token.start) + 1 : token.start]
        )
        if (token.text == ";" and not in_header) or (token.text == "," and texts[i + 1] in ")]}"):
            dropped.add(i)
        elif token.text == "(" and texts[i + 2 : i + 4] == [")", "=>"]:
            dropped |= {i, i + 2}
    return [token for i, token in enumerate(tokens) if i not in dropped]


def _with_canonical_names(tokens: list[Token], type_first: bool) -> list[Token]:
    """Each declaration gives its name the next number, which later uses of the name take."""
    texts = [token.text for token in tokens] + ["", ""]
    declared = _parameters(tokens, type_first)
    numbers: dict[str, str] = {}
    count = 0
    for i, token in enumerate(tokens):
        is_member = texts[i - 1] in (".", "->") and texts[i - 2] != "."
        is_key = texts[i + 1] == ":" and texts[i - 1] in ("{", ",") and i not in declared
        if token.kind not in Name or is_member or is_key:
            continue
        typed = type_first and i > 0 and _is_type(tokens[i - 1]) and texts[i + 1] in ("=", ":")
        captured = texts[i - 2 : i + 2] == ["(", "|", token.text, "|"]  # Rust's closures
        typed |= captured
        if typed or i in declared or texts[i - 1] in _DECLARING or texts[i + 1] in ("=>", ":="):
            count += 1
            numbers[token.text] = f"local {count}"
        tokens[i] = token._replace(text=numbers.get(token.text, token.text))
    return tokens


def _is_type(token: Token) -> bool:
    return token.kind in Keyword.Type or token.text[0].isupper() or token.text in (">", "]")


def _parameters(tokens: list[Token], type_first: bool) -> set[int]:
    """The places of the names in brackets that a function's body follows."""
    texts = [token.text for token in tokens] + [""]
    places: set[int] = set()
    opened: list[int] = []
    for end, text in enumerate(texts):
        if text == "(":
            opened.append(end)
        elif text == ")" and opened:
            start = opened.pop()
            introduced = {"function", "func", "fn", "fun"}.intersection(
                texts[max(start - 2, 0) : start]
            )
            typed = texts[start + 2 : start + 3] == [":"]
            if introduced or (
                texts[end + 1] in ("{", "=>", ":" * typed) and texts[start - 1] not in _CONTROL
            ):
                side, marks = (1, (",", ")")) if type_first else (-1, (",", "("))
                places.update(i for i in range(start + 1, end) if texts[i + side] in marks)
    return places
