"""Pieces of both planners' losses."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def binary_loss(logits: Tensor, truth: Tensor, counted: Tensor) -> Tensor:
    """The mean cross-entropy where `counted` is true."""
    losses = binary_cross_entropy_with_logits(logits.float(), truth.float(), reduction="none")
    return (losses * counted).sum() / counted.sum().clamp(min=1)


def precedence_loss(precedence: Tensor, wanted: Tensor, undrawn: Tensor) -> Tensor:
    """Of the log odds that one component is begun before another, given the `undrawn` at each step."""
    turn = undrawn.float().sum(1)  # the step that first draws each component
    pairs = wanted[:, :, None] & wanted[:, None] & (turn[:, :, None] != turn[:, None])
    return binary_loss(precedence, turn[:, :, None] < turn[:, None], pairs)
