"""The two small networks. They are shipped as the ONNX graphs that these classes trace to."""

import torch
from torch import nn
from torch.nn import functional as F

from semuq._models.reader.labels import KINDS, NO, STANCES, YES
from semuq._models.reader.words import KEY, LOOKS, NUMBER, PIECES, SHAPE, SHAPES, SKELETON, STEM

TABLE_WIDTH = 384
STATE = 24
REACHES = (1, 2, 1, 4, 8)  # how far to each side each convolution looks
_BUCKETS, _BUCKET_WIDTH = 4096, 16
_FARTHEST = 255


class Skim(nn.Module):
    """Dilated convolutions over the words of many texts, laid end to end."""

    def __init__(self, width):
        super().__init__()
        self.projection = nn.Parameter(torch.randn(TABLE_WIDTH, width) * 0.5)
        self.shapes = nn.Embedding(2 * SHAPES, width)
        self.bare_shapes = nn.Embedding(SHAPES, STATE)
        self.buckets = nn.Embedding(_BUCKETS, _BUCKET_WIDTH)
        self.widen = nn.Linear(_BUCKET_WIDTH, width, bias=False)
        self.distances = nn.Parameter(torch.zeros(2, 18, width))
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in REACHES)
        self.attention = nn.ModuleList(nn.Linear(width, 2, bias=False) for _ in range(3))
        self.gate = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU())
        self.scale, self.shift = nn.Linear(width, width), nn.Linear(width, width)
        self.overview = nn.Linear(2 * width, width)
        self.word_head = nn.Linear(width, STATE + 1)
        self.text_head = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, STANCES + KINDS)
        )
        nn.init.normal_(self.shapes.weight, std=0.3)
        nn.init.normal_(self.bare_shapes.weight, std=0.3)
        nn.init.normal_(self.buckets.weight, std=0.02)
        steps = (2 * torch.log2(torch.arange(_FARTHEST + 1) + 1.0)).long()
        self.register_buffer("steps", steps, persistent=False)
        sides = torch.tensor([[-reach, 0, reach] for reach in REACHES])[..., None]
        self.register_buffer("sides", sides, persistent=False)

    def forward(self, table, words, echoes, owners, bounds, questions=None):
        """`questions` says which text each text replies to; without it, all reply to the first."""
        at = torch.arange(words.shape[0], device=words.device)
        first, last = bounds[owners], bounds[owners + 1] - 1
        near = torch.minimum(torch.maximum(at + self.sides, first), last).transpose(1, 2)
        texts = torch.arange(bounds.shape[0] - 1, device=words.device)
        outside = (texts[:, None, None] != owners) * -1e4

        x = self._meanings(table, words) + self.shapes(words[:, SHAPE] + SHAPES * echoes)
        for distances, distance in zip(self.distances, (at - first, last - at), strict=True):
            x = x + F.embedding(distance.clamp(max=_FARTHEST), distances[self.steps])
        for layer, convolution in enumerate(self.convolutions):
            if layer == 2:
                asked = self.gate(self._pooled(0, x, outside))
                if questions is None:
                    asked = asked[:1]
                    x = x * (1 + self.scale(asked)) + self.shift(asked)
                else:
                    asked = asked[questions]
                    x = x * F.embedding(owners, 1 + self.scale(asked))
                    x = x + F.embedding(owners, self.shift(asked))
            if layer == 4:
                x = x + F.embedding(owners, self.overview(self._pooled(1, x, outside)))
            around = F.embedding(near[layer], x).flatten(1)
            x = x + F.relu(convolution(around))
        x = self.norm(x)
        pooled = self._pooled(2, x, outside)
        asked = asked.expand(pooled.shape[0], -1)
        stance, kind = self.text_head(torch.cat([pooled, asked], 1)).split([STANCES, KINDS], 1)
        states, focus = self.word_head(x).split([STATE, 1], 1)
        return states, focus.squeeze(1), stance, kind

    def bare(self, table, words):
        """The states of words that are not read in context, as `QuickReader.bare` makes them."""
        return F.embedding(words[:, 0], table)[:, :STATE] + self.bare_shapes(words[:, SHAPE])

    def _meanings(self, table, words):
        """In training some are hidden, so that a word unknown to the network does no harm."""
        pieces = F.embedding(words[:, :PIECES], table).sum(1)
        own = self.widen(self.buckets(words[:, KEY] % _BUCKETS))
        if self.training:
            chance = torch.rand(len(words), 2, device=words.device)
            return (pieces + own * (chance[:, :1] > 0.3)) * (chance[:, 1:] > 0.04)
        return pieces + own

    def _pooled(self, index, x, outside):
        return (torch.softmax(self.attention[index](x).T + outside, -1) @ x).flatten(1)


