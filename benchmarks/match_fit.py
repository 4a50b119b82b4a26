"""Fit the costs of `match@1`, and report each development set with its questions left out.

The fit maximises a smooth AUROC on the development sets, on pairs of judged answers (two right
answers should agree, a right and a wrong one should not), and on the development meaning cases.
The sets in NOT_FITTED and their questions are never used.
"""

from collections import defaultdict
from itertools import combinations, product

import numpy as np
from common import arguments, read_set
from match_meaning_cases import read_cases
from match_sets import SETS, labelled_rows
from scipy.optimize import minimize
from scipy.special import expit

from semuq._evaluation.metrics import auroc
from semuq._methods.match.v1 import comparison, method, replies
from semuq._methods.match.v1.vocabulary import Vocabulary
from semuq._methods.match.v1.words import Words
from semuq._models.table import Table
from semuq._rows import parse_row

NOT_FITTED = ("triviaqa-llama1-13b", "hotpotqa-gpt35", "date-gpt35-longcot")
MOST_ROWS = 1000
NO_DIFFERENCE = comparison.Differences()


class Pairs:
    """Rows reduced to their pairs' differences, so that any costs can be scored quickly."""

    def __init__(self, vocabulary, rows):
        self.questions = np.array([question_of(row) for row in rows])
        self.wrong = np.array([not row.get("correct") for row in rows])
        pairs = [
            (2 * i + column, *pair)
            for i, row in enumerate(rows)
            for column, *pair in pairs_of(vocabulary, parse_row(row))
        ]
        self.cell, self.weight, self.whole, self.final = map(np.array, zip(*pairs, strict=True))

    def means(self, costs):
        """For each row, the samples' mean agreement with each other and with the answer."""
        agreed = replies.WORKING_SHARE * np.exp(-self.whole @ costs)
        agreed += (1 - replies.WORKING_SHARE) * np.exp(-self.final @ costs)
        return np.bincount(self.cell, self.weight * agreed, 2 * len(self.wrong)).reshape(-1, 2).T

    def uncertainty(self, costs):
        consistency, backing = self.means(costs)
        return 1 - backing**method.ANSWER_SHARE * consistency ** (1 - method.ANSWER_SHARE)


def pairs_of(vocabulary, row):
    answers = [row.answer] if row.answer else []
    read = replies.Reader(vocabulary, row.question).replies([*row.samples, *answers])
    for column, pairs in enumerate([combinations(row.samples, 2), product(answers, row.samples)]):
        pairs = list(pairs)
        for texts in set(pairs):
            a, b = (read[text] for text in texts)
            if trust := min(a.trust, b.trust):
                whole = comparison.differences(a.whole, b.whole)
                final = comparison.differences(a.result or a.whole, b.result or b.whole)
                yield column, trust * pairs.count(texts) / len(pairs), whole, final


def question_of(row):
    return row["question"].strip().lower()


def judged_pairs(data, name):
    """Two systems' answers to one question as samples; `correct` if both were judged right."""
    by_question = defaultdict(list)
    for row in read_set(data, name, "judgements"):
        by_question[row["question"]].append(row)
    return [
        {
            "question": q,
            "samples": [a["answer"], b["answer"]],
            "correct": a["correct"] == b["correct"],
        }
        for q, rows in by_question.items()
        if not all(row["correct"] for row in rows)
        for a, b in combinations(rows, 2)
        if a["correct"] or b["correct"]
    ]


def smooth_auroc(scores, wrong, kept):
    random = np.random.default_rng(0)
    high, low = (random.choice(scores[kept & side], 8000) for side in (wrong, ~wrong))
    return expit((high - low) / (0.06 * scores.std())).mean()


def fit(sets, judged, cases, left_out=()):
    kept = {pairs: ~np.isin(pairs.questions, left_out) for pairs in (*sets, judged)}
    sets = [pairs for pairs in sets if kept[pairs].sum() > 50]

    def loss(costs):
        same, split = cases.means(costs)[0].reshape(-1, 2).T
        gain = np.mean([smooth_auroc(s.uncertainty(costs), s.wrong, kept[s]) for s in sets])
        gain += 0.3 * smooth_auroc(1 - judged.means(costs)[0], judged.wrong, kept[judged])
        gain += 0.3 * expit((same - split - 0.2) / 0.08).mean()
        return 1e-4 * np.sum((costs - 1.5) ** 2) - gain

    # No difference is free: an answer that adds an unsupported claim must not score 0.
    start = np.ones(len(NO_DIFFERENCE))
    return minimize(loss, start, bounds=[(0.15, 6)] * len(start), options={"maxiter": 30}).x


def main():
    data = arguments(__doc__).parse_args().data
    vocabulary = Vocabulary(Words(Table(method.DEFAULT_TABLE)).token)
    held_out = {question_of(row) for name in NOT_FITTED for row in read_set(data, name)}

    def usable(rows, most):
        return [row for row in rows if question_of(row) not in held_out][:most]

    sets = {
        name: Pairs(vocabulary, usable(labelled_rows(data, name), MOST_ROWS))
        for names in SETS.values()
        for name in names
        if name not in NOT_FITTED
    }
    answers = [usable(judged_pairs(data, name), 3000) for name in ("evouna-nq", "evouna-tq")]
    judged = Pairs(vocabulary, [row for rows in answers for row in rows])
    cases = Pairs(vocabulary, [row for case in read_cases("development") for row in case.rows()])
    costs = fit(sets.values(), judged, cases)
    print(comparison.Differences(*costs.round(2).tolist()))
    print("| Set | Rows | Fitted on all | Its questions left out |\n|---|---|---|---|")
    for name, pairs in sets.items():
        fair = fit(sets.values(), judged, cases, pairs.questions)
        areas = (f"{auroc(pairs.uncertainty(c), ~pairs.wrong):.3f}" for c in (costs, fair))
        print(f"| `{name}` | {len(pairs.wrong)} | {' | '.join(areas)} |", flush=True)


if __name__ == "__main__":
    main()
