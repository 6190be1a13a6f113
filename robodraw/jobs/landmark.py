"""A point of the ink that a person can put the pen on, and a picture that shows it."""

import functools
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Points, resample

_CLOSE = 1.0  # mm around a point, within which a smooth curve is as good as straight
_ONE_SIDED = 0.25  # of _CLOSE, for the mean of the ink there: an end has 0.5, a right angle 0.35, a line 0
_NEAR = 3.0  # mm around a landmark in which other ink would confuse
_CANDIDATES = 150
_CROWDED = 50  # strokes near a point, past which it is not worth a closer look
_SIDE = 1400  # px


def find_landmark(drawn: Drawing, plan: Drawing) -> Points | None:
    """The free end or corner with the least ink around it, if there is any.

    It must be one in the whole `plan` too, since a little more may be on the paper than is known.
    """
    if not drawn.strokes:
        return None
    corners = [
        corner
        for stroke in drawn.strokes[:: len(drawn.strokes) // _CANDIDATES + 1]
        for corner in _corners(stroke)
    ]
    on_paper, planned = _InkAround(drawn), _InkAround(plan)
    best, least = None, math.inf
    for point in corners[:: len(corners) // (3 * _CANDIDATES) + 1]:
        near = on_paper(point)
        if len(near) < least and _is_one_sided(near) and _is_one_sided(planned(point)):
            best, least = point, len(near)
    return best


class _InkAround:
    def __init__(self, drawing: Drawing) -> None:
        self._strokes = drawing.strokes
        self._lows = np.array([stroke.min(axis=0) for stroke in drawing.strokes]) - _NEAR
        self._highs = np.array([stroke.max(axis=0) for stroke in drawing.strokes]) + _NEAR
        self._samples = functools.cache(lambda index: resample(self._strokes[index], _CLOSE / 8))

    def __call__(self, point: Points) -> Points:
        """The way from the point to each sample of ink near it; none where it is crowded."""
        near = np.flatnonzero(((self._lows < point) & (point < self._highs)).all(axis=1)).tolist()
        if len(near) > _CROWDED:
            return np.empty((0, 2))
        offsets = np.vstack([self._samples(index) for index in near]) - point
        return np.asarray(offsets[np.hypot(*offsets.T) < _NEAR])


def _is_one_sided(offsets: Points) -> bool:
    close = offsets[np.hypot(*offsets.T) < _CLOSE]
    is_dot = len(offsets) == 1
    return is_dot or (len(close) > 0 and bool(np.hypot(*close.mean(axis=0)) > _ONE_SIDED * _CLOSE))


def _corners(stroke: Points) -> Points:
    """Its ends, and the points at which it turns by more than 60 degrees."""
    moves = np.diff(stroke @ (1, 1j))
    sharp = np.abs(np.angle(moves[1:] * moves[:-1].conj())) > math.pi / 3
    return np.vstack([stroke[0], stroke[1:-1][sharp], stroke[-1]])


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
