"""What the benchmarks share."""

import argparse
import gzip
import json
from pathlib import Path
from typing import Any


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds samples/ and nli/")
    return parser


def read_set(data: Path, name: str, kind: str = "samples") -> list[dict[str, Any]]:
    with gzip.open(data / kind / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
