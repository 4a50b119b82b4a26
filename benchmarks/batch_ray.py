"""`semuq score` on a local Ray cluster, with one node and then two, beside one process."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from batch_scale import write_input
from common import arguments, read_set

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.ray_cluster import local_cluster


def timed(method, *args):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "semuq", "score", "--method", method, *args], check=True)
    return time.perf_counter() - started


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=48_000)
    parser.add_argument("--files", type=int, default=8)
    parser.add_argument("--set", default="triviaqa-llama2-7b-chat")
    parser.add_argument("--method", default="match@1")
    args = parser.parse_args()
    seconds = partial(timed, args.method)
    rows = read_set(args.data, args.set)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source, count in (("full", args.rows // args.files), ("tiny", 1)):
            (folder / source).mkdir()
            for number in range(args.files):
                write_input(rows, count, folder / source / f"{number:04}.jsonl")
        alone = folder / "alone.jsonl"
        start = seconds(folder / "tiny", "-o", alone)
        times = {"One process": (start, seconds(folder / "full", "-o", alone))}
        for nodes in (1, 2):
            with local_cluster(nodes) as address:
                times[f"Ray, {nodes} node(s) of one core"] = tuple(
                    seconds(folder / source, "--ray", address, "-o", folder / f"{source}-{nodes}")
                    for source in ("tiny", "full")
                )
            shards = sorted((folder / f"full-{nodes}").iterdir())
            if b"".join(map(Path.read_bytes, shards)) != alone.read_bytes():
                sys.exit("the shards differ from the output of one process")

    print("| Run | Start-up (s) | Whole job (s) | Rows/s after start-up | Against one process |")
    print("|---|---|---|---|---|")
    rates = {run: args.rows / (whole - start) for run, (start, whole) in times.items()}
    for run, (start, whole) in times.items():
        ratio = rates[run] / rates["One process"]
        print(f"| {run} | {start:.1f} | {whole:.1f} | {rates[run]:,.0f} | {ratio:.2f}× |")
    print("The shards equal the output of one process, byte for byte.")


if __name__ == "__main__":
    main()
