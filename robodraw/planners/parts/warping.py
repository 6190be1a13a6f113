"""How far apart two pen paths are, taken in order."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.jit import jit

TOLERANCE = 0.12  # of a glyph's longer side (a tenth of its picture): paths this close are the same order


def warp(first: Points, second: Points) -> tuple[float, float]:
    """The worst (discrete Frechet) and the mean (dynamic time warping) distance."""
    rows = np.full((2, len(second)), np.inf)
    _warp(first, second, rows[0], rows[1])
    return rows[0, -1], rows[1, -1] / max(len(first), len(second))


def gaps_between(paths: Sequence[Points]) -> NDArray[np.float64]:
    """(2, paths, paths): the worst and the mean distance of each pair."""
    gaps = np.zeros((2, len(paths), len(paths)))
    for first, second in combinations(range(len(paths)), 2):
        gaps[:, first, second] = gaps[:, second, first] = warp(paths[first], paths[second])
    return gaps


def alike(worst: NDArray[np.float64]) -> NDArray[np.float64]:
    """From 1 to 0, as the worst distance of two paths, as a share of their side, passes `TOLERANCE`."""
    return 1 / (1 + (worst / TOLERANCE) ** 4)


@jit
def _warp(first: Points, second: Points, worst: NDArray[np.float64], total: NDArray[np.float64]) -> None:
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
