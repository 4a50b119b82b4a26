"""Train the verifier, and write its weights. It uses a GPU if there is one."""

import argparse
import multiprocessing
import re
import time
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from network import Network, read_base
from torch.nn import functional as F

from examples import EITHER_FAULT, Maker
from semuq._models.hub import model_folder
from semuq._models.verifier.pairs import BASE, CONTRADICTED, INVENTED, NO_CLAIM, Encoder

WEIGHTS = Path(__file__).parents[2] / "src/semuq/_models/verifier/weights.npz"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LONGEST, SHARD, UNKNOWN = 160, 1000, -1
shared = {}  # what forked workers inherit


def encoded(pair, label):
    """Token ids, the label, and for each token of the claim whether it is at fault."""
    spans = [
        (m.start() - 2 * i, m.end() - 2 * i - 2)
        for i, m in enumerate(re.finditer("⟦.*?⟧", pair.claim))
    ]
    ids, offsets = shared["encoder"].encode(pair._replace(claim=re.sub("[⟦⟧]", "", pair.claim)))
    faults = [any(a < end and b > start for start, end in spans) for a, b in offsets]
    known = spans or label not in (INVENTED, CONTRADICTED, EITHER_FAULT)
    return (
        np.array(ids, np.int32),
        label,
        np.array(faults if known else [UNKNOWN] * len(faults), np.int8),
    )


def drawn(seed):
    shared["maker"].random.seed(seed)
    examples = (encoded(*shared["maker"].draw()) for _ in range(SHARD))
    return [example for example in examples if len(example[0]) <= LONGEST]


def batches(examples, tokens):
    """Positions of examples of like length, and their tensors."""
    lengths = np.array([-(-len(ids) // 8) * 8 for ids, _, _ in examples])
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for chosen in np.array_split(alike, -(-len(alike) * length // tokens)):
            ids, faults = np.zeros((len(chosen), length), int), np.full((len(chosen), length), -2)
            for row, (text, _, fault) in enumerate(examples[index] for index in chosen):
                ids[row, : len(text)], faults[row, len(text) - len(fault) - 1 : len(text) - 1] = (
                    text,
                    fault,
                )
            labels = np.array([examples[index][1] for index in chosen])
            yield chosen, *(torch.from_numpy(array).to(DEVICE) for array in (ids, labels, faults))


def loss(classes, faults, labels, targets):
    """Where a fault's kind or place is not known, any kind or place will do."""
    logs = classes.log_softmax(-1)
    either = logs[:, INVENTED:NO_CLAIM].logsumexp(-1)
    faulty = (labels != 0) & (labels != NO_CLAIM)
    exact = torch.where(
        labels == EITHER_FAULT, either, logs.gather(1, labels.clamp(min=0)[:, None])[:, 0]
    )
    of_claim = -0.96 * torch.where(faulty, (exact + either) / 2, exact) - 0.04 * logs.mean(-1)
    known = targets >= 0
    of_words = F.binary_cross_entropy_with_logits(
        faults, targets.clamp(min=0).float(), reduction="none"
    )
    of_words = (of_words * known).sum(1) / known.sum(1).clamp(min=1).sqrt()
    worst = faults.masked_fill(targets == -2, -1e4).amax(1)
    of_worst = F.binary_cross_entropy_with_logits(worst, faulty.float(), reduction="none")
    return (of_claim + 0.3 * of_words + 0.2 * of_worst).sum()


def train(network, examples, rate, tokens):
    """Yields after each fifty steps, and at the end."""
    steps = list(batches(examples, tokens))
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 20, 1) * (1 - step / len(steps))
    )
    started, losses = time.time(), []
    for step, index in enumerate(np.random.default_rng(0).permutation(len(steps)), start=1):
        _, ids, labels, targets = steps[index]
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            results = network(ids, targets > -2)
        total = loss(*results, labels, targets)
        (total * len(steps) / len(examples)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(total.detach() / len(ids))
        if step % 50 == 0 or step == len(steps):
            mean, seconds = torch.stack(losses[-50:]).mean(), time.time() - started
            print(f"step {step} of {len(steps)}, {seconds:.0f} s, loss {mean:.3f}", flush=True)
            yield


def prepare(data, count):
    shared["maker"] = Maker(data)
    with multiprocessing.get_context("fork").Pool() as pool:
        return list(chain.from_iterable(pool.map(drawn, range(-(-count // SHARD)))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with pairs/, spans/ and grounded/")
    parser.add_argument("--examples", type=int, default=7_000)
    parser.add_argument("--layers", type=int, default=3, help="how many of the last ones change")
    parser.add_argument("--tokens", type=int, default=1_000, help="in one step")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    folder = model_folder(BASE)
    shared["encoder"] = Encoder(folder)
    examples = prepare(arguments.data, arguments.examples)
    network = Network(read_base(folder, DEVICE), arguments.layers, rank=18).to(DEVICE)
    for _ in train(network, examples, rate=2e-3, tokens=arguments.tokens):
        np.savez_compressed(arguments.out, **network.shipped())


if __name__ == "__main__":
    main()
