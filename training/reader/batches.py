"""Examples as tensors. A batch depends only on the seed and its step."""

import random

import numpy as np
import torch

from reader.corpus import UNKNOWN
from reader.edits import excerpt, unmarked
from semuq._models.reader.labels import ANSWER, NO_STANCE
from semuq._models.reader.quick import BARE_WORDS, skimming_inputs
from semuq._models.reader.words import LOOKS, PIECES, SHAPE, SYMBOL, places

MOST_WORDS = 260


class Batches(torch.utils.data.Dataset):
    def __init__(self, examples, collect, size, steps, seed, source=None):
        self.examples, self.collect, self.source = examples, collect, source
        self.size, self.steps, self.seed = size, steps, seed

    def __len__(self):
        return self.steps

    def __getitem__(self, step):
        rng = random.Random(f"{self.seed} {step}")
        pairs = [self.examples.draw(rng, self.source) for _ in range(self.size)]
        return {name: torch.as_tensor(value) for name, value in self.collect(rng, pairs).items()}


def _focus(reply, starts, ends):
    """1 for each word or piece in a marked place, 0 for the others, or UNKNOWN for all."""
    focus = np.full(len(starts), 0 if reply.marked else UNKNOWN, np.float32)
    for start, end in unmarked(reply.text)[1]:
        focus[(starts < end) & (ends > start)] = 1
    return focus


def for_quick(lexicon, rng, pairs):
    """Each pair is three texts: the question and its two replies."""
    words, echoes, counts, focus, bare = [], [], [], [], []
    for question, *replies, _ in pairs:
        rows = [lexicon.rows([text])[0][:MOST_WORDS] for text in
                (question, *(unmarked(reply.text)[0] for reply in replies))]  # fmt: skip
        lengths = list(map(len, rows))
        words.append(np.concatenate(rows))
        echoes.append(skimming_inputs(words[-1], lengths)["echoes"])
        counts += lengths
        plain = all(reply.stance <= NO_STANCE and reply.kind <= ANSWER for reply in replies)
        bare.append(plain and max(lengths[1:]) <= BARE_WORDS and rng.random() < 0.7)
        focus.append(np.full(lengths[0], UNKNOWN, np.float32))
        for reply, own in zip(replies, rows[1:], strict=True):
            marks = _focus(reply, *places(own))
            focus.append(np.where((own[:, SHAPE] % LOOKS <= SYMBOL) & (marks > 0), 0.3, marks))
    replies = [reply for pair in pairs for reply in (pair.one, pair.other)]
    words = np.concatenate(words)
    pieces, words[:, :PIECES] = np.unique(words[:, :PIECES], return_inverse=True)
    return {
        **skimming_inputs(words, counts),
        "pieces": pieces,  # the only rows of the table that the batch needs
        "bare": bare,
        "echoes": np.concatenate(echoes),
        "focus": np.concatenate(focus).astype(np.float32),
        "stance": [reply.stance for reply in replies],
        "kind": [reply.kind for reply in replies],
        "same": np.array([pair.same for pair in pairs], np.float32),
    }


def for_deep(split, rng, pairs):
    """Only the first reply of each pair is read."""
    rows = []
    for question, reply, *_ in pairs:
        if reply.marked or reply.stance <= NO_STANCE:
            reply = reply._replace(text=excerpt(rng, reply.text, rng.choice([150, 250, 400])))
        pieces = split(question, unmarked(reply.text)[0])
        focus = np.where(pieces.marks[:, 0], _focus(reply, *pieces.spans.T), UNKNOWN)
        rows.append((pieces, focus, reply.stance, reply.kind))
    pieces, focus, stance, kind = zip(*rows, strict=True)
    lengths = np.array([len(each.ids) for each in pieces])
    real = np.arange(lengths.max()) < lengths[:, None]
    return {
        "ids": np.concatenate([each.ids for each in pieces]),
        "marks": np.concatenate([each.marks for each in pieces]),
        "real": real,
        "places": np.flatnonzero(real),  # of the pieces, in the padded batch
        "starts": lengths.cumsum() - lengths,
        "focus": np.concatenate(focus).astype(np.float32),
        "stance": stance,
        "kind": kind,
    }
