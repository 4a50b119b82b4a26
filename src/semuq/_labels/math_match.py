"""The math judge: does the answer end in an accepted result?"""

import re
import threading
from collections.abc import Sequence

from semuq._support import extra

_DELIMITED = re.compile(r"(?<!\\)(?:\$|\\boxed|\\\[|\\\()")
# Words that stand by themselves, outside braces such as those of \text{...}.
_PROSE = re.compile(r"((?<!\S)[A-Za-z']{2,}[,.:]?(?!\S)(?![^{}]{0,200}\})|\n)")
# LaTeX, or a sum, pair or interval with no word in it.
_FORMULA = re.compile(r"[\\^]|^(?!.*[A-Za-z]{3})(?=.*\d).*?(?:[+(\[]|\d ?-|,-)")


def math_match(answer: str, gold: Sequence[str]) -> bool | None:
    """Whether the answer's final result equals an accepted one, by math-verify."""
    with extra("eval", "The math judge"):
        from math_verify import parse, verify

    if answer.strip() in map(str.strip, gold):
        return True
    # math-verify's time limit is a signal, which only the main thread may set.
    seconds = 5 if threading.current_thread() is threading.main_thread() else None
    references = [
        parse(text if _DELIMITED.search(text) else f"${text}$", parsing_timeout=seconds)
        for text in gold
    ]
    if not any(references):
        return None
    result = parse(_delimited(answer), parsing_timeout=seconds)
    return any(verify(reference, result, timeout_seconds=seconds) for reference in references)


def _delimited(answer: str) -> str:
    """Bare LaTeX is read whole only inside delimiters; outside, 2\\sqrt{3} is read as 2."""
    if _DELIMITED.search(answer):
        return answer
    pieces = _PROSE.split(answer.strip())
    if len(pieces) == 1 or len(answer.split()) == 1:
        return f"${answer.strip().rstrip('.')}$"
    return "".join(
        f" ${piece.strip(' .,:')}$ " if _FORMULA.search(piece) else piece for piece in pieces
    )
