"""What a text asserts: its terms, the role of each, and what it denies."""

from dataclasses import dataclass, field
from itertools import islice

from semuq._methods.match.v1.grammar import NO, YES, clauses
from semuq._methods.match.v1.lexicon import LISTED, SUBJECT
from semuq._methods.match.v1.tokens import (
    CONJUNCTION,
    CONTENT,
    COPULA,
    FILLER,
    NAME,
    NEGATOR,
    PREPOSITION,
    QUANTIFIER,
    VERDICT,
    Token,
)

_ASIDE = "^later"

_BASE_WEIGHT = 0.15  # of a word with no salience
_ECHO_WEIGHT = 0.05  # in place of prominence, for a word that the question has too
_REASONS = 24  # a verdict counts as this many terms, since what follows it is its reasons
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
    sentences = 0
    for clause, shape, opener in clauses(tokens):
        known = len(reading.terms)
        prominence = _add_terms(reading, clause, opener, asked, prominence)
        sentences += opener is not None
        if sentences > 1 and COPULA in shape:
            _mark_asides(reading, known)
        keys = {t.opposite if t.reversed else t.key for t in clause if t.part == CONTENT}
        if NEGATOR in shape:
            reading.denied.append(keys)
            reading.negative |= keys
        else:
            reading.affirmed |= keys
        if CONJUNCTION in shape:
            reading.joined += _conjoined(clause, shape)
    _add_implications(reading)
    if asked:
        _add_verdict(reading, asked)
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
    role = SUBJECT
    for token in clause:
        part, key, kind = token.part, token.key, token.kind
        if part != CONTENT:
            role = role if part == FILLER else _role_after(token, role)
            continue
        if key not in terms:
            salience, echo = token.salience, key in asked
            name = token.capital and not kind and (token is not opener or salience > 0.6)
            salience = 1.0 if name else salience
            weight = (_BASE_WEIGHT + salience) * (_ECHO_WEIGHT if echo else prominence)
            terms[key] = Term(
                token, role, NAME if name else kind, salience, prominence, weight, echo
            )
            if not echo:
                prominence = 1 / (1 / prominence + (_REASONS if kind == VERDICT else 1) / _FADE)
        if kind != QUANTIFIER:  # "all" can move without changing anything
            # Antonyms give the same role, so that a swap around them is seen.
            role = kind[1:] if kind and token.opposite else key
    return prominence


def _mark_asides(reading: Reading, known: int) -> None:
    """In "It is Canberra. Many think it is Sydney.", the names cannot trade places."""
    for term in islice(reversed(reading.terms.values()), len(reading.terms) - known):
        if term.kind == NAME and term.role == SUBJECT:
            term.role = _ASIDE


def _role_after(token: Token, role: str) -> str:
    if token.part == PREPOSITION:
        return role if role == "win" else token.key  # "lost to" has the role of "beat"
    if token.part == CONJUNCTION:
        return LISTED
    return role if token.part == NEGATOR else SUBJECT


def _add_implications(reading: Reading) -> None:
    """Fill in what follows from the terms: their weight, opposites, other forms and initials."""
    support = reading.support = dict.fromkeys(reading.terms, 1.0)
    initials, last = "", NO
    for key, term in reading.terms.items():
        token = term.token
        reading.weight += term.weight
        if token.implies:
            support.update(dict.fromkeys(token.implies, 1.0))
        if token.opposite:
            reading.negative.add(token.opposite)
        if not token.capital:
            initials = ""
        elif initials and term.role not in (SUBJECT, LISTED):
            initials = initials[-5:] + token.surface[:1]
            support[initials] = 1.0
            if last.kind:
                reading.joined.append((last.key, key))
        else:
            initials = token.surface[:1]
        last = token


def _add_verdict(reading: Reading, asked: frozenset[str]) -> None:
    """A reply that restates the question, or denies it, supports "yes" or "no"."""
    if YES.key in reading.terms or NO.key in reading.terms:
        return
    if not asked.isdisjoint(reading.negative):
        reading.support[NO.key] = 1.0
    elif asked <= reading.affirmed:
        reading.support[YES.key] = 1.0


def _conjoined(clause: list[Token], shape: str) -> list[tuple[str, str]]:
    """The content words on either side of the clause's last "and" or "or"."""
    at = shape.rindex(CONJUNCTION)
    before, after = shape.rfind(CONTENT, 0, at), shape.find(CONTENT, at)
    return [(clause[before].key, clause[after].key)] if before >= 0 and after >= 0 else []
