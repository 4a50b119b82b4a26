"""A cross-encoder's first layers, frozen, with low-rank changes and a linear head."""

import json

import torch
from torch import nn
from torch.nn import functional as F

from semuq._models.encoders.graph import read_weights
from semuq._models.reader.deep import MARKS
from semuq._models.reader.labels import KINDS, STANCES

_PARTS = ("query", "key", "value")
_DENSE = (
    *(f"attention.self.{part}" for part in _PARTS),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
)


class Deep(nn.Module):
    """Outputs, for each piece: its focus; and on the first, stance and kind."""

    def __init__(self, folder, layers, rank, device):
        super().__init__()
        self.config = json.loads((folder / "config.json").read_text())
        weights = read_weights(folder / "model.safetensors")
        self.base = {
            name: torch.tensor(value).float().to(device) for name, value in weights.items()
        }
        self.layers = layers
        self.names = [f"encoder.layer.{i}.{dense}" for i in range(layers) for dense in _DENSE]
        shapes = [self.base[f"{name}.weight"].shape for name in self.names]
        self.ups = nn.ParameterList(torch.zeros(out, rank) for out, _ in shapes)
        self.downs = nn.ParameterList(torch.randn(rank, n) / n**0.5 for _, n in shapes)
        width = self.config["hidden_size"]
        segments = self.base["embeddings.token_type_embeddings.weight"]
        self.second = torch.zeros(MARKS, width, device=device)
        self.second[0] = segments[-1] - segments[0]
        self.own_marks = nn.Parameter(torch.zeros(MARKS, width))
        self.head = nn.Linear(width, 1 + STANCES + KINDS)
        self.to(device)

    def marks(self):
        return self.second + 0.2 * self.own_marks

    def forward(self, ids, marks, real, places):
        """The texts lie end to end, and are padded only for attention."""
        base = self.base
        x = base["embeddings.word_embeddings.weight"][ids] + marks.float() @ self.marks()
        x = x + base["embeddings.position_embeddings.weight"][places % real.shape[1]]
        x = self._norm(x + base["embeddings.token_type_embeddings.weight"][0], "embeddings")
        heads = self.config["num_attention_heads"]
        for layer in range(self.layers):
            at, name = layer * len(_DENSE), f"encoder.layer.{layer}"
            parts = (self._dense(x, at + i) for i in range(3))
            parts = (
                part.new_zeros(real.numel(), part.shape[1])
                .index_copy(0, places, part)
                .view(*real.shape, heads, -1)
                for part in parts
            )
            attended = F.scaled_dot_product_attention(
                *(part.transpose(1, 2) for part in parts), real[:, None, None]
            )
            attended = attended.transpose(1, 2).reshape(real.numel(), -1).index_select(0, places)
            change = self._dense(attended, at + 3)
            x = self._norm(x + change, f"{name}.attention.output")
            change = self._dense(F.gelu(self._dense(x, at + 4)), at + 5)
            x = self._norm(x + change, f"{name}.output")
        return self.head(x).float()

    def _dense(self, x, index):
        name = self.names[index]
        change = F.linear(F.linear(x, self.downs[index]), self.ups[index])
        return F.linear(x, self.base[f"{name}.weight"], self.base[f"{name}.bias"]) + change

    def _norm(self, x, name):
        gain, shift = (self.base[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return F.layer_norm(x, gain.shape, gain, shift, self.config["layer_norm_eps"])

    def shipped(self):
        """The tensors that `DeepReader` loads."""
        own = {"marks": self.marks(), "layers": torch.tensor([self.layers])}
        own |= {f"head.{name}": value for name, value in self.head.named_parameters()}
        for name, up, down in zip(self.names, self.ups, self.downs, strict=True):
            up_step, down_step = up.abs().amax(0) / 127 + 1e-12, down.abs().amax(1) / 127
            own[f"{name}.up"] = (up / up_step).round().to(torch.int8)
            own[f"{name}.down"] = (down / down_step[:, None]).round().to(torch.int8)
            own[f"{name}.scale"] = up_step * down_step
        return {name: value.detach().cpu().numpy() for name, value in own.items()}
