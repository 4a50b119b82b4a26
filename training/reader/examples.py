"""An endless supply of labelled pairs of replies, real and put together."""

import re
from collections import defaultdict
from typing import NamedTuple

from reader import edits
from reader.corpus import OPEN, POLAR, UNKNOWN, Reply, plain
from reader.edits import bare, focus_of, mark, overlap, with_focus
from semuq._models.reader.labels import (
    ANSWER,
    EXPOSITION,
    HEDGED,
    NO,
    NO_CLAIM,
    NO_STANCE,
    REFUSAL,
    YES,
)


class Pair(NamedTuple):
    question: str
    one: Reply
    other: Reply
    same: float = UNKNOWN


# How often each method of `Examples` is drawn.
QUICK = {
    "judged": 19, "short": 13, "wrapped": 12, "substituted": 6, "passage": 3, "phrases": 6,
    "written": 7, "contrast": 4, "polarity": 11, "roles": 3, "yes_no": 5, "indirect": 4, "inferred": 7, "checked": 2,
    "statements": 5, "edited": 4, "declining": 2, "chatting": 1.5, "open_ended": 2,
    "foreign_wrapped": 4, "foreign_passage": 2, "foreign_yes_no": 5, "foreign_written": 2,
}  # fmt: skip
# The deep readers learn only to read, so they get fewer of the examples that teach comparing.
DEEP = QUICK | {
    "judged": 14, "short": 0.5, "wrapped": 7, "substituted": 1, "phrases": 1, "statements": 0,
    "edited": 1, "roles": 2, "polarity": 17, "yes_no": 8, "written": 9, "foreign_passage": 1,
}  # fmt: skip
MULTILINGUAL = DEEP | {"judged": 7, "foreign_passage": 7, "foreign_written": 4, "inferred": 4}
MIXES = {"quick": QUICK, "deep": DEEP, "multilingual": MULTILINGUAL}


