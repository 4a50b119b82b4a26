"""Make labelled.jsonl and traffic.jsonl: a small model's real replies to easy questions.

    pip install ".[local]"
    python examples/make_labelled.py

It takes about ten minutes on one core.
`correct` is the string judge's verdict against `gold`. The questions are model-written.
"""

import json
import random
from itertools import groupby
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from semuq._labels.judges import string_match

CAPITALS = """France Paris, Japan Tokyo, Italy Rome, Spain Madrid, Germany Berlin, Egypt Cairo,
Peru Lima, Norway Oslo, Kenya Nairobi, Cuba Havana, Greece Athens, Ireland Dublin, Poland Warsaw,
Austria Vienna, Hungary Budapest, Sweden Stockholm, Finland Helsinki, Portugal Lisbon,
Thailand Bangkok, Russia Moscow, China Beijing, Canada Ottawa, Australia Canberra, Turkey Ankara,
Nigeria Abuja, Morocco Rabat, Vietnam Hanoi, Iran Tehran, Iraq Baghdad, Chile Santiago,
Ghana Accra, Senegal Dakar, Nepal Kathmandu, Latvia Riga, Estonia Tallinn, Lithuania Vilnius,
Croatia Zagreb, Serbia Belgrade, Romania Bucharest, Bulgaria Sofia, Denmark Copenhagen,
Belgium Brussels, Switzerland Bern, Iceland Reykjavik, Ecuador Quito, Uruguay Montevideo,
Venezuela Caracas, Colombia Bogota, Brazil Brasilia, Pakistan Islamabad, Bangladesh Dhaka,
Jordan Amman, Lebanon Beirut, Qatar Doha, Oman Muscat, Uganda Kampala, Zambia Lusaka,
Angola Luanda, Mali Bamako, Tunisia Tunis, Mongolia Ulaanbaatar, Laos Vientiane, Bhutan Thimphu,
Slovenia Ljubljana, Slovakia Bratislava, Albania Tirana, Armenia Yerevan, Azerbaijan Baku,
Rwanda Kigali, Malawi Lilongwe, Namibia Windhoek, Botswana Gaborone, Fiji Suva, Samoa Apia,
Belize Belmopan, Jamaica Kingston, Paraguay Asuncion, Malta Valletta, Eritrea Asmara, Niger Niamey,
Texas Austin, California Sacramento, Florida Tallahassee, Ohio Columbus, Oregon Salem,
Colorado Denver, Arizona Phoenix, Hawaii Honolulu, Alaska Juneau, Idaho Boise, Maine Augusta,
Montana Helena, Kansas Topeka, Vermont Montpelier, Kentucky Frankfort, Michigan Lansing,
Illinois Springfield, Nebraska Lincoln, Wisconsin Madison, Tennessee Nashville"""
ELEMENTS = """H hydrogen, He helium, Li lithium, Be beryllium, B boron, C carbon, N nitrogen,
O oxygen, F fluorine, Ne neon, Na sodium, Mg magnesium, Si silicon, P phosphorus, Cl chlorine,
Ar argon, K potassium, Ca calcium, Ti titanium, Cr chromium, Mn manganese, Fe iron, Co cobalt,
Ni nickel, Cu copper, Zn zinc, Br bromine, Kr krypton, Ag silver, Sn tin, Sb antimony, Xe xenon,
W tungsten, Pt platinum, Au gold, Hg mercury, Pb lead, Rn radon, Ra radium, U uranium"""
AUTHORS = """Hamlet Shakespeare, Emma Austen, Dracula Stoker, Frankenstein Shelley, Ulysses Joyce,
Moby-Dick Melville, Faust Goethe, Candide Voltaire, Beloved Morrison, Lolita Nabokov, Dune Herbert,
Walden Thoreau, Ivanhoe Scott, Middlemarch Eliot, Rebecca Maurier, Matilda Dahl, Siddhartha Hesse,
Catch-22 Heller, Carrie King, Leviathan Hobbes, Germinal Zola, Kidnapped Stevenson, Heidi Spyri,
Pygmalion Shaw, Solaris Lem, Neuromancer Gibson, Atonement McEwan, Nostromo Conrad"""
SPANISH = """dog perro, cat gato, house casa, water agua, book libro, sun sol, moon luna,
bread pan, milk leche, horse caballo, tree arbol, door puerta, window ventana, table mesa,
chair silla, cheese queso, apple manzana, egg huevo, hand mano, heart corazon, night noche,
fire fuego, snow nieve, rain lluvia, cow vaca, key llave, spoon cuchara, knife cuchillo,
shoe zapato, cloud nube, river rio, city ciudad, bridge puente, honey miel, onion cebolla"""
TABLES = {
    "capitals": ("What is the capital of {}?", CAPITALS),
    "chemistry": ("Which chemical element has the symbol {}?", ELEMENTS),
    "books": ('Who wrote "{}"?', AUTHORS),
    "spanish": ('What is the Spanish word for "{}"?', SPANISH),
}
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SYSTEM = "Answer in one short sentence."
SAMPLING = {"model": f"hf:{MODEL}", "temperature": 1.0, "top_p": 0.95, "max_tokens": 24}
SAMPLES, CALIBRATING = 5, 350


