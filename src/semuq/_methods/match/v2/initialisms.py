"""Spell out an initialism, such as "UK", where another text of the row has its words."""

import re
from collections.abc import Sequence

_INITIALISM = re.compile(r"[A-Z](?<![\w.-].)(?:[A-Z]{1,5}(?![\w+#-])|(?:\.[A-Z]){1,5}\b\.?)")
_BETWEEN = r"[a-zà-ÿ]+,?(?: (?:of|and|for|the|on|&)){0,2}[ -]"
_MOST = 6


def spelled_out(question: str, texts: Sequence[str]) -> Sequence[str]:
    """The question's own initialisms stay, since it may ask what they stand for. So do those that
    the texts spell out in different ways."""
    whole = "\n".join(texts)
    if not (written := _INITIALISM.findall(whole)):
        return texts
    names = {}
    for letters in list(dict.fromkeys(map(_letters, written)))[:_MOST]:
        spelled = set(re.findall(rf"{letters[0]}(?<!\w.){_run(letters)}", whole))
        if len(spelled) == 1 and letters not in _letters(question):
            names[letters] = spelled.pop()
    if not names:
        return texts

    def name(short: re.Match[str]) -> str:
        found = names.get(_letters(short[0]), short[0])
        return short[0] if found in short.string else found

    return [_INITIALISM.sub(name, text) for text in texts]


def _letters(written: str) -> str:
    return written.replace(".", "")


def _run(letters: str) -> str:
    return "".join(_BETWEEN + letter for letter in letters[1:]) + r"[a-zà-ÿ]+\b"
