"""What a text asserts: its terms, the role of each, and what it denies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from semuq._methods.match.lexicon import VERDICTS
from semuq._methods.match.tokens import Part, Token

SUBJECT = "^"
NAME = "#name"
_VERDICTS = {
    True: Token("#yes", kind="#verdict", opposite="#no"),
    False: Token("#no", kind="#verdict", opposite="#yes"),
}
_ENDS = (Part.CLAUSE_END, Part.SENTENCE_END)

BASE_WEIGHT = 0.25
ECHO_WEIGHT = 0.08
FADE = 8.0


@dataclass(slots=True)
class Term:
    """The first mention of a key in a text. Its `role` is the word that it follows."""

    token: Token
    source: str  # the key as written, before a negation reversed it
    role: str
    kind: str
    salience: float
    prominence: float
    weight: float
    echo: bool  # whether the question has it too


@dataclass(slots=True, eq=False)
class Reading:
    terms: dict[str, Term] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)  # its terms, and all that they imply
    affirmed: set[str] = field(default_factory=set)
    denied: list[set[str]] = field(default_factory=list)  # the keys of each negated clause
    negative: set[str] = field(default_factory=set)  # those keys, and the opposites of its terms
    joined: list[tuple[str, str]] = field(default_factory=list)  # "salt and pepper", "West Ham"
    support: dict[str, float] = field(default_factory=dict)  # for words near its own
    weight: float = 0.0
    novel: int = 0


def read(tokens: Sequence[Token], asked: frozenset[str] = frozenset()) -> Reading:
    """Read a text's tokens. `asked` holds the keys of the question."""
    reading = Reading()
    start = 0
    tokens = _with_verdict(tokens)
    for end in [i for i, token in enumerate(tokens) if token.part in _ENDS] + [len(tokens)]:
        if end > start:
            opens = start == 0 or tokens[start - 1].part is Part.SENTENCE_END
            _read_clause(reading, tokens[start:end], asked, opens)
        start = end + 1
    reading.keys.update(reading.terms)
    return reading


def _with_verdict(tokens: Sequence[Token]) -> Sequence[Token]:
    if not tokens or (len(tokens) > 1 and tokens[1].part not in _ENDS):
        return tokens
    first = tokens[0]
    if first.surface in VERDICTS:
        return [replace(_VERDICTS[VERDICTS[first.surface]], surface=first.key), *tokens[1:]]
    if first.surface in ("a", "i") and first.capital:  # an option letter
        return [Token(first.surface, kind="#letter", salience=0.6), *tokens[1:]]
    return tokens


def _read_clause(
    reading: Reading, clause: Sequence[Token], asked: frozenset[str], opens: bool
) -> None:
    terms = reading.terms
    keys: list[str] = []
    role, initials = SUBJECT, ""
    negated = pending = passive = conjoined = False
    last: Token | None = None
    for token in clause:
        part = token.part
        if part is Part.CONTENT:
            source = token.key
            if pending and token.kind and token.opposite:
                token, negated = replace(token, key=token.opposite, opposite=token.key), False
            pending = False
            key = token.key
            if key not in terms:
                _add_term(reading, token, source, role, key in asked, opens and token is clause[0])
            if last and (conjoined or (initials and token.capital and last.kind)):
                reading.joined.append((last.key, key))
            initials = initials + token.surface[:1] if token.capital else ""
            if len(initials) > 1:
                reading.keys.add(initials)
            keys.append(key)
            role, last, conjoined = (
                token.kind if token.opposite and token.kind else key,
                token,
                False,
            )
        elif part is Part.PREPOSITION:
            if token.key == "by" and passive and len(keys) > 1:
                terms[keys[0]].role, role = role, SUBJECT
            elif role[0] != "#":
                role = token.key
        elif part is Part.COPULA:
            role, passive = SUBJECT, True
        elif part is Part.CONJUNCTION:
            role, conjoined, initials = SUBJECT, True, ""
        elif part is Part.NEGATOR:
            negated = pending = True
        elif part is Part.POSSESSIVE and last:
            terms[last.key].role, role = "of", SUBJECT
    if not negated:
        reading.affirmed.update(keys)
    elif keys:
        reading.denied.append(set(keys))
        reading.negative.update(keys)
    else:
        _add_term(reading, _VERDICTS[False], "not", SUBJECT, False, False)


def _add_term(
    reading: Reading, token: Token, source: str, role: str, echo: bool, first: bool
) -> None:
    kind, salience = token.kind, token.salience
    if token.capital and not kind and (not first or salience > 0.6):
        kind, salience = NAME, 1.0
    prominence = 1 / (1 + reading.novel / FADE)
    weight = (BASE_WEIGHT + salience) * (ECHO_WEIGHT if echo else prominence)
    reading.terms[token.key] = Term(
        token,
        token.surface if kind == "#verdict" and token.surface else source,
        role,
        kind,
        salience,
        prominence,
        weight,
        echo,
    )
    reading.weight += weight
    reading.novel += not echo
    if token.opposite:
        reading.negative.add(token.opposite)
    if token.implies:
        reading.keys.update(token.implies)
