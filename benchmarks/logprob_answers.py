"""Have a small model answer short trivia questions, and keep its tokens' log-probabilities.

    python benchmarks/logprob_answers.py DATA answers.jsonl --model 360M --rows 240

`correct` is a string match with the gold answers. It takes a few minutes on one core.
"""

import json
from pathlib import Path

import torch
from common import arguments, read_set
from transformers import AutoModelForCausalLM, AutoTokenizer

from semuq._labels.judges import string_match

BATCH = 40
NEW_TOKENS = 26
TOP = 5


def prompt(tokenizer, question):
    chat = [
        {"role": "system", "content": "Answer in one short sentence."},
        {"role": "user", "content": question},
    ]
    return tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)


def replies(model, tokenizer, questions, sample):
    """The tokens of each reply, as rows hold them."""
    prompts = [prompt(tokenizer, question) for question in questions]
    inputs = tokenizer(prompts, return_tensors="pt", padding=True, padding_side="left")
    output = model.generate(
        **inputs,
        max_new_tokens=NEW_TOKENS,
        do_sample=sample,
        output_logits=True,
        return_dict_in_generate=True,
    )
    logprobs = torch.stack(output.logits, dim=1).log_softmax(-1)
    for ids, steps in zip(output.sequences[:, inputs.input_ids.shape[1] :], logprobs, strict=True):
        ids = ids.tolist()
        end = ids.index(tokenizer.eos_token_id) if tokenizer.eos_token_id in ids else len(ids)
        yield [
            {
                "token": tokenizer.decode(token),
                "logprob": round(step[token].item(), 4),
                "top": [round(rival, 4) for rival in step.topk(TOP).values.tolist()],
            }
            for token, step in zip(ids[:end], steps, strict=False)
        ]


def text(tokens):
    return "".join(token["token"] for token in tokens)


def main():
    parser = arguments(__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", choices=["135M", "360M"], default="360M")
    parser.add_argument("--rows", type=int, default=240)
    parser.add_argument("--skip", type=int, default=0, help="questions to pass over first")
    parser.add_argument("--samples", type=int, default=0)
    options = parser.parse_args()
    torch.manual_seed(0)
    name = f"HuggingFaceTB/SmolLM2-{options.model}-Instruct"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    rows = read_set(options.data, "triviaqa-llama2-7b-chat")
    rows = [row for row in rows if len(row["question"]) < 60][options.skip :][: options.rows]
    with options.output.open("w", encoding="utf-8") as output, torch.inference_mode():
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            questions = [row["question"] for row in batch]
            draws = (
                replies(model, tokenizer, questions, n > 0) for n in range(options.samples + 1)
            )
            for row, tokens, *samples in zip(batch, *draws, strict=True):
                answered = {key: row[key] for key in ("id", "question", "gold")} | {
                    "answer": text(tokens),
                    "answer_tokens": tokens,
                    "samples": list(map(text, samples)),
                    "correct": string_match(text(tokens), row["gold"]),
                }
                print(json.dumps(answered), file=output, flush=True)


if __name__ == "__main__":
    main()
