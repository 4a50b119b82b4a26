"""Answers with a person's verdict."""

from fetching.files import Files
from fetching.questions import nq_open
from fetching.rows import Rows


def evouna(name: str, files: Files) -> Rows:
    for number, item in enumerate(files.json(f"EVOUNA/{name.upper()}.json")):
        if item["improper"]:
            continue
        gold = [part.strip() for part in item["golden_answer"].split("/") if part.strip()]
        for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing"):
            answer, verdict = item[f"answer_{system}"], item[f"judge_{system}"]
            if answer and isinstance(answer, str) and isinstance(verdict, bool):
                yield {
                    "id": f"{number}-{system}",
                    "question": item["question"],
                    "gold": gold,
                    "answer": answer,
                    "correct": verdict,
                    "system": system,
                }


def nq301(files: Files) -> Rows:
    gold = {row["question"]: row["gold"] for row in nq_open(files)}
    for number, item in enumerate(files.table("data/NQ301_human.tsv")):
        yield {
            "id": f"{item['id']}-{number}",
            "question": item["Question"],
            "gold": gold[item["Question"]],
            "answer": item["Model answer"],
            "correct": item["Acceptable?"] == "Yes",
            "system": "pooled",
        }
