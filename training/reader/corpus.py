"""The texts to train on, with their labels, split by question into a training and a test part."""

import gzip
import json
import lzma
import pickle
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from semuq._models.reader.labels import ANSWER, HEDGED, NO, NO_STANCE, REFUSAL, YES

UNKNOWN = -1
OPEN, CLOSE = "⟦", "⟧"
WRITTEN = [Path(__file__).parent.parent / "text", Path(__file__).parent / "text"]
# No question of these sets is trained on, in whichever other set it stands.
KEPT_APART = ("nq-gpt35", "triviaqa-llama1-13b")
_TEMPLATES = (
    "answers",
    "openers",
    "asides",
    "signoffs",
    "templates_languages",
    "unspaced",
    "facts",
    "refusals_about",
    "topics",
    "unsure",
    "compounds",
)
POLAR = re.compile(r"(?:is|are|was|were|do|does|did|can|has|have|will)\b", re.IGNORECASE)


class Reply(NamedTuple):
    """`text` has its focus between OPEN and CLOSE where `marked` is set."""

    text: str
    marked: bool = True
    stance: int = NO_STANCE
    kind: int = ANSWER


class Judged(NamedTuple):
    """A question with replies that are right and wrong, and the accepted answers."""

    question: str
    right: list[Reply]
    wrong: list[Reply]
    gold: list[str]


def plain(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def is_test(question):
    """A fifth of all questions are never trained on."""
    return crc32(plain(question).encode()) % 5 == 0


def read_set(data, name):
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load(data, cache):
    """The training part and the test part. Each maps the name of a source to its items."""
    if not cache.exists():
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_bytes(lzma.compress(pickle.dumps(list(_split(data))), preset=2))
    train, test = defaultdict(list), defaultdict(list)
    for source, held, item in [*pickle.loads(lzma.decompress(cache.read_bytes())), *written()]:
        (test if held else train)[source].append(item)
    return dict(train), train | test


def _split(data):
    apart = {plain(r["question"]) for name in KEPT_APART for r in read_set(data, f"samples/{name}")}
    for source, group, item in _public(data):
        yield source, is_test(group) or plain(group) in apart, item


def written():
    """Model-written lines are few, so only one in twelve is kept for testing, and no template."""
    for file in (file for folder in WRITTEN for file in sorted(folder.glob("*.txt"))):
        for line in filter(str.strip, file.read_text("utf-8").splitlines()):
            columns = [re.sub(r"\\n(?!eq)", "\n", column) for column in line.split(" || ")]
            columns = [column.strip() for column in columns if column.strip()]
            key = columns[len(columns) > 2 and len(columns[0]) == 2]  # after any language
            yield file.stem, file.stem not in _TEMPLATES and crc32(key.encode()) % 12 == 0, columns


def _public(data):
    yield from _evouna(data)
    for name in ("nq-llama2-7b-chat", "triviaqa-llama2-7b-chat"):
        for row in read_set(data, f"samples/{name}"):
            texts = sorted({text.strip() for text in [row["answer"], *row["samples"]]} - {""})
            right = [text for text in texts if _place_of(row["gold"], text)]
            sides = [right, [text for text in texts if text not in right]]
            replies = [[_short_reply(text, row["gold"]) for text in side] for side in sides]
            if len(texts) > 1:
                yield "short", row["question"], Judged(row["question"], *replies, row["gold"][:1])
    for name in ("xquad", "nq-qed"):
        for row in read_set(data, f"spans/{name}"):
            text = _marked(row["text"], [row["span"]]).lstrip("\ufeff")
            group = row["question"] if name == "nq-qed" else f"xquad {row['id'].split('/')[0]}"
            source = "passages" if row["language"] == "en" else "foreign_passages"
            yield source, group, (row["language"], row["question"], text)
    for name in ("circa", "boolq"):
        for row in read_set(data, f"spans/{name}"):
            stance = YES if row["stance"] == "yes" else NO
            yield name, row["question"], (row["question"], row["text"][:600], stance)
    for name in ("snli", "snli-counterfactual", "breaking-nli", "fever-symmetric",
                 "fool-me-twice", "paws-wiki"):  # fmt: skip
        for row in read_set(data, f"pairs/{name}"):
            if row["label"] != "neutral" and len(row["a"]) < 400:
                agrees = row["label"] in ("same", "entails")
                yield name, row["id"].split("/")[0], (row["a"], row["b"], agrees)


def _evouna(data):
    """The focus of a reply is where it has an accepted answer, or the short system's answer."""
    import semuq

    # Of a text with itself, match@1 gives 1 for a refusal and 0.25 for a hedge.
    teacher = semuq.Scorer("match@1")
    questions = defaultdict(list)
    for name in ("evouna-nq", "evouna-tq"):
        for row in read_set(data, f"judgements/{name}"):
            questions[row["question"]].append(row)
    for question, rows in questions.items():
        judged = Judged(question, [], [], rows[0]["gold"])
        short = {row["correct"]: [row["answer"]] for row in rows if row["system"] == "fid"}
        for row in rows:
            text = row["answer"].strip()[:1200]
            answers = short.get(row["correct"], []) + (row["gold"] if row["correct"] else [])
            spans = _place_of(answers, text)
            if row["correct"] and not spans:
                spans = _place_of(_telling_words(answers, question), text)
            doubt = teacher.score([text, text], question).uncertainty
            kind = ANSWER if not doubt else HEDGED if doubt < 1 or row["correct"] else REFUSAL
            if kind == REFUSAL:
                reply = Reply(text, kind=kind)
            else:
                stance = UNKNOWN if POLAR.match(question) else NO_STANCE
                reply = Reply(_marked(text, spans), bool(spans), stance, kind)
            (judged.right if row["correct"] else judged.wrong).append(reply)
        yield "evouna", question, judged


def _short_reply(text, gold):
    if len(text.split()) <= 5 and "\n" not in text:
        return Reply(OPEN + text + CLOSE, stance=UNKNOWN if plain(text) in ("yes", "no") else 0)
    spans = _place_of(gold, text)
    return Reply(_marked(text[:400], spans if len(text) < 400 else []), bool(spans), kind=UNKNOWN)


def _telling_words(answers, question):
    words = {word for answer in answers for word in plain(answer).split()}
    return [word for word in words - set(plain(question).split()) if word[4:] or word.isdigit()]


def _place_of(answers, text):
    """Every place where the text has one of the answers, as whole words."""
    spans, words = [], [(m[0].lower(), *m.span()) for m in re.finditer(r"\w+", text)]
    keys = [key for key, _, _ in words]
    wanted = {tuple(re.sub(r"^(?:the|an?) ", "", plain(answer)).split()) for answer in answers}
    for answer in sorted(filter(None, wanted), key=lambda answer: (-len(answer), answer)):
        for i, key in enumerate(keys):
            if key == answer[0] and tuple(keys[i : i + len(answer)]) == answer:
                start, end = words[i][1], words[i + len(answer) - 1][2]
                if all(end <= a or b <= start for a, b in spans):
                    spans.append((start, end))
    return sorted(spans)


def _marked(text, spans):
    for start, end in reversed(spans):
        text = text[:start] + OPEN + text[start:end] + CLOSE + text[end:]
    return text
