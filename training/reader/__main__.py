"""Train one of the readers of match@2, and write its weights.

    PYTHONPATH=training python -m reader quick DATA

A GPU is used where there is one. docs/weights.md names the data.
"""

import argparse
import os
import time
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional as F

from reader import corpus, mixes
from reader.batches import Batches
from reader.examples import Examples
from reader.learners import DeepLearner, QuickLearner
from semuq._models.hub import model_folder
from semuq._models.reader import deep, quick


class Recipe(NamedTuple):
    shape: dict
    mix: dict
    steps: int
    size: int
    rate: float


RECIPES = {
    "quick": Recipe({"width": 64}, mixes.QUICK, 44000, 24, 3e-3),
    "deep": Recipe({"name": "deep", "layers": 8, "rank": 16}, mixes.DEEP, 1500, 24, 1e-3),
    "multilingual": Recipe(
        {"name": "multilingual", "layers": 6, "rank": 8}, mixes.MULTILINGUAL, 300, 16, 1e-3
    ),
}
_IMPLIED_DOUBT = 0.3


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
        if task == "stance":  # an implied yes or no is never certain, and so goes to a deep reader
            either = -logits.log_softmax(1)[:, 1:].mean(1)
            each = each.lerp(either, _IMPLIED_DOUBT * batch["implied"])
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
        (sum(found.values()) + 5 * found.get("focus", 0)).backward()  # most words are easy
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 50 == 0:
            shown = " ".join(f"{task} {loss.item():.3f}" for task, loss in found.items())
            print(f"step {step}, {time.perf_counter() - start:.0f} s: {shown}", flush=True)


@torch.no_grad()
def report(learner, tests, size, device):
    """The share of right verdicts on each source of examples, from questions never trained on."""
    learner.eval()
    for source in tests.mix:
        batch = Batches(tests, learner.collect, size, 1, 0, source)[0]
        batch = {name: value.to(device) for name, value in batch.items()}
        outputs, right = learner(batch), {}
        for task in outputs.keys() - {"focus"}:
            labels, logits, least = batch[task], outputs[task], int(task == "stance")
            hits = (logits > 0) == (labels > 0.5) if task == "same" else logits.argmax(1) == labels
            right[task] = hits[labels >= least].float().mean().item()
        if "focus" in outputs:
            found, wanted = (outputs["focus"] > 0)[batch["focus"] >= 0], batch["focus"] > 0.5
            both = (found & wanted[batch["focus"] >= 0]).sum()
            right["focus F1"] = (2 * both / (found.sum() + wanted.sum())).item()
        print(
            f"{source:16}",
            *(f"{task} {share:.2f}" for task, share in sorted(right.items())),
            sep="  ",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=RECIPES)
    parser.add_argument("data", type=Path, help="the folder with judgements/, pairs/ and spans/")
    parser.add_argument("--corpus", type=Path, default=Path("build/reader-corpus.xz"),
                        help="keeps the labelled texts between runs")  # fmt: skip
    parser.add_argument("--model", help="a folder, in place of the model on the hub")
    parser.add_argument("--length", type=float, default=1, help="multiplies the number of steps")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=(os.cpu_count() or 1) // 2)
    parser.add_argument("-o", type=Path, default=quick.WEIGHTS)
    options = parser.parse_args()

    training, test = corpus.load(options.data, options.corpus)
    shape, mix, steps, size, rate = RECIPES[options.reader]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(options.seed)
    torch.set_flush_denormal(True)
    model = model_folder(options.model or deep.MODELS.get(options.reader, quick.TABLE))
    learner = (QuickLearner if options.reader == "quick" else DeepLearner)(model, device, **shape)
    source = Examples(training, mix)
    batches = Batches(source, learner.collect, size, round(steps * options.length), options.seed)
    train(learner, batches, rate, options.workers, device)
    options.o.mkdir(parents=True, exist_ok=True)
    learner.save(options.o, source)
    report(learner.to(device), Examples(test, mix), 96, device)


if __name__ == "__main__":
    main()
