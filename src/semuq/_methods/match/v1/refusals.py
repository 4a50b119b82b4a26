"""Tell a reply that declines to answer from one that hedges and then answers."""

import re

_TELLING = (
    "know|answer|say|tell|help|assist|provide|determine|find|give|confirm|verify|recall|remember"
    "|access|browse|predict|comply|share|offer|identify|locate|discuss|understand|fulfill?"
    "|calculate|compute|solve|do that|be sure|be certain"
)
_FACTS = r"(?:\w+ )?(?:information|context|data|details)"
_NOT = "(?: not|n'?t)"

# Each pattern is tried only on a text that has one of its cues, which are far quicker to find.
_DECLINING = [
    (cues.split("|"), re.compile("|".join(patterns)))
    for cues, *patterns in [
        (
            "i |i'm|we ",
            rf"\b(?:i|we)(?:'m| am)? (?:\w+ly |just |still )?(?:"
            rf"(?:(?:do|could|will){_NOT}|can ?not|can'?t|won'?t|(?:was )?(?:unable|not able) to)"
            rf" (?:be able to |\w+ly )?(?:{_TELLING})"
            rf"|do{_NOT} have|have no (?!doubt)|(?:must|have to) decline|need more {_FACTS}"
            r"|not (?:\w+ )?(?:sure|certain|aware|familiar)|unsure|uncertain|unaware)",
        ),
        (
            " ai|language model",
            r"\b(?:as|i am|i'm) (?:just )?an? (?:ai|(?:large )?language model)\b",
        ),
        (
            "information|context|data|details",
            rf"(?:n[o']t enough|insufficient|not sufficient|(?:is|there's|^) ?no) {_FACTS}",
            rf"without (?:more|further|additional) {_FACTS}",
        ),
        (
            "not |n't |unable|impossible",
            rf"\b(?:context|passage|text|document|question|information)s? (?:\w+ )?"
            rf"(?:do|does|is){_NOT} (?:say|mention|specify|state|contain|provide|include"
            "|sufficient|enough|available|clear)",
            r"\bnot (?:mentioned|specified|stated|provided|given) in the",
            r"\b(?:impossible|not possible|unable) to (?:determine|answer|say|tell|know)",
            r"\bcan(?: ?not|'t) be (?:determined|answered)",
            r"\bit(?: is|'s) not clear wh",
        ),
        (
            "provide|specify|clarify|unclear|question is",
            r"\b(?:please|could you|can you) "
            "(?:provide (?:more|me|additional|further)|specify|clarify)",
            r"\bit(?: is|'s) unclear wh|\bquestion is (?:unclear|incomplete|ambiguous|too)",
        ),
    ]
]
_CURT = re.compile(
    r"\W*(?:sorry\W+)?(?:no idea|not sure|no clue|do(?: not|n'?t) know"
    r"|(?:unknown|unsure|unclear|unanswerable|idk|n/a|no answer|no comment)\W*$)"
)
# French, German, Spanish, Portuguese, Italian, Dutch, Russian, Arabic, Japanese, Chinese, Korean.
_FOREIGN = re.compile(
    r"je ne (?:le )?sais pas|ich weiss (?:es |das )?nicht|weiss ich nicht|no (?:lo )?sé|no lo se\b"
    r"|não sei|non lo so|ik weet het niet|не знаю|لا أعرف"
    r"|わかりません|分かりません|知りません|お答えできません|不知道|无法回答|无法确定|모르겠|모릅니다"
)
# A title is not a refusal: the song "I Don't Know".
_TITLE = re.compile(r'"[^"\n]{1,80}"|“[^”\n]{1,80}”|\bI Don.t Know\b')
_PREAMBLE = re.compile(
    r"\b(?:as (?:an? (?:ai|language)|of|far as)|(?:according )?to (?:the best of )?my|based on my)"
    r"\b[^,.]{0,50},",
    re.IGNORECASE,
)
_CUT = re.compile(r"(?<=[.!?;])\s+|[\n。]|\b(?:[Bb]ut|[Hh]owever|[Tt]hough|[Aa]lthough)\b,?")
_ASIDE = re.compile(
    r"\b(?:sorry|apolog|recommend|suggest|please|check|consult|refer\b|contact|visit|try\b"
    r"|let me know|feel free|happy to|my (?:training|knowledge)|you (?:can|may|could|should))"
    r"|申し訳|すみません|抱歉|对不起|죄송|désolé|lo siento|tut mir leid"
)


def without_declining(text: str) -> str | None:
    """What the text says besides declining, apologising and advising; None if it never declines."""
    if not (_declines(text) and _declines(_TITLE.sub("title", text.strip().strip('"“”')))):
        return None
    parts = _CUT.split(_PREAMBLE.sub("", text))
    return " ".join(part for part in parts if not (_ASIDE.search(part.lower()) or _declines(part)))


def gives_up(text: str) -> bool:
    """Whether the text's last words decline, whatever working came before them."""
    *_, last = filter(str.strip, ["?", *_CUT.split(text)])
    return _declines(last)


def _declines(text: str) -> bool:
    text = text.casefold().replace("’", "'")
    if _CURT.match(text) or _FOREIGN.search(text):
        return True
    return any(
        any(map(text.__contains__, cues)) and pattern.search(text) for cues, pattern in _DECLINING
    )
