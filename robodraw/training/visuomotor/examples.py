"""A person's drawing as an example for preset `general`'s LineRNN: a target, and a shaky pen that copies it.

One map says at which step each pixel was first inked, so the canvas of any step is a comparison.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, distances_along, pack, resample
from robodraw.core.ink import Darkness, Mask
from robodraw.core.jit import jit
from robodraw.planners.visuomotor.observations import (
    STEP,
    Depth,
    Target,
    perceive,
    swept,
    useful_runs,
    zoom_at,
)
from robodraw.training.strokes import fit

SIDE = 256
NEVER = 30_000  # the step of a pixel that stays bare, and so the most steps in an example
SPACING = 0.5  # px between the points of a stroke


class PenSteps(NamedTuple):
    """A row for each step of LineRNN. A line is a landing, then strides, then a lift."""

    pen: Points
    zoom: NDArray[np.float64]
    time: Indices  # the canvas holds what was inked up to this step
    goal: Points  # where the pen should go
    landing: Mask
    lifting: Mask
    heading: Points  # of the row's line at its start: LineRNN's initial value


class LineExample(NamedTuple):
    target: Target
    inked_at: NDArray[np.int16]
    moves: PenSteps


def make_example(strokes: list[Points], rng: np.random.Generator) -> LineExample:
    """The strokes are turned, shuffled and reversed: a rehearsal meets lines in any order."""
    radius = _pen_radius(rng)
    lines = [resample(stroke, SPACING) for stroke in _placed(strokes, radius, rng)]
    points, offsets = pack(lines)
    darkness = np.zeros((SIDE, SIDE), np.float32)
    _print(darkness, points, np.concatenate([_radii(line, radius, rng) for line in lines]))
    _degrade(darkness, rng)
    target = perceive(darkness, darkness >= 0.5)
    shake = rng.normal(size=points.shape) * np.where(rng.random((len(points), 1)) < 0.15, 0.8, 0.25)
    inked_at = np.full((SIDE, SIDE), NEVER, np.int16)
    visited, pen, zoom, useful = _copy(target.depth, target.core, points, offsets, shake, inked_at)
    stroke_of = np.searchsorted(offsets, visited, "right")
    rows = [
        _line_moves(steps, points[visited[steps]], pen[steps], zoom[steps], rng)
        for steps in useful_runs(useful, stroke_of)
    ]
    return LineExample(target, inked_at, PenSteps(*map(np.concatenate, zip(*rows, strict=True))))


def _pen_radius(rng: np.random.Generator) -> float:
    low, high = [(0.5, 1.0), (1.0, 1.5), (1.5, 9.0)][rng.choice(3, p=[0.2, 0.45, 0.35])]
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _placed(strokes: list[Points], radius: float, rng: np.random.Generator) -> list[Points]:
    if radius > 3:  # a whole sketch would be one blot
        strokes = strokes[: rng.integers(1, 6)]
    for _ in range(rng.integers(3)):
        strokes = [_rounded(stroke) for stroke in strokes]
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    fill = rng.uniform(0.7, 0.95) if radius > 2 or rng.random() < 0.6 else rng.uniform(0.25, 0.7)
    shift = rng.uniform(-0.45, 0.45, 2) * (1 - fill) * SIDE
    strokes = [stroke + shift for stroke in fit([stroke @ turn for stroke in strokes], SIDE, fill)]
    pieces = []
    for stroke in strokes:
        cut = rng.integers(len(stroke))
        pieces += [stroke[cut:], stroke[: cut + 1]] if cut and rng.random() < 0.1 else [stroke]
    return [pieces[index][:: rng.choice([-1, 1])] for index in rng.permutation(len(pieces))]


def _rounded(stroke: Points) -> Points:
    """Chaikin's corner cutting, since simplified sketches are polygons and most pictures are not."""
    quarter = np.diff(stroke, axis=0) / 4
    inner = np.stack([stroke[:-1] + quarter, stroke[1:] - quarter], axis=1).reshape(-1, 2)
    return np.vstack([stroke[:1], inner, stroke[-1:]])


