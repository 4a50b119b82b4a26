"""Whether two long replies are read as agreeing, on questions that were never trained on.

In evouna-pairs two replies agree if people judged both right, and differ if only one is.
"""

import numpy as np
from common import arguments, read_set
from match_sets import SCORERS, fresh_scorer, is_test, scores

from semuq._evaluation.metrics import auroc, interval, resampled_aurocs


def long_pairs(data):
    pairs = [
        pair
        for pair in read_set(data, "evouna-pairs", "pairs")
        if min(len(pair[side].split()) for side in "ab") >= 25 and is_test(pair["question"])
    ]
    rows = [{"question": pair["question"], "samples": [pair["a"], pair["b"]]} for pair in pairs]
    return rows, np.array([pair["label"] == "same" for pair in pairs])


def main():
    parser = arguments(__doc__)
    parser.add_argument("--scorer", action="append", choices=SCORERS)
    options = parser.parse_args()
    rows, same = long_pairs(options.data)
    print(f"{same.sum()} pairs agree and {(~same).sum()} differ")
    print("| Scorer | AUROC | Interval | Agreeing, read as such | Differing, read as such |")
    for name in options.scorer or ("match@1", "fast", "match"):
        found = scores(fresh_scorer(name), rows)
        low, high = interval(resampled_aurocs(found, same))
        shares = f"{np.mean(found[same] < 0.5):.0%} | {np.mean(found[~same] >= 0.5):.0%}"
        print(f"| {name} | {auroc(found, same):.3f} | {low:.3f} to {high:.3f} | {shares} |")


if __name__ == "__main__":
    main()
