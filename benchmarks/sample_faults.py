"""`semuq sample` against a server that fails 20% of its calls, with the client killed five times.

The run fails unless every row is there once, in order, with only its own question's replies.
A run that is killed may lose at most `--concurrency` calls: those that were in flight.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.faults import survive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--most-choices", type=int, default=10, help="the server's cap on n")
    parser.add_argument("--concurrency", type=int, default=16)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcome = survive(Path(folder), kills=5, n=10, timeout=1, **vars(options))
    print(json.dumps(outcome, indent=2))
    if max(outcome["calls repeated, by run"]) > options.concurrency:
        sys.exit("more calls were repeated than were in flight")


if __name__ == "__main__":
    main()
