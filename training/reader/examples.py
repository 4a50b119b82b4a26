"""An endless supply of labelled pairs of replies, real and put together."""

import re

from reader import edits
from reader.composer import Pair
from reader.compounds import Compounds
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

_SUBJECTS = "museum bridge hotel theatre library tower school factory castle station mill".split()
_ABOUT = [
    "Tell me about {}.", "Write a short biography of {}.", "Who is {}?", "Who was {}?",
    "Tell me a bio of {}.", "This is a passage about {}:", "Write a Wikipedia article on {}",
    "What do you know about {}?", "Describe the life and career of {}.",
]  # fmt: skip


class Examples(Compounds):
    """Each drawing method returns a `Pair`, or None where its draw led nowhere."""

    def __init__(self, sources, mix):
        super().__init__(sources)
        self.mix = mix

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

    def facts(self):
        """Several facts about one thing, any of which may be asked for: the question decides."""
        rng = self.rng
        subject = rng.choice(["the ", f"the {edits.invented_name(rng)} "]) + rng.choice(_SUBJECTS)
        asked, *others = rng.sample(self.sources["facts"], 6)
        answer, same = self.value(asked[0]), rng.random() < 0.5

        def sentence(fact, value):
            text = rng.choice(fact[2].split(" | ")).replace("{S}", subject).replace("{A}", value)
            return f"\n{text}\n" if text[0] == "-" else text[0].upper() + text[1:]

        replies = []
        for value in (answer, answer if same else self.value(asked[0])):
            parts = [sentence(f, self.value(f[0])) for f in rng.sample(others, rng.randint(0, 3))]
            parts.insert(rng.choice([0, 0, len(parts)]), sentence(asked, mark(value)))
            replies.append(self.chatty(Reply(" ".join(parts).strip()), 0.4))
        question = rng.choice(asked[1].split(" | ")).replace("{S}", subject)
        return Pair(question, *replies, value == answer)

    def value(self, sort):
        if sort in ("stuff", "day"):
            return self.part(sort)
        return self.filled({"year": "{Y}", "count": "{N}"}.get(sort, "{X}"))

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

    def reworded(self):
        """Short statements and no question."""
        rng = self.rng
        same, others = (side.split(" | ") for side in self.filled_alike(self.any("rewordings")))
        agree = rng.random() < 0.6
        texts = rng.sample(same, 2) if agree else [rng.choice(same), rng.choice(others)]
        return Pair("", *(Reply(text, False, UNKNOWN) for text in texts), agree)

    def restated(self):
        """Two systems' sentences for one fact, and no question. One may then be changed."""
        rng, item = self.rng, self.any("evouna")
        texts = [edits.sentences(reply.text)[0] for reply in item.right if reply.marked]
        texts = [text for text in texts if OPEN in text and len(text) < 150]
        if len(texts) < 2:
            return None
        one, other = rng.sample(texts, 2)
        if rng.random() < 0.25:
            other = edits.reordered(rng, one)
        if not (agree := rng.random() < 0.6):
            denial = edits.negated(rng, other) if rng.random() < 0.3 else None
            other = denial or with_focus(other, self.rival(focus_of(other)))
        return Pair("", Reply(one, False), Reply(other, False), agree)

    def judged_long(self):
        pair = self.judged()
        return pair if pair and min(len(pair.one.text), len(pair.other.text)) > 140 else None

    def unspaced(self):
        """Names that are compared by character, so that two different ones often share some."""
        rng = self.rng
        language, questions, frames = rng.choices(self.sources["unspaced"], [3, 1, 1])[0]

        def name():
            if language == "ko" or (language == "ja" and rng.random() < 0.6):
                return edits.unspaced_name(rng, language)
            found = re.findall("[一-鿿]{2,5}", rng.choice(self.foreign["zh"])[2])
            return rng.choice(found or ["山田"])

        one = other = name()
        if (chance := rng.random()) < 0.45:
            other = name() if chance < 0.33 else one[: len(one) // 2] + name()[:4]
        elif chance < 0.6:  # with a title, or the word for its sort
            other = one + name()[:3]
        question = rng.choice(questions.split(" | "))
        if rng.random() < 0.5:  # a question often has some of its answer's characters
            some = (name() + "".join(rng.sample(each, len(each) // 2)) for each in (one, other))
            question = {"ja": "の", "ko": "의 ", "zh": "的"}[language].join([*some, question])
        texts = (
            self.filled(rng.choice(frames.split(" | ")), each, name()) for each in (one, other)
        )
        replies = (self.chatty(Reply(text), 0.15, language) for text in texts)
        return Pair(question, *replies, 0.8 if 0.45 <= chance < 0.6 else one == other)

    def enciphered(self):
        """English with its letters exchanged stands in for a language that was never seen."""
        rng = self.rng
        pair = self.draw(rng, rng.choice(["written", "written", "wrapped", "substituted"]))
        table = edits.cipher(rng)
        replies = (reply._replace(text=reply.text.translate(table)) for reply in pair[1:3])
        return Pair(pair.question.translate(table), *replies, pair.same)

    def foreign_polarity(self):
        """As `polarity`, with more chat around the replies."""
        language, *columns = self.any("polarities")
        if language == "en":
            return None
        sort = self.rng.random() < 0.3
        question = self.rng.choice(self.filled(columns[sort]).split(" | "))
        replies = []
        for side in self.rng.choices([0, 1], k=2):
            text = self.rng.choice(self.filled(columns[3 + side]).split(" | "))
            reply = Reply(mark(text), True, YES if side == sort else NO)
            replies.append(self.chatty(reply, 0.8, language))
        return Pair(question, *replies, replies[0].stance == replies[1].stance)

    def edited(self):
        """A real sentence, against itself denied, with another word, or with parts exchanged."""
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
