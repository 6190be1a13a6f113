"""Moving between lines and the grid on which shading is worked out. Lengths are in its cells."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points, pack
from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid, follow, sample_all, scatter
from robodraw.vision import filters

PEN = 1.5  # the pen's width
_MOST_CELLS = 4e6  # about A1 for a 0.5 mm pen; a larger sheet is shaded as if for a wider pen
_LEAST_SIDE = 8

Places = NDArray[np.complex128]  # points, as x + iy


class Field(NamedTuple):
    """A direction at each cell, as a vector at twice its angle: opposite directions then agree."""

    cosines: Grid
    sines: Grid

    @classmethod
    def along_edges(cls, tone: Grid, sigma: float) -> "Field":
        """As long as the edge is steep."""
        down, across = np.gradient(blur(tone, sigma))
        slope = np.hypot(across, down) + 1e-6
        return cls((down**2 - across**2) / slope, -2 * across * down / slope)


class Gait(NamedTuple):
    """How a line follows a field; see `follow`."""

    toll: float
    patience: float
    steer: float
    sharpest: float


def blur(grid: Grid, sigma: float) -> Grid:
    if sigma <= 8:
        return filters.blur(grid, sigma, reach=3)  # the usual 4 adds 0.3% of the weight
    small = filters.thumbnail(grid, max(round(max(grid.shape) * 3 / sigma), 1))
    return filters.resize(filters.blur(small, 3), grid.shape)


def mean_within(grid: Grid, area: Mask, sigma: float) -> Grid:
    """Blurred as if there were nothing but `area`."""
    weight = area.astype(np.float32)
    return blur(grid * weight, sigma) / (blur(weight, sigma) + np.float32(0.01))


def cells_a_pixel(tone: Grid, pen_width: float) -> float:
    return min(PEN / pen_width, math.sqrt(_MOST_CELLS / tone.size))


def scaled(grid: Grid, scale: float) -> Grid:
    return filters.resize(grid, tuple(max(round(side * scale), _LEAST_SIDE) for side in grid.shape))


def rescaled(strokes: list[Points], source: Grid, target: Grid) -> list[Points]:
    stretch = np.divide(target.shape, source.shape)[::-1]
    return [(stroke + 0.5) * stretch - 0.5 for stroke in strokes]


def ink_of(strokes: list[Points], shape: tuple[int, ...]) -> Grid:
    """The share of each cell that is inked, with overlaps counted twice."""
    points, offsets = pack(strokes)
    return ink_between(points, links(offsets), shape)


def ink_between(points: Points, linked: NDArray[np.float64], shape: tuple[int, ...]) -> Grid:
    grid = np.zeros(shape, np.float32)
    amounts = np.hypot(*np.diff(points, axis=0).T) * linked * PEN
    scatter(grid, (points[1:] + points[:-1]) / 2, amounts)
    return grid


def links(offsets: NDArray[np.int64]) -> NDArray[np.float64]:
    """For packed strokes: 1 from a point to the next of its stroke, 0 from one stroke to another."""
    linked = np.ones(max(offsets[-1] - 1, 0))
    linked[offsets[1:-1] - 1] = 0
    return linked


def as_points(places: Places) -> Points:
    return np.stack([places.real, places.imag], -1).reshape(-1, 2)


def at(grid: Grid, points: Points) -> NDArray[np.float64]:
    return sample_all(grid, np.ascontiguousarray(points))


def lines_through_peaks(need: Grid, field: Field, gait: Gait, least: float) -> Iterator[tuple[Points, float]]:
    """The best line through each peak of `need`, highest first, with its reward.

    The caller lowers `need` under the lines it keeps, and so steers the later ones away.
    """
    rows, columns = np.nonzero((need > least) & (need >= filters.dilate(need, filters.square(3))))
    order = np.argsort(-need[rows, columns], kind="stable")
    for x, y in zip(columns[order].tolist(), rows[order].tolist(), strict=True):
        if need[y, x] > least:
            heading = math.atan2(field.sines[y, x], field.cosines[y, x]) / 2
            ahead, reward = follow(need, *field, float(x), float(y), heading, *gait)
            behind, more = follow(need, *field, float(x), float(y), heading + math.pi, *gait)
            yield np.concatenate([behind[::-1], [(x, y)], ahead]), reward + more
