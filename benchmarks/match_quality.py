"""AUROC of `match` on real samples: beside `match@1` and `seu`, or beside `dse` and `kle`."""

import numpy as np
from common import arguments
from match_sets import SCORERS, SETS, fresh_scorer, labelled_rows, scores, untrained
from stored_nli import NLI_SETS, with_stored_nli

import semuq
from semuq._evaluation.metrics import auroc, interval, resampled_aurocs
from semuq._rows import parse_row

BEYOND_SAMPLING = "truthfulqa-gpt4o-mini"


def mean_auroc(sets, method):
    return np.mean([auroc(by[method], correct) for correct, by in sets])


def mean_draws(sets, method):
    return np.mean([resampled_aurocs(by[method], correct) for correct, by in sets], axis=0)


def report(label, sets, ours, base):
    """Print the mean AUROCs of (correct, {method: scores}) sets, and a paired gain's interval."""
    cells = [f"{mean_auroc(sets, name):.3f}" for name in sets[0][1]]
    gain = interval(mean_draws(sets, ours) - mean_draws(sets, base))
    cells.append("{:+.3f} to {:+.3f}".format(*gain))
    print(f"| {label} | {sum(len(ok) for ok, _ in sets)} | {' | '.join(cells)} |", flush=True)


def on_every_set(data, names, whole):
    print(f"| Set | Rows | {' | '.join(names)} | Gain of {names[-1]} over {names[0]} |")
    scorers, everything = {name: fresh_scorer(name) for name in names}, []
    for kind, members in (SETS | {"Misconceptions": (BEYOND_SAMPLING,)}).items():
        sets = []
        for member in members:
            rows = labelled_rows(data, member)
            rows = rows if whole else untrained(member, rows)
            by = {name: scores(scorer, rows) for name, scorer in scorers.items()}
            sets.append((np.array([row["correct"] for row in rows]), by))
            report(f"`{member}`", sets[-1:], names[-1], names[0])
        if len(sets) > 1:
            report(f"**{kind}, mean**", sets, names[-1], names[0])
        everything += sets * (kind in SETS)
    report("**Mean, without the last**", everything, names[-1], names[0])


def nli_scores(data, name):
    """The labels and every method's scores on a set's rows that have stored probabilities."""
    rows, nli = with_stored_nli(data, name)
    rows = [row for row in untrained(name, rows) if len(parse_row(row).samples) > 1]
    by = {"seu": scores(semuq.Scorer("seu"), rows)}
    by |= {method: scores(semuq.Scorer(method, nli=nli), rows) for method in ("dse", "kle")}
    alone = semuq.Scorer("match").score_many([{**row, "answer": None} for row in rows])
    # Like for like: where most samples refuse, that counts as doubt for `kle` too.
    by["kle, refusals"] = by["kle"] + 10 * np.array(["refused" in one.flags for one in alone])
    by["alone"] = np.array([one.uncertainty for one in alone])
    by["match"] = scores(semuq.Scorer("match"), rows)
    return np.array([row["correct"] for row in rows]), by


def against_nli(data):
    print("| Set | Rows | seu | dse | kle | kle, refusals | match, samples only | match | Gain |")
    sets = [nli_scores(data, name) for name in NLI_SETS]
    for name, one in zip(NLI_SETS, sets, strict=True):
        report(f"`{name}`", [one], "alone", "kle, refusals")
    report("**Mean**", sets, "alone", "kle, refusals")


def main():
    parser = arguments(__doc__)
    parser.add_argument("against", choices=["versions", "nli"])
    parser.add_argument("--scorer", action="append", choices=[*SCORERS, "seu"])
    parser.add_argument("--whole", action="store_true", help="with the questions trained on")
    options = parser.parse_args()
    if options.against == "nli":
        against_nli(options.data)
    else:
        on_every_set(options.data, options.scorer or ["match@1", "fast", "match"], options.whole)


if __name__ == "__main__":
    main()
