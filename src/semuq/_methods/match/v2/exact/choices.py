"""Read the options of a multiple-choice question, and which of them a reply chooses."""

import re
from functools import lru_cache
from typing import NamedTuple

from semuq._methods.match.v2.exact.lexicon import LETTER, UNSPACED, fold
from semuq._methods.match.v2.exact.values import Value

# Words that announce an answer, in the languages that models most often answer in.
ANSWER_WORDS = (
    r"answers?|antwort|respuesta|réponse|resposta|risposta|antwoord|odpowiedź|ответ|cevap|jawaban"
    r"|đáp án|答案|答え|正解|정답|उत्तर|الإجابة"
)
AND_OR = "and|or|und|oder|et|ou|y|o|e|и|или"

_LABEL = re.compile(r"(?<![^\s*：:。？?])(?:[(\[（]([A-Ja-j])[)\]）]|([A-Ja-j])[.):、．])\**")
_LETTER = re.compile(rf"(?<![^\W{UNSPACED}])(?<![-'’°.])[A-J](?![^\W{UNSPACED}]|[-'’+#]|\.\w)")
_SMALL_LETTER = re.compile(r"(?<!\w)[a-j](?=\)|\W*\Z|(?<=\*.)\*)|\A[a-j](?=[.:])")
# After these, "A", "I" and the Romance "A" and "E" are letters, not words.
_AS_A_LETTER = re.compile(r"\s*(?:[^\w\s]|\Z|\n)| (?:is|and|or|nor|because|looks|seems|ist|und)\b")
_SENTENCE_START = re.compile(r"(?:\A|[.!?\n])[\s*\"“]*\Z")
_LISTED = re.compile(rf"[()\]*.: ]*(?:,? ?\b(?:{AND_OR}|nor) |, ?|[/、和&] ?)[(\[*]*")
_ITEM = re.compile(r"(?:\A|\n)[ \t*(\[•-]*(?:Option )?\Z")
_CLAUSE = re.compile(r"[.;!?\n。；，]|,(?! ?\(?[A-J]\b)|\b(?:but|so|because|since|while|whereas)\b")
_DENIED = re.compile(
    r"(?i)\b(?:not|neither|nor|none|rul\w+ out|eliminat\w+|incorrect|wrong|false|tempting"
    r"|rather than|instead of|unlike|nicht|falsch|pas)\b|n['’]t\b|不"
)
_FILL = r"[\s:：*$({\[（\"“]*+(?:(?:option|choice|letter|la|die|textbf|text|\\)[\s*({]*+){0,3}\Z"
_ANNOUNCED = re.compile(
    rf"(?i)(?:(?:{ANSWER_WORDS}|correct|right|best|richtige?)(?: [^\W\d]{{2,}}){{0,5}}?"
    r"(?: (?:is|are|be|ist|lautet|es|est|é)(?: (?!not|nicht)[a-z]{4,})?|\W{0,2}[:：>=]|[是为は은])"
    rf"|\\boxed|\b(?:choose|pick|select|go(?:ing)? with|say)|选){_FILL}"
)
_SUPPOSED = re.compile(r"(?i)\b(?:if|might|may|some)\b[^.\n]*\Z")
_CONCLUDED = re.compile(rf"(?i)\b(?:so|therefore|thus|hence|but|leaves|it['’]s|ist?),?{_FILL}")
_AFFIRMED = re.compile(
    r"(?i)[^.,\n]{0,40}?\b(?:is|ist|es|est) (?:the |la |die )?(?:only )?"
    r"(?:correct|right|best|richtig|answer)"
)
_TICKED = re.compile(r"[^\n]*(?:[.:(–—-] ?\**(?:This is )?[Cc]orrect\b|[✓✔✅])")
_ASKS_FOR_EXCEPTION = re.compile(r"\b(?:NOT|EXCEPT|FALSE|(?:is|are|does) not|incorrect)\b")
_TASK = re.compile(r".*\?|(?:Find|Compute|Calculate|Explain|Show|Describe|Give|Write) ")
_FULL_WIDTH = str.maketrans("ＡＢＣＤＥＦＧＨＩＪ", "ABCDEFGHIJ")
_WINDOW = 64


class _Mention(NamedTuple):
    start: int
    end: int
    letters: str
    by_letter: bool


