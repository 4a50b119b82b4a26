"""Generate a RAG run: a small chat model answers questions about an invented help centre.

Each row has its passages, a greedy answer with log-probabilities, and ten samples. Retrieval
misses the right passage in one row of five. An answer is correct if it gives the right value and
no rival one. On one core this takes about two seconds a row.
"""

import argparse
import json
import re
from pathlib import Path
from random import Random

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLES, MOST_TOKENS, AT_ONCE = 10, 24, 4
NAMES = "Alder Birch Comet Delta Ember Falcon Garnet Harbor Iris Juniper Lotus Maple Nova".split()
KINDS = "course tour membership workshop retreat package".split()
PEOPLE = "Okafor Lindqvist Moreau Tanaka Castillo Novak Brennan Haddad".split()
CITIES = "Lisbon Denver Osaka Leeds Perth Quebec Nairobi Turin".split()
MONTHS = "January February April June August September October November".split()
# A question, the sentence that answers it, and the values to draw from.
TOPICS = [
    ("How much is the {}?", "Enrolment in the {} is ${}.", range(20, 400, 5)),
    ("How many days is the {}?", "The {} is spread over {} days.", range(13, 40)),
    ("Who teaches the {}?", "Teaching on the {} is done by Dr. {}.", PEOPLE),
    ("Where is the {} held?", "Our campus in {1} hosts the {0}.", CITIES),
    ("In which month is the {}?", "Each year the {} takes place in {}.", MONTHS),
    ("How many people can join the {}?", "Places on the {} are capped at {}.", range(41, 90)),
]


def task(random):
    kind, topics = random.choice(KINDS), random.sample(TOPICS, 2)
    things = [f"{name} {kind}" for name in random.sample(NAMES, 3)]
    values = [list(map(str, random.sample(choices, 3))) for _, _, choices in topics]
    passages = []
    for index, thing in enumerate(things):
        facts = [topic[1].format(thing, v[index]) for topic, v in zip(topics, values, strict=True)]
        passages.append(" ".join(random.sample(facts, 2)))
    found = passages[1:] if random.random() < 0.2 else passages[: random.choice((1, 1, 2))]
    random.shuffle(found)
    return {"question": topics[0][0].format(things[0]), "context": found}, values[0]


def prompt(tokenizer, row):
    request = "\n".join([*row["context"], "", row["question"]])
    messages = [
        {"role": "system", "content": "Answer in one short sentence."},
        {"role": "user", "content": request},
    ]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


def generate(model, tokenizer, rows):
    """For each row, the tokens of its greedy answer and of its samples, up to a full stop."""
    batch = tokenizer([prompt(tokenizer, row) for row in rows], return_tensors="pt", padding=True)
    out = model(**batch, position_ids=batch.attention_mask.cumsum(1) - 1, logits_to_keep=1)
    cache, replies = out.past_key_values, [[] for _ in range(len(rows) * (SAMPLES + 1))]
    cache.batch_repeat_interleave(SAMPLES + 1)
    logits, mask = (x.repeat_interleave(SAMPLES + 1, 0) for x in (out.logits, batch.attention_mask))
    going = torch.arange(len(replies))
    for _ in range(MOST_TOKENS):
        logs = logits[:, -1].log_softmax(-1)
        top = logs.topk(50)
        drawn = top.indices.gather(1, torch.multinomial(top.values.exp(), 1))[:, 0]
        ids = torch.where(going % (SAMPLES + 1) == 0, top.indices[:, 0], drawn)
        kept = []
        for line, (index, chosen) in enumerate(zip(going.tolist(), ids.tolist(), strict=True)):
            text, tokens = tokenizer.decode(chosen), replies[index]
            if chosen != tokenizer.eos_token_id:
                rivals = [round(value, 4) for value in top.values[line, :5].tolist()]
                tokens.append({"token": text, "logprob": round(logs[line, chosen].item(), 4), "top": rivals})
                ended = text.endswith(".") and tokens[-2:][0]["token"].strip() != "Dr"
                kept += [] if ended else [line]
        if not kept:
            break
        cache.batch_select_indices(torch.tensor(kept))
        going, mask = going[kept], torch.nn.functional.pad(mask[kept], (0, 1), value=1)
        places = mask.sum(1, keepdim=True) - 1
        logits = model(ids[kept, None], mask, places, past_key_values=cache).logits
    return [replies[at : at + SAMPLES + 1] for at in range(0, len(replies), SAMPLES + 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a JSON Lines file to write")
    parser.add_argument("--rows", type=int, default=800)
    arguments = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    random = Random(0)
    torch.manual_seed(0)
    with arguments.out.open("w", encoding="utf-8", buffering=1) as file, torch.inference_mode():
        for _ in range(arguments.rows // AT_ONCE):
            rows, values = zip(*(task(random) for _ in range(AT_ONCE)), strict=True)
            replies = generate(model, tokenizer, rows)
            for row, (gold, *rivals), (tokens, *others) in zip(rows, values, replies, strict=True):
                answer, *samples = ("".join(t["token"] for t in r) for r in (tokens, *others))
                said = set(re.findall(r"\w+", answer))
                row |= {"answer": answer, "samples": samples, "answer_tokens": tokens}
                row["correct"] = gold in said and said.isdisjoint(rivals)
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    main()
