"""How far apart two pen paths are, taken in order."""

import math

import numpy as np

from robodraw.drawing import Points
from robodraw.jit import jit

TOLERANCE = 0.12  # of a glyph's longer side (a tenth of its picture): paths this close are the same order


@jit
def warp(first: Points, second: Points) -> tuple[float, float]:
    """The worst (discrete Frechet) and the mean (dynamic time warping) distance."""
    worst, total = np.full(len(second), np.inf), np.full(len(second), np.inf)
    for row in range(len(first)):
        worst_corner = total_corner = np.inf if row else 0.0
        worst_left = total_left = np.inf
        for column in range(len(second)):
            x, y = first[row, 0] - second[column, 0], first[row, 1] - second[column, 1]
            gap = math.sqrt(x * x + y * y)
            worst_left = max(gap, min(worst_corner, worst_left, worst[column]))
            total_left = gap + min(total_corner, total_left, total[column])
            worst_corner, total_corner = worst[column], total[column]
            worst[column], total[column] = worst_left, total_left
    return worst[-1], total[-1] / max(len(first), len(second))