def questions():
    rng = random.Random(0)
    found = [
        (topic, template.format(pair.split()[0]), pair.split()[1])
        for topic, (template, table) in TABLES.items()
        for pair in table.split(",")
    ]
    pairs = [(a, b) for a in range(11, 60) for b in range(2, 10)]
    found += [("sums", f"What is {a} + {b}?", a + b) for a, b in rng.sample(pairs, 100)]
    found += [("sums", f"What is {a} - {b}?", a - b) for a, b in rng.sample(pairs, 70)]
    found += [("sums", f"What is {a} times {b}?", a * b) for a, b in rng.sample(pairs[:200], 77)]
    rng.shuffle(found)
    return [
        {"id": f"q{number}", "topic": topic, "question": question, "gold": [str(gold)]}
        for number, (topic, question, gold) in enumerate(found, start=1)
    ]


def write(path, rows):
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


def next_tokens(logits, greedy):
    chances, order = logits.softmax(-1).sort(descending=True)
    chances[chances.cumsum(-1) - chances > SAMPLING["top_p"]] = 0
    picked = torch.multinomial(chances, 1) * ~greedy[:, None]
    return order.gather(1, picked)[:, 0]


@torch.inference_mode()
def generate(model, prompts, end):
    """For prompts of one length, the greedy reply and then the samples of each.

    Replies that have been equal so far share one line of the batch.
    """
    replies = [[] for _ in range(len(prompts) * (SAMPLES + 1))]
    going = torch.arange(len(replies))
    line = going // (SAMPLES + 1)
    step = model(torch.tensor(prompts), logits_to_keep=1)
    for _ in range(SAMPLING["max_tokens"]):
        tokens = next_tokens(step.logits[line, -1], going % (SAMPLES + 1) == 0)
        going, line, tokens = (each[tokens != end] for each in (going, line, tokens))
        if not len(going):
            break
        for reply, token in zip(going, tokens.tolist(), strict=True):
            replies[reply].append(token)
        distinct, line = torch.stack([line, tokens], 1).unique(dim=0, return_inverse=True)
        step.past_key_values.batch_select_indices(distinct[:, 0])
        step = model(distinct[:, 1:], past_key_values=step.past_key_values)
    return [replies[first : first + SAMPLES + 1] for first in range(0, len(replies), SAMPLES + 1)]


def main():
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def prompt(row):
        chat = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": row["question"]}]
        return tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)

    def length(row):
        return len(prompt(row))

    rows = questions()
    for _, alike in groupby(sorted(rows, key=length), length):
        alike = list(alike)
        for batch in (alike[first : first + 50] for first in range(0, len(alike), 50)):
            drawn = generate(model, list(map(prompt, batch)), tokenizer.eos_token_id)
            for row, replies in zip(batch, drawn, strict=True):
                answer, *samples = tokenizer.batch_decode(replies)
                row.update(answer=answer, samples=samples, sampling=SAMPLING)
                row["correct"] = string_match(answer, row["gold"])
    write(Path(__file__).with_name("labelled.jsonl"), rows[:CALIBRATING])
    write(Path(__file__).with_name("traffic.jsonl"), rows[CALIBRATING:])


if __name__ == "__main__":
    main()
