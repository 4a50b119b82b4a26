"""Put replies together: answers in templates, with chat around them and rivals beside them."""

import re
from collections import defaultdict
from typing import NamedTuple

from reader import edits
from reader.corpus import OPEN, UNKNOWN, Reply
from reader.edits import focus_of, mark, overlap, with_focus
from semuq._models.reader.labels import (
    NO,
    REFUSAL,
    YES,
)


class Pair(NamedTuple):
    question: str
    one: Reply
    other: Reply
    same: float = UNKNOWN


class Composer:
    """Makes its choices with `rng`, which is set for each draw."""

    def __init__(self, sources):
        self.sources, self.rng = sources, None
        self.templates = defaultdict(list)
        for kind in ("answer", "opener", "aside", "signoff"):
            self.templates["en", kind] = [text for (text,) in sources[kind + "s"]]
        for language, kind, text in sources["templates_languages"]:
            self.templates[language, kind].append(text)
        self.foreign = defaultdict(list)
        for item in sources["foreign_passages"]:
            self.foreign[item[0]].append(item)
        self.written_in = defaultdict(list)
        for language, question, text, *_ in sources["focus_languages"]:
            self.written_in[language].append((question, text))
        self.contested = [item for item in sources["evouna"] if item.right and item.wrong]
        self.circa = defaultdict(list)
        for question, text, stance in sources["circa"]:
            self.circa[question].append(Reply(mark(text), stance=stance))
        self.alike = defaultdict(list)
        for item in sources["evouna"]:
            if item.gold and 0 < len(item.gold[0]) < 40:
                self.alike[shape(item.gold[0])].append(item.gold[0])

    def any(self, source):
        return self.rng.choice(self.sources[source])

    def rival(self, answer, language="en"):
        """Another answer of the same sort."""
        if self.rng.random() < 0.4 and (near := edits.near_miss(self.rng, answer)):
            return near
        for _ in range(30):
            if language in self.foreign and not answer.isascii():
                other = focus_of(self.rng.choice(self.foreign[language])[2])
            else:
                other = self.rng.choice(self.alike[shape(answer)])
            if len(other) < 30 and shape(other) == shape(answer) and not overlap(other, answer):
                return other
        return edits.invented_name(self.rng)

    def template(self, language, kind, answer="", rival=""):
        return self.filled(self.rng.choice(self.templates[language, kind] or [""]), answer, rival)

    def filled(self, text, answer="", rival=""):
        rng = self.rng
        slots = {
            "A": lambda: mark(answer),
            "R": lambda: rival,
            "X": lambda: rng.choice([edits.invented_name(rng), rng.choice(self.alike["name"])]),
            "N": lambda: str(rng.randint(2, rng.choice([12, 99, 500]))),
            "Y": lambda: str(rng.randint(1700, 2025)),
        }
        return re.sub(r"\{([ARXNY])\}", lambda found: slots[found[1]](), text)

    def filled_alike(self, texts):
        """The texts with each slot filled in the same way throughout."""
        slots = {slot: self.filled(slot) for slot in ("{X}", "{N}", "{Y}")}
        return [re.sub(r"\{[XNY]\}", lambda found: slots[found[0]], text) for text in texts]

    def chatty(self, reply, chance, language="en", asides=()):
        """The reply, at that chance with pleasantries and side remarks around it."""
        rng, text = self.rng, reply.text
        if rng.random() < 0.3:
            text = text.replace("**", "")
        elif "**" not in text and rng.random() < 0.15:
            text = edits.FOCUS.sub(r"**\g<0>**", text, count=1)
        if rng.random() > chance or reply.kind == REFUSAL:
            return reply._replace(text=text)

        def aside():
            if asides and rng.random() < 0.6:
                return rng.choice(asides)
            said = self.template(language, "aside")
            if not said or rng.random() < 0.85:
                return said
            return f"\n- {said}\n- {self.template(language, 'aside')}\n"

        parts = [self.template(language, "opener")] * (rng.random() < 0.55)
        parts += [aside() for _ in range(rng.choice([0, 0, 0, 1, 2]))]
        parts += [text, *(aside() for _ in range(rng.choice([0, 1, 1, 2, 3])))]
        parts += [self.template(language, "signoff")] * (rng.random() < 0.6)
        joined = "".join(part + rng.choice([" ", " ", " ", "\n\n"]) for part in parts if part)
        return reply._replace(text=joined.strip())

    def in_chat(self, question, one, other, same, language="en", asides=()):
        """Two answers in templates. A reply may dismiss the other reply's answer."""
        rng = self.rng
        rivals = [self.rival(one, language), self.rival(other, language)]
        if same == 0 and rng.random() < 0.6:
            rivals = [other, one]
        elif rng.random() < 0.4:
            rivals = rivals[:1] * 2
        if language == "en" and rng.random() < 0.1:
            choices = rng.sample([one, rivals[0] if same else other], 2)
            question = f"{question.rstrip('?')}{rng.choice(',:?')} {' or '.join(choices)}?"
        replies, state = [], rng.getstate()
        unwrapped = rng.random() < 0.1
        twins = rng.random() < (0.1 if same else 0.3)  # the same words around both answers
        for answer, rival in zip((one, other), rivals, strict=True):
            if twins:
                rng.setstate(state)
            if unwrapped or rng.random() < 0.1:
                replies.append(Reply(mark(answer) + rng.choice(["", "."])))
            else:
                text = self.template(language, "answer", answer, rival) or mark(answer)
                replies.append(self.chatty(Reply(text), 0.75, language, asides))
        return Pair(question, *replies, same)

    def varied(self, question, replies, language="en"):
        """Two replies that agree, as they are or with the answer of one or both replaced."""
        rng, chance = self.rng, self.rng.random()
        if not replies:
            return None
        pair = rng.sample(replies, 2) if len(replies) > 1 else replies * 2
        answer = focus_of(pair[0].text)
        if chance < 0.3 or not all(0 < len(focus_of(reply.text)) < 40 for reply in pair):
            return Pair(question, *(self.chatty(reply, 0.5, language) for reply in pair), 1)
        if chance > 0.85:
            pair[1] = pair[0]
        rival = self.rival(answer, language)
        if chance < 0.5:
            pair[0] = pair[0]._replace(text=with_focus(pair[0].text, rival))
        pair[1] = pair[1]._replace(text=with_focus(pair[1].text, rival))
        return Pair(question, *(self.chatty(reply, 0.4, language) for reply in pair), chance < 0.5)

    def opposed(self, question, sides, language):
        rng = self.rng
        same = rng.random() < 0.5
        replies = rng.sample(rng.choice(sides), 2) if same else list(map(rng.choice, sides))
        if not same and rng.random() < 0.25:
            replies = [side[0] for side in sides]
        return Pair(question, *(self.chatty(reply, 0.35, language) for reply in replies), same)

    def from_passage(self, language, question, text):
        texts = [edits.excerpt(self.rng, text, self.rng.choice([100, 250, 400])) for _ in "ab"]
        if max(map(len, texts)) > 700:
            return None
        if self.rng.random() < 0.6:
            answer = focus_of(text)
            rival = self.rival(answer, language)
            texts[1] = self.template(language, "answer", answer, rival) or mark(answer)
        return self.varied(question, list(map(Reply, texts)), language)

    def polar(self, language, question, yes, no):
        replies = [
            Reply(text if OPEN in text or len(edits.sentences(text)) > 1 else mark(text),
                  OPEN in text or len(edits.sentences(text)) == 1, stance)
            for text, stance in [(yes, YES), (no, NO)]
        ]  # fmt: skip
        return self.stances(question, self.rng.choices(replies, k=2), language)

    def stances(self, question, replies, language="en"):
        """Two replies to a yes-or-no question. Some get a plain yes or no, some only that."""
        rng, said = self.rng, []
        for reply in (replies * 2)[:2]:
            chance, alone = rng.random(), bool(said) and reply == replies[0]
            if alone and chance < 0.4:
                reply = Reply(mark(rng.choice(VERDICTS[YES + NO - reply.stance])), True,
                              YES + NO - reply.stance)  # fmt: skip
            elif language == "en" and (chance > 0.9 or (alone and chance > 0.6)):
                verdict = mark(rng.choice(VERDICTS[reply.stance]))
                text = rng.choice([verdict, verdict + ".", f"{verdict}. {reply.text}"])
                reply = reply._replace(text=text, marked=reply.marked or reply.text not in text)
            said.append(self.chatty(reply, 0.35, language))
        return Pair(question, *said, said[0].stance == said[1].stance)


VERDICTS = {
    YES: ["Yes", "Yes", "Yes", "yes", "YES", "Yep", "Yeah", "True", "Correct", "That's right",
          "It is", "It does", "Absolutely", "Indeed", "Definitely", "Ja", "Oui", "Sí", "Да",
          "是的"],
    NO: ["No", "No", "No", "no", "NO", "Nope", "False", "Incorrect", "Not at all", "It isn't",
         "It does not", "Absolutely not", "I'm afraid not", "Never", "Nein", "Non", "Нет", "不是"],
}  # fmt: skip


def shape(answer):
    if re.fullmatch(r"\d{4}", answer):
        return "year"
    return "amount" if re.search(r"\d", answer) else "name" if answer[:1].isupper() else "thing"
