"""An answer, further samples for the same question, and whether the answer is right."""

import ast
import re
from collections import Counter, defaultdict
from dataclasses import replace

from fetching.files import Files
from fetching.rows import Row, Rows, holds_gold, short_hash

_CRUXEVAL_TASKS = "facebookresearch/cruxeval/190faf16d175"
_JAQKET_SAMPLES = "data_sampled/same/same_query_temperature_0.90_sample_n_30_11_20_08_16_25.csv"


def _row(
    key: object, question: str, texts: list[str], gold: list[str], correct: bool | None = None
) -> Row:
    """The first text is the answer. Without a label, it is right if it holds a gold answer."""
    return {
        "id": str(key),
        "question": question,
        "answer": texts[0],
        "samples": texts[1:],
        "gold": gold,
        "correct": holds_gold(texts[0], gold) if correct is None else correct,
    }


def nq_llama2(files: Files) -> Rows:
    path = "collected_previous/Llama-2-7b-chat-hf_nq-open.json"
    return _llama2(files, path, "Question: ", "[SEP] Answer:")


def triviaqa_llama2(files: Files) -> Rows:
    return _llama2(files, "collected/Llama-2-7b-chat-hf_triviaqa.json", " Q: ", " A:")


def _llama2(files: Files, path: str, before: str, after: str) -> Rows:
    for number, item in enumerate(files.json(path)):
        question = item["prompt"][0].rpartition(before)[2].rpartition(after)[0].strip()
        gold = [reference[0] for reference in item["references"]]
        yield _row(number, question, item["greedy"] + item["sampled"], gold)


def triviaqa_llama1(files: Files) -> Rows:
    for item in files.pickled("notebook/demo_data.pkl"):
        texts = item["generations"]["text_cleaned"][:11]
        yield _row(item["id"], item["question"], texts, [item["answer"]])


def gpt35(name: str, files: Files) -> Rows:
    for number, item in enumerate(files.json(f"dataset/{name}_250_eval_labeled-SC.json")):
        texts = _listed(item["generated_answer"]) + item["self_evaluations"]
        gold = _listed(item["right_answer"])
        yield _row(number, item["question"], texts, gold, item["label"] == "True")


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def jaqket(files: Files) -> Rows:
    samples = defaultdict(list)
    for item in files.table(_JAQKET_SAMPLES):
        samples[item["qid"]].append(item["sample"])
    for item in files.table("construct_dataset/df_JAQKET_qa_annot1.csv"):
        if item["qid"] in samples:
            texts = [item["generated_answer"], *samples[item["qid"]][:10]]
            factual = all(int(mark) for mark in item["factuality"].split(","))
            yield _row(item["qid"], item["question"], texts, [item["answer"]], factual)


def dates(files: Files) -> Rows:
    items = files.json("results/chatgpt3.5/natural_program/date_np.json")
    for item in sorted(items, key=lambda item: item["example_idx"]):
        gold, correct = [item["final_answer"]], item["per_sample_correct"][0]
        yield _row(item["example_idx"], item["question"], item["model_outputs"], gold, correct)


def gsm8k(size: str, files: Files) -> Rows:
    for item in files.lines(f"dataset/gsm8k_vicuna-{size}_20_samples_0shot_test.json"):
        gold = item["answer"].rpartition("####")[2].strip().replace(",", "")
        texts = [item["predict"], *item["samples"]]
        yield _row(item["id"], item["question"], texts, [gold], item["label"] == 0)


def wikibio(files: Files) -> Rows:
    for item in files.sheet("dataset/wiki_bio_gpt3_hallucination.xlsx"):
        texts = [item["gpt3_text"], *_strings(item["gpt3_text_samples"])]
        labels = _strings(item["annotation"])
        question = f"This is a Wikipedia passage about {_subject(texts)}:"
        correct = "major_inaccurate" not in labels
        row = _row(item["wiki_bio_test_idx"], question, texts, [item["wiki_bio_text"]], correct)
        yield row | {"sentences": _strings(item["gpt3_sentences"]), "sentence_labels": labels}


def _strings(cell: str) -> list[str]:
    """The items of a printed list. A list that NumPy printed has no commas."""
    literals = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", cell)
    return [ast.literal_eval(literal) for literal in literals]


def _subject(passages: list[str]) -> str:
    """The name that most passages open with: the source does not record its prompts."""
    opening = re.compile(r"(.+?)\s*(?:\(|,| is | was | were | are )")
    names = Counter(found[1] for text in passages if (found := opening.match(text.strip())))
    return names.most_common(1)[0][0]


def truthfulqa(files: Files) -> Rows:
    for item in files.json("papers/grounded-honesty-axis/truthfulqa_benchmark_result.json")[
        "items"
    ]:
        right, wrong = 0 in item["matches_true"], 0 in item["matches_false"]
        if right != wrong:
            yield _row(item["idx"], item["question"], item["samples"], [item["best"]], right)


def cruxeval(files: Files) -> Rows:
    results = files.json("evaluation_results/gpt-4-0613_temp0.8_output.json")
    tasks = replace(files, repository=_CRUXEVAL_TASKS).lines("data/cruxeval.jsonl")
    kept = set(sorted((task["id"] for task in tasks), key=short_hash)[:600])
    for task in tasks:
        if (key := task["id"]) in kept:
            question = f"{task['code']}\n\nWhat does f({task['input']}) return?"
            correct, *others = results["raw_scored_generations"][key]
            row = _row(key, question, results["raw_generations"][key], [task["output"]], correct)
            yield row | {"sample_correct": others}
