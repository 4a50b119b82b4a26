"""Plot AUROC against time a question, on the rows that have stored NLI probabilities.

Every method is timed on the same first rows of each set, one question at a time, since the NLI
methods take seconds each.
"""

import time
from pathlib import Path

import numpy as np
from common import arguments
from match_quality import mean_auroc, mean_draws, nli_scores
from match_sets import fresh_scorer
from stored_nli import NLI_SETS, with_stored_nli

from semuq._evaluation.metrics import interval
from semuq._evaluation.style import COLOURS, MARKERS, figure, save

LABELS = {
    "match": "match",
    "alone": "match, samples only",
    "seu": "seu",
    "dse": "dse",
    "kle": "kle",
}


def milliseconds(method, rows):
    scorer = fresh_scorer("match" if method == "alone" else method)
    start = time.perf_counter()
    for row in rows:
        scorer.score(row["samples"], row["question"], None if method == "alone" else row["answer"])
    return 1000 * (time.perf_counter() - start) / len(rows)


def draw(points, target):
    with figure(6.4, 3.4) as drawn:
        axes = drawn.subplots()
        for i, (method, (ms, area, low, high)) in enumerate(points.items()):
            axes.errorbar(ms, area, [[area - low], [high - area]], color=COLOURS[i], alpha=0.35)
            axes.plot(ms, area, MARKERS[i], color=COLOURS[i], markersize=7)
            took = f"{ms:.1f} ms" if ms < 10 else f"{ms:,.0f} ms"
            side = -1 if method == "dse" else 1
            axes.annotate(
                f"{LABELS[method]}\n{area:.3f}, {took}",
                (ms, area),
                xytext=(9 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                color=COLOURS[i],
            )
        axes.set(xscale="log", xlim=(0.2, 50_000))
        axes.set_xticks([1, 10, 100, 1000, 10_000], ["1 ms", "10 ms", "100 ms", "1 s", "10 s"])
        axes.set_xlabel("Time to score one question's ten samples, on two CPU cores")
        axes.set_ylabel("AUROC, with 95% interval")
        axes.set_title("Finding wrong answers: mean of four question sets", loc="left")
        save(drawn, target)


def main():
    parser = arguments(__doc__)
    parser.add_argument("-o", type=Path, default=Path("docs/img/headline.png"))
    parser.add_argument("--rows", type=int, default=4, help="rows of each set to time")
    options = parser.parse_args()
    sets = [nli_scores(options.data, name) for name in NLI_SETS]
    timed = [r for name in NLI_SETS for r in with_stored_nli(options.data, name)[0][: options.rows]]
    points = {}
    for method in LABELS:
        # The fast methods are over so soon that one pass would be mostly noise.
        passes = 1 if method in ("dse", "kle") else 7
        took = np.median([milliseconds(method, timed) for _ in range(passes)])
        points[method] = (took, mean_auroc(sets, method), *interval(mean_draws(sets, method)))
        print(method, *(f"{value:.3f}" for value in points[method]), flush=True)
    draw(points, options.o)


if __name__ == "__main__":
    main()
