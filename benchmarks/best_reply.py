"""How often the best-supported reply is right, beside the first reply, on step-by-step sets.

The sets label only the first reply. So that both are judged alike, a reply counts as right here
when its last date (or, where the gold answer is no date, its last number) is the gold one.
"""

import re

import numpy as np
from common import arguments, read_set

import semuq
from semuq._best import with_best

SETS = ("date-gpt35-longcot", "gsm8k-vicuna-13b", "gsm8k-vicuna-33b")
SAMPLES = 10


def result(text: str, date: bool) -> object:
    if date:
        found = re.findall(r"(\d\d?)/(\d\d?)/(\d{4})", text)
        return tuple(map(int, found[-1])) if found else None
    found = re.findall(r"-?\d[\d,]*(?:\.\d+)?", text)
    return float(found[-1].replace(",", "")) if found else None


def is_right(row: dict) -> bool:
    date = "/" in row["gold"][0]
    return result(row["answer"], date) == result(row["gold"][0], date)


def main() -> None:
    data, scorer = arguments(__doc__).parse_args().data, semuq.Scorer()
    print("| Set | Rows | First | Best | Gain (95% interval) | Any reply right |")
    for name in SETS:
        rows = [row | {"samples": row["samples"][:SAMPLES]} for row in read_set(data, name)]
        first = np.array([is_right(row) for row in rows], float)
        best = np.array([is_right(with_best(scorer, row)) for row in rows], float)
        some = [
            any(is_right(r | {"answer": t}) for t in [r["answer"], *r["samples"]]) for r in rows
        ]
        gain, error = (best - first).mean(), 1.96 * (best - first).std() / len(rows) ** 0.5
        interval = f"{100 * (gain - error):+.1f} to {100 * (gain + error):+.1f}"
        shares = f"{first.mean():.1%} | {best.mean():.1%} | {100 * gain:+.1f} points ({interval})"
        print(f"| `{name}` | {len(rows)} | {shares} | {np.mean(some):.1%} |")


if __name__ == "__main__":
    main()
