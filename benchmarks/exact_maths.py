"""Compare match@2's reading of formulas with math-verify's, on the gold answers of MATH-500.

    python benchmarks/exact_maths.py DATA

The pairs are neighbours by value, which holds the equal ones, and neighbours by spelling.
"""

import time
from itertools import pairwise

from common import arguments, read_set
from math_verify import parse, verify

from semuq._methods.match.v2.exact import final_results, same_value


def timed(read, golds):
    read("1")
    start = time.process_time()
    values = list(map(read, golds))
    return values, 1000 * (time.process_time() - start) / len(golds)


def main():
    rows = read_set(arguments(__doc__).parse_args().data, "math500", "questions")
    golds = sorted({row["gold"][0] for row in rows})
    ours, our_ms = timed(lambda gold: final_results(None, [f"\\boxed{{{gold}}}"])[0], golds)
    theirs, their_ms = timed(lambda gold: parse(f"${gold}$"), golds)
    places = range(len(golds))
    pairs = sorted({*pairwise(places), *pairwise(sorted(places, key=lambda i: ours[i].key))})
    same = {(i, j): same_value(ours[i], ours[j]) for i, j in pairs}
    differing = [(i, j) for i, j in pairs if same[i, j] != verify(theirs[i], theirs[j])]
    for i, j in differing:
        print(f"  {golds[i]} {'=' if same[i, j] else '≠'} {golds[j]} to match@2 alone")
    print(f"They agree on {len(pairs) - len(differing)} of {len(pairs)} pairs.")
    print(f"Reading one: {our_ms:.2f} ms against {their_ms:.1f} ms, {their_ms / our_ms:.0f}×")


if __name__ == "__main__":
    main()
