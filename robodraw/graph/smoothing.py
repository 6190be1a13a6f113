"""Smoothing splines that stay within a tolerance of their points."""

import numpy as np

from robodraw.drawing import Indices
from robodraw.jit import jit
from robodraw.plane import Complex, Lengths

STIFFNESS = 4.0**4  # evens out wobbles over about four points to each side
PINNED = 1e9
ROUNDS = 6


def smooth(points: Complex, offsets: Indices, tolerances: Lengths) -> Complex:
    """Whittaker's smoother on evenly spaced, packed lines, whose ends stay put.

    Points that the curve misses by more than their tolerance weigh more in the next round.
    """
    tips = np.concatenate([offsets[:-1], offsets[1:] - 1])
    weights = np.ones(len(points))
    weights[tips] = PINNED
    stiffness = np.full(len(points) + 2, STIFFNESS)
    stiffness[[0, -1]] = stiffness[tips + 1] = 0
    curve, factors = np.zeros(len(points) + 4, np.complex128), np.ones((len(points) + 4, 3))
    for _ in range(ROUNDS):
        _solve(points, weights, stiffness, factors, curve)
        misses = np.abs(curve[2:-2] - points) / tolerances
        if misses.max() < 1:
            break
        weights *= np.clip(1.25 * misses, 1, 3) ** 3
    curve[tips + 2] = points[tips]
    return curve[2:-2]


@jit
def _solve(points: Complex, weights: Lengths, stiffness: Lengths, factors: Lengths, curve: Complex) -> None:
    """Solve (W + D' S D) curve = W points, with D the second difference, by banded LDL'.

    `stiffness` has one spare entry at each end; `factors` and `curve` have two.
    """
    for point in range(len(points)):
        row = point + 2
        before, here, after = stiffness[point], stiffness[point + 1], stiffness[point + 2]
        far = before / factors[row - 2, 0]
        near = (-2 * (before + here) - before * factors[row - 1, 1]) / factors[row - 1, 0]
        diagonal = weights[point] + before + 4 * here + after
        factors[row, 0] = diagonal - near * near * factors[row - 1, 0] - far * before
        factors[row, 1], factors[row, 2] = near, far
        curve[row] = weights[point] * points[point] - near * curve[row - 1] - far * curve[row - 2]
    for row in range(len(points) + 1, 1, -1):
        later = factors[row + 1, 1] * curve[row + 1] + factors[row + 2, 2] * curve[row + 2]
        curve[row] = curve[row] * (1 / factors[row, 0]) - later
