"""Find the words that keep a short text from being taken at face value."""

import random
from collections import Counter

import numpy as np

from reader.edits import bare
from semuq._models.reader.labels import ANSWER, NO_STANCE
from semuq._models.reader.quick import BARE_WORDS
from semuq._models.reader.words import KEY, LOOKS, SHAPE, SYMBOL, Lexicon

_DRAWS = {"short": 8000, "polarity": 6000, "yes_no": 2000, "declining": 4000, "chatting": 2000}


def find_cues(examples):
    """The keys of words that, in a short text, mostly go with a yes, a no or no answer at all."""
    rng, lexicon = random.Random(0), Lexicon(lambda _: [])
    replies = {
        reply
        for source, count in _DRAWS.items()
        for _ in range(count)
        for reply in examples.draw(rng, source)[1:3]
        if reply.stance >= NO_STANCE
    }
    plain, special = Counter(), []
    for reply in sorted(replies):
        words, (count,) = lexicon.rows([bare(reply.text)])
        keys = set(words[words[:, SHAPE] % LOOKS > SYMBOL, KEY].tolist())
        if keys and count <= BARE_WORDS and bare(reply.text).isascii():
            if reply.stance > NO_STANCE or reply.kind > ANSWER:
                special.append(keys)
            else:
                plain.update(keys)
    counts = Counter(key for keys in special for key in keys)
    odds = {key: count / (plain[key] + 1) for key, count in counts.items()}
    telling = {max(sorted(keys), key=odds.get) for keys in special}  # each text's best cue
    cues = [key for key in sorted(odds) if odds[key] > (0.4 if key in telling else 1.5)]
    return np.array(cues, np.uint32)
