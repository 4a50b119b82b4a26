"""Tell which kind of answer a text holds, and where in the text it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from semuq._methods.match.v2.structured.documents import json_end
from semuq._methods.match.v2.structured.options import Kind, StructuredOptions
from semuq._methods.match.v2.structured.python import is_literal
from semuq._rows import Row


class Block(NamedTuple):
    """`text[start:end]` is of this kind. `language` is the tag of its fence."""

    kind: Kind
    start: int
    end: int
    language: str = ""
    cut_off: bool = False


_FENCE = re.compile(r"(```+|~~~+)(?:[ \t]*([\w+#.-]*)[^\n`]*\n|(json|sql) ?)?")
_INLINE = re.compile(r"(?<!`)`([^`\n]{1,2000})`")
_LANGUAGES: dict[str, Kind] = {
    **dict.fromkeys(("json", "jsonc", "json5", "jsonl"), "json"),
    **dict.fromkeys(("python", "py", "python3"), "python"),
    **dict.fromkeys("sql mysql postgres postgresql pgsql sqlite tsql plsql".split(), "sql"),
}
_NOT_CODE = frozenset("text txt plaintext markdown md latex tex math".split())
# Every structure has one of these, unless the question asks for it by name.
_SYMBOL = re.compile(r"[`{\[=|~#]|\((?<=\w.)|-(?<= .)[-\w]")
_SQL_WORDS = ("select", "insert into", "delete from", " table ", " index ", " view ")
_JSON = re.compile(r"\{\s*[\"}]|\[\s*(?:[\"{\[\]\d-]|true|false|null)")
_BARE: dict[Kind, re.Pattern[str]] = {
    "sql": re.compile(
        r"(?m)\bSELECT\s+[\w(*'@\"`\[]|\b(?:CREATE|ALTER|DROP|TRUNCATE) (?:TABLE|INDEX|VIEW)\b"
        r"|(?:^[ \t]*|(?<=: ))(?i:select\b[^;]{1,2000}?\bfrom\s+(?!(?:the|an?|each|your) [a-z]{3})"
        r"[\w.\"`]+(?: (?:as )?\w+)?"
        r"\s*(?:[;,]|\Z|(?:where|group|order|limit|join|left|inner|union)\b)"
        r"|with\s+(?:recursive\s+)?\w+(?:\s*\([\w, ]*\))?\s+as\s*\(\s*select"
        r"|insert\s+into\s+\S+\s*(?:\(|values|select)|update\s+\S+(?:\s+\w+){0,2}\s+set\s+\S+\s*="
        r"|delete\s+from\s+(?!the |an? )\S+(?:\s+\w+){0,2}?\s*(?:where\b|;|\Z)"
        r"|(?:create|alter|drop) (?:table|index|view) \S+\s*(?:[(;]|\Z|(?:add|drop|on|as)\b))"
    ),
    "python": re.compile(
        r"(?m)(?:^|(?<=[.:!] ))(?:async )?def \w+\("
        r"|^(?:class \w+(?:\(.*\))?:\s*$|from [\w.]+ import "
        r"|import [\w.]+(?: as \w+|, ?\w+)*\s+^(?=import |from |.*[(=])"
        r"|(?:for \w[\w, ]* in|with \w+\().*:\n[ \t]|\w+ = .*[\])'\"]\n(?=\w+ = |print\(|for |if ))"
    ),
    "code": re.compile(
        r"(?m)^(?:(?:export |async |pub )*(?:function|fn|func|fun) ?\w*(?:<.*>)?\(|#include ?[<\"]"
        r"|#!/|(?:export )?(?:const|let|var) (?:\w+(?:: \S+)?|[{\[].*[}\]]) ?=|import .*['\";]$"
        r"|(?:public|private|static|void|int|class|interface|struct)\b[^\n.]{1,120}\{$"
        r"|\A(?:#.*\n)*(?:\$ )?[a-z][\w.-]{1,20}(?: [^\s,]+){0,3}? "
        r"(?:--[a-z]|-[a-zA-Z]{1,3}\b|-[a-z]+ .*[/*'\"+]|\| [a-z]))"
    ),
}
_PROSE_RESUMES = re.compile(
    r"(?:\n\n|; )(?=\**[A-Z][a-z']*,? [a-z`])|\n(?=[A-Z][a-z']* [a-z`].*\.\s*(?:\n|\Z))"
)
_SENTENCE = re.compile(r"\A\W{0,3}[A-Z][a-z']*\b|[^\W\d]{2}[.!?。](?:\s|\Z)|\A[^\0-\x7f]")
_ASKS_FOR_A_LINE = re.compile(
    r"(?i)\b(?:(?:shell|bash|git|linux|terminal|(?:give|write)(?: \w+){1,2}) command"
    r"|regex|cron|xml|regular expression|one-liner|excel formula|xpath|css selector)\b"
)
_STATEMENT = re.compile(r"(?:[\w.]+ ?= ?)?[\w.]*[(\[].*[)\]];?")
_ABOUT_CODE = re.compile(
    r"(?m)```|^ *(?:def|function) \w+\(|\b(?:print|console\.log)\(|>>> |\bassert "
    r"|\b[Pp]ython (?:code|program)"
)
_ASKS_FOR_OUTPUT = re.compile(
    r"(?i)\b(?:returns?|prints?|printed|output|evaluates?|value|assert)\b"
)
_ASKS_TO_WRITE = re.compile(r"(?i)\b(?:write|implement|fix|refactor|rewrite|generate|complete)\b")
_ASKS_FOR_CODE = re.compile(
    r"(?i)\b(?:sql|query|json|function|command|script|regex|code|one-liner|how (?:do|can|to))\b"
)
_ASKS_FOR_WORDS = re.compile(
    r"(?i)\A\W*(?:why|is|are|does|should|when|which|explain|describe|compare|what (?:is|does)"
    r"(?! the (?:\w+ )?(?:command|query|sql|code|syntax)))\b|\bdifference between\b"
)
_ANOTHER_TOPIC = re.compile(
    r"(?i)\b(?:example|usage|use it|output|alternativ\w+|or|also|test\w*|results?|returns?"
    r"|prints?|if|instead|another|version)\b"
)
_RESULT_FOLLOWS = re.compile(r"(?i)(?:\b(?:returns?|is|be|prints?|outputs?):?|:|==|\[ANSWER\])\s*")


def chosen_kind(row: Row, texts: Sequence[str], options: StructuredOptions) -> Block | None:
    """A block of the kind by which to read the texts, of which the first is the answer."""
    if options.structure == "off":
        return None
    found = _common_kind(row.question, texts)
    wanted = "json" if options.structure == "auto" and row.schema else options.structure
    return found if wanted == "auto" or (found and found.kind == wanted) else Block(wanted, 0, 0)


def _common_kind(question: str | None, texts: Sequence[str]) -> Block | None:
    if not _may_be_structured("\n".join(texts[: len(texts) // 2 + 2]), question):
        return None
    first = recognise(texts[0], question)
    if first and first.kind == "json" and '"' in texts[0]:
        return first
    # Code beside mostly prose is an illustration. Prose beside mostly code is a disagreement.
    needed = (len(texts) + 2) // 3 if first else len(texts) // 2 + 1
    blocks = [first] if first else []
    for seen, text in enumerate(texts[1:], 1):
        if len(blocks) + len(texts) - seen < needed:
            return None
        if block := recognise(text, question) or (None if _is_prose(text) else first):
            blocks.append(block)
    if len(blocks) < needed:
        return None
    kinds = Counter(block.kind for block in blocks)
    kind = (
        first.kind
        if first and first.kind in ("sql", "python")
        else max(kinds, key=kinds.__getitem__)
    )
    return max((b for b in blocks if b.kind == kind), key=lambda block: bool(block.language))


def recognise(text: str, question: str | None) -> Block | None:
    """The structure that is the text's answer, as opposed to one that only illustrates it."""
    if not _may_be_structured(text, question):
        return None
    if question and _asks_for_a_value(question) and (literal := _literal(text)):
        return literal
    if fenced := _fenced(text, question):
        block = max(fenced, key=lambda block: block.end - block.start)
        return block if _is_the_answer(block, text, question, 0.2) else None
    bare = _bare(text, 0, len(text)) or _inline(text, question)
    if bare and not _is_the_answer(bare, text, question, 0 if bare.kind == "json" else 0.4):
        return None
    if bare or not question or _is_prose(text):
        return bare
    if "python" in question.lower() and _STATEMENT.fullmatch(text.strip()):
        return Block("python", 0, len(text))
    return Block("code", 0, len(text)) if _ASKS_FOR_A_LINE.search(question) else None


