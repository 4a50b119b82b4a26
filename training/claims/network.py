"""The verifier in PyTorch: the first layers of its base model, low-rank changes, and a head."""

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from semuq._models.verifier.pairs import CLASSES, distances

HEADS, WIDTH, EPSILON = 6, 384, 1e-7


def read_base(folder, device):
    weights = load_file(folder / "model.safetensors", device=device)
    return {name.removeprefix("deberta."): value.float() for name, value in weights.items()}


def by_distance(scores):
    """From [..., token, distance] to [..., token, other token], with no gather."""
    length = scores.shape[-2]
    flat = scores.flatten(-2)[..., length - 1 : length - 1 + length * (2 * length - 1)]
    return flat.unflatten(-1, (length, 2 * length - 1))[..., :length]


class Network(torch.nn.Module):
    """With rank 0 it is the base model. It has a head after each of the layers in `exits`."""

    def __init__(self, base, exits, rank):
        super().__init__()
        self.base, self.exits = base, exits
        self.changes = torch.nn.ParameterDict()
        layers = tuple(f"encoder.layer.{layer}." for layer in range(max(exits)))
        for name, value in base.items():
            key = name.replace(".", "/")
            if rank and name.startswith(layers) and value.ndim == 1:
                self.changes[key] = torch.zeros_like(value)
            elif rank and name.startswith(layers):
                self.changes[f"{key}/up"] = torch.zeros(len(value), rank)
                self.changes[f"{key}/down"] = (
                    torch.randn(rank, value.shape[1]) / value.shape[1] ** 0.5
                )
        self.heads = torch.nn.ModuleList(torch.nn.Linear(WIDTH, 2 * CLASSES + 1) for _ in exits)

    def weight(self, name):
        key, value = name.replace(".", "/"), self.base[name]
        if f"{key}/up" in self.changes:
            return value + self.changes[f"{key}/up"] @ self.changes[f"{key}/down"]
        return value + self.changes[key] if key in self.changes else value

    def pair(self, name):
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def norm(self, value, name):
        return F.layer_norm(value, (WIDTH,), *self.pair(f"{name}.LayerNorm"), EPSILON)

    def attention(self, hidden, relative, mask, name):
        def heads(value, weights):
            return F.linear(value, *weights).unflatten(-1, (HEADS, -1)).transpose(-2, -3)

        to_query, to_key, to_value = (
            self.pair(f"{name}.{p}_proj") for p in ("query", "key", "value")
        )
        query, key, value = (heads(hidden, part) for part in (to_query, to_key, to_value))
        scale = (3 * WIDTH / HEADS) ** -0.5
        backwards = relative.flip(0).roll(-1, 0)
        bias = by_distance(query @ (heads(relative, to_key).mT * scale))
        bias = bias + by_distance(key @ (heads(backwards, to_query).mT * scale)).mT
        bias = (bias + mask.to(bias.dtype)).contiguous()
        mixed = F.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return mixed.transpose(1, 2).flatten(2)

    def states(self, ids):
        mask = (ids == 0)[:, None, None] * -1e4
        hidden = self.norm(self.base["embeddings.word_embeddings.weight"][ids], "embeddings")
        relative = self.norm(self.base["encoder.rel_embeddings.weight"], "encoder")
        relative = relative[torch.from_numpy(distances(ids.shape[1])).to(ids.device)]
        for layer in range(max(self.exits)):
            name = f"encoder.layer.{layer}"
            mixed = self.attention(hidden, relative, mask, f"{name}.attention.self")
            mixed = F.linear(mixed, *self.pair(f"{name}.attention.output.dense"))
            hidden = self.norm(hidden + mixed, f"{name}.attention.output")
            wide = F.gelu(F.linear(hidden, *self.pair(f"{name}.intermediate.dense")))
            wide = F.linear(wide, *self.pair(f"{name}.output.dense"))
            hidden = self.norm(hidden + wide, f"{name}.output")
            if layer + 1 in self.exits:
                yield hidden

    def forward(self, ids, in_claim):
        """For each exit, the logits of the classes and of each token's fault."""
        results = []
        for head, hidden in zip(self.heads, self.states(ids), strict=True):
            out = head(hidden).float()
            mean = (out * in_claim[..., None]).sum(1) / in_claim.sum(1, keepdim=True)
            results.append((out[:, 0, :CLASSES] + mean[:, CLASSES:-1], out[..., -1]))
        return results

    def inference(self, ids):
        """The base model's own probabilities of entailment, neither, and contradiction."""
        *_, hidden = self.states(ids)
        pooled = F.gelu(F.linear(hidden[:, 0], *self.pair("pooler.dense")))
        return F.linear(pooled, *self.pair("classifier")).float().softmax(-1)[:, [1, 2, 0]]

    def shipped(self):
        """The changes up to the first exit, matrices as bytes with a scale for each rank."""
        layers = tuple(f"encoder/layer/{layer}/" for layer in range(self.exits[0]))
        arrays = {f"head.{k}": v.cpu().numpy() for k, v in self.heads[0].state_dict().items()}
        for key, value in self.changes.state_dict().items():
            name, value = key.replace("/", "."), value.cpu().numpy()
            if key.startswith(layers) and value.ndim == 1:
                arrays[name] = value.astype(np.float16)
            elif key.startswith(layers):
                step = abs(value).max(axis=int(key.endswith("down")), keepdims=True) / 127 + 1e-12
                arrays[name], arrays[f"{name}.step"] = np.rint(value / step).astype(np.int8), step
        return arrays
