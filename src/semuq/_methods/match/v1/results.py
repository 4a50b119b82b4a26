"""Find the final result of a solution, and read the LaTeX that it may be written in."""

import re
from collections.abc import Sequence
from itertools import chain, dropwhile, islice, takewhile

from semuq._methods.match.v1.reading import Reading, read
from semuq._methods.match.v1.tokens import (
    CLAUSE_END,
    CONJUNCTION,
    MONTH,
    NEGATOR,
    NUMBER,
    SENTENCE_END,
    VERDICT,
    Token,
)
from semuq._methods.match.v1.vocabulary import Vocabulary

_BOXED = re.compile(
    r"\\(?:boxed|fbox)\s*\{((?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+)\}"
)
_MARKED = re.compile(
    r"(?:nswer(?:\*\*)?(?: is\b| would be\b|:)|NSWER:|\n#### (?=[-$\d][\d,.]*\s*$)"
    r"|答案[是为：:]|答えは)"
    r"[\s:*]*+((?:[^\n.。]|\.(?=\S)){1,300})"
)
_CONCLUDING = ("so", "therefore", "thus", "hence")
_CONCLUSION = re.compile(rf"[.,:\n]\W{{0,4}}(?:{'|'.join(_CONCLUDING)})\b[^\n]*\d", re.IGNORECASE)
_CALCULATION = re.compile(r"[-+*/x×÷\\][^=\n]{1,40}= ?\W{0,2}\d")
_SOLVING = re.compile(r"\b(?:calculate|compute|solve|answer)\b", re.IGNORECASE)
_RIGHT_SIDE = re.compile(r"[^\w\n(]{0,4}\d(?:[^\n,;.()+*/×÷]|[,./]\d)*+\W*")
_ASIDE = re.compile(
    r"(?<=[^\W\d]{2}|\d\d|\W\d|\w\.) \([^()\n]{1,200}\)(?= [^\W\d]{2}|[.,]|$)"
    r"|\b[Ss]tep \d\d?\b|#\d\d?\b",
    re.MULTILINE,
)
_DIGITS = re.compile(r"\d+")
_ENDING = 300  # characters in which a conclusion is looked for

_FRACTION = re.compile(r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))")
_LAYOUT = re.compile(
    r"\\(?:left|right|text\w*|math\w+|boxed|fbox|displaystyle|q?quad)\b"
    r"|\^\{?\\circ\}?|\\[,!;()\[\]]|\\(?=[%$*])"
)
_MATH_DOLLARS = re.compile(r"\$\$|\$(?=\S)([^$\n]{1,200})(?<=\S)\$(?!\d)")
_FORMULA = re.compile(r"[\^\\√π]|\w[+*]\w|[a-z)][-/]\w|\d[a-z]?-\d*[a-z]|[(\[]-?\w+,")
_PROSE = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{3}")


def without_latex(text: str) -> str:
    if "$" in text:
        text = _MATH_DOLLARS.sub(r"\1", text)
    if "\\" not in text:
        return text
    text = _FRACTION.sub(r"\1\2/\3\4", _LAYOUT.sub("", text))
    return text.replace("{,}", ",")


def is_worked(text: str) -> bool:
    """Whether the text calculates, or goes through several numbers to reach one."""
    if "```" in text:
        return False
    if "=" in text and _CALCULATION.search(text):
        return True
    if len(text) < 80 or not (_CONCLUSION.search(text[-_ENDING:]) or _is_stepwise(text)):
        return False
    return len(_DIGITS.findall(text)) > 3


def _is_stepwise(text: str) -> bool:
    """Numbered steps towards an answer, unlike those of a recipe."""
    return "Step 2" in text and bool(_SOLVING.search(text))


def stated_result(text: str, vocabulary: Vocabulary) -> list[Token]:
    """What the text boxes last, or else what it last calls its answer."""
    found = _BOXED.findall(text) or _MARKED.findall(text)
    if not found:
        return []
    result = without_latex(found[-1]).strip("*. ")
    if not _PROSE.search(result):
        result = result.rpartition("=")[2]
        formula = re.sub(r"[\s{}$]|\\cdot", "", result)
        if _FORMULA.search(formula):
            # Unlike a phrase, a formula with one more part is another answer.
            return [Token(formula.replace("√", "\\sqrt").replace("π", "\\pi"), kind=NUMBER)]
    return vocabulary.tokens(result)


def verdict(whole: Reading, tokens: list[Token]) -> list[Token]:
    """A yes or no that opens the text or its last sentence. Elsewhere it is part of the working."""
    if not any(term.kind == VERDICT for term in whole.terms.values()):
        return []
    ends = [i for i, token in enumerate(tokens[:-1]) if token.part == SENTENCE_END]
    last = read(tokens[max(ends, default=-1) + 1 :])
    openers = (islice(reading.terms.values(), 1) for reading in (whole, last))
    return [term.token for term in chain(*openers) if term.kind == VERDICT][:1]


def after_last_equals(text: str) -> str:
    """The right side of a calculation that ends the text."""
    _, equals, side = text.rpartition("=")
    side = side.rpartition(">>")[2]  # models taught with a calculator write "<<3*4=12>>12 eggs"
    return side if equals and _RIGHT_SIDE.fullmatch(side) else ""


def calculated(side: list[Token]) -> list[Token]:
    """The amount that opens a right side: 14 in "= 14 socks for 7 people"."""
    goes_on = any(t.part in (CLAUSE_END, CONJUNCTION) or t.key in _CONCLUDING for t in side)
    if goes_on or any(token.kind == MONTH for token in side):
        return []
    return [token for token in side if _is_quantity(token)][:1]


def _is_quantity(token: Token) -> bool:
    return token.value is not None or token.kind == NUMBER


def without_asides(text: str) -> str:
    """Drop step numbers, and the brackets of "6 times (84 / 14)" but not of a calculation."""
    return _ASIDE.sub("", text)


def outcome(tokens: list[Token], asked: frozenset[str]) -> list[Token]:
    """The result in the last sentence that has a quantity or that draws a conclusion."""
    end = len(tokens)
    for start in range(end - 1, -1, -1):
        if start == 0 or tokens[start - 1].part == SENTENCE_END:
            sentence, end = tokens[start:end], start
            if found := _last_quantity(sentence, asked):
                return found
            if sentence[0].key in _CONCLUDING:
                return list(dropwhile(lambda token: token.part == CLAUSE_END, sentence[1:]))
    return []


def _last_quantity(sentence: Sequence[Token], asked: frozenset[str]) -> list[Token]:
    """The last amount or date that is not from the question, with any negation before it."""
    runs: list[list[Token]] = []
    in_date = False
    for token in reversed(sentence):
        if in_date and (token.value is not None or token.kind == MONTH):
            runs[-1].insert(0, token)
            in_date = len(runs[-1]) < 3
        elif _is_quantity(token):
            runs.append([token])
            in_date = token.value is not None and token.value > 999
        elif token.key not in (",", "of"):
            in_date = False
    runs = [run if any(t.kind == MONTH for t in run) else run[-1:] for run in runs]
    if not runs:
        return []
    run = next((run for run in runs if any(token.key not in asked for token in run)), runs[0])
    before = reversed(sentence[: len(sentence) - sentence[::-1].index(run[0])])
    clause = takewhile(lambda token: token.part != CLAUSE_END, before)
    return [token for token in clause if token.part == NEGATOR][:1] + run
