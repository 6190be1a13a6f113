"""A point of the ink that a person can put the pen on, and a picture that shows it."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Points, cut, resample

_NEAR = 3.0  # mm around a landmark in which other ink would confuse
_CANDIDATES = 150
_CROWDED = 50  # strokes near a point, past which it is not worth a closer look
_SIDE = 1400  # px


def find_landmark(drawn: Drawing) -> Points:
    """The start of a stroke that is easiest to find: a free end or a corner, with little ink around it."""
    # The last stroke is left out where possible: it may go on for a little beyond what is known.
    strokes = drawn.strokes[:-1] or drawn.strokes
    strokes = strokes[:: len(strokes) // _CANDIDATES + 1]
    lows = np.array([stroke.min(axis=0) for stroke in drawn.strokes]) - _NEAR
    highs = np.array([stroke.max(axis=0) for stroke in drawn.strokes]) + _NEAR

    def clutter(point: Points) -> float:
        near = np.flatnonzero(((lows < point) & (point < highs)).all(axis=1))
        if len(near) > _CROWDED:
            return math.inf
        offsets = np.vstack([resample(cut(drawn.strokes[i], 0, 1000), 0.25) for i in near]) - point
        offsets = offsets[np.hypot(*offsets.T) < _NEAR]
        # Ink to one side only has its mean away from the point; a line passing through has it on the point.
        return len(offsets) / (0.1 + float(np.hypot(*offsets.mean(axis=0))))

    starts: list[Points] = [stroke[0] for stroke in strokes]
    return min(starts, key=clutter)


def show_landmark(plan: Drawing, drawn: Drawing, landmark: Points, path: Path) -> None:
    """The sheet from above: what is drawn in black, the rest in grey, the landmark ringed in red."""
    low, high = plan.bounds + np.array([[-10], [10]])
    scale = _SIDE / (high - low).max()
    width, height = np.ceil((high - low) * scale).astype(int).tolist()

    def pixels(points: Points) -> list[float]:
        return list(((points - (low[0], high[1])) * (scale, -scale)).ravel().tolist())

    image = Image.new("P", (width, height), "white")
    canvas = ImageDraw.Draw(image)
    for drawing, colour in ((plan, "#d0d0d0"), (drawn, "black")):
        for stroke in drawing.strokes:
            canvas.line(pixels(np.vstack([stroke, stroke[-1:] + 1 / scale])), colour, 2)
    x, y = pixels(landmark[None])
    canvas.circle((x, y), 30, outline="red", width=3)
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        canvas.line([x + 8 * dx, y + 8 * dy, x + 45 * dx, y + 45 * dy], "red", 1)
    with storage.replacing(path) as scratch:
        image.save(scratch)
