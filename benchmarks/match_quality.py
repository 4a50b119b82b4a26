"""AUROC of `match` beside `seu`, a cosine that also sees the answer, `dse` and `kle`.

The cosines take minutes, so each set's are kept in the `--cache` folder.
"""

from pathlib import Path

import numpy as np
from common import arguments
from match_sets import HELD_OUT, SETS, labelled_rows
from stored_nli import NLI_SETS, with_stored_nli

import semuq
from semuq._evaluation.metrics import auroc, interval, resampled_aurocs
from semuq._methods.seu import DEFAULT_EMBEDDER, seu
from semuq._models.encoders import load_encoder
from semuq._rows import parse_row


def scores(method, rows, **setup):
    results = semuq.Scorer(method, **setup).score_many(rows)
    return np.array([result.uncertainty for result in results], dtype=float)


def cosines(rows, file):
    """For each row, SEU and one minus the answer's mean cosine with the samples."""
    if not file.exists():
        encoder = load_encoder(
            DEFAULT_EMBEDDER, prefix=None, precision=None, device=None, threads=1
        )
        values = []
        for row in map(parse_row, rows):
            texts, where = np.unique([*row.samples, row.answer], return_inverse=True)
            vectors = encoder.embed([[seen.key for seen in encoder.see(texts.tolist())]])[0][where]
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            samples, answer = vectors[:-1], vectors[-1]
            values.append([seu(samples, np.ones(len(samples))), 1 - np.mean(samples @ answer)])
        np.save(file, values)
    return np.load(file).T


def mean_auroc(sets, method):
    return np.mean([auroc(by[method], correct) for correct, by in sets])


def mean_draws(sets, method):
    return np.mean([resampled_aurocs(by[method], correct) for correct, by in sets], axis=0)


def report(label, sets, base):
    """Print the mean AUROCs of (correct, {method: scores}) sets, and paired gains over `base`."""
    draws = {name: mean_draws(sets, name) for name in ("match", *base)}
    cells = [f"{mean_auroc(sets, name):.3f}" for name in sets[0][1]]
    cells.append("{:.3f} to {:.3f}".format(*interval(draws["match"])))
    cells += ["{:+.3f} to {:+.3f}".format(*interval(draws["match"] - draws[name])) for name in base]
    print(f"| {label} | {sum(len(ok) for ok, _ in sets)} | {' | '.join(cells)} |", flush=True)


def label_of(name):
    return f"`{name}`" + " (held out)" * (name in HELD_OUT)


def against_cosines(data, cache):
    print("set, rows, seu, cosine with answer, match from samples, match, interval, gain over seu")
    for kind, names in SETS.items():
        sets, answered = [], []
        for name in names:
            rows = labelled_rows(data, name)
            correct = np.array([row["correct"] for row in rows])
            by = dict(zip(("seu", "cosine"), cosines(rows, cache / f"{name}.npy"), strict=True))
            by["alone"] = scores("match", [{**row, "answer": None} for row in rows])
            results = semuq.Scorer("match").score_many(rows)
            by["match"] = np.array([result.uncertainty for result in results])
            sets.append((correct, by))
            kept = np.array(["refused" not in result.flags for result in results])
            answered.append((correct[kept], {method: by[method][kept] for method in by}))
            report(label_of(name), sets[-1:], ["seu"])
        if len(sets) > 1:
            report(f"**{kind}, mean**", sets, ["seu"])
        if kind == "Sentences":
            report("Sentences without refusals, mean", answered, ["seu"])


def nli_scores(data, name):
    """The labels and every method's scores on a set's rows that have stored probabilities."""
    rows, nli = with_stored_nli(data, name)
    rows = [row for row in rows if len(parse_row(row).samples) > 1]
    by = {method: scores(method, rows, nli=nli) for method in ("dse", "kle")}
    by["alone"] = scores("match", [{**row, "answer": None} for row in rows])
    by = {"seu": scores("seu", rows), **by, "match": scores("match", rows)}
    return np.array([row["correct"] for row in rows]), by


def against_nli(data):
    print("set, rows, seu, dse, kle, match from samples, match, interval, gain over dse, over kle")
    sets = [nli_scores(data, name) for name in NLI_SETS]
    for name, one in zip(NLI_SETS, sets, strict=True):
        report(label_of(name), [one], ["dse", "kle"])
    report("**Mean**", sets, ["dse", "kle"])


def main():
    parser = arguments(__doc__)
    parser.add_argument("against", choices=["cosines", "nli"])
    parser.add_argument("--cache", type=Path, default=Path("build/match"))
    options = parser.parse_args()
    if options.against == "nli":
        against_nli(options.data)
    else:
        options.cache.mkdir(parents=True, exist_ok=True)
        against_cosines(options.data, options.cache)


if __name__ == "__main__":
    main()
