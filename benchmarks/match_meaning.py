"""The share of meaning cases in which split samples score clearly above reworded ones.

"Clearly" is by a tenth of the method's range for six samples: 1 for `seu` and `match`, ln 6 for
`dse`. The plain share, with no margin, is in brackets.
"""

import argparse
from collections import defaultdict
from math import log

import numpy as np
from match_meaning_cases import read_cases

import semuq

RANGES = {"seu": 1.0, "dse": log(6), "match": 1.0}


def margins(method, cases):
    results = semuq.Scorer(method).score_many(row for case in cases for row in case.rows())
    same, split = np.reshape([result.uncertainty for result in results], (-1, 2)).T
    return (split - same) / RANGES[method]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=["development", "unseen"])
    parser.add_argument("--method", action="append", choices=RANGES)
    options = parser.parse_args()
    cases = read_cases(options.cases)
    by_method = {method: margins(method, cases) for method in options.method or RANGES}
    kinds = defaultdict(list)
    for i, case in enumerate(cases):
        kinds[case.kind].append(i)
    print(f"| Kind | Cases | {' | '.join(by_method)} |")
    for kind, at in kinds.items():
        counts = (str(np.sum(margin[at] > 0.1)) for margin in by_method.values())
        print(f"| {kind} | {len(at)} | {' | '.join(counts)} |")
    shares = (f"{np.mean(m > 0.1):.0%} ({np.mean(m > 1e-6):.0%})" for m in by_method.values())
    print(f"| **All** | {len(cases)} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