class Options:
    def __init__(self, texts: dict[str, str], asks_for_exception: bool) -> None:
        self._by_letter = texts
        self._by_text = {fold(text): letter for letter, text in texts.items() if text}
        longest_first = sorted(self._by_text, key=len, reverse=True)
        self._texts = [text for text in longest_first if text.upper() not in texts]
        self._asks_for_exception = asks_for_exception

    def chosen(self, text: str) -> Value | None:
        """The option that the reply most plainly stands by. The key of several is as "A,C"."""
        text = text.translate(_FULL_WIDTH)
        if not (mentions := self._mentions(text)):
            return None
        items = {m for m in mentions if _ITEM.search(text, max(m.start - 16, 0), m.start)}
        reviewed = items if len(items) > 2 else set()
        weights = [self._weight(text, mention, mention in reviewed) for mention in mentions]
        if (most := max(weights)) <= 0:
            return None
        best = [mentions[i] for i, weight in enumerate(weights) if weight == most]
        start, end, letters, _ = best[-1] if best[-1].by_letter or most > 4 else best[0]
        return Value(start, end, "choice", ",".join(sorted(set(letters))))

    def _weight(self, text: str, mention: _Mention, reviewed: bool) -> float:
        """How plainly a mention is the reply's choice; at most 0 if it is dismissed.

        One that is `reviewed` heads an item in a list that goes through the options.
        """
        start, end, letters, by_letter = mention
        window = max(start - _WINDOW, 0), start
        if _DENIED.search(_CLAUSE.split(text[slice(*window)])[-1]):
            return 0
        if _ANNOUNCED.search(text, *window) and not _SUPPOSED.search(text, *window):
            return 8 + by_letter
        labels = by_letter and text.startswith(". ", end)
        after = _CLAUSE.split(text[end + 2 * labels : end + _WINDOW])[0]
        denied = bool(_DENIED.search(after))
        if (reviewed and _TICKED.match(text, end)) or (_AFFIRMED.match(after) and not denied):
            return 7
        opens = not text[:start].strip(" \n*#([$")
        if reviewed:
            return float(opens) / 4
        if opens and by_letter and not text.startswith(" ", end):
            return 6
        weight = 1 + by_letter / 2 + opens / 4 - 2 * (len(letters) > 1 and bool(after.strip()))
        weight += denied * (1 if self._asks_for_exception else -2)
        weight += 2 * bool(_CONCLUDED.search(text, *window))
        return weight + 2 * text[:start].rstrip("([").endswith("**")

    def _mentions(self, text: str) -> list[_Mention]:
        named = self._named(text)
        if not named and len(bare := text.strip(" .*")) < 5 and set(bare) <= set(self._by_letter):
            return [_Mention(text.index(bare), text.index(bare) + len(bare), bare, True)]
        letters: list[_Mention] = []
        for found in (list(_LETTER.finditer(text)) or list(_SMALL_LETTER.finditer(text)))[-200:]:
            start, end = found.span()
            letter = found[0].upper()
            if letter not in self._by_letter or _is_word(text, start):
                continue
            if any(mention.start <= start < mention.end for mention in named):
                continue
            if letters and self._listed(letters[-1], text[letters[-1].end : start]):
                first = letters.pop()
                start, letter = first.start, first.letters + letter
            letters.append(_Mention(start, end, letter, True))
        return sorted(letters + named)

    def _listed(self, previous: _Mention, gap: str) -> bool:
        return bool(_LISTED.fullmatch(gap.replace(self._by_letter[previous.letters[-1]], "", 1)))

    def _named(self, text: str) -> list[_Mention]:
        """Where the options' own words stand, the longest first."""
        folded = fold(text)
        found: list[_Mention] = []
        for option in self._texts:
            for start in {folded.find(option), folded.rfind(option)} - {-1}:
                end = start + len(option)
                inside = any(start < other.end and other.start < end for other in found)
                if not inside and _is_whole(folded, start, end):
                    found.append(_Mention(start, end, self._by_text[option], False))
        return found


@lru_cache(maxsize=256)
def read_options(question: str) -> Options | None:
    """Options are labelled from A on, on lines of their own or in one line."""
    labels: list[re.Match[str]] = []
    for label in _LABEL.finditer(question):
        letter = (label[1] or label[2]).upper()
        if letter == "A" and (len(labels) != 1 or label[0][-1] == labels[0][0][-1]):
            labels = [label]  # the last question counts, after any worked examples
        elif labels and letter == chr(ord("A") + len(labels)):
            labels.append(label)
    if len(labels) < 2 or (len(labels) == 2 and "\n" not in question and labels[0][0] == "A."):
        return None
    ends = [label.start() for label in labels[1:]] + [len(question)]
    texts = (question[label.end() : end].strip() for label, end in zip(labels, ends, strict=True))
    lines = [text.partition("\n")[0][:300] for text in texts]
    if all(map(_TASK.match, lines)):  # parts of a question, not options
        return None
    bare = (re.sub(r"(?:,? or)?[\s.,;?*$]*$", "", line).lstrip("$*") for line in lines)
    exception = bool(_ASKS_FOR_EXCEPTION.search(question, 0, labels[0].start()))
    return Options({chr(ord("A") + i): text for i, text in enumerate(bare)}, exception)


def _is_word(text: str, at: int) -> bool:
    if text[at] not in "AIE" or _AS_A_LETTER.match(text, at + 1):
        return False
    window = max(at - 8, 0), at
    if text[at] == "I":
        return not text[slice(*window)].lower().endswith(("option ", "choice "))
    return bool(_SENTENCE_START.search(text, *window)) or (
        text[at - 2 : at] == ": " and (not _ANNOUNCED.search(text, max(at - _WINDOW, 0), at))
    )


def _is_whole(text: str, start: int, end: int) -> bool:
    """A plural counts, but not part of a longer word or number."""
    joined = re.compile(rf"(?:{LETTER}|\d){{2}}|\d[.,]\d|-\d")
    end += text.startswith("s", end) and text[end - 1].isalpha()
    before = start and (
        joined.match(text, start - 1) or re.match(r"\d[.,]\d", text[start - 2 : start + 1])
    )
    return not (before or joined.match(text, end - 1))
