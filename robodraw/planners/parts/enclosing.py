"""Which strokes curve round others. Nine in ten of people's sketches draw all such strokes first."""

from typing import Any

import numpy as np
import shapely

from robodraw.core.drawing import pack, stroke_lengths
from robodraw.planners.parts.objects import Strokes

MARGIN = 0.05  # of a hull's size, by which a detail that touches its contour may stick out
ENCLOSING = 0.02  # the least area of a contour's hull, over its length squared; a half circle has 0.16


def outlines_first(strokes: Strokes) -> Strokes:
    """Put off each stroke until those that curve round it are drawn: an eye comes before its pupil."""
    hulls = _hulls(strokes)
    areas = shapely.area(hulls)
    round_ones = np.flatnonzero(areas > ENCLOSING * stroke_lengths(strokes) ** 2)
    margins = MARGIN * np.sqrt(areas[round_ones])
    outer, inner = shapely.STRtree(hulls).query(
        shapely.buffer(hulls[round_ones], margins, quad_segs=2), "contains"
    )
    outer = round_ones[outer]
    smaller = areas[inner] < areas[outer] / 2
    turns = np.arange(len(strokes), dtype=float)
    for pair in np.flatnonzero(smaller)[np.argsort(-areas[outer[smaller]], kind="stable")].tolist():
        turns[inner[pair]] = max(turns[inner[pair]], turns[outer[pair]] + 1e-6)
    return [strokes[index] for index in np.argsort(turns, kind="stable")]


def _hulls(strokes: Strokes) -> Any:
    points, offsets = pack([np.vstack([stroke, stroke[:1]]) for stroke in strokes])
    return shapely.convex_hull(
        shapely.linestrings(points, indices=np.repeat(range(len(strokes)), np.diff(offsets)))
    )
