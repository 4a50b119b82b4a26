"""Training examples: labelled pairs as they are, and supported claims, dressed up or spoiled."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from random import Random
from typing import NamedTuple

from records import Inventor
from sets import grounded, group, lines, read, written

from semuq._methods.match.v2.claims.places import sentences, size
from semuq._models.verifier.pairs import CONTRADICTED, INVENTED, NO_CLAIM, SUPPORTED, Pair

EITHER_FAULT = -1
LABELS = {"entails": SUPPORTED, "same": SUPPORTED, "neutral": INVENTED}
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}.,;:!?()\"'’“”，。、।⟦⟧*-]+")
NUMBER = re.compile(
    r"\d+(?:[.,]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|first|second|third"
    r"|zwei|drei|vier|fünf|dos|tres|cuatro|cinco|deux|trois|quatre|два|три|दो|तीन|चार)\b"
)
NAME = re.compile(r"(?<=\w |, )[A-ZÀ-ÞА-ЯΑ-Ω]\w{2,}(?: [A-ZÀ-ÞА-ЯΑ-Ω]\w+)*|^[A-Z]\w+ [A-Z]\w+")
NEGATOR = re.compile(
    r"(?<= )(?:not|never|nicht|nunca|no(?= se| es| ha| p| t)|не|δεν|nu|không|não|non|niet|नहीं"
    r"|لا|لم) |(?<=[sed])n['’]t|不(?=[是能会可])|没(?=有)|ไม่"
)
DENIALS = [
    (r"\b(is|are|was|were|can|will|should|could|must|would|may)\b(?! not|['’])", r"\1 not"),
    (r"\b(is|are|was|were|should|could)\b(?! not|['’])", r"\1n't"),
    (r"\b(ist|sind|kann|können|wird|wurde|waren)\b(?! nicht| kein)", r"\1 nicht"),
    (r"(?<!no )\b(es|fue|está|puede|pueden|tiene|fueron|hay)\b(?=.*[áéíóñ])", r"no \1"),
    (r"\b(peut|sont|peuvent|sera)\b", r"ne \1 pas"), (r"\b(est|était)\b", r"n'\1 pas"),
    (r"(?<!не )\b(был[аио]?|является|может)\b", r"не \1"),
    (r"(?<![不但于])(是|能|可以|需要)", r"不\1"), (r"(?<!नहीं) (है|था|थे)(?=[ ।ं])", r" नहीं \1"),
]  # fmt: skip
JOINS = [", and ", ", and ", "; ", ", while ", ", but ", " and ", ", and in addition "]
LEADS = """Additionally,|However,|Overall,|In summary,|Also,|Therefore,|Note that|Finally,|Next,
Keep in mind that|It is worth noting that|In short,|For example,|Good news:|Unfortunately,|Step 2:
The article explains that|The author argues that|Summary:|Furthermore,|Just so you know,|Answer:
It's important to note that|Sure,|Of course,|I'm sorry, but|Thanks for asking:
The news reports that"""
REQUESTS = ["Summarize the text.", "Write a short overview.", "What can you tell me about this?"]
ECHOES = [
    "You asked: {}",
    "Your question is: {}",
    "{}",
    "To answer your question, {}",
    "Question: {}",
]
INTRODUCTIONS = [
    'Based on the given passages, here is the answer to "{}":', "Here is what I found on {}:",
    "The passages do not say {}.", "The provided context does not contain information on {}.",
    "I am unable to answer {} based on the given passages.", "Here are the steps for {}:",
    "Passage 3 does not provide any information about {}.", "Here's a summary in 80 words:",
]  # fmt: skip


class Example(NamedTuple):
    """`⟦ ⟧` in the claim enclose the words at fault, where those are known."""

    evidence: list[str]
    question: str
    claim: str
    label: int = SUPPORTED
    others: tuple[str, ...] = ()  # more sentences from the evidence's document


def split(text):
    return [text[start:end] for start, end in sentences(text)]


def unmarked(text):
    return re.sub("[⟦⟧]", "", text)


def stems(text):
    return {
        word[:5]
        for word in WORD.findall(text.lower())
        if len(word) > 3 or not word.isascii() or word.isdigit()
    }


def novelty(claim, evidence):
    said = stems(claim)
    return len(said - stems(" ".join(evidence))) / max(len(said), 1)


def untokenised(text):
    text = re.sub(r" ([.,;:!?)]|'s|n't)", r"\1", text).replace("( ", "(").replace("\ufeff", "")
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()


def from_document(document, question, claim, label=SUPPORTED):
    """The claim, with the few sentences of a document that cover most of it."""
    rest, chosen, wanted = list(document), [], stems(claim)
    while rest and len(chosen) < 3 and size(" ".join(chosen)) < 380:
        best = max(rest, key=lambda sentence: len(wanted & stems(sentence)))
        if chosen and not wanted & stems(best):
            break
        chosen.append(best)
        rest.remove(best)
        wanted -= stems(best)
    return Example([s for s in document if s in chosen], question, claim, label, tuple(rest))


def real_pairs(data):
    """Sentences of one model's reply beside the closest of another's, where the label is clear."""
    for row in read(data, "evouna-pairs")[::4]:
        uncited = (re.sub(r"\[?\d*\]|(?<=[a-z])\d+(?=\.( |$))", "", row[side]) for side in "ab")
        a, b = map(split, uncited)
        for document, claims in ((a, b), (b, a)):
            for claim in claims[:3] if len(" ".join(document)) > 50 else ():
                example = from_document(document, row["question"], claim)
                new = novelty(claim, example.evidence)
                if re.search(r"\b(I|you|sorry|unclear|specif\w+)\b", claim):
                    continue
                if row["label"] == "same" and new < 0.25:
                    yield example
                elif new > 0.55 and len(claim) > 50:
                    yield example._replace(label=INVENTED)


def labelled_pairs(data):
    pools = {}
    for name in "snli-counterfactual paws-wiki fever-symmetric fool-me-twice".split():
        pools[name] = [
            Example(split(untokenised(r["a"])), "", untokenised(r["b"]), LABELS.get(r["label"], 2))
            for r in read(data, name)
        ]
    pools["begin-wow"] = [
        Example(r["context"], r["question"], r["answer"], SUPPORTED if r["correct"] else INVENTED)
        for r in grounded(data, "begin-wow", "train")
    ]
    return pools | {"summedits": list(edited_summaries(data))}


def edited_summaries(data):
    """A wrong summary's faults are the words that no right summary of its document has there."""
    rows, right = grounded(data, "summedits", "train"), defaultdict(set)
    for row in rows:
        right[group(row)].update(split(row["answer"]) if row["correct"] else ())
    for row in rows:
        document, known = split("\n".join(row["context"])), sorted(right[group(row)])
        changed = [claim for claim in split(row["answer"]) if claim not in known]
        if row["correct"]:
            yield from (from_document(document, "", claim) for claim in split(row["answer"]))
        elif len(changed) == 1 and known:
            words = changed[0].split()
            closest = max(
                (SequenceMatcher(None, k.split(), words) for k in known), key=SequenceMatcher.ratio
            )
            marked = " ".join(
                " ".join(words[a:b]) if kind == "equal" else f"⟦{' '.join(words[a:b])}⟧"
                for kind, _, _, a, b in closest.get_opcodes()
                if b > a
            )
            found = from_document(document, "", " ".join(closest.a))
            yield found._replace(claim=marked, label=EITHER_FAULT)


