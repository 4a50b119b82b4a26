"""Peak memory and rows a second of `semuq score` on a large file, beside `score_many` in memory.

The file repeats a data set's rows under new ids. The command's time includes its start-up.
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from common import arguments, read_set

import semuq

# A child's peak memory starts at its parent's, so a small process stands between the two.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def repeated(rows, count):
    return (row | {"id": f"q{number}"} for number, row in enumerate(islice(cycle(rows), count)))


def write_input(rows, count, path):
    if path.suffix == ".jsonl":
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in repeated(rows, count))
        return
    # One row group without dictionaries: the hardest case for memory, and no gain from repeats.
    table = pa.Table.from_pylist(rows)
    table = pa.concat_tables([table] * (count // len(rows) + 1)).slice(0, count)
    pq.write_table(table, path, row_group_size=count, use_dictionary=False)


def command(source, output, method):
    """Seconds and peak megabytes."""
    score = [sys.executable, "-m", "semuq", "score", source, "-o", output, "--method", method]
    started = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", MEASURE, *score]))
    return time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def in_memory(scorer, rows):
    started = time.perf_counter()
    scorer.score_many(rows)
    return len(rows) / (time.perf_counter() - started)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="also runs a tenth of this")
    parser.add_argument("--set", default="triviaqa-llama2-7b-chat")
    parser.add_argument("--format", choices=["jsonl", "parquet"], action="append")
    parser.add_argument("--method", default="match@1")
    args = parser.parse_args()
    rows = read_set(args.data, args.set)
    scorer = semuq.Scorer(args.method)
    scorer.score_many(rows)
    held = list(repeated(rows, max(args.rows // 20, len(rows))))

    print("| Format | Rows | Seconds | Rows/s | `score_many` rows/s | Share | Peak MB | Growth |")
    print("|---|---|---|---|---|---|---|---|")
    for ending in args.format or ["jsonl", "parquet"]:
        peaks = []
        for count in (args.rows // 10, args.rows):
            with tempfile.TemporaryDirectory() as folder:
                source, output = Path(folder, f"in.{ending}"), Path(folder, f"out.{ending}")
                write_input(rows, count, source)
                before = in_memory(scorer, held)
                seconds, peak = command(source, output, args.method)
                peer = (before + in_memory(scorer, held)) / 2
            peaks.append(peak)
            rate = count / seconds
            print(
                f"| {ending} | {count:,} | {seconds:.1f} | {rate:,.0f} | {peer:,.0f} | "
                f"{rate / peer:.0%} | {peak:.0f} | {peak / peaks[0]:.2f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
