"""The machine's outline in the poses that the camera has seen, and which part of a view that explains.

Shapes are matched, not colours, and nothing is assumed about how the machine moves.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.core.stored import Stored
from robodraw.vision import filters
from robodraw.vision.camera.surround import Plane, Surround

# Lengths are in millimetres.
LEEWAY = 8.0  # around an outline, for cables, perspective and the blur of motion
ORIGIN_PLAY = 6.0  # by which a parked machine may be off its place
TOUR = (5, 4)  # poses along the sheet's longer side, and along its shorter one
TRIES = 6  # of the likeliest outlines
BAR_ANGLES = 12  # in half a turn


class MachineLooks(Stored):
    """How a calibration without `poses` describes the machine. Only `area` is used."""

    tints: list[tuple[int, int]] = []  # noqa: RUF012 (pydantic copies defaults)
    area: float = 0.0  # the most mm^2 of the sheet that it covered
    pieces: int = 1


class Silhouettes:
    """Each may be shifted by up to `play` mm either way, to stand for the poses in between."""

    def __init__(
        self, surround: Surround, outlines: Sequence[Mask], play: float, leeway: float = LEEWAY
    ) -> None:
        self._leeway = leeway
        self._area, self._play = surround, math.ceil(play * surround.scale)
        self._padded: list[Mask] = []
        self._blurred = np.zeros((0, surround.watched[::4, ::4].size), np.float32)
        self._last = 0
        for outline in outlines:
            self.add(outline)

    def add(self, outline: Mask) -> None:
        area = self._area
        # What runs out of the picture goes on beyond it.
        whole = filters.extend(outline, area.watched & ~area.rim)
        whole = area.grown(filters.closing(whole, filters.square(2 * LEEWAY * area.scale)), self._leeway)
        self._padded.append(np.pad(whole, self._play, "edge"))
        blurred = filters.blur(whole[::4, ::4].astype(np.float32), max(self._play / 8, 0.5))
        self._blurred = np.vstack([self._blurred, blurred.ravel() / (np.linalg.norm(blurred) + 1)])

    def best_cover(self, weights: Plane, enough: float) -> Mask:
        """The outline that leaves the least weight uncovered, or the first that leaves under `enough`."""
        height, width = weights.shape
        best, least = np.zeros(weights.shape, bool), float(weights.sum())
        if not self._padded or not least:
            return best
        likeliest = np.argsort(-self._blurred @ weights[::4, ::4].ravel())[:TRIES].tolist()
        for index in dict.fromkeys([self._last, *likeliest]):
            outside = (~self._padded[index]).astype(np.float32)
            left_over, _, (x, y), _ = cv2.minMaxLoc(cv2.matchTemplate(outside, weights, cv2.TM_CCORR))
            if left_over < least:
                best, least, self._last = self._padded[index][y : y + height, x : x + width], left_over, index
            if least < enough:
                break
        return best


def joined(outline: Mask, surround: Surround) -> Mask:
    """A gantry that hides two opposite edges spans the sheet, although a white one does not show there."""
    at_edge = np.abs(surround.depth) < surround.play
    ends = outline & at_edge
    for axis in (0, 1):
        first, second = (half.any(axis=axis, keepdims=True) for half in np.array_split(ends, 2, axis=axis))
        crosses = surround.on_sheet.any(axis=axis, keepdims=True)
        outline = outline | (first & second & crosses & (surround.depth > 0))
    return outline


def tour_spacing(size: tuple[float, float]) -> float:
    return max(max(size) / (TOUR[0] - 1), min(size) / (TOUR[1] - 1))


def bars(surround: Surround, area: float) -> list[Mask]:
    """Stand-ins where only the machine's area is known: any straight bar that covers as much of the sheet."""
    width, height = surround.sheet.size
    rows, columns = (np.indices(surround.shape) - np.reshape(surround.shape, (2, 1, 1)) / 2) / surround.scale
    outlines = []
    for angle in np.arange(BAR_ANGLES) * math.pi / BAR_ANGLES:
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        length = 1 / max(cos / height, sin / width)  # of the bar, on the sheet
        across, reach = columns * math.cos(angle) + rows * math.sin(angle), (width * cos + height * sin) / 2
        for middle in np.linspace(-reach, reach, TOUR[0] + 1):
            outlines.append(np.abs(across - middle) < 0.65 * area / length)
    return outlines
