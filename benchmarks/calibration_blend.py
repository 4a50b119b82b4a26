"""Calibrate `blend` again and again on a RAG run: does the guarantee hold, and at what cost?"""

import argparse
import json
from pathlib import Path

import numpy as np
from calibration import ROUNDS, table_head, table_row

import semuq
from semuq._calibration.guarantee import Split, candidates, certify
from semuq._calibration.rule import replay, standing
from semuq._methods.blend.weighing import blended, fit_options

COUNTS = (0, *ROUNDS)
DRAWN = 500


def measure(rows: list[dict]) -> list[list[semuq.Result]]:
    """For each count of samples, each row's result."""
    scorer = semuq.Scorer("blend", options={"parts": "match,ground,logprob"})
    usable = [[sample for sample in row["samples"] if sample.strip()] for row in rows]
    return [
        scorer.score_many(row | {"samples": s[:count]} for row, s in zip(rows, usable, strict=True))
        for count in COUNTS
    ]


def reweighed(results: list[list[semuq.Result]], weights: dict[str, float]) -> np.ndarray:
    return np.transpose(
        [
            [
                blended(result.parts, weights) if np.isfinite(stood) else stood
                for result in column
                for stood in [standing(result, count)]
            ]
            for count, column in zip(COUNTS, results, strict=True)
        ]
    )


def calibrate(results: list, correct: np.ndarray, risk: float, rounds: tuple, seed: int) -> list:
    """Rows are drawn with replacement, so a rule's error on the whole run is its true error."""
    drawn = np.random.default_rng(seed).integers(len(correct), size=DRAWN)
    split = Split.of(np.arange(DRAWN), sets_aside=True)
    aside = [i for i in drawn[split.aside] if np.isfinite(standing(results[-1][i], COUNTS[-1]))]
    weights = fit_options([results[-1][i].parts for i in aside], ~correct[aside])["weights"]
    standings = reweighed(results, weights)[:, -len(rounds) :]
    passed = certify(candidates(standings[drawn], correct[drawn], rounds, split), risk, 0.95)
    if passed is None:
        return [0, 0, 0, np.nan, np.nan, np.nan]
    accepted, stopped = replay(passed.rule, standings)
    samples = np.take(rounds, stopped)
    same = accepted == (standings[:, -1] <= passed.rule[-1].accept_up_to)
    broken = 1 - correct[accepted].mean() > risk
    return [1, broken, accepted.mean(), same.mean(), (samples == 0).mean(), samples.mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="what training/blend_run.py wrote")
    parser.add_argument("--runs", type=int, default=400)
    args = parser.parse_args()
    # The shipped weights, from which each fit starts, come from the other half.
    rows = list(map(json.loads, args.run.read_bytes().splitlines()))[1::2]
    results, correct = measure(rows), np.array([row["correct"] for row in rows])
    table_head(
        *("Risk", "Sampling", "Certified", "Broken", "Accepted"),
        *("Same decision", "No samples", "Mean samples"),
    )
    for risk in (0.1, 0.2):
        for name, rounds in (("fixed", COUNTS[-1:]), ("adaptive", COUNTS)):
            done = [calibrate(results, correct, risk, rounds, seed) for seed in range(args.runs)]
            *shares, samples = np.nanmean(done, axis=0)
            table_row(risk, name, *(f"{share:.1%}" for share in shares), f"{samples:.2f}")


if __name__ == "__main__":
    main()