def _is_prose(text: str) -> bool:
    return bool(_SENTENCE.search(text))


def blocks_of(text: str, kind: Kind, question: str | None) -> list[Block]:
    """What to read as `kind`: its fences but for examples and alternatives, or else the text."""
    if kind == "literal":
        return [_literal(text) or Block(kind, 0, len(text))]
    fenced = _fenced(text, question)
    fitting = [block for block in fenced if block.kind == kind] or fenced
    if fitting:
        longest = max(fitting, key=lambda block: block.end - block.start)
        if kind == "json":
            return [longest]
        first, *rest = (block for block in fitting if block.language == longest.language)
        kept = [first]
        for block in rest:
            if _ANOTHER_TOPIC.search(text, kept[-1].end, block.start):
                break
            kept.append(block)
        return kept
    bare = _bare_json(text, expected=True) if kind == "json" else _bare(text, 0, len(text))
    if bare and (bare.kind == kind or kind == "code"):
        return [bare]
    if "\n" not in text.strip() and (inline := _longest_inline(text)):
        return [Block(kind, *inline)]
    return [Block(kind, 0, len(text))]


def _may_be_structured(text: str, question: str | None) -> bool:
    """A quick way out for most prose."""
    if _SYMBOL.search(text) or any(map(text.lower().__contains__, _SQL_WORDS)):
        return True
    return bool(question and _names_a_structure(question))


