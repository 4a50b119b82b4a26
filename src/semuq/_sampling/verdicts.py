"""Ask an LLM for a yes or a no about some data, and read how sure it is."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from semuq._replies import Reply, Token
from semuq._sampling.base import Messages

_WORDS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
# The verdict stands alone, or ends its clause: "No idea" and "1.5" are none.
_VERDICT = re.compile(
    r"[\s*_`'\"]*(?:verdict\W+)?(?:(yes|no|true|false)(?=[*_`'\"]*(?:[.,:;!]|\s[-–—]|\n|\Z))"
    r"|([01])[\s*_`'\".]*\Z)",
    re.IGNORECASE,
)


def graded(rubric: str, data: Mapping[str, Any]) -> Messages:
    """As JSON strings, the texts cannot close their quotes and pose as part of the rubric."""
    # Servers turn a chat template's markers, such as <|im_end|>, into real ones wherever they are.
    text = re.sub(
        r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])",
        lambda marker: f"\\u{ord(marker[0]):04x}",
        json.dumps(data, ensure_ascii=False),
    )
    return [{"role": "system", "content": rubric}, {"role": "user", "content": text}]


def read_verdict(reply: Reply) -> bool | None:
    found = _VERDICT.match(reply.text or "")
    return _WORDS[(found[1] or found[2]).lower()] if found else None


def probability_of_yes(tokens: Sequence[Token]) -> float | None:
    """At the verdict's token, the share of yes among the spellings of both verdicts."""
    token = next((token for token in tokens[:8] if _meaning(token.text) is not None), None)
    if token is None:
        return None
    said = bool(_meaning(token.text))
    listed = dict(zip(token.rivals, token.top, strict=False)) | {token.text: token.logprob}
    mass = {
        verdict: sum(math.exp(value) for text, value in listed.items() if _meaning(text) is verdict)
        for verdict in (True, False)
    }
    if not mass[not said]:  # it is not among the likeliest tokens: give it the most it can have
        unlisted = max(1 - sum(map(math.exp, listed.values())), 0.0)
        mass[not said] = min(unlisted, math.exp(min(token.top)) if len(token.top) > 1 else 1.0)
    return mass[True] / total if (total := mass[True] + mass[False]) else None


def _meaning(token: str) -> bool | None:
    return _WORDS.get(token.strip(" \n\t*_`'\".▁Ġ").lower())
