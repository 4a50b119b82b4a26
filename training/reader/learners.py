"""For each network that is shipped: its outputs for a batch, and how it is saved."""

from functools import partial

import torch
from safetensors.numpy import save_file
from torch import nn
from torch.nn import functional as F

from reader import batches, export
from reader.cues import find_cues
from reader.deep_network import Deep
from reader.quick_networks import Compare, Skim
from semuq._models.reader.deep import Splitter
from semuq._models.reader.labels import KINDS, NO_STANCE, STANCES
from semuq._models.reader.quick import BARE_FOCUS, KEPT_WORDS
from semuq._models.reader.words import SHAPE, Lexicon
from semuq._models.table import Table


class QuickLearner(nn.Module):
    """Both small networks, trained as one."""

    def __init__(self, model, device, width):
        super().__init__()
        table = Table(str(model))
        table.rows[0] = 0
        self.collect = partial(batches.for_quick, Lexicon(table.pieces))
        self.table = torch.tensor(table.rows, device=device)
        self.bare_focus = torch.tensor(BARE_FOCUS, device=device)
        self.no_stance = torch.eye(STANCES, device=device)[NO_STANCE]
        self.skim, self.compare = Skim(width), Compare()
        self.to(device)

    def forward(self, batch):
        bounds = batch["bounds"]
        texts = torch.arange(len(bounds) - 1, device=bounds.device)
        inputs = [batch[name] for name in ("words", "echoes", "owners", "bounds")]
        table = self.table[batch["pieces"]]
        narrow = table @ self.skim.projection
        states, focus, stance, kind = self.skim(narrow, *inputs, texts // 3 * 3)
        replies = texts.reshape(-1, 3)[:, 1:].flatten()
        stance, kind = stance[replies], kind[replies]
        seen, taken = torch.sigmoid(focus), stance.softmax(1).detach()
        if self.training:
            seen, taken = self._as_others_read(batch, seen, taken)
        bare = batch["bare"][batch["owners"] // 3]
        states = torch.where(bare[:, None], self.skim.bare(narrow, batch["words"]), states)
        seen = torch.where(bare, self.bare_focus[batch["words"][:, SHAPE]], seen)
        taken = torch.where(batch["bare"].repeat_interleave(2)[:, None], self.no_stance, taken)

        places = bounds[replies, None] + torch.arange(batches.MOST_WORDS, device=bounds.device)
        real = places < bounds[replies + 1, None]
        places = places * real
        kept = (seen.detach()[places] * real - 1.0 * ~real).topk(KEPT_WORDS).indices.sort().values
        chosen, real = places.gather(1, kept), real.gather(1, kept)
        seen = seen.gather(0, chosen.flatten()).view_as(real).clamp(min=1e-4) * real
        inputs = batch["words"][chosen], F.embedding(chosen, states), seen, taken
        same, _ = self.compare(table, *(value.unflatten(0, (-1, 2)) for value in inputs))
        return {"focus": focus, "stance": stance, "kind": kind, "same": same[:, 0, 1]}

    @staticmethod
    def _as_others_read(batch, focus, stance):
        """Mix in the labels, as a deep reading would, and blur the stances learned by heart."""
        owners, known = batch["owners"], batch["stance"][:, None] >= 0
        deep = (torch.rand(len(batch["bounds"]), device=focus.device) < 0.2)[owners]
        focus = torch.where(deep & (batch["focus"] >= 0), 0.3 * focus + 0.7 * batch["focus"], focus)
        blur = torch.rand(len(stance), 2, device=focus.device)
        given = F.one_hot(batch["stance"].clamp(min=0), STANCES)
        stance = torch.where(known & (blur[:, :1] < 0.3), given, stance)
        return focus, stance.lerp(stance[:, [0, 2, 1]], 0.5 * blur[:, 1:] ** 4)

    def save(self, folder, examples):
        export.save_quick(self.skim.cpu(), self.compare.cpu(), find_cues(examples), folder)


class DeepLearner(nn.Module):
    def __init__(self, model, device, layers, rank):
        super().__init__()
        self.collect = partial(batches.for_deep, Splitter(model))
        self.deep = Deep(model, layers, rank, device)

    def forward(self, batch):
        device = batch["ids"].device.type
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            outputs = self.deep(batch["ids"], batch["marks"], batch["real"], batch["places"])
        stance, kind = outputs[batch["starts"], 1:].split([STANCES, KINDS], 1)
        return {"focus": outputs[..., 0], "stance": stance, "kind": kind}

    def save(self, folder, _):
        save_file(self.deep.shipped(), folder / "deep.safetensors")
