"""The Muon optimiser (Jordan et al. 2024), with its steps sized as AdamW's are (Liu et al. 2025).

torch's own always works in bfloat16. A processor that has to emulate that spends longer on it than on the
network.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from robodraw.core.networks import has_bfloat16

MOMENTUM = 0.95
QUINTIC = 3.4445, -4.7750, 2.0315  # the paper's, which brings singular values near to 1 in few rounds
ROUNDS = 5
ADAM_STEP = 0.2  # the root mean square of AdamW's usual update
TINY = 1e-7


class Muon(torch.optim.Optimizer):
    """For matrices, all on one device. The caller sets each group's `lr`."""

    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        precision = torch.bfloat16 if has_bfloat16(group["params"][0].device) else torch.float32
        for matrix in group["params"]:
            state = self.state[matrix]
            if not state:
                state["momentum_buffer"] = torch.zeros_like(matrix)
            momentum = state["momentum_buffer"].lerp_(matrix.grad, 1 - MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(momentum, MOMENTUM).to(precision))  # Nesterov's
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(update, alpha=-group["lr"] * ADAM_STEP * math.sqrt(max(matrix.shape)))


def _orthogonalised(matrix: Tensor) -> Tensor:
    """By the Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = QUINTIC
    matrix = matrix / matrix.norm().clamp(min=TINY)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix
