"""Spell out an initialism, such as "UK", where another text of the row has its words."""

import re
from collections import defaultdict
from collections.abc import Sequence

_INITIALISM = re.compile(r"[A-Z](?<![\w.-].)(?:[A-Z]{1,5}(?![\w+#-])|(?:\.[A-Z]){1,5}\b\.?)")
_NAME = re.compile(
    r"[A-Z](?<!\w.)[a-zà-ÿ]+(?:,?(?: (?:of|and|for|the|on|&)){0,2}[ -][A-Z][a-zà-ÿ]+){1,8}"
)
_CAPITALISED = re.compile(r"[A-Z][a-zà-ÿ]+")
_MOST = 12  # initialisms of a row


def spelled_out(question: str, texts: Sequence[str]) -> Sequence[str]:
    """The question's own initialisms stay, since it may ask what they stand for. So do those that
    the texts spell out in different ways."""
    whole = "\n".join(texts)
    if not (written := _INITIALISM.findall(whole)):
        return texts
    asked = _letters(question)
    wanted = [w for w in dict.fromkeys(map(_letters, written)) if w not in asked][:_MOST]
    spelled: defaultdict[str, set[str]] = defaultdict(set)
    for name in set(_NAME.findall(whole)) if wanted else ():
        initials = "".join(filter(str.isupper, name))
        for letters in wanted:
            if (at := initials.find(letters)) >= 0:
                words = list(_CAPITALISED.finditer(name))[at : at + len(letters)]
                spelled[letters].add(name[words[0].start() : words[-1].end()])
    names = {
        letters: (name, {text for text in texts if name in text})
        for letters, (name, *rivals) in spelled.items()
        if not rivals
    }

    def in_full(short: re.Match[str]) -> str:
        name, having = names.get(_letters(short[0]), (short[0], set()))
        return short[0] if short.string in having else name

    return [_INITIALISM.sub(in_full, text) for text in texts] if names else texts


def _letters(written: str) -> str:
    return written.replace(".", "")
