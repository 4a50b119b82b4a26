"""What a text asserts: its terms, the role of each, and what it denies."""

from dataclasses import dataclass, field

from semuq._methods.match.grammar import NO, YES, clauses
from semuq._methods.match.tokens import (
    CONJUNCTION,
    CONTENT,
    FILLER,
    NAME,
    NEGATOR,
    PREPOSITION,
    Token,
)

_SUBJECT = "^"

_BASE_WEIGHT = 0.15  # of a word with no salience
_ECHO_WEIGHT = 0.05  # in place of prominence, for a word that the question has too
_FADE = 8  # new terms after which prominence has halved


@dataclass(slots=True, eq=False)
class Term:
    """The first mention of a key in a text."""

    token: Token
    role: str  # the word that it follows
    kind: str
    salience: float
    prominence: float  # 1 at the start of the text, fading with each new term
    weight: float
    echo: bool  # whether the question has it too


@dataclass(slots=True, eq=False)
class Reading:
    terms: dict[str, Term] = field(default_factory=dict)
    weight: float = 0.0
    support: dict[str, float] = field(default_factory=dict)  # 1 for its keys and what they imply
    affirmed: set[str] = field(default_factory=set)
    denied: list[set[str]] = field(default_factory=list)  # the keys of each negated clause
    negative: set[str] = field(default_factory=set)  # those keys, and the opposites of its terms
    joined: list[tuple[str, str]] = field(default_factory=list)  # "salt and pepper", "West Ham"


def read(tokens: list[Token], asked: frozenset[str] = frozenset()) -> Reading:
    """Read a text's tokens. `asked` holds the keys of the question."""
    reading = Reading()
    prominence = 1.0
    for clause, shape, opener in clauses(tokens):
        prominence = _add_terms(reading, clause, opener, asked, prominence)
        keys = {t.opposite if t.reversed else t.key for t in clause if t.part == CONTENT}
        if NEGATOR in shape:
            reading.denied.append(keys)
            reading.negative |= keys
        else:
            reading.affirmed |= keys
        if CONJUNCTION in shape:
            reading.joined += _conjoined(clause, shape)
    reading.support.update(dict.fromkeys(reading.terms, 1.0))
    if asked and YES.key not in reading.terms and NO.key not in reading.terms:
        # A reply that restates the question, or denies it, answers yes or no.
        if not asked.isdisjoint(reading.negative):
            reading.support[NO.key] = 1.0
        elif asked <= reading.affirmed:
            reading.support[YES.key] = 1.0
    return reading


def _add_terms(
    reading: Reading,
    clause: list[Token],
    opener: Token | None,
    asked: frozenset[str],
    prominence: float,
) -> float:
    """Add a clause's new terms, and return the prominence that the next term will have."""
    terms = reading.terms
    role, initials, last = _SUBJECT, "", clause[0]
    for token in clause:
        part, key, kind = token.part, token.key, token.kind
        if part != CONTENT:
            if part == PREPOSITION:
                role = role if role == "win" else key  # "lost to" has the role of "beat"
            elif part != FILLER and part != NEGATOR:
                role, initials = _SUBJECT, ""
            continue
        if key not in terms:
            salience, echo = token.salience, key in asked
            if token.capital and not kind and (token is not opener or salience > 0.6):
                kind, salience = NAME, 1.0
            weight = (_BASE_WEIGHT + salience) * (_ECHO_WEIGHT if echo else prominence)
            terms[key] = Term(token, role, kind, salience, prominence, weight, echo)
            reading.weight += weight
            prominence = prominence if echo else 1 / (1 / prominence + 1 / _FADE)
        if token.implies:
            reading.support.update(dict.fromkeys(token.implies, 1.0))
        if token.opposite:
            reading.negative.add(token.opposite)
        if token.capital and initials:
            reading.support[initials + token.surface[:1]] = 1.0
            if last.kind:
                reading.joined.append((last.key, key))
        initials = initials + token.surface[:1] if token.capital else ""
        role, last = token.kind[1:] if token.kind and token.opposite else key, token
    return prominence


def _conjoined(clause: list[Token], shape: str) -> list[tuple[str, str]]:
    """The content words on either side of the clause's last "and" or "or"."""
    at = shape.rindex(CONJUNCTION)
    before, after = shape.rfind(CONTENT, 0, at), shape.find(CONTENT, at)
    return [(clause[before].key, clause[after].key)] if before >= 0 and after >= 0 else []
