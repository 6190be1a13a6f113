"""The strokes of known characters, in a writer's order: `dor` proposes some, and the character picks one."""

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from robodraw.core.drawing import Points, resample
from robodraw.core.ink import Ink
from robodraw.core.options import Script
from robodraw.core.options.planner import PlannerOptions
from robodraw.handwriting.usual import ways_of_writing
from robodraw.planners.dor import orders_of
from robodraw.planners.parts.warping import warp

Strokes = list[Points]

BEAMS = 24
DOR_WEIGHT = 0.4  # of its log chances, which are overconfident about a character that it was not told
LIKENESS_WEIGHT = 25  # log odds for each side of the glyph that an order strays from a usual one, on average
LIFT_WEIGHT = 0.5  # log odds for each stroke more or fewer
STEP = 0.09  # of the glyph's side, between the points at which orders are compared
NARROWEST = 0.45  # of its longer side; a narrower glyph is not stretched to a square to be compared
TOLERANCE = 0.1  # px by which a stroke may be simplified


def recover(
    inks: Sequence[Ink],
    characters: Sequence[str],
    options: PlannerOptions,
    upright: NDArray[np.float64] | None = None,
) -> list[Strokes]:
    """In each ink's pixels. `points @ upright` stands the characters up, if they lean or are turned."""
    scripts: list[Script] = [
        "cjk" if unicodedata.east_asian_width(character[0]) in "WF" else "latin" for character in characters
    ]
    stand = np.eye(2) if upright is None else upright
    return [
        [_simplified(stroke) for stroke in _choose(orders, character, stand)] if orders else []
        for orders, character in zip(orders_of(inks, scripts, options, BEAMS), characters, strict=True)
    ]


def _choose(orders: list[tuple[Strokes, float]], character: str, upright: NDArray[np.float64]) -> Strokes:
    ways = _usual_paths(character)
    if not ways:
        return orders[0][0]

    def odds(order: tuple[Strokes, float]) -> float:
        path = _path([stroke @ upright for stroke in order[0]])
        strays = [
            LIKENESS_WEIGHT * warp(path, way)[1] + LIFT_WEIGHT * abs(len(order[0]) - count)
            for way, count, _ in ways
        ]
        usualness = np.exp(-np.array(strays)) @ [share for _, _, share in ways]
        return DOR_WEIGHT * order[1] + float(np.log(usualness))

    return max(orders, key=odds)[0]


@functools.cache
def _usual_paths(character: str) -> list[tuple[Points, int, float]]:
    return [(_path(strokes), len(strokes), share) for strokes, share in ways_of_writing(character)]


def _path(strokes: Strokes) -> Points:
    """The pen's way through a box of side 1."""
    points = np.concatenate(strokes)
    size = np.ptp(points, axis=0)
    middle, size = points.min(axis=0) + size / 2, np.maximum(size, max(NARROWEST * size.max(), 1e-6))
    return np.concatenate([resample((stroke - middle) / size, STEP) for stroke in strokes])


def _simplified(stroke: Points) -> Points:
    if len(stroke) < 3:
        return stroke
    return np.asarray(shapely.get_coordinates(shapely.simplify(shapely.linestrings(stroke), TOLERANCE)))
