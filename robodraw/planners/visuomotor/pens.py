"""LineRNN tries many lines at once, each pen on its own copy of a simulated canvas."""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Darkness, Mask
from robodraw.core.jit import jit
from robodraw.planners.visuomotor.model import LineRNN
from robodraw.planners.visuomotor.observations import (
    IDLE_STEPS,
    PLAIN_DEPTH,
    STEP,
    Depth,
    Target,
    sample,
    swept,
    zoom_at,
)

Floats = NDArray[np.float32]
Trails = NDArray[np.int64]

PENS = 63  # at once: each has a bit of every pixel for its own ink
LONGEST = 1000  # steps; a longer line is drawn in parts, which are joined afterwards
LIFT_BELOW = -2.0  # logit. A doubtful end is worth trying to pass: steps that add no ink are dropped
BARE = 0.2  # darkness below which the pen has left the target


class Line(NamedTuple):
    points: Points
    pixels: Indices  # flat indices of the target's ink that it covers


class Pens:
    def __init__(self, network: LineRNN, target: Target, inked: Mask) -> None:
        """`inked` is the canvas. It is read anew for each line, and never changed here."""
        self.network, self.target, self.inked = network, target, inked
        self.trails = np.zeros(inked.shape, np.int64)

    def look(self, pens: Indices, places: Points) -> Floats:
        """(pens, side, side, 3): the target's darkness and depth, and the canvas, around each pen."""
        views = np.zeros((len(pens), self.network.config.side, self.network.config.side, 3), np.float32)
        _look(self.target.darkness, self.target.depth, self.inked, self.trails, pens, places, views)
        return views

    def draw(self, starts: Points, initials: Tensor) -> list[Line]:
        """A line from near each start."""
        groups = (slice(first, first + PENS) for first in range(0, len(starts), PENS))
        return [line for group in groups for line in self._draw_together(starts[group], initials[group])]

    def _draw_together(self, starts: Points, initials: Tensor) -> list[Line]:
        network, device = self.network, initials.device
        pens, places, idle = np.arange(len(starts)), starts.copy(), np.zeros(len(starts), np.int64)
        paths, lengths = np.zeros((len(starts), LONGEST, 2)), np.zeros(len(starts), np.int64)
        state, moves = network.begin(initials), np.zeros((len(starts), 3), np.float32)
        marks = []
        for step in range(LONGEST):
            views = torch.from_numpy(self.look(pens, places)).to(device).permute(0, 3, 1, 2)
            state = network.advance(network.see(views).features, torch.from_numpy(moves).to(device), state)
            to, down = network.move(state.hidden)
            moves = torch.cat([to.likeliest(), down[:, None]], 1).cpu().numpy()
            going, marked = _move(*self.target, self.inked, self.trails, pens, places, moves, idle, step)
            marks.append(marked)
            if not going.all():
                state = state.rows(torch.from_numpy(going).to(device))
                pens, places, moves, idle = pens[going], places[going], moves[going], idle[going]
            if not len(pens):
                break
            paths[pens, step] = places
            lengths[pens[idle <= 1]] = step + 1  # one idle step is kept, to meet the line that it runs into
        pixels, owners = np.divmod(np.concatenate(marks), PENS)
        self.trails.ravel()[pixels] = 0
        return [Line(paths[pen, :length].copy(), pixels[owners == pen]) for pen, length in enumerate(lengths)]


@jit
def _look(
    darkness: Darkness,
    depth: Depth,
    inked: Mask,
    trails: Trails,
    pens: Indices,
    places: Points,
    views: Floats,
) -> None:
    side, (height, width) = views.shape[1], darkness.shape
    for index in range(len(pens)):
        zoom = zoom_at(depth, places[index, 0], places[index, 1])
        for row in range(side):
            y = places[index, 1] + (row - (side - 1) / 2) * zoom
            for column in range(side):
                x = places[index, 0] + (column - (side - 1) / 2) * zoom
                dark = sample(darkness, x, y)
                if dark > 0:
                    views[index, row, column, 0] = dark
                    views[index, row, column, 1] = sample(depth, x, y) / (PLAIN_DEPTH * zoom)
                    i, j = min(max(round(y), 0), height - 1), min(max(round(x), 0), width - 1)
                    if inked[i, j] or (trails[i, j] >> pens[index]) & 1:
                        views[index, row, column, 2] = dark


@jit
def _move(
    darkness: Darkness,
    depth: Depth,
    core: Mask,
    inked: Mask,
    trails: Trails,
    pens: Indices,
    places: Points,
    moves: Floats,
    idle: Indices,
    step: int,
) -> tuple[Mask, Indices]:
    """Carry out `moves`, which become the next actions. Step 0 is the landing.

    Returns which pens go on, and `pixel * PENS + pen` for the ink that they newly cover.
    """
    going, marked = np.zeros(len(pens), np.bool_), []
    dark, counts, drawn, own = darkness.ravel(), core.ravel(), inked.ravel(), trails.ravel()
    for index in range(len(pens)):
        x0, y0 = places[index, 0], places[index, 1]
        stride = STEP * zoom_at(depth, x0, y0)
        x, y = x0 + moves[index, 0] * stride, y0 + moves[index, 1] * stride
        if step == 0:
            if _near_ink(darkness, x, y):
                x0, y0 = x, y
            x, y = x0, y0
        else:
            on_ink = _near_ink(darkness, x, y) and _near_ink(darkness, (x + x0) / 2, (y + y0) / 2)
            if moves[index, 2] < LIFT_BELOW or idle[index] >= IDLE_STEPS or not on_ink:
                continue
        going[index], places[index, 0], places[index, 1], moves[index, 2] = True, x, y, 1.0
        idle[index] += 1
        for pixel in swept(depth, x0, y0, x, y):
            if dark[pixel] > 0 and not (own[pixel] >> pens[index]) & 1:
                own[pixel] |= 1 << pens[index]
                marked.append(pixel * PENS + pens[index])
                if counts[pixel] and not drawn[pixel]:
                    idle[index] = 0
    return going, np.array(marked, np.int64)


@jit
def _near_ink(darkness: Darkness, x: float, y: float) -> bool:
    if not (math.isfinite(x) and math.isfinite(y)):
        return False
    around = 0.0
    for dx, dy in ((0.5, 0.5), (0.5, -0.5), (-0.5, 0.5), (-0.5, -0.5)):
        around = max(around, sample(darkness, x + dx, y + dy))
    return around >= BARE
