"""Time from process start to a first score, peak memory, and how both grow with the rows."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from common import arguments, read_set

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PEER = f"""
import json, sys
from sentence_transformers import SentenceTransformer
model = SentenceTransformer({MODEL!r}, device="cpu", local_files_only=True)
vectors = model.encode(json.load(open(sys.argv[1]))["samples"], normalize_embeddings=True)
m = len(vectors)
print((m * m - (vectors.sum(axis=0) ** 2).sum()) / (m * (m - 1)))
"""


def run(*args: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a Python process."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *map(str, args)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{args} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=1400)
    args = parser.parse_args()
    rows = read_set(args.data, "triviaqa-llama2-7b-chat")[: args.rows]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.jsonl"
        ours = ("-m", "semuq", "score", file, "--method", "seu", "--embedder", MODEL)

        file.write_text(json.dumps(max(rows[:20], key=lambda row: len(set(row["samples"])))))
        run(*ours)  # builds the graph, if this is the first use
        runs = [(*run("-c", PEER, file), *run(*ours)) for _ in range(5)]
        slow, large, fast, small = map(statistics.median, zip(*runs, strict=True))
        print(f"first score: {slow:.2f} s against {fast:.2f} s = {slow / fast:.1f}x sooner")
        print(f"peak memory: {large:.0f} MB against {small:.0f} MB = {small / large:.0%}")

        for count in (len(rows), 10 * len(rows)):
            file.write_text("\n".join(map(json.dumps, islice(cycle(rows), count))))
            seconds, megabytes = run(*ours)
            print(f"{count} rows: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
