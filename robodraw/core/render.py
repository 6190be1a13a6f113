"""Strokes to pixels, as a round pen would leave them."""

import math
from collections.abc import Sequence

import numpy as np

from robodraw.core.drawing import Indices, Points, pack
from robodraw.core.ink import Darkness, Ink
from robodraw.core.jit import jit


def render(strokes: Sequence[Points], size: tuple[int, int], pen_width: float) -> Ink:
    """Anti-aliased lines of any width, on a blank canvas of `size` (width, height)."""
    canvas = np.zeros((size[1], size[0]), np.float32)
    paint(canvas, strokes, pen_width)
    return Ink(canvas)


def paint(canvas: Darkness, strokes: Sequence[Points], pen_width: float) -> None:
    """Add strokes to a canvas, in place."""
    _paint(canvas, *pack(strokes), pen_width / 2)


@jit
def _paint(canvas: Darkness, points: Points, offsets: Indices, radius: float) -> None:
    height, width = canvas.shape
    reach = radius + 0.5  # coverage falls from 1 to 0 over the pixel that the line's edge crosses
    for stroke in range(len(offsets) - 1):
        last = offsets[stroke + 1] - 1
        for point in range(offsets[stroke], max(last, offsets[stroke] + 1)):
            x0, y0 = points[point, 0], points[point, 1]
            dx, dy = points[min(point + 1, last), 0] - x0, points[min(point + 1, last), 1] - y0
            squared = max(dx * dx + dy * dy, 1e-12)
            top, bottom = y0 + min(dy, 0.0) - reach, y0 + max(dy, 0.0) + reach
            for y in range(max(math.ceil(top), 0), min(math.floor(bottom) + 1, height)):
                # Only the part of the segment near this row matters, so a long diagonal stays cheap.
                enter, leave = 0.0, 1.0
                if abs(dy) > 1e-9:
                    enter = min(max((y - reach - y0) / dy, 0.0), 1.0)
                    leave = min(max((y + reach - y0) / dy, 0.0), 1.0)
                left, right = x0 + min(enter * dx, leave * dx), x0 + max(enter * dx, leave * dx)
                for x in range(max(math.ceil(left - reach), 0), min(math.floor(right + reach) + 1, width)):
                    along = min(max(((x - x0) * dx + (y - y0) * dy) / squared, 0.0), 1.0)
                    gap = math.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                    canvas[y, x] = max(canvas[y, x], min(reach - gap, 1.0))
