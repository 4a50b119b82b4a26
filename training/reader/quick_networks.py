"""The two small networks: one reads texts, and one compares them."""

import torch
from torch import nn
from torch.nn import functional as F

from semuq._models.reader.comparing import IN_FOCUS, LIKENESSES, POWERS
from semuq._models.reader.labels import KINDS, NO, STANCES, YES
from semuq._models.reader.skimming import ASKS, FARTHEST, OVERVIEW, REACHES
from semuq._models.reader.words import KEY, PIECES, SHAPE, SHAPES

TABLE_WIDTH = 384
_BUCKETS, _BUCKET_WIDTH = 32768, 16
GATES = len(POWERS)


class Skim(nn.Module):
    """Dilated convolutions over the words of many texts, laid end to end."""

    def __init__(self, width):
        super().__init__()
        self.projection = nn.Parameter(torch.randn(TABLE_WIDTH, width) * 0.5)
        self.shapes = nn.Embedding(2 * SHAPES, width)
        self.buckets = nn.Embedding(_BUCKETS, _BUCKET_WIDTH)
        self.widen = nn.Linear(_BUCKET_WIDTH, width, bias=False)
        self.distances = nn.Parameter(torch.zeros(2, 18, width))
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in REACHES)
        self.attention = nn.ModuleList(nn.Linear(width, 2, bias=False) for _ in range(3))
        self.gate = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU())
        self.scale, self.shift = nn.Linear(width, width), nn.Linear(width, width)
        self.overview = nn.Linear(2 * width, width)
        self.word_head = nn.Linear(width, GATES + 1)
        self.text_head = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, STANCES + KINDS)
        )
        nn.init.normal_(self.shapes.weight, std=0.3)
        nn.init.normal_(self.buckets.weight, std=0.02)
        steps = (2 * torch.log2(torch.arange(FARTHEST + 1) + 1.0)).long()
        self.register_buffer("steps", steps, persistent=False)
        sides = torch.tensor([[-reach, 0, reach] for reach in REACHES])[..., None]
        self.register_buffer("sides", sides, persistent=False)

    def forward(self, table, words, echoes, owners, bounds, questions):
        """`questions` says which text each text replies to."""
        at = torch.arange(words.shape[0], device=words.device)
        first, last = bounds[owners], bounds[owners + 1] - 1
        near = torch.minimum(torch.maximum(at + self.sides, first), last).transpose(1, 2)
        texts = torch.arange(bounds.shape[0] - 1, device=words.device)
        outside = (texts[:, None, None] != owners) * -1e4

        x = self._meanings(table, words) + self.shapes(words[:, SHAPE] + SHAPES * echoes)
        for distances, distance in zip(self.distances, (at - first, last - at), strict=True):
            x = x + F.embedding(distance.clamp(max=FARTHEST), distances[self.steps])
        for layer, convolution in enumerate(self.convolutions):
            if layer == ASKS:
                asked = self.gate(self._pooled(0, x, outside))[questions]
                x = x * F.embedding(owners, 1 + self.scale(asked))
                x = x + F.embedding(owners, self.shift(asked))
            if layer == OVERVIEW:
                x = x + F.embedding(owners, self.overview(self._pooled(1, x, outside)))
            around = F.embedding(near[layer], x).flatten(1)
            x = x + F.relu(convolution(around))
        x = self.norm(x)
        pooled = self._pooled(2, x, outside)
        stance, kind = self.text_head(torch.cat([pooled, asked], 1)).split([STANCES, KINDS], 1)
        gates, focus = self.word_head(x).split([GATES, 1], 1)
        return torch.sigmoid(gates), focus.squeeze(1), stance, kind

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
    """Judges every two texts by how much of each, weighed in several ways, the other one has.

    A word's weights are its gates times powers of its focus, from the square down to none. The
    other text may have it in any of the `LIKENESSES`, in its own focus or anywhere. The table is
    seen only through a cosine, so another can take its place.
    """

    def __init__(self, hidden=32):
        super().__init__()
        self.side = nn.Linear(4 * LIKENESSES * GATES, hidden)
        self.both = nn.Linear(2 * hidden + 4, hidden)
        self.verdict = nn.Sequential(nn.ReLU(), nn.Linear(hidden, 16), nn.ReLU(), nn.Linear(16, 1))
        forms = torch.zeros(3, STANCES, STANCES)  # the same stance, opposite ones, one alone
        forms[0, YES, YES] = forms[0, NO, NO] = forms[1, YES, NO] = forms[1, NO, YES] = 6
        forms[2, 0, 1:] = forms[2, 1:, 0] = 2
        self.register_buffer("forms", forms)
        self.register_buffer("powers", torch.tensor(POWERS), persistent=False)

    def forward(self, table, words, slots, sides, focus, gates, stance):
        """The logit that each pair agrees. Inputs are [pair, word, ...], padded with no focus."""
        mask = (torch.arange(2, device=focus.device)[:, None] == sides[:, None]).float()
        focused = mask * focus[:, None]
        focus = (focused / focused.amax(2, keepdim=True)).sum(1)[..., None]
        spread = mask[:, :, None] * (gates * focus.clamp(min=1e-6) ** self.powers).mT[:, None]
        cells = (slots * 2 + sides[..., None]).flatten()
        bag = focus.new_zeros(slots.numel() * 2).scatter_add(
            0, cells, focus.expand_as(slots).flatten()
        )
        found = F.embedding(slots, bag.reshape(-1, 2)).flatten(2)
        found = torch.cat([found.clamp(max=1), found.detach().sign()], 2)
        had, total = spread @ found[:, None], spread.sum(3, keepdim=True) + 1e-3
        x = torch.cat([had / total, torch.tanh(total - had)], 3).reshape(len(had), 2, -1, 2)
        one, other = F.relu(self.side(x[:, 0, :, 1])), F.relu(self.side(x[:, 1, :, 0]))
        stances = torch.einsum("pa,fab,pb->pf", stance[:, 0], self.forms, stance[:, 1])
        cosine = self._cosine(table, words, focus[..., 0], spread[:, :, 1])
        x = torch.cat([one + other, torch.minimum(one, other), stances, 3 * cosine[:, None]], 1)
        return self.verdict(self.both(x))[:, 0]

    @staticmethod
    def _cosine(table, words, focus, weights):
        """Of the sums of the two texts' words in focus, of which the first 24 are enough."""
        top, chosen = focus.topk(min(24, focus.shape[1]))
        pieces = words[torch.arange(len(words))[:, None], chosen, :PIECES]
        weights = weights.gather(2, chosen[:, None].expand(-1, 2, -1)) * (top > IN_FOCUS)[:, None]
        sums = weights @ F.embedding(pieces, table).sum(2)
        sums = sums / ((sums * sums).sum(2, keepdim=True) + 1e-2).sqrt()
        return (sums[:, 0] * sums[:, 1]).sum(1)
