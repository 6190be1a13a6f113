"""Smoothing splines that stay within a tolerance of their points."""

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.jit import jit
from robodraw.core.plane import Complex, Lengths, tips_of

PINNED = 1e9


def smooth(
    points: Complex,
    offsets: Indices,
    tolerances: Lengths,
    spread: Lengths | float,
    pull: Lengths | float = 0,
    rounds: int = 6,
) -> Complex:
    """Whittaker's smoother on evenly spaced, packed lines, whose ends stay put.

    Stiffness evens out about `spread` points to each side, and tension shortens bends about `pull` points
    long. Points that the curve misses by more than their tolerance weigh more in the next round.
    """
    tips = tips_of(offsets)
    weights = np.ones(len(points))
    weights[tips] = PINNED
    stiffness, tension = np.zeros(len(points) + 2), np.zeros(len(points) + 1)
    stiffness[1:-1], tension[:-1] = np.square(np.square(spread)), np.square(pull)
    stiffness[tips + 1] = tension[offsets] = 0
    curve, factors = np.zeros(len(points) + 4, np.complex128), np.ones((len(points) + 4, 3))
    for _ in range(rounds):
        _solve(points, weights, stiffness, tension, factors, curve)
        shifts = curve[2:-2] - points
        misses = np.abs(shifts) / tolerances
        if misses.max() < 1:
            break
        weights *= np.clip(1.05 * misses, 1, 3) ** 3
    shifts[tips] = 0
    return points + shifts / np.maximum(misses, 1)


@jit
def _solve(
    points: Complex, weights: Lengths, stiffness: Lengths, tension: Lengths, factors: Lengths, curve: Complex
) -> None:
    """Solve (W + D1' T D1 + D2' S D2) curve = W points, with Dn the nth difference, by banded LDL'.

    `tension` is of the step before each point. `stiffness` has a spare entry at each end; `factors` and
    `curve` have two.
    """
    for point in range(len(points)):
        row = point + 2
        before, here, after = stiffness[point], stiffness[point + 1], stiffness[point + 2]
        far = before / factors[row - 2, 0]
        near = (-tension[point] - 2 * (before + here) - before * factors[row - 1, 1]) / factors[row - 1, 0]
        diagonal = weights[point] + tension[point] + tension[point + 1] + before + 4 * here + after
        factors[row, 0] = diagonal - near * near * factors[row - 1, 0] - far * before
        factors[row, 1], factors[row, 2] = near, far
        curve[row] = weights[point] * points[point] - near * curve[row - 1] - far * curve[row - 2]
    for row in range(len(points) + 1, 1, -1):
        later = factors[row + 1, 1] * curve[row + 1] + factors[row + 2, 2] * curve[row + 2]
        curve[row] = curve[row] * (1 / factors[row, 0]) - later
