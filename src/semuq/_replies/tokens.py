"""A reply's tokens, with their log-probabilities."""

from codecs import getincrementaldecoder
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from semuq._replies.base import Reply, Token
from semuq._replies.text import part, storable


def read_tokens(items: Sequence[Any]) -> tuple[Token, ...] | None:
    """From a provider's list or a row's. None where any token lacks its log-probability."""
    # A token may hold part of a character; its bytes then give the character to its last token.
    decode = getincrementaldecoder("utf-8")("replace").decode
    tokens = []
    for item in items:
        if (logprob := _logprob(item)) is None:
            return None
        top = part(item, "top_logprobs", list) or part(item, "top", list)
        known = [(value, rival) for rival in top if (value := _logprob(rival)) is not None]
        rivals = tuple(storable(part(rival, "token", str)) for _, rival in known)
        tokens.append(Token(decode(_bytes(item)), logprob, tuple(v for v, _ in known), rivals))
    return tuple(tokens) or None


def with_tokens(reply: Reply, items: Sequence[Any], thinks: bool = False) -> Reply:
    """Where the model `thinks`, the provider's list may begin with the tokens of its thinking."""
    if reply.text is None or not items:
        return reply
    if thinks or reply.after_thought:
        items = items[_first_token(reply.text, [_bytes(item) for item in items]) :]
    tokens = read_tokens(items)
    logprobs = tuple(token.logprob for token in tokens or ())
    return replace(reply, tokens=tokens, logprobs=logprobs or None)


def _first_token(answer: str, tokens: Sequence[bytes]) -> int:
    """Where the answer starts; past the end if nowhere."""
    before = b"".join(tokens).rfind(answer.encode())
    for index, token in enumerate(tokens if before >= 0 else ()):
        before -= len(token)
        if before < 0:
            return index
    return len(tokens)


def _logprob(item: Any) -> float | None:
    """-9999 marks one that is not reported, and rounding can put one a hair above zero."""
    value = item.get("logprob") if isinstance(item, Mapping) else item
    return min(value, 0.0) if isinstance(value, int | float) and -9999 < value < 1e-3 else None


def _bytes(token: Any) -> bytes:
    try:
        return bytes(part(token, "bytes", list)) or part(token, "token", str).encode()
    except (TypeError, ValueError):
        return b""