def answered_questions(data, random):
    """A span as the answer to its question, or the answer to another question in its place."""
    rows, spans = read(data, "xquad") + read(data, "nq-qed"), defaultdict(list)
    for row in rows:
        spans[row["text"]].append(row["text"][slice(*row["span"])])
    ways = [way for (way,) in lines("answers") if way.count("{") == 1 and len(way) < 40]
    for row in rows:
        text, (start, end) = row["text"], row["span"]
        gold = [text[a:b] for a, b in sentences(text) if a < end and b > start]
        others = tuple(sentence for sentence in split(text) if sentence not in gold)
        right = text[start:end]
        wrong = [span for span in spans[text] if not stems(span) & stems(right) and span != right]
        for answer in [right, *random.sample(wrong, min(len(wrong), 1))]:
            evidence = gold + [other for other in others if answer in other and answer != right][:1]
            said, label = (answer, SUPPORTED) if answer == right else (f"⟦{answer}⟧", CONTRADICTED)
            way = (
                random.choice(ways) if row["language"] == "en" and random.random() < 0.6 else "{A}"
            )
            yield Example(evidence, row["question"], way.replace("{A}", said), label, others)


def stances(data):
    for row in read(data, "boolq"):
        found = from_document(split(row["text"]), row["question"] + "?", row["question"])
        for stance in ("yes", "no"):
            right = stance == row["stance"]
            claim = f"{stance.title()}." if right else f"⟦{stance.title()}⟧."
            yield found._replace(claim=claim, label=SUPPORTED if right else CONTRADICTED)


