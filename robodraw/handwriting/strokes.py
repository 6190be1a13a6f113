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
from robodraw.planners.parts.warping import TOLERANCE as SAME_ORDER
from robodraw.planners.parts.warping import warp

Strokes = list[Points]

BEAMS = 24
DOR_WEIGHT = 0.4  # of its log chances, which are overconfident about a character that it was not told
LIKENESS_WEIGHT = 25  # log odds for each side of the glyph that an order strays from a usual one, on average
LIFT_WEIGHT = 0.5  # log odds for each stroke more or fewer
STEP = 0.09  # of the glyph's side, between the points at which orders are compared
NARROWEST = 0.45  # of its longer side; a narrower glyph is not stretched to a square to be compared
OWN_VOTE = 0.1  # how much more an order's own chance counts than that of one which looks the same
VOTERS = 5  # of each view's orders, the likeliest
TOLERANCE = 0.1  # px by which a stroke may be simplified


def recover(
    views: Sequence[Sequence[Ink]],
    characters: Sequence[str],
    options: PlannerOptions,
    upright: NDArray[np.float64] | None = None,
) -> list[Strokes]:
    """Each character has one or more views in one frame, and its strokes are in that frame.

    `points @ upright` stands the characters up, if they lean or are turned.
    """
    scripts: list[Script] = [
        "cjk" if unicodedata.east_asian_width(character[0]) in "WF" else "latin"
        for character, own in zip(characters, views, strict=True)
        for _ in own
    ]
    found = iter(orders_of([ink for own in views for ink in own], scripts, options, BEAMS))
    stand, chosen = np.eye(2) if upright is None else upright, []
    for character, own in zip(characters, views, strict=True):
        votes = [vote for _ in own for vote in _votes(next(found), character, stand)]
        chosen.append([_simplified(stroke) for stroke in _most_backed(votes)] if votes else [])
    return chosen


def _votes(
    orders: list[tuple[Strokes, float]], character: str, upright: NDArray[np.float64]
) -> list[tuple[Strokes, float]]:
    """The likeliest of `dor`'s orders for one view, each with its chance once the character is known."""
    ways = _usual_paths(character)
    if not ways or not orders:
        return [(strokes, float(np.exp(log_chance))) for strokes, log_chance in orders[:1]]

    def odds(strokes: Strokes, log_chance: float) -> float:
        path = _path([stroke @ upright for stroke in strokes])
        strays = [
            LIKENESS_WEIGHT * warp(path, way)[1] + LIFT_WEIGHT * abs(len(strokes) - count)
            for way, count, _ in ways
        ]
        return float(np.exp(DOR_WEIGHT * log_chance - np.array(strays)) @ [share for _, _, share in ways])

    chances = np.array([odds(*order) for order in orders])
    return [(orders[at][0], chances[at] / chances.sum()) for at in np.argsort(-chances)[:VOTERS]]


def _most_backed(votes: list[tuple[Strokes, float]]) -> Strokes:
    """Orders that look the same on paper share their chances, so one that the views agree on wins."""
    side = max(float(np.ptp(np.concatenate(votes[0][0]), axis=0).max()), 1.0)
    paths = [np.concatenate([resample(stroke / side, STEP / 2) for stroke in order]) for order, _ in votes]
    gaps = np.array([[warp(path, other)[0] for other in paths] for path in paths])
    backing = 1 / (1 + (gaps / SAME_ORDER) ** 4) + OWN_VOTE * np.eye(len(votes))
    return votes[int(np.argmax(backing @ [chance for _, chance in votes]))][0]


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
