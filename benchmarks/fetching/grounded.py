"""Answers with the passages that should support them."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from fetching.files import Files
from fetching.rows import Row, Rows, short_hash


def _row(key: str, question: str, context: list[str], answer: str, **labels: Any) -> Row:
    texts = {"question": question, "context": [text.strip() for text in context], "answer": answer}
    return {"id": key, **texts, "spans": None, **labels}


def ragtruth(split: str, files: Files) -> Rows:
    sources = {item["source_id"]: item for item in files.lines("dataset/source_info.jsonl")}
    replies = defaultdict(list)
    for item in files.lines("dataset/response.jsonl"):
        replies[item["source_id"]].append(item)
    for line in Path(__file__).with_name("ragtruth.txt").read_text("utf-8").splitlines():
        part, group, *left_out = line.split()
        if part != split:
            continue
        if split == "dev":
            replies[group].sort(key=lambda item: item["model"])
        for item in replies[group]:
            if item["model"] not in left_out:
                yield _ragtruth_row(item, sources[group]["source_info"])


def _ragtruth_row(item: Row, given: str | Row) -> Row:
    if isinstance(given, str):
        task, question, context = "summary", "", [given]
    else:
        task, question = "qa", given["question"]
        context = re.split(r"(?:^|\n\n)passage \d:", given["passages"])[1:]
    spans: list[list[int]] = []
    for start, end in sorted((label["start"], label["end"]) for label in item["labels"]):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    labels = {"correct": not spans, "spans": spans, "task": task, "model": item["model"]}
    return _row(
        f"{item['source_id']}/{item['model']}", question, context, item["response"], **labels
    )


def expertqa(files: Files) -> Rows:
    found: dict[str, Row] = {}
    for split in ("val", "test"):
        for item in files.lines(f"data/lfqa/rand_{split}.jsonl"):
            for model, answer in item["answers"].items():
                for row in _claims(item["question"], model, answer["claims"]):
                    found.setdefault(row["id"], row)
    return iter(found.values())


def _claims(question: str, model: str, claims: list[Row]) -> Rows:
    """Those with a verdict, and with the text of what they cite below its address."""
    for claim in claims:
        context = [cited.partition("\n\n")[2] for cited in claim["evidence"]]
        if context and all(context) and claim["support"] in ("Complete", "Partial", "Incomplete"):
            text = claim["claim_string"]
            key = f"{short_hash(question)}/{short_hash(model + text)}"
            labels = {"correct": claim["support"] == "Complete", "task": "qa-claim", "model": model}
            yield _row(key, question.strip(), context, text, **labels)


def begin(files: Files) -> Rows:
    for split in ("dev", "test"):
        for number, item in enumerate(files.table(f"wow/begin_{split}_wow.tsv")):
            if item["begin_label"] != "Generic":
                key = f"{short_hash(item['knowledge'])}/{split}-{number}"
                correct = item["begin_label"] == "Fully attributable"
                labels = {"correct": correct, "task": "dialogue", "model": item["model_name"]}
                yield _row(key, item["message"], [item["knowledge"]], item["response"], **labels)


def summedits(files: Files) -> Rows:
    for domain in ("sales_email", "sales_call", "scitldr"):
        for number, item in enumerate(files.json(f"data/summedits/summedits_{domain}.json")):
            key = f"{short_hash(item['doc'])}/{domain}-{number}"
            labels = {"correct": item["label"] == 1, "task": "summary", "model": "gpt-3.5-turbo"}
            yield _row(key, "", [item["doc"]], item["summary"], **labels)
