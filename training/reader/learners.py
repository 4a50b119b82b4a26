"""For each network that is shipped: its outputs for a batch, and how it is saved."""

from functools import partial

import numpy as np
import torch
from claims.network import Network, read_base
from torch import nn
from torch.nn import functional as F

from reader import batches, export
from reader.cues import find_cues
from reader.quick_networks import Compare, Skim
from semuq._models.reader.labels import STANCES
from semuq._models.reader.words import Lexicon
from semuq._models.table import Table
from semuq._models.verifier.pairs import CONTRADICTED, SUPPORTED, Encoder


class QuickLearner(nn.Module):
    """Both small networks, trained as one."""

    def __init__(self, model, device, width):
        super().__init__()
        table = Table(str(model))
        table.rows[0] = 0
        self.collect = partial(batches.for_quick, Lexicon(table.pieces))
        self.table = torch.tensor(table.rows, device=device)
        self.skim, self.compare = Skim(width), Compare()
        self.to(device)

    def forward(self, batch):
        bounds = batch["bounds"]
        texts = torch.arange(len(bounds) - 1, device=bounds.device)
        inputs = [batch[name] for name in ("words", "echoes", "owners", "bounds")]
        table = self.table[batch["pieces"]]
        narrow = table @ self.skim.projection
        gates, focus, stance, kind = self.skim(narrow, *inputs, texts // 3 * 3)
        replies = texts.reshape(-1, 3)[:, 1:].flatten()
        stance, kind = stance[replies], kind[replies]
        seen, taken = torch.sigmoid(focus), stance.softmax(1).detach()
        if self.training:
            taken = self._as_others_read(batch, taken)
        places, real = batch["places"], batch["real"]
        seen = seen.clamp(min=1e-4).gather(0, places.flatten()).view_as(real) * real
        gates = F.embedding(places, gates) * real[..., None]
        words, sides = batch["words"][places], (batch["owners"][places] % 3 - 1) * real
        taken = taken.unflatten(0, (-1, 2))
        same = self.compare(table, words, batch["slots"], sides, seen, gates, taken)
        return {"focus": focus, "stance": stance, "kind": kind, "same": same}

    @staticmethod
    def _as_others_read(batch, stance):
        """Mix in the labels, as a deep reading would, and blur the stances learned by heart."""
        known = batch["stance"][:, None] >= 0
        blur = torch.rand(len(stance), 2, device=stance.device)
        given = F.one_hot(batch["stance"].clamp(min=0), STANCES)
        stance = torch.where(known & (blur[:, :1] < 0.6), given, stance)
        return stance.lerp(stance[:, [0, 2, 1]], 0.5 * blur[:, 1:] ** 4)

    def save(self, folder, examples):
        networks = self.skim.cpu(), self.compare.cpu()
        export.save_quick(*networks, self.table.cpu(), find_cues(examples), folder)


class DeepLearner(nn.Module):
    """Multiplies in bfloat16 on a GPU or with AMX, where that is several times as fast."""

    def __init__(self, model, device, name, layers, rank):
        super().__init__()
        self.collect, self.name = partial(batches.for_deep, Encoder(model)), name
        self.network = Network(read_base(model, device), layers, rank).to(device)
        self.is_half = device == "cuda" or torch.cpu.get_capabilities().get("amx_bf16", False)
        for key, value in self.network.base.items():
            if self.is_half and value.ndim == 2 and key.startswith("encoder.layer."):
                self.network.base[key] = value.bfloat16()

    def forward(self, batch):
        """In four parts, each padded only to its own longest text."""
        logits, device = [], batch["ids"].device.type
        for ids, in_claim in zip(batch["ids"].chunk(4), batch["in_claim"].chunk(4), strict=True):
            length = int(ids[-1].count_nonzero())
            with torch.autocast(device, torch.bfloat16, enabled=self.is_half):
                classes, _ = self.network(ids[:, :length], in_claim[:, :length])
            logits.append(classes[:, SUPPORTED] - classes[:, CONTRADICTED])
        return {"same": torch.cat(logits)}

    def save(self, folder, _):
        np.savez_compressed(folder / f"{self.name}.npz", **self.network.shipped())
