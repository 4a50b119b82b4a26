"""Two texts, and how they stand to each other."""

import re
from itertools import combinations, groupby

from fetching import judgements
from fetching.files import Files
from fetching.rows import Row, Rows, short_hash, words

_LABELS = {
    **dict.fromkeys(["entailment", "SUPPORTS", "0"], "entails"),
    **dict.fromkeys(["neutral", "1"], "neutral"),
    **dict.fromkeys(["contradiction", "REFUTES", "2"], "contradicts"),
}


def _row(key: str, a: str, b: str, label: str, question: str = "") -> Row:
    return {"id": key, "a": a.strip(), "b": b.strip(), "label": label, "question": question}


def evouna(files: Files) -> Rows:
    """Two right answers are the same, a right and a wrong one differ, and two wrong ones may."""
    for name in ("nq", "tq"):
        rows = judgements.evouna(name, files)
        usable = (row for row in rows if row["system"] != "newbing" and row["answer"].strip())
        for number, answers in groupby(usable, lambda row: row["id"].partition("-")[0]):
            for a, b in combinations(answers, 2):
                if a["correct"] or b["correct"]:
                    key = f"{name}-{number}/{a['system']}-{b['system']}"
                    label = "same" if a["correct"] == b["correct"] else "different"
                    yield _row(key, a["answer"], b["answer"], label, a["question"])


def snli(files: Files) -> Rows:
    for split in ("dev", "test"):
        for number, item in enumerate(files.table(f"data/snli/{split}.txt", ["a", "b", "label"])):
            key = f"{short_hash(item['a'])}/{split}-{number}"
            yield _row(key, item["a"], item["b"], _LABELS[item["label"]])


def counterfactual(files: Files) -> Rows:
    for split in ("train", "dev", "test"):
        for number, item in enumerate(files.table(f"NLI/revised_combined/{split}.tsv")):
            key = f"{split}-{number // 4}/{number % 4}"
            yield _row(key, item["sentence1"], item["sentence2"], _LABELS[item["gold_label"]])


def breaking(files: Files) -> Rows:
    for item in files.zipped_lines("breaking_nli_dataset.zip", "dataset.jsonl"):
        key = f"{short_hash(item['sentence1'])}/{item['category']}-{item['pairID']}"
        yield _row(key, item["sentence1"], item["sentence2"], _LABELS[item["gold_label"]])


def paws(files: Files) -> Rows:
    for split in ("dev", "test"):
        for item in files.table(f"data/paws/{split}.tsv"):
            group = short_hash(" ".join(sorted(words(item["sentence1"]))))
            label = "same" if item["label"] == "1" else "different"
            yield _row(f"{group}/{split}-{item['id']}", item["sentence1"], item["sentence2"], label)


def fever(files: Files) -> Rows:
    for split in ("dev", "test"):
        items = files.lines(f"symmetric_v0.2/fever_symmetric_{split}.jsonl")
        for number, item in enumerate(items):
            group = re.sub(r"000000[2-4]$", "", item["id"])  # a rewriting of the pair of that id
            a, b = map(_bracketed, (item["evidence"], item["claim"]))
            yield _row(f"{group}/{split}-{number}", a, b, _LABELS[item["gold_label"]])


def _bracketed(text: str) -> str:
    return re.sub("-R[RS]B-", ")", re.sub("-L[RS]B-", "(", text))


def fool_me_twice(files: Files) -> Rows:
    for split in ("dev", "test"):
        for item in files.lines(f"dataset/{split}.jsonl"):
            title = item["wikipedia_page"]
            evidence = " ".join(part["text"] for part in item["gold_evidence"])
            key = f"{short_hash(title)}/{item['id']}"
            yield _row(key, f"{title}: {evidence}", item["text"], _LABELS[item["label"]])
