"""An audit's false alarms, and what it takes to notice more errors or other traffic."""

import numpy as np
from calibration import ROUNDS, score_set, table_head, table_row
from common import arguments, read_set

import semuq
from semuq._calibration.audit import ErrorRate, finding
from semuq._calibration.certifying import evidence_of
from semuq._calibration.drift import shifts
from semuq._calibration.guarantee import candidates, certify
from semuq._calibration.rule import replay

CALIBRATED, OTHER, RISK, ROWS = "triviaqa-llama1-13b", "nq-gpt35", 0.2, 500


def alarms(rule: tuple, evidence: object, standings: np.ndarray, rng: np.random.Generator) -> list:
    """Without labels, and with labels that are wrong exactly as often as the guarantee allows."""
    accepted, stopped = replay(rule, standings)
    drift = shifts(evidence, standings[np.arange(len(stopped)), stopped], accepted)
    count = int(accepted.sum())
    labelled = ErrorRate.of(count, rng.binomial(count, RISK), RISK)
    found = (finding(RISK, errors, drift) for errors in (ErrorRate(0, 0), labelled))
    return [each in ("drifted", "broken") for each in found]


def simulate(title: str, scored: dict, rounds: tuple[int, ...], runs: int) -> None:
    rng = np.random.default_rng(0)
    standings = {name: each[0][:, -len(rounds) :] for name, each in scored.items()}
    own, correct = standings[CALIBRATED], scored[CALIBRATED][1]
    cases = [(CALIBRATED, 50), (CALIBRATED, 500), (CALIBRATED, 5000), (OTHER, 50), (OTHER, 500)]
    raised: dict[tuple, list] = {case: [] for case in cases}
    while len(raised[cases[0]]) < runs:
        drawn = rng.integers(len(own), size=ROWS)
        if passed := certify(candidates(own[drawn], correct[drawn], rounds), RISK, 0.95):
            evidence = evidence_of(passed, own[drawn], ROWS, None)
            for name, count in cases:
                newer = rng.choice(standings[name], count)
                raised[name, count].append(alarms(passed.rule, evidence, newer, rng))
    for (name, count), each in raised.items():
        shares = (f"{share:.1%}" for share in np.mean(each, axis=0))
        table_row(title, "The same" if name == CALIBRATED else f"`{name}`", count, *shares)


def labels_to_notice(risk: float, runs: int) -> None:
    """The labelled accepted answers at which twice the risk is first called broken that often."""
    rng, found, count = np.random.default_rng(0), {}, 0
    step = round(1 / risk)
    while len(found) < 2:
        count += step
        wrong, times = np.unique(rng.binomial(count, 2 * risk, runs), return_counts=True)
        power = times[[ErrorRate.of(count, k, risk).is_too_high() for k in wrong]].sum() / runs
        found |= {
            wanted: count for wanted in (0.8, 0.95) if power >= wanted and wanted not in found
        }
    table_row(risk, *found.values())


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=400)
    args = parser.parse_args()
    scorer = semuq.Scorer()
    scored = {name: score_set(scorer, read_set(args.data, name)) for name in (CALIBRATED, OTHER)}
    table_head(
        "Calibration", "Newer rows", "Rows", "Alarms, no labels", "Alarms, labels at the risk"
    )
    for title, rounds in (("fixed", ROUNDS[-1:]), ("adaptive", ROUNDS)):
        simulate(title, scored, rounds, args.runs)
    table_head("Risk", "Noticed in 80% of audits", "In 95%")
    for risk in (0.2, 0.1, 0.05, 0.01):
        labels_to_notice(risk, 20_000)


if __name__ == "__main__":
    main()
