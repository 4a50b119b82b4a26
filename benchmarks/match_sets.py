"""The labelled sets that `match` is measured on, and a scorer to time on them."""

from common import read_set

import semuq
from semuq._methods.match.v1 import quantities, words
from semuq._rows import parse_row

SETS = {
    "Short": ("nq-llama2-7b-chat", "triviaqa-llama2-7b-chat", "triviaqa-llama1-13b"),
    "Sentences": ("nq-gpt35", "hotpotqa-gpt35"),
    "Steps": ("date-gpt35-longcot", "gsm8k-vicuna-33b", "gsm8k-vicuna-13b"),
    "Japanese": ("jaqket-ja-rinna-3.6b",),
}
HELD_OUT = ("triviaqa-llama1-13b", "hotpotqa-gpt35")  # from the design and from the fitting
NOT_FITTED = (*HELD_OUT, "date-gpt35-longcot")


def fresh_scorer(method):
    """A loaded scorer with none of the words that other scorers in this process have met."""
    words.plain_token.cache_clear()
    quantities.quantity.cache_clear()
    scorer = semuq.Scorer(method)
    scorer.score(["Lima", "It is Cusco."], "Where?", "Lima")
    return scorer


def labelled_rows(data, name):
    """With at most ten samples, and without the rows that have fewer than two usable ones."""
    rows = [{**row, "samples": row["samples"][:10]} for row in read_set(data, name)]
    return [row for row in rows if len(parse_row(row).samples) > 1]
