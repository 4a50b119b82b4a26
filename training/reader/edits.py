"""Small changes to marked texts, from which examples are made."""

import re
import string

from reader.corpus import CLOSE, OPEN, plain

FOCUS = re.compile(f"{OPEN}([^{CLOSE}]*){CLOSE}")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)⟧à-ӿ\u0600-\u0dff]{2}[.!?।؟]) +(?![a-z])|(?<=[。！？])")
_AUXILIARY = re.compile(r" (is|are|was|were|has|have|had|can|will|should|must) (?!not\b)")
_SYLLABLES = [a + b for a in "bcdfghklmnprstvz" for b in "a e i o u ar en il or an".split()]
_HANGUL = "김이박최강민서연준수대전부산광주울인천성남하도영진"
_KATAKANA = (
    "アイウエオカキクケコサシスセタチテトナニノハフマミムモラリルレロンンーーッガグジダドバブベパ"
)


def unmarked(text):
    """The text without its marks, and the places that they enclosed."""
    spans, removed = [], 0
    for found in FOCUS.finditer(text):
        spans.append((found.start() - removed, found.end() - removed - 2))
        removed += 2
    return FOCUS.sub(r"\1", text), spans


def bare(text):
    return FOCUS.sub(r"\1", text)


def mark(text):
    return OPEN + text + CLOSE


def focus_of(text):
    return max(FOCUS.findall(text), key=len, default="")


def with_focus(text, answer):
    return FOCUS.sub(lambda _: mark(answer), text)


def overlap(one, other):
    """Whether two answers share a telling word, and so might be the same."""
    stems = [{word[:4] for word in plain(text).split()} for text in (one, other)]
    return bool(stems[0] & stems[1] - {"the", "of", "a", "an", "in", "and", "to"})


def sentences(text):
    """Never splits a focus."""
    parts = []
    for part in filter(None, _SENTENCE_END.split(text)):
        if parts and parts[-1].count(OPEN) > parts[-1].count(CLOSE):
            parts[-1] += " " + part
        else:
            parts.append(part)
    return parts


def excerpt(rng, text, most):
    """The first sentence with a focus, and up to `most` characters of others, in order."""
    parts = sentences(text)
    if len(text) <= most or len(parts) < 2:
        return text
    main = next((i for i, part in enumerate(parts) if OPEN in part), None)
    order = list(range(len(parts)))
    if main is not None and rng.random() < 0.5:
        rng.shuffle(order)
    kept = {main or 0}
    for i in order:
        if sum(len(parts[j]) for j in kept | {i}) <= most:
            kept.add(i)
    return " ".join(parts[i] for i in sorted(kept))


def invented_name(rng):
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))).capitalize()


def unspaced_name(rng, language):
    if language == "ko":
        return "".join(rng.choices(_HANGUL, k=rng.randint(2, 4)))
    parts = (
        "".join(rng.choices(_KATAKANA, k=rng.randint(3, 7))) for _ in range(rng.choice([1, 1, 2]))
    )
    return "・".join(parts)


def unspaced_language(text):
    scripts = {"ja": "[ぁ-ん]", "ko": "[가-힣]", "zh": "[一-鿿]"}
    return next((language for language, s in scripts.items() if re.search(s, text)), "en")


def cipher(rng):
    """A table for `str.translate` that exchanges letters, and keeps case, digits and marks."""
    letters = string.ascii_lowercase
    others = "".join(rng.sample(rng.choice([letters, letters, "абвгдежзиклмнопрстуфхцчшыя"]), 26))
    return str.maketrans(letters + letters.upper(), others + others.upper())


def near_miss(rng, answer):
    """The answer with one number or one name changed, or None if it has neither."""
    if numbers := list(re.finditer(r"\d+", answer)):
        found = rng.choice(numbers)
        other = str(int(found[0]) + rng.choice([1, 1, 2, 3, 5, 10, 25]))
    elif names := list(re.finditer(r"\b[A-Z][a-z]{3,}\b", answer)):
        found = rng.choice(names)
        keep = rng.choice([0, 0, 0, 3])
        other = found[0][:keep] + invented_name(rng).lower()[: 4 if keep else None]
        other = other.capitalize()
    else:
        return None
    return answer[: found.start()] + other + answer[found.end() :]


def negated(rng, statement):
    if not (found := _AUXILIARY.search(statement)) or re.search(r"\bnot?\b|n't", statement):
        return None
    verb = found[1]
    short = {"can": "can't", "will": "won't"}.get(verb, verb + "n't")
    denial = rng.choice([f"{verb} {mark('not')}", mark(short), f"{verb} {mark('never')}"])
    return f"{statement[: found.start()]} {denial} {statement[found.end() :]}"


def as_question(rng, statement):
    """A question to which the statement is the answer yes."""
    statement = bare(statement).rstrip(" .")
    if re.match(r"(?:The|An?|Two|Some|There|It|He|She|They) ", statement):
        statement = statement[0].lower() + statement[1:]
    if (found := _AUXILIARY.search(statement)) and found.start() < 60:
        return f"{found[1].capitalize()} {statement[: found.start()]} {statement[found.end() :]}?"
    lead = rng.choice(["Is it true that", "Is it correct that", "Can you confirm that"])
    return f"{lead} {statement}?"


def exchanged(rng, statement):
    """The statement, and the same with two names or numbers in each other's places; or None."""
    pattern = rng.choice([r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+|(?<= )[A-Z][a-z]{3,}", r"\b\d+\b"])
    found = list(re.finditer(pattern, statement))
    if len(found) < 2:
        return None
    one, other = sorted(rng.sample(found, 2), key=re.Match.start)
    between = statement[one.end() : other.start()]
    if overlap(one[0], other[0]) or len(between) < 6 or re.search(r",| and | or ", between):
        return None
    before, after = statement[: one.start()], statement[other.end() :]
    return [
        before + mark(a[0]) + between + mark(b[0]) + after for a, b in [(one, other), (other, one)]
    ]


def word_changed(rng, statement, donor):
    """The statement, and the same with one word replaced by one of the donor's; or None."""
    pattern = rng.choice([r"\b[a-z]{6,}\b", r"(?<= )[A-Z][a-z]{2,}\b", r"\b\d+\b"])
    found = list(re.finditer(pattern, statement))
    others = [word for word in re.findall(pattern, donor) if word not in statement]
    if not (found and others):
        return None
    place = rng.choice(found)
    return statement, statement[: place.start()] + rng.choice(others[-5:]) + statement[
        place.end() :
    ]


def reordered(rng, statement):
    """The statement with its closing phrase put first, or with an article and a stop left out."""
    found = re.fullmatch(r"(.{12,}) ((?:in|on|at|during) [^,.]{3,30})\.", statement)
    if found and found[1].count(OPEN) == found[1].count(CLOSE):
        return f"{found[2][0].upper()}{found[2][1:]}, {found[1]}."
    return re.sub(rng.choice([r"\b[Tt]he ", r"\ban? "]), "", statement, count=1).rstrip(".")


def tidied(text):
    """Without the spaces that some sets put around punctuation."""
    text = re.sub(r" ([,.;:?)]|'s\b|n't\b)", r"\1", text).replace("( ", "(").strip()
    return text[:1].upper() + text[1:] + "." * (text[-1:].isalnum())