@lru_cache(maxsize=16)
def _names_a_structure(question: str) -> bool:
    return bool(_ASKS_FOR_A_LINE.search(question)) or _asks_for_a_value(question)


@lru_cache(maxsize=16)
def _asks_for_a_value(question: str) -> bool:
    return bool(
        _ABOUT_CODE.search(question)
        and _ASKS_FOR_OUTPUT.search(question)
        and not _ASKS_TO_WRITE.match(question.lstrip())
        and "JSON" not in question
    )


def _is_the_answer(block: Block, text: str, question: str | None, least: float) -> bool:
    share = (block.end - block.start) / len(text)
    if question and block.kind in ("json", "sql") and block.kind in question.lower():
        return share > 0.1 or not _ASKS_FOR_WORDS.match(question)
    if question and _ASKS_FOR_WORDS.search(question[:400]):
        return share > (0.5 if block.kind == "json" else 0.7)
    asked = question and (_ASKS_TO_WRITE.search(question) or _ASKS_FOR_CODE.search(question))
    return bool(asked) or share > least or (block.start < 200 and least < 0.4)


def _fences(text: str) -> Iterator[tuple[str, int, int, bool]]:
    at = 0
    while opener := _FENCE.search(text, at):
        # A fence inside a JSON string closes nothing: prefer one that opens a line.
        on_its_line = re.compile(rf"\n[ \t]*({opener[1]})").search(text, opener.end() - 1)
        multiline = on_its_line and opener[0].endswith("\n")
        end = (
            on_its_line.start(1)
            if on_its_line and multiline
            else text.find(opener[1], opener.end())
        )
        closed = end >= 0
        end = end if closed else len(text)
        yield (opener[2] or opener[3] or "").lower(), opener.end(), end, not closed
        at = end + len(opener[1])


