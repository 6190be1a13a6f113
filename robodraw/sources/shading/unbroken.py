"""A tone as one line that never crosses itself: the walk around a spanning tree of evenly spread points.

The tree prefers to run along the picture's edges, which shows its forms and lets the machine keep its speed.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from robodraw.core.drawing import Indices, Points, resample
from robodraw.sources.shading.follow import STEP, Grid
from robodraw.sources.shading.grid import PEN, Field, as_points, at, blur, ink_of
from robodraw.sources.shading.hatching import Hatching
from robodraw.sources.shading.stipple import spread
from robodraw.sources.shading.strokes import smoothed

DARKEST = 0.72  # the share of the paper that the line covers in black
LENGTH = 1.9  # of the line for each point, in spacings of the points
PALEST = 0.06  # the tone below which there are no points
ACROSS = 1.2  # how much dearer a branch is across an edge than along it
ATTEMPTS = 3  # each with more points where the last came out too pale, and fewer where too dark
SLIDES = 10
FEWEST = 4


def unbroken(tone: Grid, fineness: float, seed: int) -> list[Points]:
    cover = np.asarray(DARKEST * fineness * tone * (tone > PALEST), np.float32)
    field = Field(*(blur(part, 3) + blur(part, 10) for part in Field.along_edges(tone, 2)))
    hatching, asked = Hatching(field, price=0, reach=0, stiffness=3), cover
    for _ in range(ATTEMPTS):
        density = blur(np.square(asked / np.float32(PEN * LENGTH)), 1)
        points, _ = spread(density, tone, seed)
        if len(points) < FEWEST:
            return [points] if len(points) else []
        spacings = 1 / np.sqrt(at(density, points).clip((PALEST * DARKEST * fineness / PEN / LENGTH) ** 2))
        (line,) = smoothed([resample(_around_tree(points, spacings, field), STEP)], 2)
        hatching.strokes = [line.clip(0, np.array(tone.shape[::-1]) - 1.0)]
        hatching.slide(cover, SLIDES)
        sigma = 3 * PEN / fineness
        shortfall = (blur(cover, sigma) + 0.05) / (blur(ink_of(hatching.strokes, tone.shape), sigma) + 0.05)
        asked = np.asarray(asked * shortfall.clip(0.6, 1.4), np.float32)
    return hatching.strokes


def _around_tree(points: Points, spacings: np.typing.NDArray[np.float64], field: Field) -> Points:
    """It crosses each of the triangulation's edges that is not in the tree twice, near either end."""
    starts, targets = Delaunay(points, qhull_options="QJ").vertex_neighbor_vertices
    sources: Indices = np.repeat(np.arange(len(points)), np.diff(starts))
    steps = (points[targets] - points[sources]) @ (1, 1j)
    order = np.lexsort((np.angle(steps), sources))  # each point's edges, in turn around it
    targets, steps = targets[order].astype(np.int64), steps[order]

    middles = (points[sources] + points[targets]) / 2
    along = at(field.cosines, middles) + 1j * at(field.sines, middles) + 1e-4
    across = (1 - np.cos(np.angle(along) - 2 * np.angle(steps))) / 2
    ends = np.array([sources, targets], np.int32)  # SciPy 1.14's graphs take no wider indices
    costs = coo_array((np.abs(steps) * (1 + ACROSS * across) + 1e-9, tuple(ends)))
    tree = minimum_spanning_tree(costs)
    in_tree = np.asarray((tree + tree.T).tocsr()[sources, targets]).ravel() > 0

    edges = np.arange(len(sources))
    beside = np.where(edges + 1 < starts[sources + 1], edges + 1, starts[sources])
    back = np.empty_like(edges)
    back[np.lexsort((targets, sources))] = np.lexsort((sources, targets))
    onward, walk = beside[np.where(in_tree, back, edges)].tolist(), [0]
    while (edge := onward[walk[-1]]) != 0:
        walk.append(edge)
    offsets = steps / np.abs(steps) * np.minimum(0.3 * np.abs(steps), 0.45 * spacings[sources])
    walk = [edge for edge in walk if not in_tree[edge]]
    return np.asarray(points[sources] + as_points(offsets))[walk]
