"""Questions with their accepted answers."""

from itertools import islice

from fetching.files import Files
from fetching.rows import Rows
from fetching.samples import triviaqa_llama2


def nq_open(files: Files) -> Rows:
    for number, item in enumerate(files.lines("data/model_outputs/NQ_DPR.jsonl")):
        yield {"id": str(number), "question": item["question"], "gold": item["answer"]}


def triviaqa(files: Files) -> Rows:
    for row in islice(triviaqa_llama2(files), 1000):
        yield {field: row[field] for field in ("id", "question", "gold")}


def math500(files: Files) -> Rows:
    for item in files.lines("evaluation/data/math500/test_ori.jsonl"):
        yield {"id": item["unique_id"], "question": item["problem"], "gold": [item["answer"]]}
