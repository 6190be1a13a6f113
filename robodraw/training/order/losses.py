"""Pieces of both planners' losses."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def binary_loss(logits: Tensor, truth: Tensor, counted: Tensor) -> Tensor:
    """The mean cross-entropy where `counted` is true."""
    losses = binary_cross_entropy_with_logits(logits.float(), truth.float(), reduction="none")
    return (losses * counted).sum() / counted.sum().clamp(min=1)


def mean_terms(batches: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([terms[name] for terms in batches]).mean() for name in batches[0]}