def indirect_replies():
    """One reply is the evidence. A plain yes or no, or another reply's focus, is the claim."""
    for *_, question, yes, no in lines("yes_no") + lines("yes_no_languages"):
        for reply, right, wrong in ((yes, "Yes", "No"), (no, "No", "Yes")):
            yield Example([unmarked(reply)], question, f"{right}.")
            yield Example([unmarked(reply)], question, f"⟦{wrong}⟧.", CONTRADICTED)
    for _, question, *replies in lines("groups"):
        half = len(replies) // 2
        for source, reply in enumerate(replies):
            for index in (0, half):  # the plain replies, which add no details of their own
                focus = " ".join(re.findall("⟦(.*?)⟧", replies[index]))
                if (source < half) == (index < half):
                    yield Example([unmarked(reply)], question, f"{focus}.")
                else:
                    yield Example([unmarked(reply)], question, f"⟦{focus}⟧.", CONTRADICTED)


def written_examples():
    for row in written("train"):
        for label, kind in enumerate(("supported", "invented", "contradicted")):
            for claim in row[kind]:
                marked = claim.replace("[[", "⟦").replace("]]", "⟧")
                yield Example(split(row["passage"]), row["question"], marked, label)


def small_talk():
    texts = [
        line[-1]
        for name in ("openers", "signoffs", "not_in_sources", "no_claim", "refusals")
        for line in lines(name)
    ]
    texts += [
        text for _, kind, text in lines("templates_languages") if kind in ("opener", "signoff")
    ]
    return [part for text in texts for part in split(text) if not re.search("{[AXYR]}", part)]


