"""Train one of the readers of match@2, and write its weights.

    PYTHONPATH=training python -m reader quick DATA

A GPU is used where there is one. docs/weights.md names the data.
"""

import argparse
import json
import os
import time
from collections import defaultdict
from pathlib import Path

import torch
from torch.nn import functional as F

from reader import corpus
from reader.batches import Batches
from reader.examples import MIXES, Examples
from reader.learners import DeepLearner, QuickLearner
from semuq._models.hub import model_folder
from semuq._models.reader import deep, quick

RECIPES = {
    "quick": {"steps": 18000, "size": 20, "rate": 3e-3, "shape": {"width": 64}},
    "deep": {"steps": 3600, "size": 16, "rate": 1.5e-3, "shape": {"layers": 3, "rank": 16}},
    "multilingual": {"steps": 1200, "size": 16, "rate": 1.5e-3, "shape": {"layers": 6, "rank": 8}},
}


def losses(outputs, batch):
    """Each task's mean loss, over the items whose label is known."""
    found = {}
    for task, logits in outputs.items():
        labels = batch[task]
        known = labels >= 0
        if labels.is_floating_point():
            each = F.binary_cross_entropy_with_logits(logits, labels.clamp(min=0), reduction="none")
        else:
            each = F.cross_entropy(logits, labels.clamp(min=0), reduction="none")
        found[task] = (each * known).sum() / known.sum().clamp(min=1)
    return found


def train(learner, batches, rate, workers, device):
    optimiser = torch.optim.AdamW(learner.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=len(batches) + 1, pct_start=0.06, anneal_strategy="linear",
        cycle_momentum=False,
    )  # fmt: skip
    loader = torch.utils.data.DataLoader(
        batches, None, num_workers=workers, pin_memory=device == "cuda"
    )
    start = time.perf_counter()
    for step, batch in enumerate(loader):
        batch = {name: value.to(device, non_blocking=True) for name, value in batch.items()}
        found = losses(learner(batch), batch)
        optimiser.zero_grad()
        (sum(found.values()) + 5 * found["focus"]).backward()  # most words are easy
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            shown = " ".join(f"{task} {loss.item():.3f}" for task, loss in found.items())
            print(f"step {step}, {time.perf_counter() - start:.0f} s: {shown}", flush=True)


@torch.no_grad()
def report(learner, examples, size, device):
    """The share of right verdicts on each source of examples, from questions never trained on."""
    learner.eval()
    for source in examples.mix:
        batch = Batches(examples, learner.collect, size, 1, 0, source)[0]
        batch = {name: value.to(device) for name, value in batch.items()}
        outputs, right = learner(batch), defaultdict(float)
        for task, least in [("same", 0), ("stance", 1), ("kind", 0)]:
            labels, logits = batch[task], outputs[task]
            hits = (logits > 0) == (labels > 0.5) if task == "same" else logits.argmax(1) == labels
            right[task] = hits[labels >= least].float().mean().item()
        found, wanted = (outputs["focus"] > 0)[batch["focus"] >= 0], batch["focus"] > 0.5
        both = (found & wanted[batch["focus"] >= 0]).sum()
        right["focus F1"] = (2 * both / (found.sum() + wanted.sum())).item()
        print(f"{source:16}", *(f"{task} {share:.2f}" for task, share in right.items()), sep="  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=RECIPES)
    parser.add_argument("data", type=Path, help="the folder with judgements/, pairs/ and spans/")
    parser.add_argument("--corpus", type=Path, default=Path("build/reader-corpus.xz"),
                        help="keeps the labelled texts between runs")  # fmt: skip
    parser.add_argument("--model", help="a folder, in place of the model on the hub")
    parser.add_argument("--recipe", type=json.loads, default={}, help="changes to it, as JSON")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=(os.cpu_count() or 1) // 2)
    parser.add_argument("-o", type=Path, default=Path(quick.__file__).parent / "weights")
    options = parser.parse_args()

    training, test = corpus.load(options.data, options.corpus)
    mix = MIXES[options.reader]
    recipe = RECIPES[options.reader] | options.recipe
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(options.seed)
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    model = model_folder(options.model or deep.MODELS.get(options.reader, quick.TABLE))
    kind = QuickLearner if options.reader == "quick" else DeepLearner
    learner = kind(model, device, **recipe["shape"])

    examples = Examples(training, mix)
    batches = Batches(examples, learner.collect, recipe["size"], recipe["steps"], options.seed)
    train(learner, batches, recipe["rate"], options.workers, device)
    options.o.mkdir(parents=True, exist_ok=True)
    learner.save(options.o, options.reader, examples)
    report(learner.to(device), Examples(test, mix), 96, device)


if __name__ == "__main__":
    main()
