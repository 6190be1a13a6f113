"""Take the turns of a traced picture as a driver would, using the width of its lines."""

import cv2
import numpy as np

from robodraw.core.drawing import Indices, Points, distances_along, pack, unpack
from robodraw.core.ink import Ink
from robodraw.core.plane import Complex, Lengths, as_complex, as_points, tips_of
from robodraw.graph import Graph
from robodraw.graph.edges import pixels_at
from robodraw.graph.graph import corners_of
from robodraw.graph.smoothing import smooth

# In pen widths:
SPACING = 0.4
FILLET = 0.55  # how far the turn at a junction of clean lines is spread
SPREAD, PULL = 4.0, 4.5  # of the smoothing, on rough lines
WIGGLE_SPAN, SWELL_SPAN = 6.0, 14.0  # to each side, over which roughness is judged
WORD = 16  # from top to bottom; the wiggles of a smaller mark are its letters
LEAST_ROOM = 0.4  # under a half, so that lines which met still touch on paper

INK_ROOM = 0.8  # of the distance from the centre line to the edge of the ink
MOST_PIXELS = 1.0  # that the pen may stray from a hairline, however wide the pen is
WIGGLE = 0.2, 0.6  # radians turned each way within the span: from clean to rough
SQUARE_TURN = 0.9  # radians at one point: a corner or a turn at a junction, which is no wiggle
SWELL = 0.22, 0.4  # of the line's width, likewise; a junction of even lines swells by about 0.25


def eased(strokes: list[Points], graph: Graph, target: Ink, pen_width: float) -> list[Points]:
    """Strokes over the components of `graph`, straightened within the ink wherever the lines are rough.

    Clean lines and their corners stay as they are, but for a small fillet where the pen turns at a junction.
    """
    if not strokes:
        return strokes
    points, offsets = pack(strokes)
    spacing = max(SPACING * pen_width, 0.25)
    path, bounds = _evenly_spaced(points, offsets, spacing)
    pen = pen_width / spacing  # in points
    clearance = cv2.distanceTransform(target.mask.view(np.uint8), cv2.DIST_L2, 5)
    radii = np.maximum(clearance[pixels_at(path, target.size)] - 0.25, 0.5)
    _, marks, boxes, _ = cv2.connectedComponentsWithStats(target.mask.view(np.uint8))
    heights = boxes[:, 2:4].min(axis=1)[marks[pixels_at(path, target.size)]]
    rough = _roughness(path, bounds, radii, pen) * (heights > WORD * pen_width)

    least = min(LEAST_ROOM * pen_width, MOST_PIXELS)
    room = np.maximum(INK_ROOM * rough * radii, least)
    room[np.isin(path, as_complex(points[tips_of(offsets)]))] = least  # another line ends here
    lines, line_offsets = pack(graph.components)
    corners = lines[np.setdiff1d(corners_of(lines), tips_of(line_offsets))]
    spread = np.maximum(SPREAD * rough, FILLET * ~np.isin(path, as_complex(corners)))
    curve = smooth(path, bounds, room, spread * pen, PULL * rough * pen, rounds=12)
    return unpack(np.clip(as_points(curve), -0.5, np.array(target.size) - 0.5), bounds)


def _roughness(path: Complex, bounds: Indices, radii: Lengths, pen: float) -> Lengths:
    """From 0 to 1: how much a line wiggles both ways or changes in width. A corner or a circle is clean."""
    steps = np.diff(path)
    turns = np.zeros(len(path))
    turns[1:-1] = np.angle(steps[1:] * steps[:-1].conj())
    turns[tips_of(bounds)] = 0
    turns[np.abs(turns) > SQUARE_TURN] = 0
    window = 2 * round(WIGGLE_SPAN * pen) + 1
    box, span = np.ones(window), np.ones(2 * round(SWELL_SPAN * pen) + 1, np.uint8)
    left, right = (
        np.convolve(np.maximum(side, 0), box)[window // 2 :][: len(path)] for side in (turns, -turns)
    )
    widest, narrowest = (extreme(radii, span).ravel() for extreme in (cv2.dilate, cv2.erode))
    swell = (widest - narrowest - 0.75) / widest  # less what pixels add
    rough = np.maximum(np.interp(np.minimum(left, right), WIGGLE, (0, 1)), np.interp(swell, SWELL, (0, 1)))
    return np.convolve(rough, box / window)[window // 2 :][: len(path)]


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
