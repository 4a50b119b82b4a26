"""Find the words that keep a short text from being taken at face value."""

import random
from collections import Counter

import numpy as np

from reader.composer import VERDICTS
from reader.edits import bare
from semuq._methods.match.v2.fragments import is_fragment
from semuq._models.reader.labels import ANSWER, NO_STANCE, REFUSAL
from semuq._models.reader.words import KEY, LOOKS, SHAPE, SYMBOL, Lexicon, key_hash

_PLAIN = {"short": 30000, "judged": 1500}
_ODDS = 0.3
_NEGATIONS = "no not never isn't aren't wasn't doesn't didn't don't can't cannot won't".split()


def find_cues(examples):
    """The keys of words that mostly go with a yes, a no or no answer at all: the most telling word
    of each such text that could pass for a fragment, unless that word is common in answers."""
    rng, lexicon = random.Random(0), Lexicon(lambda _: [])

    def drawn(counts):
        pairs = (examples.draw(rng, name) for name, n in counts.items() for _ in range(n))
        return {reply for pair in pairs for reply in pair[1:3]}

    def keys(text):
        words, _ = lexicon.rows([bare(text)])
        return set(words[words[:, SHAPE] % LOOKS > SYMBOL, KEY].tolist())

    answers = (r for r in drawn(_PLAIN) if r.kind <= ANSWER and r.stance == NO_STANCE)
    plain = Counter(key for reply in answers for key in keys(reply.text))
    texts = {
        reply.text for reply in drawn({"declining": 6000, "unsure": 3000}) if reply.kind == REFUSAL
    }
    texts |= {text.replace(" {Q}", "") for (text,) in examples.sources["refusals_about"]}
    texts |= {text for side in VERDICTS.values() for text in side}
    texts |= {bare(reply.text) for reply in drawn({"verdicts": 500})}
    texts = {text.rstrip(".") for text in texts} | {r.text for r in drawn({"chatting": 3000})}
    special = [own for text in texts if is_fragment(text) and (own := keys(text))]
    counts = Counter(key for own in special for key in own)
    odds = {key: count / (plain[key] + 1) for key, count in counts.items()}
    cues = {key for own in special if len(own) == 1 for key in own}
    cues |= {key for own in special if odds[key := max(sorted(own), key=odds.get)] > _ODDS}
    cues |= set(map(key_hash, _NEGATIONS))
    return np.array(sorted(cues), np.uint32)
