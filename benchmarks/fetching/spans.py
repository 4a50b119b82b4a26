"""Where a text answers a question, or whether it says yes or no."""

import re

from fetching.files import Files
from fetching.rows import Row, Rows, short_hash, words

_XQUAD_LANGUAGES = ("ar", "de", "el", "en", "es", "hi", "ro", "ru", "th", "tr", "vi", "zh")


def _row(key: str, question: str, text: str, **labels: object) -> Row:
    return {"id": key, "question": question, "text": text, **labels}


def xquad(files: Files) -> Rows:
    for language in _XQUAD_LANGUAGES:
        articles = files.json(f"xquad.{language}.json")["data"]
        paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
        for number, paragraph in enumerate(paragraphs):
            for item in paragraph["qas"]:
                start, answer = item["answers"][0]["answer_start"], item["answers"][0]["text"]
                key, span = f"{number}/{language}-{item['id']}", [start, start + len(answer)]
                question = item["question"].strip()
                yield _row(key, question, paragraph["context"], language=language, span=span)


def qed(files: Files) -> Rows:
    for item in files.lines("qed-dev.jsonlines"):
        whole = [pieces[0] for pieces in item["original_nq_answers"] if len(pieces) == 1]
        if whole and item["annotation"]["explanation_type"] != "none":
            best = min(whole, key=lambda piece: piece["end"] - piece["start"])
            key = f"{short_hash(item['title_text'])}/{item['example_id']}"
            span = [best["start"], best["end"]]
            yield _row(key, item["question_text"], item["paragraph_text"], language="en", span=span)


def circa(files: Files) -> Rows:
    """The ten scenarios' test files hold each row once."""
    for scenario in range(10):
        for item in files.table(f"data/CIRCA/unmatched/scenario{scenario}/circa-data-test.tsv"):
            question, text = item["question-X"].strip(), item["answer-Y"].strip()
            if re.search(r'["\t\n]', question + text):  # a stray quote ran rows together
                continue
            for stance in ("Yes", "No"):
                if item["judgements"].split("#").count(stance) >= 4:
                    key = f"{short_hash(' '.join(words(question)))}/{item['id']}"
                    yield _row(key, question, text, stance=stance.lower())


def boolq(files: Files) -> Rows:
    for number, item in enumerate(files.lines("data/BoolQ/dev.jsonl")):
        key, stance = f"{short_hash(item['title'])}/{number}", "yes" if item["answer"] else "no"
        yield _row(key, item["question"], item["passage"], stance=stance)
