"""Tell a reply that declines to answer from one that hedges and then answers."""

import re

_KNOWING = (
    "know|answer|say|tell|help|assist|provide|determine|find|give|confirm|verify|recall|remember"
    "|access|browse|predict|comply|share|offer|identify|locate|discuss|fulfill?|do that|be sure"
)
_FACTS = "information|context|data|details"
_DECLINING = re.compile(
    rf"""\b(?:
    (?:i|we)(?:'m|\ am)?\ (?:\w+ly\ |just\ )?(?:
        (?:do\ ?n[o']?t|can\ ?n?[o']?t|could\ ?n[o']?t|won't|will\ not|(?:was\ |was)?
            (?:unable|n[o']t\ (?:be\ )?able)\ to)\ (?:be\ able\ to\ |\w+ly\ )?(?:{_KNOWING})
        |do\ ?n[o']?t\ have|have\ no\ (?!doubt)|(?:must|have\ to)\ decline
        |not\ (?:\w+\ )?(?:sure|certain|aware|familiar)|unsure|uncertain|unaware)
    |as\ an\ ai\b|i(?:'m|\ am)\ (?:just\ )?an\ ai\b
    |(?:not\ enough|insufficient|not\ sufficient|(?<=is\ )no|need\ more)\ (?:\w+\ )?(?:{_FACTS})
    |(?:context|passage|text|document|question|information)s?\ (?:\w+\ )?
        (?:do(?:es)?\ ?n[o']t|is\ not)\ (?:say|mention|specify|state|contain|provide|include|sufficient|enough)
    |not\ (?:mentioned|specified|stated|provided|given)\ in\ the
    |(?:impossible|not\ possible|unable)\ to\ (?:determine|answer|say|tell|know)
    |can\ ?n?[o']t\ be\ (?:determined|answered)
    |(?:please|could\ you|can\ you)\ (?:please\ )?(?:provide|specify|clarify)
    |je\ ne\ (?:sais|peux)\ pas|ich\ wei(?:ß|ss)\ (?:es\ |das\ )?nicht|no\ (?:lo\ )?sé\b
    |não\ sei|non\ lo\ so|ik\ weet\ het\ niet|не\ знаю|لا\ أعرف)
    |^\W*(?:(?:sorry\W+)?(?:no\ idea|not\ sure|no\ clue|don'?t\ know)
        |(?:unknown|unsure|unclear|unanswerable|idk|n/a|no\ answer|no\ comment|sorry)\W*$)
    |(?:わ|分)かりません|知りません|お答えできません|不知道|无法(?:回答|确定)|모르겠|모릅니다""",
    re.VERBOSE,
)
# One of these is in every match of the pattern above, and they are far quicker to look for.
_HINT = re.compile(
    r"n[o']t|\bno\b|dont|cant|unable|\bun[sckam]|n ai\b|decline|insuff|imposs|need m|please|n you|d you|idk|n/a|sorry|je ne|ich wei|ik weet|non lo|[^\x00-\x7f]"
)
_ASIDE = re.compile(
    r"\b(?:sorry|apolog|unfortunately|recommend|suggest|please|check|consult|refer\b|contact|visit"
    r"|let me know|feel free|happy to|my (?:training|knowledge|last)|you (?:can|may|could|should))"
    r"|申し訳|すみません|抱歉|对不起|죄송|désolé|lo siento|tut mir leid"
)
_CUT = re.compile(r"(?<=[.!?;])\s+|[\n。]|,? \b(?:[Bb]ut|[Hh]owever|[Tt]hough|[Aa]lthough)\b,?")
# A title is not a refusal: the song "I Don't Know".
_TITLE = re.compile(r'"[^"\n]{1,80}"|“[^”\n]{1,80}”|\bI Don.t Know\b')


def without_declining(text: str) -> str | None:
    """What the text says besides declining, apologising and advising; None if it never declines."""
    if not _declines(text):
        return None
    parts = (part for part in _CUT.split(text) if not _ASIDE.search(part.lower()))
    return " ".join(part for part in parts if not _declines(part))


def _declines(text: str) -> bool:
    if not _HINT.search(text.lower().replace("’", "'")):
        return False
    untitled = _TITLE.sub(" title ", text.strip().strip('"“”'))
    return bool(_DECLINING.search(untitled.lower().replace("’", "'")))
