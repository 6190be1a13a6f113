"""Attention between a part's components, and which of two comes first. Both learned planners use them.

Shapes are as in `features`, and D is the width.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from robodraw.planners.parts.features import NEVER, RELATION_FEATURES, Features

HEAD_WIDTH = 32
ORDERINGS = 3  # learned tallies of "this should come first"


def split_heads(values: Tensor) -> Tensor:
    """(B, N, D) to (B, heads, N, HEAD_WIDTH)."""
    return values.view(*values.shape[:2], -1, HEAD_WIDTH).transpose(1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    weights = (queries @ keys.mT / math.sqrt(HEAD_WIDTH) + bias).softmax(3)
    return (weights @ values).transpose(1, 2).flatten(2)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


class AttentionLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), mlp(width, 3 * width, width))

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        queries, keys, values = split_heads(self.project(tokens)).chunk(3, 1)
        tokens = tokens + self.merge(attend(queries, keys, values, bias))
        return tokens + self.mlp(tokens)  # type: ignore[no-any-return]


class Attention(nn.Module):
    """Layers of attention, each biased by how the two components lie to each other."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.relate = mlp(RELATION_FEATURES, 32, layers * self.heads + ORDERINGS)
        self.blocks = nn.ModuleList(AttentionLayer(width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.order = nn.Linear(width, 2 * ORDERINGS * HEAD_WIDTH)

    def in_context(self, tokens: Tensor, features: Features) -> tuple[Tensor, Tensor, Tensor]:
        """The components in context, (B, N, D), and two things that say which of them comes first.

        These are the features' tallies with the learned ones, (B, N, 2N * (TALLIES + ORDERINGS)), and the
        log odds that one component is begun before another, (B, N, N).
        """
        related = self.relate(features.relations).permute(0, 3, 1, 2)  # (B, kinds, N, N)
        orderings, *biases = related.split([ORDERINGS] + [self.heads] * len(self.blocks), 1)
        absent = (~features.present[:, None, None] * NEVER).to(related.dtype)
        for block, bias in zip(self.blocks, biases, strict=True):
            tokens = block(tokens, torch.add(absent, bias, alpha=4))
        tokens = self.norm(tokens)
        earlier, later = split_heads(self.order(tokens)).chunk(2, 1)
        before = earlier @ later.mT * 0.1 + orderings * 2
        before = before - before.mT
        learned = softplus(before).permute(0, 2, 3, 1).repeat_interleave(2, 2)
        return tokens, torch.cat([features.tallies.to(learned.dtype), learned], 3).flatten(2), before[:, 0]
