"""Drawings as the paper's visuomotor sequences (eqs. 1-2), on a canvas that runs from -1 to 1."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from robodraw.core.drawing import Points, distances_along, pack, points_at, resample
from robodraw.core.render import render
from robodraw.planners.visuomotor.model import LineRNN, PicRNN, VisuomotorRNN
from robodraw.planners.visuomotor.regression import (
    CANDIDATES,
    Gated,
    Process,
    RegressionSearch,
    gated_error,
    image_error,
    regress,
    unroll,
)
from robodraw.training.strokes import fit

TOLERANCE = 0.03 * 2  # 3% of the side
PEN_PIXELS = 1.5


def on_canvas(strokes: Sequence[Points]) -> list[Points]:
    return [stroke - 0.5 for stroke in fit(strokes, 2)]


def evenly(stroke: Points, count: int) -> Points:
    return points_at(stroke, np.linspace(0, distances_along(stroke)[-1], count))


def image_of(strokes: Sequence[Points], side: int) -> Tensor:
    """(1, side, side), of darkness."""
    pixels = [(stroke + 1) * side / 2 - 0.5 for stroke in strokes]
    return torch.from_numpy(render(pixels, (side, side), PEN_PIXELS).darkness)[None]


def f1(drawn: Sequence[Points], truth: Sequence[Points], tolerance: float) -> float:
    """Of the shares of each drawing's length that lie near the other."""
    if not drawn or not truth:
        return float(not drawn and not truth)
    ours, theirs = dense(drawn, tolerance / 3), dense(truth, tolerance / 3)
    precision = (KDTree(theirs).query(ours)[0] <= tolerance).mean()
    recall = (KDTree(ours).query(theirs)[0] <= tolerance).mean()
    return float(2 * precision * recall / max(precision + recall, 1e-9))


def dense(strokes: Sequence[Points], step: float) -> Points:
    return pack([resample(stroke, step) for stroke in strokes])[0]


def actions_of(strokes: Sequence[Points], steps: int) -> Tensor:
    """(steps, 3), as in eq. 12. The pen flies to each stroke, and back to the centre, where it stays."""
    rows = [(x, y, index > 0) for stroke in strokes for index, (x, y) in enumerate(stroke)]
    return torch.tensor(np.array(rows + [(0, 0, 0)] * (steps - len(rows)), np.float32))


def strokes_of(actions: Tensor) -> list[Points]:
    rows = actions.cpu().double().numpy()
    return [part[:, :2] for part in np.split(rows, np.flatnonzero(rows[:, 2] < 0.5)) if len(part) > 1]


def frames_of(actions: Tensor, side: int) -> Tensor:
    """The canvas after each action."""
    return torch.stack([image_of(strokes_of(actions[: step + 1]), side) for step in range(len(actions))])


def recall(network: LineRNN | PicRNN, initial: Tensor, steps: int) -> Process:
    """Run from a blank canvas on the network's own predictions (eqs. 5-6)."""
    side = network.config.side
    return unroll(network, initial, Gated.for_training(initial.new_zeros(1, steps, 1, side, side)))


def noisy_initial_values(network: VisuomotorRNN, batch: Tensor, noise: float) -> tuple[Tensor, Tensor]:
    """Learned initial values with noise, and a penalty on their size.

    Both are our addition: they pack the values into the unit ball where regression searches, each in a basin.
    """
    values = network.initial_values()[batch]
    return values + noise * torch.randn_like(values), values.square().mean()


def pen_losses(network: LineRNN, initial: Tensor, actions: Tensor, frames: Tensor) -> dict[str, Tensor]:
    """The terms of eq. 7 for a network that moves the pen, as means over the steps."""
    gated = Gated.for_training(frames)
    process = unroll(network, initial, gated)
    image = image_error(process.images, gated.counted).mean() / actions.shape[1]  # eq. 13
    return {"image": image, **action_losses(network, process.hidden, actions)}


def action_losses(network: LineRNN, hidden: Tensor, actions: Tensor) -> dict[str, Tensor]:
    """Eq. 14."""
    position, down = network.action(hidden)
    return {
        "move": position.negative_log_likelihood(actions[..., :2]).mean(),
        "pen": binary_cross_entropy_with_logits(down, actions[..., 2]),
    }


def adapted(network: LineRNN | PicRNN, gated: Gated, search: RegressionSearch, seed: int) -> Process:
    """The processes under the initial values that regression finds for these images, best first."""
    device = network.head.weight.device
    gated = gated._replace(images=gated.images.to(device))
    error, generator = partial(gated_error, network, gated), torch.Generator().manual_seed(seed)
    candidates = torch.randn(CANDIDATES, network.config.initial, generator=generator).to(device)
    return unroll(network, regress(error, candidates[None], search, generator)[0], gated)
