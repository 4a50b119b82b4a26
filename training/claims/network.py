"""The verifier in PyTorch: its base model, low-rank changes, and a head."""

import json

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from semuq._models.verifier.pairs import CLASSES, NO_CLAIM, distances

LAYERS, HEAD_WIDTH, EPSILON = 12, 64, 1e-7


def read_base(folder, device):
    weights = load_file(folder / "model.safetensors", device=device)
    base = {name.removeprefix("deberta."): value.float() for name, value in weights.items()}
    labels = json.loads((folder / "config.json").read_text())["label2id"]
    order = [labels[name] for name in ("entailment", "neutral", "contradiction")]
    return base | {"classifier.weight": base["classifier.weight"][order]}


def by_distance(scores):
    """From [..., token, distance] to [..., token, other token], with no gather."""
    length = scores.shape[-2]
    flat = scores.flatten(-2)[..., length - 1 : length - 1 + length * (2 * length - 1)]
    return flat.unflatten(-1, (length, 2 * length - 1))[..., :length]


class Network(torch.nn.Module):
    """The base model, whose last `layers` layers can change. It starts with the base's verdicts."""

    def __init__(self, base, layers, rank):
        super().__init__()
        self.base, self.changes = base, torch.nn.ParameterDict()
        changed = tuple(f"encoder.layer.{layer}." for layer in range(LAYERS - layers, LAYERS))
        for name, value in base.items():
            key = name.replace(".", "/")
            if name.startswith(changed) and value.ndim == 1:
                self.changes[key] = torch.zeros_like(value)
            elif name.startswith(changed):
                outputs, inputs = value.shape
                self.changes[f"{key}/up"] = torch.zeros(outputs, rank)
                self.changes[f"{key}/down"] = torch.randn(rank, inputs) / inputs**0.5
        self.width = base["classifier.weight"].shape[1]
        self.head = torch.nn.Linear(2 * self.width, 2 * CLASSES + 1)
        self.head.weight.data.zero_()
        self.head.weight.data[:NO_CLAIM, self.width :] = 0.4 * base["classifier.weight"]
        self.head.bias.data.zero_()[[NO_CLAIM, -1]] = -2

    def vector(self, name):
        change = self.changes.get(name.replace(".", "/"))
        return self.base[name] if change is None else self.base[name] + change

    def dense(self, value, name):
        result = F.linear(value, self.base[f"{name}.weight"], self.vector(f"{name}.bias"))
        up, down = (
            self.changes.get(f"{name.replace('.', '/')}/weight/{s}") for s in ("up", "down")
        )
        return result if up is None else result + F.linear(F.linear(value, down), up)

    def norm(self, value, name):
        gain, shift = (self.vector(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return F.layer_norm(value, (self.width,), gain, shift, EPSILON)

    def attention(self, hidden, relative, mask, name):
        def heads(value, part):
            projected = self.dense(value, f"{name}.{part}_proj")
            return projected.unflatten(-1, (-1, HEAD_WIDTH)).transpose(-2, -3).contiguous()

        query, key, value = (heads(hidden, part) for part in ("query", "key", "value"))
        scale = (3 * HEAD_WIDTH) ** -0.5
        backwards = relative.flip(0).roll(-1, 0)
        bias = by_distance(query @ (heads(relative, "key").mT * scale))
        bias = bias + by_distance(key @ (heads(backwards, "query").mT * scale)).mT
        bias = (bias + mask.to(bias.dtype)).contiguous()
        mixed = F.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return mixed.transpose(1, 2).flatten(2)

    def forward(self, ids, in_claim):
        """The logits of the classes, and of each token's fault."""
        mask = (ids == 0)[:, None, None] * -1e4
        hidden = self.norm(self.base["embeddings.word_embeddings.weight"][ids], "embeddings")
        relative = self.norm(self.base["encoder.rel_embeddings.weight"], "encoder")
        relative = relative[torch.from_numpy(distances(ids.shape[1])).to(ids.device)]
        for name in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
            mixed = self.attention(hidden, relative, mask, f"{name}.attention.self")
            mixed = self.dense(mixed, f"{name}.attention.output.dense")
            hidden = self.norm(hidden + mixed, f"{name}.attention.output")
            wide = F.gelu(self.dense(hidden, f"{name}.intermediate.dense"))
            hidden = self.norm(hidden + self.dense(wide, f"{name}.output.dense"), f"{name}.output")
        pooled = F.gelu(self.dense(hidden, "pooler.dense"))
        out = self.head(torch.cat([hidden, pooled], dim=-1)).float()
        mean = (out * in_claim[..., None]).sum(1) / in_claim.sum(1, keepdim=True)
        return out[:, 0, :CLASSES] + mean[:, CLASSES:-1], out[..., -1]

    def shipped(self):
        """The head and the changes, matrices as bytes with a scale for each rank."""
        arrays = {f"head.{k}": v.cpu().numpy() for k, v in self.head.state_dict().items()}
        for key, change in self.changes.state_dict().items():
            name, value = key.replace("/", "."), change.cpu().numpy()
            if value.ndim == 1:
                arrays[name] = value.astype(np.float16)
            else:
                step = abs(value).max(axis=int(key.endswith("down")), keepdims=True) / 127 + 1e-12
                arrays[name], arrays[f"{name}.step"] = np.rint(value / step).astype(np.int8), step
        return arrays
