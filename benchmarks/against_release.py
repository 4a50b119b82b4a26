"""The released methods' speed and memory, beside an earlier release's: the same rows, in turns.

git worktree add ../release TAG_OR_COMMIT
python benchmarks/against_release.py DATA ../release/src
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from common import arguments

CHILD = """
import gzip, json, resource, sys, time
started = time.perf_counter()
import semuq
scorer = semuq.Scorer(sys.argv[1])
scorer.score(["Lima", "Cusco"])
first = time.perf_counter() - started
rows = [json.loads(line) for line in gzip.open(sys.argv[2], "rt", encoding="utf-8")]
started = time.perf_counter()
for row in rows[: int(sys.argv[3])]:
    scorer.score(row["samples"], row["question"], row["answer"])
took = time.perf_counter() - started
print(json.dumps([first, took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""
RUNS = [
    ("match@1", "triviaqa-llama2-7b-chat", 2000),
    ("match@1", "nq-gpt35", 250),
    ("seu@1", "triviaqa-llama2-7b-chat", 200),
]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("release", type=Path, help="the release's folder src")
    args = parser.parse_args()
    sources = [args.release, Path(__file__).parents[1] / "src"]
    print("Ours over the release's, best of three: first score, time a row, peak memory")
    for method, name, count in RUNS:
        line = [sys.executable, "-c", CHILD, method, args.data / f"samples/{name}.jsonl.gz"]
        found: list[list[list[float]]] = [[], []]
        for _ in range(3):
            for source, runs in zip(sources, found, strict=True):
                variables = os.environ | {"PYTHONPATH": str(source)}
                runs.append(json.loads(subprocess.check_output([*line, str(count)], env=variables)))
        theirs, ours = ([min(figures) for figures in zip(*runs, strict=True)] for runs in found)
        print(method, name, *(f"{a / b:.2f}" for a, b in zip(ours, theirs, strict=True)))


if __name__ == "__main__":
    main()