class Compare(nn.Module):
    """Aligns the strongest words of every two texts in a group, and judges what is left over.

    Inputs are [groups, texts, words, ...]. It sees the table only through cosines, so that another
    table can take its place.
    """

    def __init__(self, hidden=24):
        super().__init__()
        self.sizes = [8, 8, 8, 8, 1, 1, hidden]
        self.own = nn.Sequential(
            nn.Linear(STATE + 1, 48), nn.ReLU(), nn.Linear(48, sum(self.sizes))
        )
        self.alike, self.alike_out = nn.Linear(5, 6), nn.Linear(6, 1)
        self.found = nn.Linear(5, hidden)
        self.word = nn.Linear(hidden, hidden)
        self.side = nn.Linear(3 * hidden, 48)
        self.stances = nn.Linear(3, 48)
        self.verdict = nn.Sequential(nn.ReLU(), nn.Linear(48, 32), nn.ReLU(), nn.Linear(32, 1))
        with torch.no_grad():  # start from "a high cosine or one stem is a match"
            self.alike.weight[0], self.alike.bias[0] = torch.tensor([3.0, 1, 0.5, 0, 0]), 0
            self.alike_out.weight[0, 0], self.alike_out.bias[0] = 3, -5
        forms = torch.zeros(3, STANCES, STANCES)  # the same stance, opposite ones, one alone
        forms[0, YES, YES] = forms[0, NO, NO] = forms[1, YES, NO] = forms[1, NO, YES] = 3
        forms[2, 0, 1:] = forms[2, 1:, 0] = 1
        self.register_buffer("forms", forms, persistent=False)

    def forward(self, table, words, states, focus, stance):
        groups, texts, kept = focus.shape
        words, states = words.flatten(1, 2), states.flatten(1, 2)
        share = (focus / focus.amax(2, keepdim=True)).flatten(1)[..., None]
        real = (share > 0).float()
        own = self.own(torch.cat([states, share], 2)).split(self.sizes, 2)
        *_, place, other_place, _, weight, hidden = own
        alike = self._alike(table, words, own) * (real * real.transpose(-1, -2))
        placed = torch.sigmoid(_both_ways(place, other_place))

        def best(pairs):  # [groups, other text, word]
            return pairs.reshape(groups, texts, kept, -1).amax(2)

        def by_text(values):
            return values.reshape(groups, texts, texts, kept)

        matched = by_text(best(alike))
        # For each pair of words, what the first word's text has that the second word's text lacks.
        spare = (1 - matched).permute(0, 2, 3, 1) * share.reshape(groups, texts, kept, 1)
        rivals = (placed.reshape(groups, texts, kept, texts, kept) * spare[..., None]).amax(2)
        found = [matched, by_text(best(alike * share)), by_text(best(alike * placed)), rivals]
        found.append(self._moved(alike, matched))
        x = self.found(torch.stack(found, -1)) + hidden.reshape(groups, 1, texts, kept, -1)
        x = F.relu(self.word(F.relu(x)))

        weights = torch.cat([share, torch.sigmoid(weight) * real], 2).reshape(
            groups, 1, texts, kept, 2
        )
        means = (weights / (weights.sum(3, keepdim=True) + 1e-6)).transpose(-1, -2) @ x
        peaks = (x * weights.mean(4, keepdim=True)).amax(3)
        side = F.relu(self.side(torch.cat([means.flatten(3), peaks], 3)))
        stances = (stance[:, None] @ self.forms @ stance[:, None].transpose(-1, -2)).permute(
            0, 2, 3, 1
        )
        return self.verdict(side + side.transpose(1, 2) + self.stances(stances))[..., 0], matched

    def _alike(self, table, words, own):
        """From 0 to 1 for every two words. Two numbers are alike only if they are equal."""
        use, other_use, _, _, strictness, *_ = own
        vectors = F.embedding(words[..., :PIECES], table).sum(2)
        vectors = vectors / ((vectors * vectors).sum(2, keepdim=True) + 1e-9).sqrt()
        key, stem, skeleton = (
            (words[..., column, None] == words[:, None, :, column]).float()
            for column in (KEY, STEM, SKELETON)
        )
        signs = [vectors @ vectors.transpose(-1, -2), stem, skeleton, _both_ways(use, other_use)]
        x = torch.stack([*signs, strictness + strictness.transpose(-1, -2)], 1).flatten(2)
        x = F.relu(self.alike.weight @ x + self.alike.bias[:, None])
        near = torch.sigmoid(self.alike_out.weight @ x + self.alike_out.bias).reshape(key.shape)
        number = (words[..., SHAPE, None] % LOOKS == NUMBER).float()
        return torch.maximum(key, near * (1 - number * number.transpose(-1, -2)))

    @staticmethod
    def _moved(alike, matched):
        """How far a word's place among the shared words differs between the two texts."""
        groups, texts, _, kept = matched.shape
        rank = matched.cumsum(3)
        alike = alike.reshape(groups, texts, kept, texts, kept)
        gaps = (rank.permute(0, 2, 3, 1)[..., None] - rank[:, :, None]).abs()
        return matched - (alike / (1 + gaps)).amax(2)


def _both_ways(one, other):
    """A symmetric score for every two words, which need not favour a word with itself."""
    return torch.cat([one, other], 2) @ torch.cat([other, one], 2).transpose(-1, -2)