class Maker:
    """Draws examples."""

    def __init__(self, data):
        self.random = Random(0)
        self.pick, self.chance = self.random.choice, self.random.random
        self.pools = labelled_pairs(data) | {
            "real": list(real_pairs(data)),
            "answers": list(answered_questions(data, self.random)),
            "stances": list(stances(data)),
            "indirect": list(indirect_replies()),
            "written": list(written_examples()),
        }
        self.true = {k: [e for e in pool if e.label == SUPPORTED] for k, pool in self.pools.items()}
        self.false = {
            k: [e for e in pool if e.label != SUPPORTED] for k, pool in self.pools.items()
        }
        texts = {
            (row["text"], row.get("language", "en"))
            for name in ("xquad", "boolq")
            for row in read(data, name)
        }
        self.documents = [[], []]  # in English, and in other languages
        for text, language in sorted(texts):
            if len(parts := [part for part in split(text.lstrip("\ufeff")) if size(part) > 40]) > 2:
                self.documents[language != "en"].append(parts)
        plain = [sentence for document in self.documents[0] for sentence in document]
        names = sorted({word for s in plain for name in NAME.findall(s) for word in name.split()})
        self.inventor = Inventor(self.random, names, plain)
        self.talk, self.citations = small_talk(), [way for (way,) in lines("citations")]
        self.related = {kind: defaultdict(list) for kind in ("same", "different")}
        for kind, table in self.related.items():
            for line in lines(kind):
                for phrase in line:
                    table[phrase] += [other for other in line if other != phrase]

    def draw(self):
        sources = {
            self.labelled: 32, self.supported: 14, self.spoiled: 26, self.recorded: 24,
            self.joined: 7, self.chatter: 8,
        }  # fmt: skip
        while not (example := self.random.choices(list(sources), list(sources.values()))[0]()):
            pass
        return self.dressed(example)

    def labelled(self):
        shares = {
            "snli-counterfactual": 3, "paws-wiki": 5, "real": 9,
            "fever-symmetric": 2, "fool-me-twice": 5, "begin-wow": 4, "summedits": 3,
            "answers": 9, "stances": 1, "indirect": 4, "written": 9,
        }  # fmt: skip
        (name,) = self.random.choices(list(shares), list(shares.values()))
        return self.pick(self.pick((self.true, self.false))[name])

    def supported(self):
        shares = {
            "real": 30, "paws-wiki": 5, "fool-me-twice": 8, "summedits": 4, "begin-wow": 3,
            "written": 8, 0: 8, 1: 16,
        }  # fmt: skip
        (name,) = self.random.choices(list(shares), list(shares.values()))
        if name in self.true:
            return self.pick(self.true[name])
        document = self.pick(self.documents[name])
        source = self.pick(document)
        clauses = re.split(r"(?<=[,，;]) ?(?!\d)", re.sub(r" ?\(.*?\)", "", source))
        if len(clauses) > 2:
            del clauses[self.random.randrange(1, len(clauses))]
        if len(clauses) > 1 and self.chance() < 0.2:
            clauses = [clauses[-1].rstrip(".。।") + ",", *clauses[:-1]]
        claim = " ".join(clauses).rstrip(",，;")
        if name and self.chance() < 0.6:  # stands in for rewording, which these texts lack
            words = claim.split(" ")
            spare = self.pick(document).split(" ")
            small = [
                word
                for word in spare
                if len(word) < 4 and word.islower() and not NEGATOR.search(f" {word} ")
            ]
            claim = " ".join(
                word if not word.islower() or NEGATOR.search(f" {word} ") or self.chance() < 0.75
                else self.pick(small or [word]) if len(word) < 4
                else word[:-1] + self.pick(words)[-1:]
                for word in words
            )  # fmt: skip
        return Example([source], "", claim, others=tuple(s for s in document if s != source))

    def spoiled(self):
        example = self.supported()
        ways = (
            self.number,
            self.name,
            self.denial,
            self.word,
            self.addition,
            self.addition,
            self.removal,
        )
        return self.pick(ways)(example)

    def swapped(self, example, old, new, label=CONTRADICTED):
        """Change the claim, or its evidence, so that the claim alone cannot give the label away."""
        whole = re.compile(rf"(?<![^\W{UNSPACED}]){re.escape(old)}(?![^\W{UNSPACED}]|[.,]\d)")
        if (
            old.lower() in new.lower()
            or new.lower() in old.lower()
            or not whole.search(example.claim)
        ):
            return None
        evidence, question = (
            example.evidence,
            example.question * (old.lower() not in example.question.lower()),
        )
        if self.chance() < 0.4:
            evidence, new = [whole.sub(lambda _: new, text) for text in evidence], old
        marked = whole.sub(lambda _: f"⟦{new}⟧" if label else new, example.claim, count=1)
        rivals = [text for text in example.others if new in text and new != old][:1]
        return Example(evidence + rivals, question, marked, label, example.others)

    def exchange(self, example, pattern, fresh):
        there = pattern.findall(" ".join(example.evidence))
        if not (shared := [found for found in pattern.findall(example.claim) if found in there]):
            return None
        old = self.pick(shared)
        near = there + pattern.findall(" ".join(example.others))
        near = [new for new in near if new not in example.claim and not stems(new) & stems(old)]
        near = [new for new in near if new.isdigit() == old.isdigit()]
        return self.swapped(
            example, old, self.pick(near) if near and self.chance() < 0.6 else fresh(old)
        )

    def number(self, example):
        def fresh(old):
            if not old[0].isdigit():
                return self.pick(("two", "three", "five", "nine", "4", "15", "20"))
            at = self.pick([i for i, digit in enumerate(old) if digit.isdigit()][-3:])
            return old[:at] + self.pick("123456789") + old[at + 1 :]

        return self.exchange(example, NUMBER, fresh)

    def name(self, example):
        def fresh(old):
            kept = old.split()[:-1] if self.chance() < 0.3 else []
            return " ".join([*kept, self.inventor.name()])

        return self.exchange(example, NAME, fresh)

    def word(self, example):
        kind = self.pick(("same", "different", "different"))
        there = set(WORD.findall(" ".join(example.evidence)))
        known = [
            w
            for w in WORD.findall(example.claim)
            if w in there and w in self.related[kind] and len(w) > 2
        ]
        if not known:
            return None
        old = self.pick(known)
        new = self.pick(self.related[kind][old])
        return (
            None
            if new in there
            else self.swapped(example, old, new, CONTRADICTED * (kind != "same"))
        )

    def denial(self, example):
        def denied(text, form):
            if found := NEGATOR.search(text):
                after = re.match(r"\s?\S{0,12}", text[found.end() :])[0]
                return text[: found.start()] + form.format(after) + text[found.end() + len(after) :]
            for pattern, denial in self.random.sample(DENIALS, len(DENIALS)):
                if re.search(pattern, text):
                    return re.sub(pattern, form.format(denial), text, count=1)
            return None

        if not (claim := denied(example.claim, "⟦{}⟧")):
            return None
        copied = novelty(example.claim, example.evidence) == 0 and len(example.evidence) == 1
        evidence = (
            copied
            and size(example.claim) > 0.9 * size(example.evidence[0])
            and denied(example.evidence[0], "{}")
        )
        if evidence and self.chance() < 0.6:
            both = self.chance() < 0.4
            claim = unmarked(claim) if both else example.claim
            return example._replace(evidence=[evidence], claim=claim, label=0 if both else 2)
        return example._replace(claim=claim, label=CONTRADICTED)

    def addition(self, example):
        """Append a clause from elsewhere in the document, which the evidence then leaves out."""
        source = self.pick(example.others or self.pick(self.documents[0]))
        clauses = re.split(
            r"[,，;] ?(?!\d)|(?= (?:in|with|for|by|because|after|which|to|and|on) )", source
        )
        at = self.random.randrange(len(clauses))
        clause = "".join(
            c if c.startswith(" ") else f", {c}" for c in clauses[at : at + self.pick((1, 1, 2))]
        )
        clause = clause.rstrip(".。।")
        if len(stems(clause)) < 2 or novelty(clause, [*example.evidence, example.question]) < 0.6:
            return None
        clause = (
            f", and {clause[2:3].lower()}{clause[3:]}" if not at and " the " in source else clause
        )
        lead, words = re.match(r"(\W*)(.*)", clause).groups()
        claim = f"{example.claim.rstrip('.。।')}{lead}⟦{words}⟧."
        return example._replace(
            claim=claim, label=INVENTED, others=tuple(s for s in example.others if s != source)
        )

    def removal(self, example):
        evidence = self.random.sample(
            example.others, min(len(example.others), self.pick((1, 2, 3)))
        )
        if not evidence or novelty(example.claim, evidence) < 0.5:
            return None
        return Example(evidence, example.question, f"⟦{example.claim.rstrip('.')}⟧.", INVENTED)

    def joined(self):
        parts = [self.supported(), self.pick((self.supported, self.spoiled))()]
        self.random.shuffle(parts)
        if (
            None in parts
            or sum(size(" ".join([*part.evidence, part.claim])) for part in parts) > 750
        ):
            return None
        if not all(" the " in " ".join([*part.evidence, part.claim]).lower() for part in parts):
            return None
        first, second = parts
        claim = first.claim.rstrip(".") + self.pick(JOINS) + self.lower(second.claim)
        evidence = self.pick((first.evidence + second.evidence, second.evidence + first.evidence))
        label = max(first.label, second.label)
        return None if label and "⟦" not in claim else Example(evidence, "", claim, label)

    def recorded(self):
        return Example(*self.inventor.example())

    def chatter(self):
        example = self.pick((self.labelled, self.supported, self.recorded))()
        claim = self.pick(self.talk)
        if len(example.question) > 15 and example.question.isascii() and self.chance() < 0.5:
            way = self.pick(self.pick((ECHOES, INTRODUCTIONS)))
            claim = way.format(example.question.rstrip("?") + "?" * (way in ECHOES))
        return example._replace(claim=claim, label=NO_CLAIM)

    def lower(self, claim):
        return (
            claim[0].lower() + claim[1:]
            if re.match(r"(The|It|An?|This|You|In|There)\b", claim)
            else claim
        )

    def dressed(self, example):
        """Add what replies and retrieval add: citations, emphasis, and needless sentences."""
        evidence, question, claim, label, others = example
        evidence = list(evidence)
        for _ in range(self.pick((0, 0, 1, 1, 2) if others else (0, 0, 0, 1))):
            other = self.pick(others or self.pick(self.documents[0]))
            harmless = label == SUPPORTED or novelty(claim, evidence) == novelty(
                claim, [*evidence, other]
            )
            if harmless and other not in evidence and size(" ".join([*evidence, other])) < 520:
                evidence.insert(self.pick((0, len(evidence))), other)
        if label != NO_CLAIM and len(claim) > 30 and re.search(r" (the|is|a|and) ", claim):
            way = self.pick(re.split(r"[|\n]", LEADS)) + " {C}."
            way = self.pick((way, self.pick(self.citations), *["{C}."] * 4, "{C}"))
            body = claim.rstrip(".") if way.startswith("{C}") else self.lower(claim).rstrip(".")
            claim = way.replace("{C}", body)
            if self.chance() < 0.06:
                claim = re.sub(r"(?<= )([A-Z\d]\w+)", r"**\1**", claim, count=1)
        claim = re.sub("{N}", lambda _: self.pick("1234"), claim)
        if not question and self.chance() < 0.25:
            topic = " ".join(WORD.findall(self.pick(evidence))[: self.pick((3, 5, 7))])
            question = self.pick((self.pick(REQUESTS), f"{topic}?", f"what about {topic.lower()}"))
        return Pair(" ".join(evidence), question, claim), label
