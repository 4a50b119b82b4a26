"""Fit the coefficients of claims against samples and passages, after `train.py`. Needs no GPU."""

import argparse
import json
import re
from pathlib import Path
from random import Random

import numpy as np
import torch
from records import Inventor
from scipy.sparse import csr_array
from sets import USES, grounded, lines, read, some, written
from sklearn.linear_model import LogisticRegression

from examples import DENIALS, INTRODUCTIONS, NAME, NUMBER, small_talk, split, unmarked
from semuq._methods.match.v2.claims import Claims, Grounder, Words, chatter, fitted, passages
from semuq._models.reader.quick import TABLE
from semuq._models.table import Table
from semuq._models.verifier.pairs import BASE
from semuq._models.verifier.runner import Verifier

# How much each set counts. Its share of wrong rows plays no part.
SHARES = {"qa": 3, "summary": 3, "expertqa": 0.5, "begin-wow": 0.5, "summedits": 1, "written": 2}


def fit_chatter(data, reader):
    random = Random(0)
    talk = [re.sub("{N}", "3", text) for text in small_talk()]
    replies = [
        unmarked(text) for line in lines("groups") for text in line[2:] if len(split(text)) == 1
    ]
    replies += [text for line in lines("yes_no") + lines("yes_no_languages") for text in line[-2:]]
    replies += [
        re.sub(r"\[\[|]]", "", c) for r in written("train") for c in r["supported"] + r["invented"]
    ]
    rows = read(data, "evouna-nq")
    short = [row["answer"] for row in rows if row["system"] == "fid"][:600]
    short += [way.replace("{A}", random.choice(short)) for (way,) in lines("answers")]
    short += 5 * [
        "Yes.",
        "No.",
        "Yes!",
        "No!",
        "Ja.",
        "Nein.",
        "Sí.",
        "Oui.",
        "Non.",
        "Да.",
        "Нет.",
    ]
    talk += [random.choice(INTRODUCTIONS).format(row["question"]) for row in rows[::50]]
    long = [part for row in rows if row["correct"] for part in split(row["answer"])[:2]]
    long += [part for row in read(data, "xquad")[::7] for part in split(row["text"])[-1:]]
    inventor = Inventor(random, short, short)
    claims = (
        replies + short + random.sample(long, 5000) + [inventor.example()[2] for _ in range(1000)]
    )
    found = [chatter.features(reader.claim(unmarked(text))) for text in talk + claims]
    slots, values = map(np.concatenate, zip(*found, strict=True))
    owners = np.repeat(np.arange(len(found)), [len(slots) for slots, _ in found])
    table = csr_array((values, (owners, slots)), (len(found), chatter.SLOTS))
    model = LogisticRegression(C=20, fit_intercept=False, max_iter=1000)
    model.fit(table, np.arange(len(found)) >= len(talk))
    np.save(chatter.WEIGHTS, model.coef_[0].astype(np.float16))


def fit_logistic(groups, names, miss, ridge=2e-3):
    """Weights, none negative, from (share, [(wrong, [(features, asserted) of each claim])])."""
    rows = [row for _, part in groups for row in part]
    claims = [(at, *claim) for at, (_, found) in enumerate(rows) for claim in found]
    owners, asserted = (torch.tensor([claim[i] for claim in claims]) for i in (0, 2))
    table = torch.tensor([[float(claim[1][name]) for name in names] for claim in claims]).double()
    wrong = torch.tensor([float(wrong) for wrong, _ in rows]).double()
    shares = []
    for share, part in groups:
        labels = [wrong for wrong, _ in part]
        shares += [share * (miss if label else 1) / labels.count(label) for label in labels]
    shares, spread = torch.tensor(shares) / sum(shares), table.std(0)
    mean, weights = (
        table.mean(0),
        torch.zeros(len(names) + 1, dtype=torch.double, requires_grad=True),
    )
    optimiser = torch.optim.Adam([weights], 0.03)
    for _ in range(600):
        doubts = asserted * torch.sigmoid((table - mean) / spread @ weights[1:] + weights[0])
        odds = (doubts / (1 - doubts + 1e-9)) ** passages.SHARPNESS
        logits = (
            torch.zeros_like(wrong).index_add(0, owners, odds.double()) + 1e-12
        ).log() / passages.SHARPNESS
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, wrong, reduction="none"
        )
        optimiser.zero_grad()
        ((losses * shares).sum() + ridge * weights[1:].square().sum()).backward()
        optimiser.step()
        weights.data[1:].clamp_(min=0)
    slopes = weights.data[1:] / spread
    values = [weights.data[0] - slopes @ mean, *slopes]
    return {
        name: round(float(value), 4) for name, value in zip(("bias", *names), values, strict=True)
    }


