"""Find the final result of each reply to a multiple-choice or a mathematical question."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from semuq._methods.match.v2.exact.choices import AND_OR, ANSWER_WORDS, read_options
from semuq._methods.match.v2.exact.formulas import BOXED, LONGEST, NO_SOLUTION, formula_value
from semuq._methods.match.v2.exact.lexicon import fold
from semuq._methods.match.v2.exact.scan import find_values
from semuq._methods.match.v2.exact.values import Value, same_value

_MATHEMATICAL = re.compile(
    r"\\[a-z(\[]|\$(?![\d.,]+ [a-z]{2})[^$\s][^$]{0,80}(?<![\s(])\$(?!\d)|[\w)]\^[\w({]"
    r"|\b\d*[a-z]\)? ?[=<>≤≥] ?[-−]?\d|[√∫]|\d\], ?\[[-−]?\d"
    r"|(?i:\b(?:solve|simplify|factori[sz]e|differentiate|derivative|integral)\b)[^\n]{0,80}\d"
)
_MAY_BE_MATHEMATICAL = re.compile(r"[\d\\$^√∫]")  # a quick way out for most questions
_CALCULATION = re.compile(r"[-+*/x×÷·^] ?\W{0,2}\d[^=\n]{0,40}= ?\W{0,3}\d")
_STEPS = re.compile(r"(?i)\b(?:calculate|compute|solve|answer)\b")
_ASKS_FOR_WORDS = re.compile(
    r"(?i)(?:\A|[.?!:\n] *)(?:is|are|was|were|does|do|did|will|should|has|why|who|where|explain"
    r"|describe|summari[sz]e|prove|compare|tell me about|which(?! (?:value|number|year|date))"
    r"|how (?:do|does|to|can|should)|what (?:does \S+ mean|(?:is|are) an?))\b[^.?!\n]*[.?!]?\s*\Z"
)
_ANNOUNCED = re.compile(
    rf"(?:{ANSWER_WORDS})\**(?: is\b| are\b| would be\b| ist\b| lautet| es\b| est\b| ?[:：是为は])"
    r"[\s:*]*|\n#### (?=[-$\d][\d,.]*\s*\Z)"
)
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\**\s+|(?<=\d\.)\**\s+(?=[A-Z])|[\n。]")
_BOLD = re.compile(r"\*\*(?!Step)([^*\n]{1,80})(?<!:)\*\*(?!:)")
_ASIDE = re.compile(
    r"(?<=\S) \((?![-−]?[\w∞./]+,)[^()\n]{1,200}\)(?= [^\W\d]{2}|[.,]|\Z)"
    r"|\bnot \W?[\d.,]+|\b[Ss]tep \d\d?\b|#\d\d?\b"
)
_AFTERTHOUGHT = re.compile(
    r"(?i)\W*(?:let me know|feel free|i hope|hope |note\b|(?:to |we can |you can |let's )?"
    r"(?:double-)?(?:check|verif)|if you)|.*\?\W*\Z"
)
_AROUND = r"(?:[\s$*{}]|\\[()]|\\boxed|\b\w ?= ?)*"
_JOINED = re.compile(rf"{_AROUND}(?:[,;和或]|,? ?(?:{AND_OR})(?: then)?|\n *[-•*] ){_AROUND}")
_BULLETS = re.compile(r"(?:\n *[-•*] [$*]*[a-z]\w? ?=[^\n=]+){2,}\Z")
_CONCLUDES = re.compile(r"(?i)\b(?:so|therefore|thus|hence|total|answer|finally)\b")
_EQUALS = re.compile(r"[=≈][\s$*]*\Z|>>\Z")
_GOES_ON = re.compile(r"[\s*]*(?:[-+*/×÷x\\] ?\W{0,2}\d|=)")
_REASON = re.compile(r"\b(?:because|since|as there|depending|which is (?:more|less|the same))\b")
_INTERVAL = re.compile(r"\b(open|closed) interval (?:from|between) (\S+) (?:to|and) (\S*[^\s.,])")
_SENTENCES_BACK = 12


def final_results(question: str | None, texts: Sequence[str]) -> list[Value | None] | None:
    """Each text's option or result, or None if the row asks for neither.

    A text that has none, as a refusal, gets None.
    """
    question = question or ""
    if options := read_options(question):
        chosen = {text: options.chosen(text) for text in set(texts)}
        if any(chosen.values()):
            return [chosen[text] for text in texts]
    if not _is_mathematical(question, texts):
        return None
    results = {text: final_result(text, question) for text in set(texts)}
    return [results[text] for text in texts] if any(results.values()) else None


def _is_mathematical(question: str, texts: Sequence[str]) -> bool:
    if "\\boxed" in (joined := "".join(texts)):
        return True
    worked = sum(map(_is_worked, texts)) if "=" in joined or "Step 2" in joined else 0
    mathematical = _MAY_BE_MATHEMATICAL.search(question) and _MATHEMATICAL.search(question)
    if 5 * worked < len(texts) and not mathematical:
        return False
    if question and not mathematical and not _given(question):
        return False
    programs = sum("```" in text for text in texts)
    return 2 * programs < len(texts) and not _ASKS_FOR_WORDS.search(question[-300:])


def _is_worked(text: str) -> bool:
    if "=" in text and _CALCULATION.search(text):
        return True
    return "Step 2" in text and bool(_STEPS.search(text))


def final_result(text: str, question: str = "") -> Value | None:
    """What the text boxes, or else calls its answer, sets in bold, or ends on."""
    if boxes := list(BOXED.finditer(text)):
        return _joined(text, [formula_value(box[1], *box.span(1)) for box in boxes[-8:]], -1)
    for announced in reversed(list(_ANNOUNCED.finditer(fold(text)))[-3:]):
        end = _SENTENCE_END.search(text, announced.end() + 2)
        values = _values(text, announced.end(), end.start() if end else len(text))
        if values and ", " in text[announced.end() : values[0].start]:  # it is a word
            return None
        if values:
            return _joined(text, values, 0)
    if bullets := _BULLETS.search(text.rstrip(), max(len(text) - 300, 0)):
        return _sentence_result(text, *bullets.span(), ())
    return _unmarked_result(text, _given(question))


def _unmarked_result(text: str, given: Sequence[Value]) -> Value | None:
    for start, end in _sentences_from_last(text):
        last = _sentence_result(text, start, end, given)
        is_farewell = text[start:end].rstrip().endswith("!") and "=" in text[:start]
        if last and (not is_farewell or _CONCLUDES.search(text, start, end)):
            break
    else:
        return None
    for bold in reversed(list(_BOLD.finditer(text))[-3:]):
        is_near = bold.start() < 80 or last.start < bold.end() + 120
        if is_near and (result := _sentence_result(text, *bold.span(1), given)):
            return last if last.start <= result.start < last.end else result
    opening = _SENTENCE_END.search(text, 0, 100)
    if opening and not _CONCLUDES.search(text, start, end) and "=" not in text[: opening.start()]:
        # A reply that opens with a value of its own and draws no conclusion led with its answer.
        values = _values(text, 0, opening.start())
        if len(values) == 1 and not any(same_value(values[0], known) for known in given):
            is_plain = all(value.digits and value.kind == "number" for value in (values[0], last))
            return values[0] if is_plain and len(text) < 300 else last
    return last


@lru_cache(maxsize=256)
def _given(question: str) -> tuple[Value, ...]:
    """The values that the question states, as opposed to those that it asks to work out."""
    question = question[-2000:]
    values = find_values(question)
    return tuple(v for v in values if not re.search(r"[\\^+!]", question[v.start : v.end]))


def _sentences_from_last(text: str) -> Iterator[tuple[int, int]]:
    first = max(len(text) - 2000, 0)
    starts = [first, *(gap.end() for gap in _SENTENCE_END.finditer(text, first))]
    spans = list(zip(starts, [*starts[1:], len(text)], strict=True))
    for start, end in reversed(spans[-2 * _SENTENCES_BACK :]):
        if not _AFTERTHOUGHT.match(text, start, end):
            yield start, end


def _values(text: str, start: int, end: int) -> list[Value]:
    """The values of a stretch, but for asides and for the operands of calculations."""
    stretch = _ASIDE.sub(lambda aside: " " * len(aside[0]), text[start:end][: 4 * LONGEST])
    if interval := _INTERVAL.search(stretch):
        ends = ("({},{})" if interval[1] == "open" else "[{},{}]").format(interval[2], interval[3])
        return [formula_value(ends, start + interval.start(), start + interval.end())]
    if none := NO_SOLUTION.search(stretch):
        return [formula_value(none[0], start + none.start(), start + none.end())]
    values = []
    for value in find_values(stretch):
        if stretch.startswith(" factorial", value.end):
            value = formula_value(f"{value.digits}!", value.start, value.end)
        if not _GOES_ON.match(stretch, value.end) or "=" not in stretch[value.end :]:
            values.append(value._replace(start=value.start + start, end=value.end + start))
    in_digits = [value for value in values if not value.spelled and value.unit != "weekday"]
    return in_digits or [value for value in values if value.number not in (1, 2)]


def _sentence_result(text: str, start: int, end: int, given: Sequence[Value]) -> Value | None:
    """The value after the last "=", or else the last one that the question does not give."""
    if not (values := _values(text, start, end)):
        return None
    if (reason := _REASON.search(text, values[0].end, end)) is not None:
        values = [value for value in values if value.end <= reason.start()]
    places = range(len(values) - 1, -1, -1)
    for place in places:
        value = values[place]
        calculated = "=" in text[value.start : value.end] or _EQUALS.search(
            text, max(value.start - 6, 0), value.start
        )
        if calculated or not any(same_value(value, known) for known in given):
            return _joined(text, values, place)
    return values[-1]


def _joined(text: str, values: list[Value], place: int) -> Value:
    """The value at `place`, with those that it is listed with: "x = 7 or x = -7"."""
    first = last = place % len(values)

    def listed(left: Value, right: Value) -> bool:
        gap = text[left.end : right.start]
        return not (left.unit or right.unit) and len(gap) < 40 and bool(_JOINED.fullmatch(gap))

    while first and listed(values[first - 1], values[first]):
        first -= 1
    while last + 1 < len(values) and listed(values[last], values[last + 1]):
        last += 1
    if first == last or any(v.kind not in ("number", "formula") for v in values[first : last + 1]):
        return values[place]
    items = (_with_name(text, value) for value in values[first : last + 1])
    return formula_value(", ".join(items), values[first].start, values[last].end)


def _with_name(text: str, value: Value) -> str:
    """With the "x =" that stands before a box."""
    name = re.search(r"\b(\w ?= ?)\\boxed\{\Z", text[max(value.start - 14, 0) : value.start])
    return (name[1] if name else "") + text[value.start : value.end]
