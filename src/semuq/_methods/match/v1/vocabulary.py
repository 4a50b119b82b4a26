"""Cut text into tokens, and look each word up once."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, pairwise

from semuq._methods.match.v1.quantities import clock, find_quantities, quantity
from semuq._methods.match.v1.tokens import CONTENT, POSSESSIVE, Token
from semuq._methods.match.v1.words import REMEMBERED, is_meaningful

_LONGEST_WORD = 48
_MONTHS = "January February March April May June July August September October November December"

_SYLLABLES = "\u3400-\u9fff\uac00-\ud7af"  # Chinese characters and Hangul: one token each
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer: pairs of letters
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_LETTER = rf"(?:[^\W\d_\u3040-\u30ff{_SYLLABLES}{_UNSPACED}]|[{_MARKS}])"
_PIECE = re.compile(
    rf"""(?P<date>\d{{4}}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{{4}}(?!\d))
    |(?P<clock>\d\d?:\d\d(?![\d:]))
    |(?P<code>\d+(?:\.\d+){{2,}}|\d{{16,}}|[A-Za-z]+\d[A-Za-z\d]*|[A-Za-z](?:\+\+|\#))
    |(?P<number>(?:(?<![\w)%])-)?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+|(?<![\w.])(?=\.\d))
        (?:\.\d+|,\d\d?(?![\d,)\]]))?(?:e[-+]?\d\d?|/[1-9]\d*)?)(?:st|nd|rd|th)?
    |(?P<free>(?<=\w)-free\b)
    |(?P<range>(?<=\d)-(?=\d))
    |(?P<dotted>(?:[A-Za-z]\.){{2,}}|(?:Mrs?|Ms|Dr|St|Jr|Sr|vs)\.)
    |(?P<unspaced>[{_UNSPACED}]+)
    |(?P<word>{_LETTER}+(?:'{_LETTER}+)?|[\u30a1-\u30fa\u30fc]+|是的|不是|아니요|[{_SYLLABLES}]
        |ません|ない|なかった|(?:(?!ません|ない|なかった)[\u3041-\u309f])+)
    |(?P<symbol>\S)""",
    re.VERBOSE,
)
_LOOK_ALIKES = str.maketrans("’‘−–‑⁄", "''---/")
_SYLLABLE = re.compile(f"[{_SYLLABLES}]")
_POSSESSIVE = Token("of", POSSESSIVE)


class Vocabulary:
    """Tokens of texts, given those of words. What it remembers only saves time."""

    def __init__(self, word: Callable[[str], Token]) -> None:
        self._chunk = lru_cache(REMEMBERED)(self._read_chunk)
        self._word = lru_cache(REMEMBERED)(word)

    def tokens(self, text: str) -> list[Token]:
        chunks = text.replace("\n", " . ").split()
        read = (
            self._chunk if max(map(len, chunks), default=0) <= _LONGEST_WORD else self._read_chunk
        )
        tokens = list(chain.from_iterable(map(read, chunks)))
        joined: list[Token] = []
        done = 0
        for start, end, token in find_quantities(tokens):
            joined += (*tokens[done:start], token)
            done = end
        return joined + tokens[done:] if done else tokens

    def placed_tokens(self, text: str) -> list[tuple[int, int, Token]]:
        """The start and end of each piece of the text, with the token that it is part of."""
        placed = [
            (*piece.span(), token)
            for piece in _PIECE.finditer(text.translate(_LOOK_ALIKES))
            for token in (
                self._read_piece(piece) if piece[0].isascii() else self._read_chunk(piece[0])
            )
        ]
        for start, end, token in find_quantities([token for *_, token in placed]):
            placed[start:end] = [(first, last, token) for first, last, _ in placed[start:end]]
        return placed

    def _read_chunk(self, chunk: str) -> tuple[Token, ...]:
        if not chunk.isascii():
            chunk = unicodedata.normalize("NFKC", chunk).translate(_LOOK_ALIKES)
        elif chunk.isalpha() and len(chunk) <= _LONGEST_WORD:
            return (self._word(chunk),)
        pieces = _PIECE.finditer(chunk)
        tokens = [token for piece in pieces for token in self._read_piece(piece)]
        return tuple(_with_pairs(tokens) if _SYLLABLE.search(chunk) else tokens)

    def _read_piece(self, piece: re.Match[str]) -> list[Token]:
        text = piece[piece.lastgroup or 0]
        match piece.lastgroup:
            case "word" if len(text) <= _LONGEST_WORD:
                return self._read_contraction(text)
            case "symbol":
                return [self._word(text)] if is_meaningful(text) else []
            case "number" if len(text) <= _LONGEST_WORD:
                return [_read_number(text)]
            case "date":
                return self._read_date(text)
            case "clock":
                return [clock(*map(int, text.split(":", 1)))]  # type: ignore[arg-type]
            case "range" | "free":
                return [self._word("to" if text == "-" else "without")]
            case "dotted":
                return [self._word(text.replace(".", "")[:_LONGEST_WORD])]
            case "unspaced":
                return [Token(text[i : i + 2], salience=0.5) for i in range(max(len(text) - 1, 1))]
        return [Token(text.casefold(), kind="#code")]

    def _read_contraction(self, text: str) -> list[Token]:
        head, _, tail = text.partition("'")
        if not tail or tail.lower() in ("re", "ve", "ll", "d", "m"):
            return [self._word(head)]
        if tail.lower() == "t":
            return [
                self._word("is" if head.lower()[:2] in ("is", "ar", "wa", "we") else "do"),
                self._word("not"),
            ]
        if tail.lower() == "s":
            word = self._word(head)
            return [word, _POSSESSIVE if word.part == CONTENT else self._word("is")]
        return [self._word(tail if len(head) == 1 and head.islower() else head + tail)]

    def _read_date(self, text: str) -> list[Token]:
        """Month first, as models usually write, unless the date has dots or cannot be read so."""
        month, day, year = map(int, re.split("[-/.]", text))
        if month > 31:
            year, month, day = month, day, year
        elif month > 12 or "." in text:
            month, day = day, month
        name = self._word(_MONTHS.split()[month - 1]) if 0 < month <= 12 else quantity(float(month))
        return [name, quantity(float(day)), quantity(float(year))]


def _with_pairs(tokens: list[Token]) -> list[Token]:
    """Where words are not spaced, two characters in a row are the likeliest word."""
    paired = []
    for one, other in pairwise(tokens):
        if all(
            t.part == CONTENT and not t.numeric and _SYLLABLE.match(t.key) for t in (one, other)
        ):
            paired.append(Token(one.key + other.key))
        paired.append(one)
    return paired + tokens[-1:]


def _read_number(text: str) -> Token:
    top, _, bottom = text.partition("/")
    # A comma before one or two digits is a decimal comma.
    top = re.sub(r",(?=\d{3})", "", top).replace(",", ".")
    value = float(top) / float(bottom or 1)
    return Token(f"{value:.15g}", surface=text, value=value, numeric=True)
