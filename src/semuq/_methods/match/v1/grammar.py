"""Rewrite a text's tokens as plain clauses, so that word order can be compared."""

import re
from collections.abc import Iterator
from dataclasses import replace

from semuq._methods.match.v1.lexicon import VERDICTS, stem
from semuq._methods.match.v1.tokens import (
    CLAUSE_END,
    CONJUNCTION,
    CONTENT,
    COPULA,
    FILLER,
    NEGATOR,
    POSSESSIVE,
    PREPOSITION,
    SENTENCE_END,
    VERDICT,
    Token,
)

YES = Token("#yes", kind=VERDICT, opposite="#no", implies=(stem("true"),))
NO = Token("#no", kind=VERDICT, opposite="#yes", implies=(stem("false"),))

_CLAUSE = re.compile(f"[^{CLAUSE_END}{SENTENCE_END}]+")
_PASSIVE = re.compile(f"{COPULA}[{FILLER}{NEGATOR}]*({CONTENT}+?){PREPOSITION}")
_OWNER = re.compile(f"(?<!{CONTENT})({CONTENT}+){POSSESSIVE}({CONTENT}*)")
_NEGATED_WORD = re.compile(f"{NEGATOR}[{FILLER}{COPULA}]*{CONTENT}")
_LIST_ITEM = re.compile(f"{FILLER}?{CONTENT}{{1,2}}(?:{CONJUNCTION}|$)")
_AND = Token("and", CONJUNCTION)
_OF = Token("of", PREPOSITION)


def clauses(tokens: list[Token]) -> Iterator[tuple[list[Token], str, Token | None]]:
    """Each clause's tokens and their parts, with the token that opens its sentence, if it does."""
    tokens = _with_verdict(tokens)
    parts = _parts(tokens)
    for found in _CLAUSE.finditer(parts):
        start, end = found.span()
        clause, shape = tokens[start:end], found[0]
        opener = clause[0] if start == 0 or parts[start - 1] == SENTENCE_END else None
        if opener and opener.key == "a" and shape[1:2] in (CONTENT, FILLER):
            clause, shape = clause[1:], shape[1:]  # the article, not the letter
        elif not opener and _LIST_ITEM.match(shape):
            clause, shape = [_AND, *clause], CONJUNCTION + shape
        for part, rewrite in _REWRITES:
            if part in shape and (rewritten := rewrite(clause, shape)):
                clause, shape = rewritten, _parts(rewritten)
        yield clause, shape, opener


def _parts(tokens: list[Token]) -> str:
    return "".join([token.part for token in tokens])


def _with_verdict(tokens: list[Token]) -> list[Token]:
    """Read an opening "Yes" or "No" as a verdict."""
    if not tokens:
        return tokens
    first = tokens[0]
    following = tokens[1].part if len(tokens) > 1 else SENTENCE_END
    stands_apart = following in (CLAUSE_END, SENTENCE_END, FILLER) or first.surface == "yes"
    if first.surface not in VERDICTS or not stands_apart or [t.key for t in tokens[1:2]] == ["one"]:
        return tokens
    return [replace(YES if VERDICTS[first.surface] else NO, surface=first.surface), *tokens[1:]]


def _active(clause: list[Token], shape: str) -> list[Token] | None:
    """Italy was beaten by Spain -> Spain beaten Italy."""
    found = _PASSIVE.search(shape)
    if not found or clause[found.end() - 1].key != "by":
        return None
    verb = clause[found.start() + 1 : found.end() - 1]
    end = shape.find(PREPOSITION, found.end())
    end = len(clause) if end < 0 else end
    return clause[found.end() : end] + verb + clause[: found.start()] + clause[end:]


def _owner_last(clause: list[Token], shape: str) -> list[Token] | None:
    """Peru's capital -> capital of Peru."""
    if not (found := _OWNER.search(shape)):
        return None
    owner, owned = clause[slice(*found.span(1))], clause[slice(*found.span(2))]
    return [*clause[: found.start()], *owned, _OF, *owner, *clause[found.end() :]]


def _apply_negation(clause: list[Token], shape: str) -> list[Token] | None:
    """not safe -> unsafe, and "not only" is no negation. A clause that only negates says no."""
    at = shape.index(NEGATOR)
    if CONTENT not in shape:
        return [replace(NO, surface=clause[at].surface)]
    if at + 1 < len(clause) and clause[at + 1].surface in ("only", "just"):
        return clause[:at] + clause[at + 2 :]
    found = _NEGATED_WORD.match(shape, at)
    # The word right after the negator, or else the clause's last: "not considered safe".
    for place in (found.end() - 1 if found else -1, len(clause) - 1):
        word = clause[place]
        if place > at and word.kind and word.opposite:
            reversed_word = replace(word, key=word.opposite, opposite=word.key, reversed=True)
            return [*clause[:place], reversed_word, *clause[place + 1 :]]
    return None


def _keep_particle(clause: list[Token], shape: str) -> list[Token] | None:
    """Turn it off: a closing preposition carries the meaning."""
    if shape[-1] != PREPOSITION or clause[-1].key not in ("on", "off", "in", "out"):
        return None
    return [*clause[:-1], replace(clause[-1], part=CONTENT, kind="#particle", salience=0.3)]


_REWRITES = (
    (NEGATOR, _apply_negation),
    (COPULA, _active),
    (POSSESSIVE, _owner_last),
    (PREPOSITION, _keep_particle),
)
