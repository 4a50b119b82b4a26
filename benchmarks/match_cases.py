"""The share of prose cases that pass at the one cut of 0.5, by kind.

A case passes when its answer scores below 0.5 against the replies that agree with it, and at
least 0.5 against those that do not.
"""

import json
from collections import Counter
from pathlib import Path

from common import arguments
from match_sets import SCORERS, fresh_scorer, kept_back

UNSEEN = Path(__file__).parent / "unseen" / "prose.jsonl"


def passes(scorer, case):
    same, other = (
        scorer.score(case[side], case["question"], case["answer"]).uncertainty
        for side in ("same", "other")
    )
    return same is not None and other is not None and same < 0.5 <= other


def main():
    parser = arguments(__doc__)
    parser.add_argument("--scorer", action="append", choices=SCORERS)
    options = parser.parse_args()
    files = {"Open": options.data / "cases" / "prose.jsonl", "Unseen": UNSEEN}
    sets = {k: list(map(json.loads, f.read_text("utf-8").splitlines())) for k, f in files.items()}
    for label, cases in (sets | {"Kept back": kept_back()}).items():
        sizes = Counter(case["kind"] for case in cases)
        print(f"| {label} | {' | '.join(f'{kind} ({n})' for kind, n in sizes.items())} | All |")
        for name in options.scorer or SCORERS:
            scorer = fresh_scorer(name)
            passed = Counter(case["kind"] for case in cases if passes(scorer, case))
            counts = " | ".join(str(passed[kind]) for kind in sizes)
            print(f"| {name} | {counts} | {passed.total() / len(cases):.0%} |", flush=True)


if __name__ == "__main__":
    main()
