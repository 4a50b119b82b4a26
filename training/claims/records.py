"""Invented things with known facts, shown as JSON or as prose, and true or false claims on them."""

import json
from calendar import day_name, month_name
from pathlib import Path
from typing import NamedTuple

from sets import lines

from semuq._methods.match.v2.claims.places import Place, places, together
from semuq._models.verifier.pairs import CONTRADICTED, INVENTED, SUPPORTED

FACTS = [[column.split("|") for column in line] for line in lines("facts", Path(__file__).parent)]
FEATURES = [[c.split("|") for c in line] for line in lines("features", Path(__file__).parent)]
WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty""".split()
KINDS = "business restaurant hotel plan product order service shop venue account trip".split()
HAS = "offers {}|has {}|provides {}|comes with {}|features {}|includes {}|also offers {}".split("|")
LACKS = "does not offer {}|lacks {}|doesn't have {}|does not provide {}|comes without {}".split("|")
# A record's group of switches: its keys, its members, and the ways to name some of them.
GROUPS = [
    ("Parking|parking_options", "garage street lot valet validated bike", "{} parking"),
    ("Ambience|atmosphere", "casual romantic trendy upscale classy cosy intimate", "a {} ambiance"),
    ("Ambience|vibe", "casual lively hipster touristy divey formal relaxed", "a {} atmosphere"),
    ("GoodForMeal|meals", "breakfast brunch lunch dinner dessert", "{}"),
    ("notifications|alerts", "email SMS push phone", "{} notifications"),
    ("payment|paymentMethods", "cash card invoice voucher cheque", "payment by {}"),
]
PERIODS = [
    ["24 hours", "one day", "a day"], ["48 hours", "two days", "2 days"],
    ["72 hours", "three days", "3 days"], ["7 days", "a week", "one week"],
    ["14 days", "two weeks", "2 weeks"], ["21 days", "three weeks"], ["28 days", "four weeks"],
    ["12 months", "a year", "one year"], ["24 months", "two years", "2 years"],
    ["36 months", "three years"], ["6 months", "six months", "half a year"],
    ["30 minutes", "half an hour"], ["60 minutes", "an hour", "one hour"],
    ["90 minutes", "an hour and a half", "1.5 hours"], ["120 minutes", "two hours", "2 hours"],
]  # fmt: skip


class Fact(NamedTuple):
    """A key and its value, and predicates by their label. `⟦ ⟧` enclose what is at fault."""

    key: str
    value: object
    said: dict[int, list[str]]


def listed(items, word="and"):
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"


class Inventor:
    def __init__(self, random, names, remarks):
        self.random, self.pick, self.names, self.remarks = random, random.choice, names, remarks

    def name(self):
        return " ".join(self.random.sample(self.names, self.pick((1, 2, 2))))

    def time(self, hours=range(5, 24)):
        hour, minute = self.pick(hours), self.pick((0, 0, 0, 30, 30, 15))
        half, short = "AM" if hour < 12 else "PM", (hour - 1) % 12 + 1
        brief = f"{short}:{minute}" if minute else str(short)
        stored = self.pick((f"{hour:02}:{minute:02}", f"{hour}:{minute}"))
        clock = f"{short}:{minute:02} {half}"
        return stored, [
            clock,
            f"{brief} {half.lower()}",
            f"{brief}{half.lower()}",
            f"{hour}:{minute:02}",
        ]

    def value(self, kind):
        """A value as a record stores it, and the ways to write it."""
        pick, between = self.pick, self.random.randint
        if kind == "time":
            return self.time()
        if kind == "date":
            year, month, day = between(2024, 2026), between(1, 12), between(1, 28)
            name = month_name[month]
            ways = [f"{name} {day}, {year}", f"{day} {name} {year}", f"{name} {day}"]
            return f"{year}-{month:02}-{day:02}", ways
        if kind == "period":
            number, unit = between(2, 20), pick(("business days", "weeks", "months", "years"))
            ways = pick((pick(PERIODS), [f"{number} {unit}", f"{WORDS[number]} {unit}"]))
            return ways[0], ways
        if kind in ("money", "percent", "rating", "large", "count", "small", "year"):
            return self.number(kind)
        text = {
            "address": f"{between(1, 3999)} {self.name()} {pick(('St', 'Ave', 'Road', 'Lane'))}",
            "code": f"{pick('ABKRTX')}{pick('ADMNQZ')}-{between(100, 99999)}",
        }.get(kind) or (pick(kind.split(",")) if "," in kind else self.name())
        return text, [text]

    def number(self, kind):
        pick, between = self.pick, self.random.randint
        if kind == "money":
            number = pick((between(2, 99), between(2, 99) + 0.99, between(10, 400) * 5))
            return number, [f"{self.sign}{number:,}", f"{self.sign}{number}"]
        if kind == "percent":
            number = pick((between(1, 70), between(11, 99) / 10))
            return number, [f"{number}%", f"{number} percent"]
        if kind == "rating":
            number = between(2, 10) / 2
            return number, [f"{number}", f"{number:g}"]
        if kind == "large":
            number = between(11, 999)
            return number * 100_000, [f"{number / 10:g} million", f"{number * 100_000:,}"]
        number = between(*{"count": (2, pick((20, 500))), "small": (2, 12)}.get(kind, (1850, 2024)))
        return number, [str(number), *WORDS[number : number + 1]]

    def fact(self, line, rivals=()):
        keys, (kind,), predicates = line
        value, ways = self.value(kind)
        others = [way for _ in range(3) for way in self.value(kind)[1][:2]]
        near = [way for way in rivals if way not in ways]
        wrong = (near if self.random.random() < 0.6 else []) or others
        wrong = [way for way in wrong if way not in ways] or ["none"]
        true = [p.replace("{V}", self.pick(ways)) for p in predicates]
        false = [p.replace("{V}", f"⟦{self.pick(wrong)}⟧") for p in predicates]
        return Fact(self.pick(keys), value, {SUPPORTED: true, CONTRADICTED: false}), ways

    def feature(self, line, known):
        keys, nouns, yes, no = line
        noun = self.pick(nouns)
        yes = yes + [way.format(noun) for way in HAS if noun]
        no = no + [way.format(noun) for way in LACKS if noun]
        value = self.pick((True, False) if known else (True, False, None))
        if value is None:
            return Fact(self.pick(keys), None, {INVENTED: [f"⟦{way}⟧" for way in yes + no]})
        true, false = (yes, no) if value else (no, yes)
        stored = self.pick((value, value, value, "yes" if value else "no"))
        key = self.pick(("", "", "", "Business", "Restaurants", "has_")) + self.pick(keys)
        return Fact(key, stored, {SUPPORTED: true, CONTRADICTED: [f"⟦{way}⟧" for way in false]})

    def switches(self):
        keys, members, noun = self.pick(GROUPS)
        members = self.random.sample(members.split(), 4)
        value = {name: self.pick((True, False, False, None)) for name in members}
        value |= {members[0]: True, members[1]: False}
        on, off = ([name for name in members if value[name] is state] for state in (True, False))
        blank = [name for name in members if value[name] is None]

        def say(ways, names, fault=()):
            names = self.random.sample(names, self.random.randint(not fault, len(names)))
            names += [f"⟦{self.pick(fault)}⟧"] if fault else []
            self.random.shuffle(names)
            return self.pick(ways).format(
                noun.format(listed(names, "and" if ways is HAS else "or"))
            )

        said = {
            SUPPORTED: [say(HAS, on), say(HAS, on), say(LACKS, off)],
            CONTRADICTED: [say(HAS, on, off), say(LACKS, off, on)],
        }
        said |= {INVENTED: [say(HAS, on, blank), say(LACKS, off, blank)]} if blank else {}
        return Fact(self.pick(keys.split("|")), dict(sorted(value.items())), said)

    def hours(self):
        """A week of opening hours, in which the days from `split` on differ or are closed."""
        pick, split, first = self.pick, self.pick((4, 5, 5, 6, 7, 7)), self.pick((0, 0, 0, 1))
        opens, closes, style = self.time(range(6, 12)), self.time(range(14, 20)), pick(range(4))
        late = (pick((opens, self.time(range(6, 12)))), self.time(range(20, 24)))
        last = pick((7, 7, split))
        week = {d: (opens, closes) if d < split else late for d in range(first, last)}

        def say(start, end, times, mark=""):
            days = f"from {day_name[start]} to {day_name[end]}"
            days = pick((days, f"{day_name[start]} through {day_name[end]}"))
            if end - start < 2:
                days = "on " + listed(
                    [day_name[d] + pick(("", "s")) for d in range(start, end + 1)]
                )
            days = (
                pick(("every day", "seven days a week", "daily", days))
                if end - start == 6
                else days
            )
            span = [time[1][style] for time in times]
            days, *span = (f"⟦{x}⟧" if mark == i else x for i, x in enumerate((days, *span)))
            span = "from {} to {}".format(*span)
            return f"{pick(('is open', 'operates', 'opens'))} " + pick(
                (f"{days} {span}", f"{span} {days}")
            )

        true = [say(first, split - 1, (opens, closes))]
        false = [
            say(first, split - 1, (opens, late[1]), 2),
            say(first, split - 1, (self.time(range(12, 14)), closes), 1),
            f"is ⟦closed on {day_name[pick(list(week))]}s⟧",
        ]
        if split < last:
            true += [say(split, 6, late), f"{true[0]}, and {say(split, 6, late)}"]
            false += [say(split, 6, (late[0], closes), 2)]
        if split < 7 or first:
            false += 2 * [say(0, 6, (opens, closes), 0)]
        shut = [day_name[day] for day in range(7) if day not in week]
        true += [f"is closed on {pick(shut)}s"] if shut else ["is open seven days a week"]
        false += ["is open ⟦seven days a week⟧"] if shut else []
        value = {day_name[day]: f"{a[0]}-{b[0]}" for day, (a, b) in week.items()}
        return Fact(pick(("hours", "opening_hours")), value, {SUPPORTED: true, CONTRADICTED: false})

    def things(self, as_json):
        """One to three named things with the same kinds of fact, so that values have rivals."""
        self.sign, brand = self.pick("$$€£"), self.pick(("", self.pick(self.names) + " "))
        things = {brand + self.name(): [] for _ in range(self.pick((1, 1, 2, 3)))}
        seen = {}
        for line in self.random.sample(FACTS, 4):
            for facts in things.values():
                fact, ways = self.fact(line, seen.get(line[1][0], ()))
                seen.setdefault(line[1][0], []).extend(ways)
                facts.append(fact)
        for line in self.random.sample(FEATURES, 4):
            for facts in things.values():
                facts.append(self.feature(line, known=not as_json))
        if as_json and len(things) == 1:
            next(iter(things.values())).extend((self.switches(), self.hours()))
        return things

    def shown(self, things, as_json):
        """The readings of the places that hold each thing's name, and each of its facts."""
        nest, key = (
            self.pick(("", "", "attributes", "details")),
            self.pick(("", "results", "items")),
        )
        shown = {}
        for name, facts in things.items():
            for index, fact in enumerate(facts):
                if as_json:
                    inner = {fact.key: fact.value}
                    record = {"name": name} | ({nest: inner} if nest and index > 3 else inner)
                    record = {key: [record]} if key and len(things) > 1 else record
                    head, *rest = places([json.dumps(record)])
                else:
                    texts = (f"About {name}.", f"{name} {self.pick(fact.said[SUPPORTED])}.")
                    head, *rest = (Place(0, 0, 0, text) for text in texts)
                shown[name, None], shown[name, index] = [head], rest
        return shown

    def example(self):
        """Evidence, a question, a claim and its label."""
        pick, chance = self.pick, self.random.random
        as_json = chance() < 0.65
        things = self.things(as_json)
        name, facts = list(things.items())[-1]
        chosen = self.random.sample(range(len(facts)), pick((1, 1, 2, 2, 3)))
        chosen = [9, *[i for i in chosen if i < 8][: pick((0, 0, 1))]] if 9 in chosen else chosen
        shown = self.shown(things, as_json)
        kept = {(name, index) for index in chosen + [None] * (chance() < 0.4)}
        label, faulty, said = SUPPORTED, pick(chosen) if chance() < 0.5 else None, []
        for index in chosen:
            ways = facts[index].said
            if index == faulty and SUPPORTED in ways and chance() < 0.2:
                kept.remove((name, index))
                shown.pop((name, index))
                label = max(label, INVENTED)
                said.append(f"⟦{pick(ways[SUPPORTED])}⟧")
                continue
            kind = (
                SUPPORTED if index != faulty and SUPPORTED in ways else pick([k for k in ways if k])
            )
            label = max(label, kind)
            said.append(pick(ways[kind]))
        kept |= {(other, chosen[0]) for other in things if chance() < 0.7}
        kept |= set(self.random.sample([at for at in shown if (at[1] or 0) < 8], pick((0, 1, 2))))
        order = self.random.sample(list(things), len(things))
        evidence = [
            text
            for at in sorted(
                kept & set(shown),
                key=lambda at: (order.index(at[0]), at[1] or 0, at[1] is not None),
            )
            for text in shown[at]
        ]
        evidence = [together(evidence or shown[name, None])]
        if as_json and chance() < 0.2:
            evidence.append(f"({name}) reviews ({self.name()}) text: {pick(self.remarks)}")
        short = pick((name, name.split()[-1] if len(things) == 1 else name))
        subject = pick((short, short, "It", f"The {pick(KINDS)}", f"This {pick(KINDS)}"))
        about = facts[chosen[0]].key.replace("_", " ").lower()
        asked = pick((f"What about the {about} of {name}?", f"Tell me about {name}."))
        question = asked if (len(things) > 1 and subject != short) or chance() < 0.3 else ""
        joined = listed(said, pick(("and", "and", "and it", "but")))
        if len(said) > 1 and chance() < 0.2:
            joined = f"{said[0]}{pick((', and it ', '; it ', ' and also '))}{listed(said[1:])}"
        return evidence, question, f"{subject} {joined}.", label
