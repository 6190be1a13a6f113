"""What the `general` networks see of a target and a canvas, and what the pen covers.

The paper has one canvas size and one line width. Here LineRNN's window and step grow with the width of the
line under the pen, and the pen covers that whole width, so a hairline and a solid area are one problem.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from torch import Tensor

from robodraw.core.drawing import Indices
from robodraw.core.ink import Darkness, Mask
from robodraw.core.jit import jit
from robodraw.planners.parts.components import POINTS, Outline

Depth = NDArray[np.float32]

STEP = 3.0  # the pen's stride in px, at a zoom of 1
PLAIN_DEPTH = 3.0  # half the widest line that is seen at a zoom of 1
MARGIN = 0.45  # px by which the pen covers more than the line's half width
LEAST_RADIUS = 1.3  # px; the half width that a hairline is taken to have
IDLE_STEPS = 6  # how far the pen may go over drawn ink to reach more
END_SIDE, STRIP_WIDTH = 8, 5  # samples across a close-up of a component's end, and of its length
CLOSE_UP = 2 * END_SIDE**2 + POINTS * STRIP_WIDTH
CLOSE_UP_SPACING = 0.45  # line widths


class Target(NamedTuple):
    darkness: Darkness
    depth: Depth  # how far each pixel is from bare paper
    core: Mask  # the ink that counts. A wide line's flanks do not, so that errors go by length, not by area


@dataclass(frozen=True)
class InkedOutline(Outline):
    """Components with the ink around them, whose blots and hooks tell where a person's pen landed."""

    close_ups: NDArray[np.uint8]  # (N, CLOSE_UP); read backwards, it is the close-up of the reverse move

    @classmethod
    def of(cls, outline: Outline, darkness: Darkness, line_width: float) -> "InkedOutline":
        """A square at each component's start, a strip along it and a square at its end, turned with it."""
        places = outline.points @ [1, 1j]  # (N, POINTS)
        steps = np.exp(1j * np.angle(np.gradient(places, axis=1))) * CLOSE_UP_SPACING * line_width
        ticks, strip = (np.arange(count) - (count - 1) / 2 for count in (END_SIDE, STRIP_WIDTH))
        square = (ticks[:, None] + 1j * ticks).ravel()
        along = (places[..., None] + steps[..., None] * 1j * strip).reshape(len(places), -1)
        first, last = (places[:, [end]] + steps[:, [end]] * square for end in (0, -1))
        probes = np.hstack([first, along, last])
        close_ups = map_coordinates(darkness, [probes.imag, probes.real], order=1)
        return cls(**vars(outline), close_ups=(255 * close_ups).round().astype(np.uint8))


def perceive(darkness: Darkness, mask: Mask) -> Target:
    framed = np.pad(mask, 1).view(np.uint8)
    depth = np.ascontiguousarray(cv2.distanceTransform(framed, cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1])
    flank = cv2.dilate(depth, np.ones((3, 3), np.uint8)) - depth > 0.9
    near = cv2.dilate(framed, np.ones((5, 5), np.uint8))[1:-1, 1:-1]  # a pale tone further off is not a line
    return Target(np.ascontiguousarray(darkness * near, np.float32), depth.astype(np.float32), mask & ~flank)


def window_offsets(side: int, device: torch.device) -> Tensor:
    """(side * side, 2): where LineRNN's window samples the picture, from the pen, at a zoom of 1."""
    ticks = torch.arange(side, device=device) - (side - 1) / 2
    return torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1).flatten(0, 1)


def line_view(darkness: Tensor, depth: Tensor, inked: Tensor, zoom: Tensor) -> Tensor:
    """LineRNN's images, (windows, 3, side, side), from samples of (windows, side * side)."""
    side = math.isqrt(darkness.shape[1])
    channels = [darkness, depth / (PLAIN_DEPTH * zoom), darkness * inked]
    return torch.stack(channels, 2).view(-1, side, side, 3).permute(0, 3, 1, 2)


def useful_runs(useful: Mask, stroke_of: Indices) -> list[Indices]:
    """The runs of steps that add ink, each with a step to spare at both ends and within one stroke."""
    steps = np.flatnonzero(useful)
    breaks = (np.diff(steps) > IDLE_STEPS) | (np.diff(stroke_of[steps]) != 0)
    runs = []
    for run in np.split(steps, np.flatnonzero(breaks) + 1) if len(steps) else []:
        around = np.arange(max(run[0] - 1, 0), min(run[-1] + 2, len(useful)))
        runs.append(around[stroke_of[around] == stroke_of[run[0]]])
    return runs


@jit
def sample(image: Depth, x: float, y: float) -> float:
    """Bilinear, with bare paper all round."""
    left, top = math.floor(x), math.floor(y)
    total = 0.0
    for row in range(max(top, 0), min(top + 2, image.shape[0])):
        for column in range(max(left, 0), min(left + 2, image.shape[1])):
            total += image[row, column] * (1 - abs(x - column)) * (1 - abs(y - row))
    return total


@jit
def zoom_at(depth: Depth, x: float, y: float) -> float:
    return max(sample(depth, x, y) / PLAIN_DEPTH, 1.0)


@jit
def swept(depth: Depth, x0: float, y0: float, x1: float, y1: float) -> Indices:
    """Flat indices of the pixels that a move covers; some come more than once."""
    height, width = depth.shape
    pixels = []
    for share in (0.25, 0.5, 0.75, 1.0):
        x, y = x0 + share * (x1 - x0), y0 + share * (y1 - y0)
        radius = max(sample(depth, x, y), LEAST_RADIUS) + MARGIN
        for row in range(max(math.ceil(y - radius), 0), min(math.floor(y + radius) + 1, height)):
            half = math.sqrt(max(radius * radius - (row - y) ** 2, 0.0))
            for column in range(max(math.ceil(x - half), 0), min(math.floor(x + half) + 1, width)):
                pixels.append(row * width + column)
    return np.array(pixels, np.int64)