def _fenced(text: str, question: str | None) -> list[Block]:
    if ("```" not in text and "~~~" not in text) or _JSON.match(text.lstrip()):
        return []
    blocks = []
    for language, start, end, cut_off in _fences(text):
        body = text[start:end].strip()
        quoted = question and len(body) > 20 and body in question
        if body and language not in _NOT_CODE and not quoted:
            bare = None if language else _bare(text, start, end)
            if language or bare or not (_is_prose(body) or body.startswith("|")):
                kind = _LANGUAGES.get(language) or (bare.kind if bare else "code")
                blocks.append(Block(kind, start, end, language, cut_off))
    return blocks[:50]


def _bare(text: str, start: int, end: int) -> Block | None:
    """A structure with no fence, which may follow a sentence."""
    body = text[start:end]
    document = _bare_json(body)
    starts = [(found.start(), kind) for kind, bare in _BARE.items() if (found := bare.search(body))]
    if starts and not (document and document.start <= min(starts)[0]):
        first, kind = min(starts, key=lambda start: start[0])
        resumes = _PROSE_RESUMES.search(body, first)
        for line in reversed(body[:first].splitlines(keepends=True)):  # constants, decorators
            if _is_prose(line) or line.rstrip().endswith(":"):
                break
            first -= len(line)
        return Block(kind, start + first, start + resumes.start() if resumes else end)
    is_json = document and not document.cut_off
    if not is_json and body.lstrip().startswith(("[", "{'", "('")) and is_literal(body):
        return Block("literal", start, end)
    return document and document._replace(start=start + document.start, end=start + document.end)


def _bare_json(text: str, expected: bool = False) -> Block | None:
    if not (found := _JSON.search(text)):
        return None
    start, end = found.start(), json_end(text, found.start())
    before = text[:start].rstrip(" ")
    is_object = '"' in found[0] or "{" in found[0][1:]
    if end is None:
        announced = not before.strip() or before.endswith((":", "\n", ">"))
        return Block("json", start, len(text), cut_off=True) if announced and is_object else None
    whole = not before.strip() and not text[end:].strip(" \n.")
    announced = before.endswith((":", "\n")) and (is_object or "," in text[start:end])
    if whole or announced or (is_object and (expected or end - start > 0.3 * len(text))):
        return Block("json", start, end)
    return None


def _longest_inline(text: str) -> tuple[int, int] | None:
    spans = [found.span(1) for found in _INLINE.finditer(text)]
    return max(spans, key=lambda span: span[1] - span[0], default=None)


def _inline(text: str, question: str | None) -> Block | None:
    """Code in single backticks, with little around it."""
    if "`" not in text or len(text) > 400 or not (span := _longest_inline(text)):
        return None
    code = text[slice(*span)]
    asked = question and _ASKS_FOR_CODE.search(question) and " " in code and not _is_prose(code)
    return _bare(text, *span) or (Block("code", *span) if asked else None)


def _literal(text: str) -> Block | None:
    """The value that the text is, or that it ends on."""
    end = len(text.rstrip().removesuffix("[/ANSWER]"))
    spans = [(0, end), *[fence[1:3] for fence in _fences(text)][-1:]]
    spans += [found.span(1) for found in _INLINE.finditer(text, max(end - 2000, 0))][-1:]
    end = len(text[:end].rstrip(" \n.*"))
    cues = list(_RESULT_FOLLOWS.finditer(text, max(end - 2000, 0), end))[-8:]
    spans += [(cue.end() + 2 * text.startswith("**", cue.end()), end) for cue in cues]
    values = [span for span in spans if is_literal(text[slice(*span)])]
    return Block("literal", *max(values, key=lambda span: (span[1], -span[0]))) if values else None
