"""Answers of several parts, such as a dose or a command, which differ if any one part does."""

import re

from reader import edits
from reader.composer import Pair
from reader.groups import Groups

_WORDS = {
    "stuff": "wood stone brick steel granite concrete iron marble glass".split(),
    "day": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(),
    "often": ["once", "twice", "three times", "four times"],
    "bound": ["at least", "at most", "exactly", "more than", "fewer than"],
    "side": ["before", "after"],
    "verb": (
        "add apply build check clean clear clone commit copy create delete deploy diff dump export "
        "fetch force get hard import init install list load lock merge move prune pull purge push "
        "remove reset restart restore run save set show soft start status stop sync update watch"
    ).split(),
}
_NUMBERS = {"few": (2, 12), "hour": (1, 11), "number": (10, 250), "year": (1700, 2025)}


class Compounds(Groups):
    def compound(self):
        rng = self.rng
        sorts, questions, forms = self.any("compounds")
        sorts = sorts.split()
        one = list(map(self.part, sorts))
        other = list(one)
        if rng.random() < 0.55:
            changed = rng.randrange(len(sorts))
            other[changed] = self.part(sorts[changed])
        forms = rng.choices(forms.split(" | "), k=2)
        forms = forms[:1] * 2 if rng.random() < 0.3 else forms
        answers = (
            re.sub(r"\{(\d)\}", lambda slot, parts=parts: parts[int(slot[1]) - 1], form)
            for form, parts in zip(forms, (one, other), strict=True)
        )
        question, *replies, _ = self.in_chat(rng.choice(questions.split(" | ")), *answers, None)
        return None if " or " in question else Pair(question, *replies, one == other)

    def part(self, sort):
        if sort in _NUMBERS:
            return str(self.rng.randint(*_NUMBERS[sort]))
        if sort in _WORDS:
            return self.rng.choice(_WORDS[sort])
        name = edits.invented_name(self.rng)
        return name.lower() if sort == "tool" else name
