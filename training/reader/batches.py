"""Examples as tensors. A batch depends only on the seed and its step."""

import random

import numpy as np
import torch

from reader.corpus import UNKNOWN
from reader.edits import bare, excerpt, unmarked
from semuq._models.reader.comparing import LIKENESSES, slots
from semuq._models.reader.deep import is_plain, means_yes, says_the_same
from semuq._models.reader.labels import NO, NO_STANCE, YES
from semuq._models.reader.quick import echoes_of
from semuq._models.reader.readings import layout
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
    words, echoes, counts, focus = [], [], [], []
    for question, *replies, _ in pairs:
        rows = [lexicon.rows([text])[0][:MOST_WORDS] for text in
                (question, *(unmarked(reply.text)[0] for reply in replies))]  # fmt: skip
        lengths = list(map(len, rows))
        words.append(np.concatenate(rows))
        echoes.append(echoes_of(words[-1], lengths[0]))
        counts += lengths
        focus.append(np.full(lengths[0], UNKNOWN, np.float32))
        for reply, own in zip(replies, rows[1:], strict=True):
            marks = _focus(reply, *places(own))
            focus.append(np.where((own[:, SHAPE] % LOOKS <= SYMBOL) & (marks > 0), 0.3, marks))
    replies = [reply for pair in pairs for reply in (pair.one, pair.other)]
    aligned = _side_by_side(words, np.reshape(counts, (-1, 3)))
    words = np.concatenate(words)
    pieces, words[:, :PIECES] = np.unique(words[:, :PIECES], return_inverse=True)
    return {
        "words": words,
        **dict(zip(("bounds", "owners"), layout(counts), strict=True)),
        **aligned,
        "pieces": pieces,  # the only rows of the table that the batch needs
        "echoes": np.concatenate(echoes),
        "focus": np.concatenate(focus).astype(np.float32),
        "stance": [reply.stance for reply in replies],
        "implied": [
            reply.stance in (YES, NO) and not is_plain(bare(reply.text)) for reply in replies
        ],
        "kind": [reply.kind for reply in replies],
        "same": np.array([pair.same for pair in pairs], np.float32),
    }


def _side_by_side(words, counts):
    """For each pair, its replies' words' places in the batch and their slots, padded."""
    sizes = counts[:, 1:].sum(1)
    real = np.arange(sizes.max()) < sizes[:, None]
    firsts = counts.sum(1).cumsum() - sizes
    found = np.zeros((*real.shape, LIKENESSES), np.int64)
    for at, (own, (asked, one, _)) in enumerate(zip(words, counts, strict=True)):
        found[at, : sizes[at]] = slots(own[asked:], np.array([0, one])) + at * found[0].size
    places = (firsts[:, None] + np.arange(sizes.max())) * real
    return {"places": places, "real": real, "slots": found}


def for_deep(encoder, rng, pairs):
    """What the deep reader is asked about each pair, shortest first, and the right answers."""
    rows = []
    for question, one, other, same in pairs:
        size = rng.choice([60, 140, 300, 300])
        texts = [bare(excerpt(rng, reply.text, size))[:400] for reply in (one, other)]
        if one.stance > NO_STANCE and question and (same == UNKNOWN or rng.random() < 0.9):
            asked, label = means_yes(question, texts[0]), one.stance == YES
        else:
            asked, label = says_the_same(question, *texts), same
        ids, offsets = encoder.encode(asked)
        if label != UNKNOWN:
            rows.append((ids, len(offsets), label))
    rows.sort(key=lambda row: len(row[0]))
    ids = np.zeros((len(rows), len(rows[-1][0])), np.int64)
    in_claim = np.zeros(ids.shape, np.bool_)
    for at, (own, said, _) in enumerate(rows):
        ids[at, : len(own)], in_claim[at, len(own) - said - 1 : len(own) - 1] = own, True
    return {"ids": ids, "in_claim": in_claim, "same": np.float32([row[2] for row in rows])}
