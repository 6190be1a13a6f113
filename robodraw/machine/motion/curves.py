"""Strokes to the moves that firmware can take at speed.

GRBL slows for a junction by its angle alone, however long the moves are. So the quickest path within the
tolerance has few points where it is nearly straight, and spreads each sharp turn over several.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, MoveCosts, Points, distances_along
from robodraw.core.plane import Lengths, as_complex, as_points, kept_offsets
from robodraw.machine.motion.arcs import DROPPED, find_arcs
from robodraw.machine.motion.polygon import CHORD_PER_ROOT_RADIUS, Polygon, rounded, simplified

TOLERANCE = 0.05  # mm
_FOR_ROUNDING = 0.004  # mm of that; G-code has three decimals, and firmware cuts arcs into chords
_TURN_MARGIN = 0.85  # rounding to motor steps adds to each turn
_FOR_SIMPLIFYING = 0.4  # the share that straight moves may use; corners get the rest


class FittedMoves(NamedTuple):
    """Packed strokes. Each array but `offsets` has a row a point, about the move that ends there."""

    points: Points
    offsets: Indices
    along: Lengths  # how far along the given stroke the point is
    turn: NDArray[
        np.int8
    ]  # 0 a line (and a stroke's first point), 1 an anticlockwise arc, -1 a clockwise one
    centres: Points  # of arcs


def fit_moves(
    points: Points, offsets: Indices, costs: MoveCosts, *, arcs: bool, lookahead: float, shortest: float = 0.0
) -> FittedMoves:
    """Points in the machine's millimetres. Every stroke keeps its two ends, and a dot its one point.

    `shortest` is the least time that any move takes, in seconds.
    """
    tolerance, free_turn = TOLERANCE - _FOR_ROUNDING, _free_turn(costs)
    path = Polygon(as_complex(points), offsets, distances_along(points)[: len(points)])
    polygon, errors = simplified(path, _FOR_SIMPLIFYING * TOLERANCE)
    if lookahead > 1 and free_turn > 0:  # otherwise the machine stops at every point
        horizon = 4 * costs.junction_deviation / (lookahead - 1)
        # A small turn's speed times its angle is sqrt(8 a d). The best chord takes `shortest` at that speed.
        quickest = math.sqrt(math.sqrt(8 * costs.acceleration * costs.junction_deviation) * shortest)
        polygon = rounded(
            polygon, errors, tolerance, free_turn, horizon, max(quickest, CHORD_PER_ROOT_RADIUS)
        )
    directions, centres = np.zeros(len(polygon.points), np.int8), np.zeros_like(polygon.points)
    if arcs and len(points):
        directions, centres = find_arcs(polygon, path, tolerance, free_turn)
    kept = directions != DROPPED
    along = polygon.along - np.repeat(path.along[offsets[:-1]], np.diff(polygon.offsets))
    return FittedMoves(
        as_points(polygon.points[kept]),
        kept_offsets(polygon.offsets, kept),
        along[kept],
        directions[kept],
        as_points(centres[kept]),
    )


def _free_turn(costs: MoveCosts) -> float:
    """The sharpest turn that the junction rule allows at full drawing speed, in radians."""
    squared = costs.draw_speed**2
    return _TURN_MARGIN * 2 * math.acos(squared / (squared + costs.acceleration * costs.junction_deviation))
