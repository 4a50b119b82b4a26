"""Does the guarantee survive a review that stops as soon as it is told that it may?"""

from itertools import takewhile

import numpy as np
from calibration import score_set, table_head, table_row
from common import arguments, read_set

import semuq
from semuq._calibration.guarantee import candidates, certify
from semuq._calibration.looks import looks

POOL = 1000
TRIALS = (("triviaqa-llama2-7b-chat", 0.2), ("triviaqa-llama1-13b", 0.2), ("nq-gpt35", 0.3))


def review(scores: np.ndarray, wrong: np.ndarray, risk: float, tests: list, seed: int) -> tuple:
    """Whether it is certified, whether falsely, and after how many labels.

    `wrong` is each row's chance of being wrong, so a rule's mean of it is its true error.
    """
    rng = np.random.default_rng(seed)
    drawn = rng.integers(len(scores), size=POOL)
    correct = rng.random(POOL) >= wrong[drawn]
    for labels, confidence in tests:
        found = candidates(scores[drawn[:labels]], correct[:labels], (10,))
        if passed := certify(found, risk, confidence):
            return 1, wrong[scores[:, 0] <= passed.rule[0].accept_up_to].mean() > risk, labels
    return 0, 0, np.nan


def compare(name: str, scores: np.ndarray, wrong: np.ndarray, risk: float, runs: int) -> None:
    planned = list(takewhile(lambda look: look.labels <= POOL, looks(risk, 0.95, POOL)))
    eager = [(labels, 0.95) for labels in range(20, POOL + 1, 20)]
    for title, tests in (("as planned", planned), ("every 20 labels", eager)):
        done = np.array([review(scores, wrong, risk, tests, seed) for seed in range(runs)])
        certified, broken = done[:, :2].mean(axis=0)
        labels = f"{np.nanmedian(done[:, 2]):.0f}" if certified else ""
        table_row(name, risk, title, f"{certified:.1%}", f"{broken:.1%}", labels)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=400)
    args = parser.parse_args()
    table_head("Set", "Risk", "Tested", "Certified", "Broken", "Median labels")
    for name, risk in TRIALS:
        standings, correct = score_set(semuq.Scorer(), read_set(args.data, name), (10,))
        compare(f"`{name}`", standings, 1.0 - correct, risk, args.runs)
    compare(
        "Every threshold 10.1% wrong", standings, np.full(len(standings), 0.101), 0.1, args.runs
    )


if __name__ == "__main__":
    main()
