"""Sub-pixel measurements against the edges of the ink."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.ink import Darkness
from robodraw.core.jit import jit
from robodraw.core.plane import Complex, Lengths, as_points, unit


def distances_to_edge(darkness: Darkness, starts: Complex, directions: Complex, limits: Lengths) -> Lengths:
    """How far the ink goes on from each start along a unit direction, up to a limit.

    The edge is where darkness falls to half that at the start, which also holds for faint hairlines.
    """
    distances = np.empty(len(starts))
    _march(darkness, starts, directions, limits, distances)
    return distances


@jit
def _march(darkness: Darkness, starts: Complex, directions: Complex, limits: Lengths, out: Lengths) -> None:
    height, width = darkness.shape
    for ray in range(len(starts)):
        step = max(0.5, limits[ray] / 24)
        distance = before = level = 0.0
        out[ray] = limits[ray]
        while distance < limits[ray] + step:
            x = min(max(starts[ray].real + distance * directions[ray].real, 0.0), width - 1.001)
            y = min(max(starts[ray].imag + distance * directions[ray].imag, 0.0), height - 1.001)
            column, row = int(x), int(y)
            x, y = x - column, y - row
            upper = darkness[row, column] * (1 - x) + darkness[row, column + 1] * x
            lower = darkness[row + 1, column] * (1 - x) + darkness[row + 1, column + 1] * x
            value = upper * (1 - y) + lower * y
            if distance == 0:
                level = max(value, 0.2) / 2
            if value < level:
                back = step * (level - value) / (before - value) if distance else 0.0
                out[ray] = min(distance - back, limits[ray])
                break
            before = value
            distance += step


def pixels_at(points: Complex, size: tuple[int, int]) -> tuple[Indices, Indices]:
    """The row and column nearest to each point in a picture of `size`."""
    columns, rows = np.clip(np.rint(as_points(points)), 0, np.array(size) - 1).astype(np.int64).T
    return rows, columns


class Chains:
    """Steps along packed chains of points, which stop at a chain's ends or go on round a ring."""

    def __init__(self, offsets: Indices, rings: NDArray[np.bool_]) -> None:
        counts = np.diff(offsets)
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self.first = offsets[self.owner]
        self.last = counts[self.owner] - 1  # counted from `first`, as is `place`
        self.place = np.arange(offsets[-1]) - self.first
        self.ring = rings[self.owner]

    def step(self, by: Indices, among: Indices | slice = slice(None)) -> Indices:
        place, last = self.place[among] + by, self.last[among]
        inside = np.where(
            self.ring[among], place % np.maximum(last, 1), np.minimum(np.maximum(place, 0), last)
        )
        return np.asarray(self.first[among] + inside)


def centred_dots(darkness: Darkness, dots: Complex, radii: Lengths) -> Complex:
    for axis in (1, 1j):
        across, limits = np.full(len(dots), axis, np.complex128), 2 * radii + 3
        ahead, behind = (distances_to_edge(darkness, dots, way, limits) for way in (across, -across))
        dots = dots + across * (ahead - behind) / 2
    return dots


def centred(darkness: Darkness, points: Complex, radii: Lengths, chains: Chains) -> tuple[Complex, Lengths]:
    """Skeleton pixels moved to midway between the line's two edges, and the half width there."""
    span = (2.5 + radii / 2).astype(np.int64)
    across = 1j * unit(points[chains.step(span)] - points[chains.step(-span)])
    limits = 1.4 * radii + 1.5
    left = distances_to_edge(darkness, points, across, limits)
    right = distances_to_edge(darkness, points, -across, limits)
    measured = np.maximum(left, right) < limits  # otherwise the ray ran down another line
    return points + measured * across * (left - right) / 2, np.where(measured, (left + right) / 2, radii)
