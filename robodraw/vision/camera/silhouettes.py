"""The machine in the poses that the camera has seen, and which part of a view it explains.

Nothing is assumed about how the machine moves.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.core.stored import Stored
from robodraw.vision import filters
from robodraw.vision.camera.surround import Plane, Surround

# Lengths are in millimetres.
LEEWAY = 8.0  # around an outline, for cables, perspective and the blur of motion
ORIGIN_PLAY = 6.0  # by which a parked machine may be off its place
SHADOW_REACH = 50.0  # from the machine to its shadow, which has the same outline
LEAST_SHADOW = 20.0  # mm^2 by which more of a shadow's outline must be dark than not
TOUR = (5, 4)  # poses along the sheet's longer side, and along its shorter one
BAR_ANGLES = 12  # in half a turn
PLAINEST = 0.8  # a difference of logarithms, beyond which a thing stands out no better


class MachineAppearance(Stored):
    """How a calibration without `poses` describes the machine. Only `area` is used."""

    tints: list[tuple[int, int]] = []  # noqa: RUF012 (pydantic copies defaults)
    area: float = 0.0  # the most mm^2 of the sheet that it covered
    pieces: int = 1


class Silhouette(NamedTuple):
    """Planes over a Surround."""

    outline: Mask
    salience: Plane  # how much it stands out from the empty scene, up to PLAINEST
    colours: Plane | None  # their logarithms, at the empty scene's exposure

    def cut(self, window: tuple[slice, slice]) -> "Silhouette":
        colours = None if self.colours is None else self.colours[window]
        return Silhouette(self.outline[window], self.salience[window], colours)


class _Template(NamedTuple):
    pose: Silhouette  # padded by the play
    coarse: Plane  # its salience, at half the scale
    energy: Plane  # the sum of its squares in the view, for each shift


class Silhouettes:
    """Each pose may be shifted by up to `play` mm either way, to stand for those in between."""

    def __init__(self, surround: Surround, poses: Sequence[Silhouette], play: float) -> None:
        self._area, self._play = surround, 2 * math.ceil(play * surround.scale / 2)
        self._templates = [self._template(pose) for pose in poses]
        self._taught = len(poses)

    def add(self, pose: Silhouette) -> None:
        """Only as many are kept as there were at first, so that the search stays quick."""
        self._templates.append(self._template(pose))
        if len(self._templates) > 2 * self._taught:
            del self._templates[self._taught]

    def best_fit(self, salience: Plane) -> Silhouette:
        """By least squares, so that an outline cannot stretch over bare paper to take in a hand."""
        seen, (height, width) = _coarse(salience * self._area.watched), salience.shape
        fits = [
            cv2.minMaxLoc(each.energy - 2 * cv2.matchTemplate(each.coarse, seen, cv2.TM_CCORR))
            for each in self._templates
        ]
        best = int(np.argmin([misfit for misfit, *_ in fits]))
        x, y = np.multiply(fits[best][2], 2)
        return self._templates[best].pose.cut(np.s_[y : y + height, x : x + width])

    def _template(self, pose: Silhouette) -> _Template:
        area = self._area
        outline = _padded(pose.outline, area, self._play)
        outline = filters.closing(outline, filters.square(2 * LEEWAY * area.scale))
        salience = _padded(pose.salience * pose.outline, area, self._play)
        colours = None if pose.colours is None else _padded(pose.colours, area, self._play)
        coarse, watched = _coarse(salience), area.watched[::2, ::2].astype(np.float32)
        energy = np.asarray(cv2.matchTemplate(coarse**2, watched, cv2.TM_CCORR), np.float32)
        return _Template(Silhouette(outline, salience, colours), coarse, energy)


def shadow_of(outline: Mask, darkness: Plane, area: Surround) -> Mask:
    """The outline, shifted to where there is most darkness. Where it is plainly light, that is negative."""
    padded = _padded(outline, area, math.ceil(SHADOW_REACH * area.scale))
    _, most, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(padded.astype(np.float32), darkness, cv2.TM_CCORR))
    shadow: Mask = padded[y : y + len(outline), x : x + outline.shape[1]]
    return shadow if most > LEAST_SHADOW * area.scale**2 else np.zeros_like(outline)


def _padded(plane: filters.Plane, area: Surround, pixels: int) -> filters.Plane:
    """What runs out of the picture goes on beyond it."""
    whole = filters.extend(plane, area.watched & ~area.rim)
    return cast(filters.Plane, np.pad(whole, [(pixels, pixels)] * 2 + [(0, 0)] * (plane.ndim - 2), "edge"))


def _coarse(salience: Plane) -> Plane:
    return filters.blur(salience, 1)[::2, ::2].copy()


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
