"""Examples from the written groups: three replies on each of two sides of a question."""

from functools import cached_property

from reader import edits
from reader.composer import Composer, Pair, shape
from reader.corpus import OPEN, POLAR, UNKNOWN, Reply
from reader.edits import bare, focus_of, mark
from semuq._models.reader.labels import ANSWER, EXPOSITION, NO, REFUSAL, YES

_VERDICTS = {
    YES: "Yes|True|That is correct|That's true|Correct|Right|Exactly|It is|Sure|Affirmative",
    NO: "No|False|That is incorrect|That's not true|Wrong|Not so|Not really|It is not|Negative",
}


class Groups(Composer):
    def _group(self, source, languages):
        """`languages` is None for any but English."""
        while True:
            line = self.any(source)
            if line[0] in languages if languages else line[0] != "en":
                return line

    def polar_group(self, languages=("en",)):
        language, question, *texts = self._group("yes_no_groups", languages)
        replies = [
            Reply(text, OPEN in text, YES if place < 3 else NO) for place, text in enumerate(texts)
        ]
        return self.stances(question, self.rng.sample(replies, 2), language)

    def foreign_polar_group(self):
        return self.polar_group(None)

    def answer_group(self, languages=("en",)):
        """Where each side's answer is one name or number, others often take their places."""
        language, *texts = self._group("answer_groups", languages)
        one, other = focus_of(texts[1]), focus_of(texts[4])
        is_named = min(len(one), len(other)) > 2 and not edits.overlap(one, other)
        is_named &= shape(one) != "thing" and shape(other) != "thing"
        is_named &= all(one in t for t in texts[1:4]) and all(other in t for t in texts[4:])
        if is_named and self.rng.random() < 0.7:
            first = self.rival(one, language)
            texts = [text.replace(one, "\0").replace(other, "\1") for text in texts]
            second = self.rival(first, language)
            texts = [text.replace("\0", first).replace("\1", second) for text in texts]
        question, *replies = texts
        sides = [[Reply(t, OPEN in t) for t in side] for side in (replies[:3], replies[3:])]
        return self.opposed(question, sides, language)

    def foreign_answer_group(self):
        return self.answer_group(None)

    def reasons(self):
        """One answer in three wordings, and three others that are no opposites of it."""
        rng = self.rng
        _, question, *texts = self.any("reasons")
        same = rng.random() < 0.45
        chosen = rng.sample(texts[:3] if same else [*texts[3:], rng.choice(texts[:3])], 2)
        return Pair(question, *(self.chatty(Reply(t, OPEN in t), 0.2) for t in chosen), same)

    def advising(self):
        """Any run of tips and remarks does as the reply, so that the request must decide."""
        rng, chance = self.rng, self.rng.random()
        topic = rng.choice(self.any("topics")[0].split(" | "))
        question, kind = self.any("advice")[0].replace("{T}", topic), EXPOSITION
        if chance < 0.3:
            (question,) = self.any("open_requests")
        elif chance > 0.7:
            closed = self.any(rng.choice(["answer_groups", "yes_no_groups"]))[1]
            question, kind = rng.choice([closed, self.any("evouna").question]), ANSWER

        def reply():
            tips = [bare(rng.choice(self.any("reasons")[2:])) for _ in range(rng.randint(1, 6))]
            tips += rng.choices(self._remarks["en"], k=rng.randint(1, 3))
            rng.shuffle(tips)
            lead = rng.choice(["", "", "- ", "{}. ", "{}. "])
            text = ("\n" if lead else " ").join(lead.format(i) + t for i, t in enumerate(tips, 1))
            return self.chatty(Reply(text, False, UNKNOWN, kind), 0.4)

        return Pair(question, reply(), reply())

    def verdicts(self):
        """A yes or a no alone is one whatever the question, and with none."""
        rng = self.rng
        stances = rng.choices([YES, NO], k=2)
        replies = [
            Reply(
                mark(rng.choice(_VERDICTS[stance].split("|"))) + rng.choice(["", "."]), True, stance
            )
            for stance in stances
        ]
        return Pair(rng.choice(["", self.any("yes_no")[0]]), *replies, stances[0] == stances[1])

    def denying(self):
        """Answers that sound like refusals, and refusals that repeat the question."""
        rng = self.rng
        if rng.random() < 0.35:
            question, *texts = self.any("denials")
            return Pair(rng.choice([question] * 3 + [""]), *map(Reply, texts), 1)
        question, *texts = self.any("focus") if rng.random() < 0.5 else self.short()[:1]
        if POLAR.match(question):
            return None
        asked = question[0].lower() + question[1:].rstrip("? ")
        one = self.any("refusals_about")[0].replace("{Q}", asked)
        other = rng.choice(['"{}"', "“{}”", "**{}**", "{}"]).format(self.any("refusals")[0])
        return Pair(
            rng.choice([question] * 5 + [""]), *(Reply(t, kind=REFUSAL) for t in (one, other))
        )

    def unsure(self):
        """Not knowing is no answer, least of all a no, whatever the question."""
        rng = self.rng
        language, texts = (
            self.any("unsure") if rng.random() < 0.4 else self._group("unsure", ("en",))
        )
        source = rng.choice(["yes_no_groups", "yes_no_groups", "answer_groups"])
        if not any(line[0] == language for line in self.sources[source]):
            return None
        question = self._group(source, (language,))[1]
        texts = [rng.choice(texts.split(" | ")), self.any("refusals")[0]]
        if language == "en" and rng.random() < 0.25:
            texts[1] = self.any("refusals_about")[0].replace("{Q}", "whether that is so")
        if rng.random() < 0.3:
            texts[0] += " " + self.template(language, "signoff")
        return Pair(question, *(Reply(text.strip(), kind=REFUSAL) for text in texts))

    def rambling(self):
        """The answer comes first, and is followed by whatever else."""
        rng, pair = (
            self.rng,
            self.draw(self.rng, self.rng.choice(["unspaced", "unspaced", "short"])),
        )
        language = edits.unspaced_language(pair.question + pair.one.text)
        replies = []
        for reply in pair[1:3]:
            if reply.marked and OPEN in reply.text and rng.random() < 0.6:
                stop = rng.choice(["。", "。", " "] if language in ("ja", "zh") else [". ", ".\n"])
                more = rng.choices(self._remarks.get(language) or [""], k=rng.randint(1, 4))
                more[0] = rng.choice(["", focus_of(reply.text) + " "]) + more[0]
                reply = reply._replace(text=reply.text.rstrip("。.") + stop + " ".join(more))
            replies.append(reply)
        return Pair(pair.question, *replies, pair.same)

    @cached_property
    def _remarks(self):
        found = {}
        for language, _, *texts in self.sources["answer_groups"]:
            parts = (part for text in texts for part in edits.sentences(text))
            found.setdefault(language, []).extend(map(bare, (p for p in parts if OPEN not in p)))
        return found
