"""Write the small networks' weights, and check that the package computes what PyTorch does."""

import numpy as np
import torch
from safetensors.numpy import save_file

from semuq._models.reader.comparing import slots
from semuq._models.reader.quick import SAMPLED, QuickReader, echoes_of
from semuq._models.reader.readings import layout


@torch.no_grad()
def save_quick(skim, compare, table, cues, folder):
    skim, compare = skim.eval(), compare.eval()
    beside = {"steps": skim.steps.numpy(), "table": table[SAMPLED].half().numpy(), "cues": cues}
    for name, network, more in (("skim", skim, beside), ("compare", compare, {})):
        weights = {key: value.half().numpy() for key, value in network.state_dict().items()}
        save_file(weights | more, folder / f"{name}.safetensors")
    _check(QuickReader(folder=folder), skim, compare)


def _check(reader, skim, compare):
    question, texts = "Is it open?", ["Yes, it opened in 1887. Enjoy!", "It is closed, I'm afraid."]
    read, table = reader.read(question, texts), torch.tensor(reader.table.rows)
    words, counts = reader.lexicon.rows([question, *texts])
    inputs = words, echoes_of(words, counts[0]), *layout(counts)[::-1]
    asking = torch.zeros(len(counts), dtype=torch.long)
    gates, _, stance, _ = skim(table @ skim.projection, *map(torch.tensor, inputs), asking)
    np.testing.assert_allclose(read.gates, gates[counts[0] :], atol=0.02)
    np.testing.assert_allclose(read.stance, stance[1:].softmax(1), atol=0.02)
    found = slots(read.words, read.bounds[:-1]).astype(np.int64)
    inputs = read.words, found, read.owners, read.focus, read.gates, read.stance
    same = compare(table, *(torch.tensor(value)[None] for value in inputs)).sigmoid()
    np.testing.assert_allclose(reader.compare(read, reader.table.rows)[0][0, 1], same[0], atol=0.01)