def spoiled(sentence, random):
    """The sentence denied, or with another number or name; None where it has none."""
    pattern, new = random.choice(
        (DENIALS[0], (NUMBER, str(random.randrange(2, 2000))), (NAME, "Halvern"))
    )
    changed = re.sub(pattern, new, sentence, count=1)
    return changed if changed != sentence else None


def sampled_claims(data, reader):
    """Every second biography, with few samples and with many; and its true sentences, spoiled."""
    random, real, made = Random(0), [], []
    for row in read(data, "wikibio-gpt3")[::2]:
        texts, labels = row["sentences"], [label != "accurate" for label in row["sentence_labels"]]
        if not all(len(reader.claim(text).rows) for text in texts):
            continue
        for count in (3, 6, 10, 20):
            samples = random.sample(row["samples"], count)
            changed = [
                text if wrong else spoiled(text, random) or text
                for text, wrong in zip(texts, labels, strict=True)
            ]
            before, after = (
                Claims(reader).backing(row["question"], list(map(reader.claim, version)), samples)[
                    0
                ]
                for version in (texts, changed)
            )
            for at, wrong in enumerate(labels):
                real.append((wrong, [({name: before[name][at] for name in before}, 1.0)]))
                if changed[at] != texts[at]:
                    made += [real[-1], (True, [({name: after[name][at] for name in after}, 1.0)])]
    return [(4, real), (1, made)]


def grounded_rows(data):
    sets = {name: [] for name in SHARES}
    for name in USES:
        for row in grounded(data, name, "fit"):
            sets[row["task"] if name.startswith("ragtruth") else name].append(row)
    sets = {name: some(rows, 80 if SHARES[name] < 2 else 240) for name, rows in sets.items()}
    sets["written"] = [
        {"question": row["question"], "context": [row["passage"]], "correct": kind == "supported"}
        | {"answer": re.sub(r"\[\[|]]", "", claim)}
        for row in written("fit")
        for kind in ("supported", "invented", "contradicted")
        for claim in row[kind]
    ]
    return sets


def grounded_claims(sets, grounder):
    def found(row):
        findings = grounder.findings(row["question"], row["answer"], row["context"])
        return not row["correct"], [(f.features, f.asserted) for f in findings if f.asserted]

    return [(SHARES[name], list(map(found, rows))) for name, rows in sets.items()]


def fit(groups, miss=1.4):
    """`miss` is the cost of passing a wrong answer, where flagging a right one costs 1."""
    return fit_logistic(
        groups, list(next(claims[0][0] for _, claims in groups[0][1] if claims)), miss
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with samples/, spans/ and grounded/")
    data, reader = parser.parse_args().data, Words(Table(TABLE))
    fit_chatter(data, reader)
    sets, verifier = grounded_rows(data), Verifier(BASE, "int8", None)
    weights = {
        "samples": fit(sampled_claims(data, reader), miss=1),
        "words": fit(grounded_claims(sets, Grounder(reader, None)), miss=1),
        "verifier": fit(grounded_claims(sets, Grounder(reader, verifier.verify))),
    }
    fitted.WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
