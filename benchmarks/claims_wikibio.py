"""match@2's sentence scores on wikibio-gpt3, with its 20 samples and its own sentences."""

import numpy as np
from common import arguments, read_set
from sklearn.metrics import auc, precision_recall_curve

import semuq

LABELS = {"accurate": 0.0, "minor_inaccurate": 0.5, "major_inaccurate": 1.0}


def auc_pr(positive, scores):
    precision, recall, _ = precision_recall_curve(positive, scores)
    return 100 * auc(recall, precision)


def sentence_scores(scorer, row):
    """Each of the set's sentences gets the highest score of those that overlap it."""
    answer = " ".join(row["sentences"])
    found = scorer.score(row["samples"], row["question"], answer, explain=True).explanation
    ends = np.cumsum([len(sentence) + 1 for sentence in row["sentences"]])
    return [
        max((s.uncertainty for s in found.sentences if s.start < end and s.end > start), default=0)
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def main():
    scorer = semuq.Scorer("match@2")
    passages = [
        np.array([sentence_scores(scorer, row), [LABELS[x] for x in row["sentence_labels"]]])
        for row in read_set(arguments(__doc__).parse_args().data, "wikibio-gpt3")
    ]
    print("| Passages | NonFact AUC-PR | Factual AUC-PR | Pearson |\n|---|---|---|---|")
    for label, part in (("All", passages), ("Every second one, held out", passages[1::2])):
        scores, labels = np.concatenate(part, axis=1)
        pearson = 100 * np.corrcoef(np.array([passage.mean(axis=1) for passage in part]).T)[0, 1]
        figures = auc_pr(labels > 0, scores), auc_pr(labels == 0, -scores), pearson
        print(f"| {label} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
