"""The guarantee, its power, p_correct and early stopping, over many random splits of real rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from common import arguments, read_set

import semuq
from semuq._calibration.fitting import fit_p_correct, fit_rule, rounds_up_to
from semuq._calibration.guarantee import Candidate, Split, candidates, certify
from semuq._calibration.rule import replay, standing

LLAMA2 = ("triviaqa-llama2-7b-chat", "nq-llama2-7b-chat")
SETS = (*LLAMA2, "triviaqa-llama1-13b", "nq-gpt35", "hotpotqa-gpt35")
ROUNDS = rounds_up_to(10)
# A set, a risk, and the number of calibration rows.
TRIALS = (
    (SETS[0], 0.1, 1000),
    (SETS[0], 0.2, 1000),
    (SETS[0], 0.3, 300),
    (SETS[2], 0.2, 500),
    (SETS[3], 0.3, 300),
    (SETS[4], 0.4, 300),
)


def table_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table_head(*names: str) -> None:
    print()
    table_row(*names)
    print("|---" * len(names) + "|")


def score_set(
    scorer: semuq.Scorer, rows: list[dict[str, Any]], rounds: tuple[int, ...] = ROUNDS
) -> tuple[np.ndarray, np.ndarray]:
    standings = np.full((len(rows), len(rounds)), np.nan)
    for column, count in enumerate(rounds):
        cut = [{**row, "samples": [s for s in row["samples"] if s.strip()][:count]} for row in rows]
        for line, result in enumerate(scorer.score_many(cut)):
            standings[line, column] = standing(result, count)
    return standings, np.array([row["correct"] for row in rows])


def orders(count: int, splits: int) -> Iterator[np.ndarray]:
    return (np.random.default_rng(seed).permutation(count) for seed in range(splits))


def naive(found: list[Candidate], risk: float) -> Candidate | None:
    """The loosest rule whose error on the calibration rows is within the risk."""
    return next((c for c in found[::-1] if c.accepted and c.wrong <= risk * c.accepted), None)


def hindsight(final: np.ndarray, correct: np.ndarray, risk: float) -> float:
    accepted = (final <= threshold for threshold in np.unique(final[np.isfinite(final)]))
    return max((a.mean() for a in accepted if 1 - correct[a].mean() <= risk), default=0.0)


def guarantee(
    title: str, standings: np.ndarray, correct: np.ndarray, risk: float, size: int, splits: int
) -> None:
    """Rows are drawn with replacement, so a rule's error on the whole set is its true error."""
    best = hindsight(standings[:, -1], correct, risk)
    for name, rounds in (("fixed", ROUNDS[-1:]), ("adaptive", ROUNDS)):
        scores = standings[:, -len(rounds) :]
        records = np.zeros((2, splits, 3))  # certified, broken, share accepted
        for seed in range(splits):
            drawn = np.random.default_rng(seed).integers(len(scores), size=size)
            found = candidates(scores[drawn], correct[drawn], rounds)
            for kind, chosen in enumerate((certify(found, risk, 0.95), naive(found, risk))):
                if chosen:
                    accepted = replay(chosen.rule, scores)[0]
                    records[kind, seed] = 1, 1 - correct[accepted].mean() > risk, accepted.mean()
        (certified, broken, share), (_, naive_broken, _) = records.mean(axis=1)
        shares = (f"{each:.1%}" for each in (certified, broken, naive_broken, share, best))
        table_row(f"`{title}`", risk, size, name, *shares)


def calibration_error(final: np.ndarray, correct: np.ndarray, splits: int) -> np.ndarray:
    errors = []
    for order in orders(len(final), splits):
        seen, unseen = order[:500], order[500:][~np.isnan(final[order[500:]])]
        claimed = np.interp(final[unseen], *np.transpose(fit_p_correct(final[seen], correct[seen])))
        bins = np.minimum(claimed * 10, 9).astype(int)
        errors.append(np.abs(np.bincount(bins, claimed - correct[unseen])).sum() / len(unseen))
    return np.array(errors)


def early_stopping(standings: np.ndarray, splits: int) -> np.ndarray:
    """Mean samples and agreement with M = 10 on the rows that the rule was not fitted on."""
    whole = standings[~np.isnan(standings[:, -1])]
    threshold = np.quantile(whole[:, -1], 0.5, method="lower")
    split = Split.of(np.arange(len(whole)), sets_aside=True)
    records = []
    for order in orders(len(whole), splits):
        unseen = whole[order[split.certifying]]
        accepted, stopped = replay(fit_rule(whole[order[split.aside]], ROUNDS, threshold), unseen)
        same = accepted == (unseen[:, -1] <= threshold)
        records.append((np.take(ROUNDS, stopped).mean(), same.mean()))
    return np.mean(records, axis=0)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--method")
    parser.add_argument("--splits", type=int, default=400)
    args = parser.parse_args()
    scorer = semuq.Scorer(args.method)
    scored = {name: score_set(scorer, read_set(args.data, name)) for name in SETS}

    table_head(
        "Set",
        "Risk",
        "Rows",
        "Sampling",
        "Certified",
        "Broken",
        "Naive, broken",
        "Accepted",
        "Best",
    )
    for name, risk, size in TRIALS:
        guarantee(name, *scored[name], risk, size, args.splits)
    table_head("Set", "Expected calibration error", "Draws above 0.05")
    for name in LLAMA2:
        errors = calibration_error(scored[name][0][:, -1], scored[name][1], args.splits)
        table_row(f"`{name}`", f"{errors.mean():.3f}", f"{(errors > 0.05).mean():.0%}")
    stopping = {f"`{name}`": early_stopping(scored[name][0], args.splits) for name in SETS}
    stopping["**Mean**"] = np.mean(list(stopping.values()), axis=0)
    table_head("Set", "Mean samples", "Same decision")
    for name, (samples, same) in stopping.items():
        table_row(name, f"{samples:.1f}", f"{same:.1%}")


if __name__ == "__main__":
    main()
