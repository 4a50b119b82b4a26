"""The labelled sets that `match` is measured on, and the scorers to measure."""

import sys
from pathlib import Path

import numpy as np
from common import read_set

import semuq
from semuq._methods.match.v1 import quantities, words
from semuq._methods.match.v2 import amounts
from semuq._rows import parse_row
from semuq._server.pool import warm_up_rows

sys.path.append(str(Path(__file__).parent.parent / "training"))
from reader.corpus import KEPT_APART, is_test, written
from reader.edits import bare

SETS = {
    "Short": ("nq-llama2-7b-chat", "triviaqa-llama2-7b-chat", "triviaqa-llama1-13b"),
    "Sentences": ("nq-gpt35", "hotpotqa-gpt35"),
    "Steps": ("date-gpt35-longcot", "gsm8k-vicuna-33b", "gsm8k-vicuna-13b"),
    "Japanese": ("jaqket-ja-rinna-3.6b",),
}
# Other questions of these two are trained on.
PARTLY_TRAINED = tuple(name for name in SETS["Short"] if name not in KEPT_APART)
SCORERS = {
    "match@1": {"method": "match@1"},
    "fast": {"options": {"reader": "fast"}},
    "match": {},
    "multilingual": {"options": {"reader": "multilingual"}},
}


def fresh_scorer(name):
    """A loaded scorer with none of the words that other scorers in this process have met."""
    words.plain_token.cache_clear()
    quantities.quantity.cache_clear()
    amounts.values_in.cache_clear()
    scorer = semuq.Scorer(**SCORERS.get(name, {"method": name}))
    scorer.score(["Lima", "It is Cusco, 2 hours away."], "Where?", "Lima")
    scorer.score_many(warm_up_rows(scorer))
    return scorer


def scores(scorer, rows):
    return np.array([result.uncertainty for result in scorer.score_many(rows)], dtype=float)


def labelled_rows(data, name):
    """With at most ten samples, and without the rows that have fewer than two usable ones."""
    rows = [{**row, "samples": row["samples"][:10]} for row in read_set(data, name)]
    return [row for row in rows if len(parse_row(row).samples) > 1]


def untrained(name, rows):
    """The rows whose questions the readers were not trained on."""
    return [row for row in rows if name not in PARTLY_TRAINED or is_test(row["question"])]


def kept_back():
    """The groups of the training text that were not trained on, as cases."""
    kinds = {"yes_no_groups": "yes or no", "answer_groups": "other", "reasons": "other"}
    return [
        {
            "kind": kinds[source] + ("" if line[0] == "en" else ", not English"),
            "question": line[1],
            "answer": bare(line[2]),
            "same": list(map(bare, line[3:5])),
            "other": list(map(bare, line[5:])),
        }
        for source, is_kept, line in written()
        if is_kept and source in kinds
    ]
