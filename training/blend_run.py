"""Generate a RAG run: a small model answers questions about an invented help centre.

Each row has its passages, a greedy answer with log-probabilities, and ten samples. Retrieval
misses the right passage in one row of five. An answer is correct if it gives the right value and
no rival one. On one core this takes under a second a row.
"""

import argparse
import json
import re
from pathlib import Path
from random import Random

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

MODEL = "google/flan-t5-small"
SAMPLES, MOST_TOKENS = 10, 8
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
    found = passages[1:] if random.random() < 0.2 else passages[: random.choice((1, 2, 3))]
    random.shuffle(found)
    return {"question": topics[0][0].format(things[0]), "context": found}, values[0]


def generate(model, tokenizer, row):
    """The greedy answer, its tokens, and the samples."""
    request = f"{' '.join(row['context'])}\n\nQuestion: {row['question']}"
    read = model.encoder(**tokenizer(request, return_tensors="pt")).last_hidden_state
    ids, cache = torch.zeros(SAMPLES + 1, 1, dtype=torch.long), None
    going, tokens = torch.ones(SAMPLES + 1, dtype=torch.bool), []
    while going.any() and ids.shape[1] <= MOST_TOKENS:
        out = model(
            encoder_outputs=(read.expand(SAMPLES + 1, -1, -1),),
            decoder_input_ids=ids[:, -1:],
            past_key_values=cache,
        )
        cache, top = out.past_key_values, out.logits[:, -1].log_softmax(-1).topk(50)
        drawn = top.indices.gather(1, torch.multinomial(top.values.exp(), 1))[:, 0]
        drawn[0] = top.indices[0, 0]
        going &= drawn != tokenizer.eos_token_id
        ids = torch.cat([ids, (drawn * going)[:, None]], dim=1)
        if going[0]:
            text = tokenizer.convert_ids_to_tokens(int(drawn[0])).replace("▁", " ")
            rivals = [round(value, 4) for value in top.values[0, :5].tolist()]
            tokens.append({"token": text, "logprob": rivals[0], "top": rivals})
    samples = tokenizer.batch_decode(ids[1:], skip_special_tokens=True)
    answer = "".join(token["token"] for token in tokens)
    return {"answer": answer, "answer_tokens": tokens, "samples": samples}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a JSON Lines file to write")
    parser.add_argument("--rows", type=int, default=400)
    arguments = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL).eval()
    random = Random(0)
    torch.manual_seed(0)
    with arguments.out.open("w", encoding="utf-8", buffering=1) as file, torch.inference_mode():
        for _ in range(arguments.rows):
            row, (gold, *rivals) = task(random)
            row |= generate(model, tokenizer, row)
            said = set(re.findall(r"\w+", row["answer"]))
            print(
                json.dumps(row | {"correct": gold in said and said.isdisjoint(rivals)}), file=file
            )


if __name__ == "__main__":
    main()