def _radii(line: Points, radius: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """A pen's even line, or a brush's, which swells and tapers."""
    along = distances_along(line)
    if rng.random() < (0.85 if radius < 1.5 else 0.35):
        return np.full(len(line), radius)
    swell = np.sin(along / rng.uniform(2, 8) / max(radius, 2) + rng.uniform(0, 2 * np.pi))
    radii = radius * np.exp(rng.normal(0, 0.35) + rng.uniform(0, 0.7) * swell)
    if rng.random() < 0.5:
        radii = np.minimum(radii, 0.6 + np.minimum(along, along[-1] - along) * rng.uniform(0.05, 0.5))
    return np.maximum(radii, 0.5)


def _degrade(darkness: Darkness, rng: np.random.Generator) -> None:
    """As scans are: ragged, pale, bold or without greys."""
    inked = darkness > 0
    values = darkness[inked]
    if rng.random() < 0.2:
        values += rng.normal(0, rng.uniform(0.05, 0.2), len(values))
    if rng.random() < 0.15:
        values = values.round()
    elif rng.random() < 0.3:
        values *= rng.uniform(0.7, 1.5)
    darkness[inked] = values.clip(0, 1)


@jit
def _print(darkness: Darkness, points: Points, radii: NDArray[np.float64]) -> None:
    for index in range(len(points)):
        x, y, reach = points[index, 0], points[index, 1], radii[index] + 0.5
        for row in range(max(math.ceil(y - reach), 0), min(math.floor(y + reach) + 1, SIDE)):
            for column in range(max(math.ceil(x - reach), 0), min(math.floor(x + reach) + 1, SIDE)):
                cover = min(reach - math.sqrt((column - x) ** 2 + (row - y) ** 2), 1.0)
                darkness[row, column] = max(darkness[row, column], cover)


@jit
def _copy(
    depth: Depth, core: Mask, points: Points, offsets: Indices, shake: Points, inked_at: NDArray[np.int16]
) -> tuple[Indices, Points, NDArray[np.float64], Mask]:
    """Walk the strokes. For each step: the point aimed at, the pen, its zoom, and whether it added ink."""
    visited, useful = np.zeros(len(points), np.int64), np.zeros(len(points), np.bool_)
    pen, zoom = np.zeros((len(points), 2)), np.zeros(len(points))
    counts, times = core.ravel(), inked_at.ravel()
    step = 0
    for stroke in range(len(offsets) - 1):
        point, last, before = offsets[stroke], offsets[stroke + 1] - 1, step
        while step < NEVER:
            scale = zoom_at(depth, points[point, 0], points[point, 1])
            x, y = points[point, 0] + shake[point, 0] * scale, points[point, 1] + shake[point, 1] * scale
            visited[step], pen[step, 0], pen[step, 1], zoom[step] = point, x, y, zoom_at(depth, x, y)
            for pixel in swept(depth, pen[before, 0], pen[before, 1], x, y):
                if times[pixel] == NEVER:
                    times[pixel] = step
                    useful[step] |= counts[pixel]
            before, step = step, step + 1
            if point == last:
                break
            stride = round(STEP * zoom[before] / SPACING)
            point = last if last - point < 1.3 * stride else point + stride
    useful[0] = True  # so that even a speck makes a line
    return visited[:step], pen[:step], zoom[:step], useful[:step]


def _line_moves(
    steps: Indices, path: Points, pen: Points, zoom: NDArray[np.float64], rng: np.random.Generator
) -> PenSteps:
    heading = path[min(2, len(path) - 1)] - path[0]
    above = path[0] + heading * rng.uniform(0, 0.9) + rng.normal(0, 0.6, 2) * zoom[0]  # a start is not exact
    row = np.arange(len(steps) + 1)
    return PenSteps(
        pen=np.vstack([above, pen]),
        zoom=np.r_[zoom[0], zoom],
        time=np.r_[steps[0] - 1, steps],
        goal=np.vstack([path, pen[-1]]),
        landing=row == 0,
        lifting=row == len(steps),
        heading=np.tile(heading / max(np.hypot(*heading), 1.0), (len(row), 1)),
    )