class Examples:
    """Each drawing method returns a `Pair`, or None where its draw led nowhere."""

    def __init__(self, sources, mix):
        self.sources, self.mix, self.rng = sources, mix, None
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
                self.alike[_shape(item.gold[0])].append(item.gold[0])

    def draw(self, rng, name=None):
        self.rng = rng
        name = name or rng.choices(list(self.mix), list(self.mix.values()))[0]
        while not (pair := getattr(self, name)()):
            pass
        question = pair.question
        if question and rng.random() < 0.5:
            question = question[0].upper() + question[1:] + "?" * question[-1].isalnum()
        elif rng.random() < 0.1:
            question = question.lower().rstrip("?")
        if not (pair.one.stance or pair.other.stance) and pair.same != UNKNOWN:
            question = question if rng.random() > 0.06 else ""
        replies = [pair.one, pair.other][:: rng.choice([1, -1])]
        return Pair(question, *replies, pair.same)

    def judged(self):
        """Two systems' replies. Two wrong ones agree if both have the short system's answer."""
        rng = self.rng
        if rng.random() < 0.5:
            item = rng.choice(self.contested)
            replies, same = [rng.choice(item.right), rng.choice(item.wrong)], 0
        else:
            item = self.any("evouna")
            side = rng.choice([item.right, item.right, item.wrong])
            if len(side) < 2:
                return None
            replies = rng.sample(side, 2)
            same = 1 if side is item.right or all(OPEN in r.text for r in replies) else UNKNOWN
        if any(reply.kind == REFUSAL for reply in replies):
            same = UNKNOWN
        return Pair(item.question, *(self.chatty(reply, 0.25) for reply in replies), same)

    def short(self):
        item = self.any("short")
        one, other = self.rng.sample(item.right + item.wrong, 2)
        right = (one in item.right) + (other in item.right)
        words = [set(plain(reply.text).split()) for reply in (one, other)]
        if right == 2 or words[0] == words[1]:
            same = 1
        elif words[0] <= words[1] or words[1] <= words[0]:
            same = 0.5 if right else 0.75
        else:
            same = 0 if right or not overlap(one.text, other.text) else 0.2
        return Pair(item.question, one, other, same)

    def wrapped(self):
        """Short answers in chat."""
        if self.rng.random() < 0.5:
            question, one, other, same = self.short()
            if not all(reply.text == mark(focus_of(reply.text)) for reply in (one, other)):
                return None
            return self.in_chat(question, bare(one.text), bare(other.text), same)
        item = self.any("evouna")
        answers = [focus_of(reply.text) for reply in item.right if reply.marked]
        if not answers or len(answer := self.rng.choice(answers)) > 50:
            return None
        asides = [
            part for reply in item.right for part in edits.sentences(reply.text)[1:]
            if reply.marked and OPEN not in part
        ]  # fmt: skip
        same = self.rng.random() < 0.5
        other = self.rng.choice(answers) if same else self.rival(answer)
        return self.in_chat(item.question, answer, other, same, asides=asides)

    def phrases(self):
        """Synonyms and look-alikes: alone, in chat, and in a real sentence."""
        rng = self.rng
        same = rng.random() < 0.5
        group = self.any("same" if same else "different")
        one, other = rng.sample(group, 2) if len(group) > 1 else group * 2
        if not same and rng.random() < 0.25:
            other, same = one, True
        item = self.any("evouna")
        if rng.random() < 0.25:
            return Pair(item.question, Reply(mark(one)), Reply(mark(other)), same)
        if rng.random() < 0.5:
            return self.in_chat(item.question, one, other, same)
        if not (frames := [reply for reply in item.right if reply.marked]):
            return None
        frames = rng.choices(frames, k=2) if rng.random() < 0.5 else [rng.choice(frames)] * 2
        one, other = (
            frame._replace(text=with_focus(frame.text, answer))
            for frame, answer in zip(frames, (one, other), strict=True)
        )
        return Pair(item.question, one, other, same)

    def substituted(self):
        item = self.any("evouna")
        return self.varied(item.question, [reply for reply in item.right if reply.marked])

    def passage(self):
        return self.from_passage(*self.any("passages"))

    def foreign_passage(self):
        return self.from_passage(*self.any("foreign_passages"))

    def foreign_wrapped(self):
        language = self.any("templates_languages")[0]
        _, question, text = self.rng.choice(self.foreign.get(language) or self.sources["passages"])
        if len(answer := focus_of(text)) > 30:
            return None
        if (written := self.written_in[language]) and self.rng.random() < 0.4:
            question, text = self.rng.choice(written)
            answer = focus_of(text) or answer
        same = self.rng.random() < 0.5
        other = answer if same else self.rival(answer, language)
        return self.in_chat(question, answer, other, same, language)

    def written(self):
        source = self.rng.choices(["focus", "not_refusals"], [6, 1])[0]
        question, *texts = self.any(source)
        stance = UNKNOWN if source == "not_refusals" else 0
        return self.varied(question, [Reply(text, OPEN in text, stance) for text in texts])

    def foreign_written(self):
        language, question, *texts = self.any("focus_languages")
        return self.varied(question, [Reply(text, OPEN in text) for text in texts], language)

    def contrast(self):
        """Replies on two sides of one question, which may or may not ask for a yes or a no."""
        language, question, *texts = self.any("groups")
        stance = UNKNOWN if language != "en" or POLAR.match(question) else NO_STANCE
        sides = [[Reply(t, OPEN in t, stance) for t in side] for side in (texts[:3], texts[3:])]
        return self.opposed(question, sides, language)

    def polarity(self):
        """The same replies mean yes to some questions and no to others."""
        language, *columns = self.any("polarities")
        *asking, one, other = (self.filled(column).split(" | ") for column in columns)
        sort = self.rng.choices([0, 1, 2], [3, 2, 2.2])[0]
        stances = [(YES, NO), (NO, YES), (NO_STANCE, NO_STANCE)][sort]
        sides = [
            [Reply(mark(text), True, stance) for text in side]
            for side, stance in zip((one, other), stances, strict=True)
        ]
        question = self.rng.choice(asking[sort])
        if sort == 2:
            return self.opposed(question if self.rng.random() < 0.7 else "", sides, language)
        return self.stances(question, self.rng.choices(sides[0] + sides[1], k=2), language)

    def roles(self):
        """Who does what to whom."""
        rng = self.rng
        who, both, statements = self.any("roles")
        names = [
            rng.choice([edits.invented_name(rng), rng.choice(self.alike["name"])]) for _ in "ab"
        ]
        question = rng.choice([who, both, ""])
        if rng.random() < 0.25:
            question = f"{who.rstrip('? ')}, {' or '.join(rng.sample(names, 2))}?"
        sides = []
        for one, other in (names, names[::-1]):
            other = mark(other) if question in (both, "") else other
            sides.append([Reply(self.filled(text, one, other)) for text in statements.split(" | ")])
        return None if overlap(*names) else self.opposed(question, sides, "en")

    def yes_no(self):
        return self.polar("en", *self.any("yes_no"))

    def foreign_yes_no(self):
        return self.polar(*self.any("yes_no_languages"))

    def indirect(self):
        question = self.any("circa")[0]
        return self.stances(question, self.rng.choices(self.circa[question], k=2))

    def inferred(self):
        """A premise as the reply to its hypothesis."""
        sets = {"snli": 3, "snli-counterfactual": 3, "breaking-nli": 1, "fever-symmetric": 1,
                "fool-me-twice": 1, "boolq": 1}  # fmt: skip
        name = self.rng.choices(list(sets), list(sets.values()))[0]
        if name == "boolq":
            question, text, stance = self.any(name)
            return self.stances(question, [Reply(text, False, stance)])
        premise, claim, agrees = self.any(name)
        if name == "breaking-nli" and not agrees and self.rng.random() < 0.7:
            return None
        replies = [Reply(edits.tidied(premise), False, YES if agrees else NO)]
        claim = edits.tidied(claim)
        if denial := edits.negated(self.rng, claim):
            replies.append(self.rng.choice([Reply(denial, False, NO), Reply(claim, False, YES)]))
        return self.stances(edits.as_question(self.rng, claim), replies)

    def checked(self):
        """One system's sentence as a question, and another's as the reply."""
        texts = [edits.sentences(r.text)[0] for r in self.any("evouna").right if r.marked]
        texts = [text for text in texts if OPEN in text and 30 < len(text) < 160]
        if not texts:
            return None
        replies = []
        for text in self.rng.choices(texts, k=2):
            denial = edits.negated(self.rng, bare(text))
            wrong = self.rng.choice([denial, None]) or with_focus(text, self.rival(focus_of(text)))
            replies.append(self.rng.choice([Reply(text, False, YES), Reply(wrong, False, NO)]))
        return self.stances(edits.as_question(self.rng, self.rng.choice(texts)), replies)

    def statements(self):
        """Two sentences and no question."""
        name = self.rng.choices(["paws-wiki", "breaking-nli", "snli-counterfactual"], [3, 1, 1])[0]
        one, other, agrees = self.any(name)
        if name == "breaking-nli" and not agrees and self.rng.random() < 0.6:
            return None
        return Pair("", *(Reply(edits.tidied(text), False) for text in (one, other)), agrees)

    def edited(self):
        """A real sentence, against itself denied, with another word, or with two parts exchanged."""
        item = self.any("evouna")
        texts = [bare(edits.sentences(r.text)[0]) for r in item.right if len(r.text) > 30]
        if not texts:
            return None
        one, other = self.rng.choices(texts, k=2)
        question, chance = self.rng.choice([item.question, ""]), self.rng.random()
        if chance < 0.15:
            changed = edits.word_changed(self.rng, one, bare(self.any("passages")[2]))
            return changed and Pair("", *(Reply(text, False) for text in changed), 0)
        if chance < 0.3:
            swapped = edits.exchanged(self.rng, one)
            return swapped and Pair("", *(Reply(text, False) for text in swapped), 0)
        denials = [edits.negated(self.rng, text) for text in (one, other)]
        if not all(denials):
            return None
        if chance < 0.55:
            return Pair(question, *(Reply(text, False) for text in denials), 1)
        # A denial is what such a sentence says, so it must be among the words that are compared.
        right = next((r.text for r in item.right if bare(r.text) == other), None)
        if right and OPEN in right and (denial := edits.negated(self.rng, right)):
            return Pair(question, Reply(one, False), Reply(denial), 0)
        return Pair(question, Reply(one, False), Reply(denials[1], False), 0)

    def declining(self):
        rng = self.rng
        question, other, *_ = self.draw(rng, rng.choice(["judged", "written", "yes_no", "short"]))
        (text,) = self.any(rng.choices(["refusals", "not_in_sources"], [5, 1])[0])
        if text.isascii() and other.kind == ANSWER and other.marked and rng.random() < 0.3:
            lead = rng.choice(["However, ", "That said, ", "But I think: ", "My best guess: "])
            other = other._replace(text=f"{text} {lead}{other.text}", kind=HEDGED)
        elif not text.isascii() and rng.random() < 0.7:
            question, other, *_ = self.draw(rng, "foreign_wrapped")
        if rng.random() < 0.15:
            text = text.lower().rstrip(".")
        elif text.isascii() and rng.random() < 0.2:
            text += " " + self.template("en", "signoff")
        return Pair(question, Reply(text, kind=REFUSAL), other)

    def chatting(self):
        """Small talk and clarifying questions. An opener and a sign-off alone are small talk."""
        message, text = self.any("no_claim")
        language = "en" if text.isascii() else self.any("templates_languages")[0]
        parts = [self.template(language, kind) for kind in ("opener", "signoff")]
        other = self.any("no_claim")[1] if self.rng.random() < 0.6 else " ".join(parts)
        if self.rng.random() < 0.3:
            message = self.rng.choice(["", self.any("focus")[0]]) if text.endswith("?") else ""
        return Pair(message, *(Reply(each, kind=NO_CLAIM) for each in (text, other)))

    def open_ended(self):
        """Any long text does as the reply, so that the request must decide."""
        rng, chance = self.rng, self.rng.random()
        item = self.any("evouna")
        texts = [bare(r.text) for r in item.right if len(r.text) > 150 and r.kind == ANSWER]
        texts += [bare(self.any("passages")[2])[:700] for _ in range(2)]
        kind, name = EXPOSITION, rng.choice(self.alike["name"])
        if chance < 0.6:
            (question,) = self.any("open_requests")
            if not question.isascii():
                texts += [bare(self.any("foreign_passages")[2])[:500] for _ in range(4)]
        elif chance < 0.75:
            question = rng.choice(_ABOUT).format(name)
        elif chance < 0.85:
            question, texts = "", texts[-2:]
        else:
            (question,), kind = self.any("closed_requests"), ANSWER
        replies = (Reply(text, False, kind=kind) for text in rng.sample(texts, 2))
        return Pair(question, *(self.chatty(reply, 0.3) for reply in replies))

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
                other = self.rng.choice(self.alike[_shape(answer)])
            if len(other) < 30 and _shape(other) == _shape(answer) and not overlap(other, answer):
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
                reply = Reply(mark(rng.choice(_VERDICTS[YES + NO - reply.stance])), True,
                              YES + NO - reply.stance)  # fmt: skip
            elif language == "en" and (chance > 0.9 or (alone and chance > 0.6)):
                verdict = mark(rng.choice(_VERDICTS[reply.stance]))
                text = rng.choice([verdict, verdict + ".", f"{verdict}. {reply.text}"])
                reply = reply._replace(text=text, marked=reply.marked or reply.text not in text)
            said.append(self.chatty(reply, 0.35, language))
        return Pair(question, *said, said[0].stance == said[1].stance)


_ABOUT = [
    "Tell me about {}.", "Write a short biography of {}.", "Who is {}?", "Who was {}?",
    "Tell me a bio of {}.", "This is a passage about {}:", "Write a Wikipedia article on {}",
    "What do you know about {}?", "Describe the life and career of {}.",
]  # fmt: skip
_VERDICTS = {
    YES: ["Yes", "Yes", "Yes", "yes", "YES", "Yep", "Yeah", "True", "Correct", "That's right",
          "It is", "It does", "Absolutely", "Indeed", "Definitely", "Ja", "Oui", "Sí", "Да", "是的"],
    NO: ["No", "No", "No", "no", "NO", "Nope", "False", "Incorrect", "Not at all", "It isn't",
         "It does not", "Absolutely not", "I'm afraid not", "Never", "Nein", "Non", "Нет", "不是"],
}  # fmt: skip


def _shape(answer):
    if re.fullmatch(r"\d{4}", answer):
        return "year"
    return "amount" if re.search(r"\d", answer) else "name" if answer[:1].isupper() else "thing"
