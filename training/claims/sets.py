"""Which rows of the grounded sets train the network, fit the coefficients, or are held out."""

import gzip
import json
from pathlib import Path
from random import Random
from zlib import crc32

TEXT = Path(__file__).parents[1] / "text"

# A group's use, by its checksum. Sets with restricted passages never train the network.
USES = {
    "ragtruth-train": ("fit",),
    "ragtruth-dev": ("fit", "held out"),
    "expertqa": ("fit", "held out"),
    "begin-wow": ("train", "train", "fit", "held out"),
    "summedits": ("train", "train", "fit", "held out"),
}


def read(data, name):
    with gzip.open(next(Path(data).glob(f"*/{name}.jsonl.gz")), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def group(row):
    return row["id"].partition("/")[0]


def grounded(data, name, use):
    uses = USES[name]
    return [row for row in read(data, name) if uses[crc32(group(row).encode()) % len(uses)] == use]


def some(rows, count):
    """A fixed random choice, so that a CPU is done in minutes."""
    return Random(0).sample(rows, min(count, len(rows)))


def written(use):
    """The project's own examples of claims, of which every fourth is kept from the network."""
    rows = map(json.loads, (TEXT / "claims.jsonl").read_text(encoding="utf-8").splitlines())
    return [row for row in rows if (crc32(row["passage"].encode()) % 4 == 0) == (use == "fit")]


def lines(name, folder=TEXT):
    """The columns of each line of a file of training text."""
    text = (folder / f"{name}.txt").read_text(encoding="utf-8")
    return [line.replace("\\n", " ").split(" || ") for line in text.splitlines() if line]
