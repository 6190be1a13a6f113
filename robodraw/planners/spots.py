"""Small filled marks in a person's order: the dot of an i comes with its word, not after the page."""

import numpy as np
import shapely

from robodraw.core.drawing import Points, pack

LARGEST_SPOT = 12  # pen widths across


def with_spots_in_turn(lines: list[Points], fills: list[Points], pen_width: float) -> list[Points]:
    """The lines in their order, each followed by the spots nearest to it; then the larger fills."""
    is_spot = np.array([np.ptp(fill, axis=0).max() <= LARGEST_SPOT * pen_width for fill in fills])
    points, offsets = pack(lines)
    owners = np.repeat(np.arange(len(lines)), np.diff(offsets))
    tree = shapely.STRtree(shapely.multipoints(points, indices=owners))
    nearest = tree.nearest(shapely.points([fill[0] for fill in fills]))
    turns = np.concatenate([np.arange(len(lines)), np.where(is_spot, nearest, len(lines))])
    strokes = lines + fills
    return [strokes[index] for index in np.argsort(turns, kind="stable")]
