"""match@1's sentence scores on wikibio-gpt3, with its 20 samples and its own sentences."""

import numpy as np
from common import arguments, read_set
from sklearn.metrics import auc, precision_recall_curve

from semuq._evaluation.metrics import interval
from semuq._methods.match.v1.method import DEFAULT_TABLE
from semuq._methods.match.v1.replies import Reader
from semuq._methods.match.v1.sentences import uncertainties
from semuq._methods.match.v1.vocabulary import Vocabulary
from semuq._methods.match.v1.words import Words
from semuq._models.table import Table

LABELS = {"accurate": 0.0, "minor_inaccurate": 0.5, "major_inaccurate": 1.0}


def auc_pr(positive, scores):
    precision, recall, _ = precision_recall_curve(positive, scores)
    return auc(recall, precision)


def figures(passages):
    """NonFact AUC-PR and Factual AUC-PR over sentences, and Pearson over passages."""
    scores, labels = np.concatenate(passages, axis=1)
    pearson = np.corrcoef(np.array([passage.mean(axis=1) for passage in passages]).T)[0, 1]
    return 100 * np.array([auc_pr(labels > 0, scores), auc_pr(labels == 0, -scores), pearson])


def main():
    vocabulary = Vocabulary(Words(Table(DEFAULT_TABLE)).token)
    passages = []
    for row in read_set(arguments(__doc__).parse_args().data, "wikibio-gpt3"):
        scores = uncertainties(
            row["sentences"], row["samples"], Reader(vocabulary, row["question"])
        )
        passages.append(np.array([scores, [LABELS[label] for label in row["sentence_labels"]]]))
    random = np.random.default_rng(0)
    print("| Passages | NonFact AUC-PR | Factual AUC-PR | Pearson |\n|---|---|---|---|")
    for label, part in (("All", passages), ("Every second one, held out", passages[1::2])):
        picks = random.integers(len(part), size=(500, len(part)))
        draws = np.array([figures([part[i] for i in pick]) for pick in picks])
        cells = (
            "{:.1f} ({:.1f} to {:.1f})".format(value, *interval(column))
            for value, column in zip(figures(part), draws.T, strict=True)
        )
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
