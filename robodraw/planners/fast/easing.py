"""Take the turns of a traced picture as a driver would, using the width of its lines."""

import cv2
import numpy as np

from robodraw.drawing import Indices, Points, distances_along, pack, unpack
from robodraw.graph import Graph
from robodraw.graph.edges import pixels_at
from robodraw.graph.graph import corners_of
from robodraw.graph.smoothing import smooth
from robodraw.ink import Ink
from robodraw.plane import Complex, as_complex, as_points, tips_of

# In pen widths:
SPACING = 0.4
SPREAD, PULL = 3.2, 4.5
LEAST_ROOM = 0.4  # under a half, so that lines which met still touch on paper

INK_ROOM = 0.65  # of the distance from the centre line to the edge of the ink
CORNER_SHARE = 0.6  # of the room, at the picture's own corners
MOST_PIXELS = 1.3  # that the pen may stray from a hairline, however wide the pen is


def eased(strokes: list[Points], graph: Graph, target: Ink, pen_width: float) -> list[Points]:
    """Strokes over the components of `graph`, with wiggles and the turns at junctions smoothed out.

    The picture's own corners stay sharp, and a line stays in place where another ends on it.
    """
    if not strokes:
        return strokes
    points, offsets = pack(strokes)
    path, bounds = _evenly_spaced(points, offsets, max(SPACING * pen_width, 0.25))
    least = min(LEAST_ROOM * pen_width, MOST_PIXELS)
    clearance = cv2.distanceTransform(target.mask.view(np.uint8), cv2.DIST_L2, 5)
    room = np.maximum(INK_ROOM * (clearance[pixels_at(path, target.size)] - 0.25), least)
    room[np.isin(path, as_complex(points[tips_of(offsets)]))] = least
    lines, line_offsets = pack(graph.components)
    corners = lines[np.setdiff1d(corners_of(lines), tips_of(line_offsets))]
    room[np.isin(path, as_complex(corners))] *= CORNER_SHARE
    return unpack(as_points(smooth(path, bounds, room, SPREAD / SPACING, PULL / SPACING, rounds=12)), bounds)


def _evenly_spaced(points: Points, offsets: Indices, spacing: float) -> tuple[Complex, Indices]:
    """About `spacing` apart, with every end and every sharp point kept exactly."""
    knots = np.union1d(corners_of(points, 0.3), tips_of(offsets))
    along = distances_along(points)
    steps = np.ceil(np.diff(along[knots]) / spacing).astype(np.int64)
    steps[np.isin(knots[1:], offsets)] = 1  # from one stroke to the next
    places = np.append(0, np.cumsum(steps))
    path = np.interp(np.interp(np.arange(places[-1] + 1), places, along[knots]), along, as_complex(points))
    path[places] = as_complex(points[knots])
    return path, np.append(places[np.searchsorted(knots, offsets[:-1])], len(path))
