"""Sharp edges that an earlier view did not have, and which of them a light could have made.

An opaque thing has an outline of its own and hides the edges behind it. Both show as steps when a view is
divided by an earlier one, while exposure, flicker and soft shadows leave only slopes.
"""

from typing import NamedTuple

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.obstacles import Obstacles
from robodraw.vision.camera.surround import BLACK_LEVEL, Plane, Surround, contrast

# Differences of logarithms, so 0.02 is about 2%.
FAINTEST_STEP = 0.018
PLAIN_STEP = 0.1  # the edge of a lamp's light is sure to be found where no more than this is needed
NOISE = 2.0  # times the median step in the view
BRIGHTEST = 251  # of 255
# Shares:
MISPLACED = 0.3  # of an earlier edge, that is left over when it is seen a little beside its place
INK_LEFT = 0.5  # of a scribble's darkness, that may be left once its lines are taken out
WIPED = 0.35  # of the desk's grain, that is left under something smooth
# A straight edge of light:
ANGLES = 60  # that are tried in half a turn
BOW = 5.0  # mm by which it may stray to each side
ASKEW = 0.35  # radians by which a piece of it may turn
THROUGH = 0.6  # of the length in plain sight


class Change(NamedTuple):
    """Since an earlier view."""

    logs: Plane  # of each colour, with no change as 0
    outlines: Mask
    discernible: Mask  # where the view is smooth and bright enough to show a plain step
    wiped: Mask  # where grain and edges have gone


class Backdrop:
    """An earlier view, without its lines of ink."""

    def __init__(self, logs: Plane, area: Surround) -> None:
        self.logs, self._area = logs, area
        self._leeway = MISPLACED * filters.dilate(contrast(logs), filters.square(3))
        self._texture, self._clipped = _texture(logs), _clipped(logs)

    def change(self, seen: Obstacles) -> Change:
        change = self._area.steadied(seen.logs - self.logs)
        near, far = (filters.spread(change, filters.square(side)) for side in (5, 11))
        clipped = self._clipped | _clipped(seen.logs)
        steps = filters.strongest((5 / 3 * near - 2 / 3 * far) * ~clipped)  # a slope cancels out
        brightness = np.exp(filters.erode(filters.weakest(seen.logs), filters.square(3)))
        noise = NOISE * np.median((steps * brightness)[::4, ::4]) / brightness
        ink = INK_LEFT * filters.dilate(seen.lines, filters.square(5)) * (self._area.depth > 0)
        least = np.hypot(FAINTEST_STEP, noise) + self._leeway + ink
        wiped = (_texture(seen.logs) < WIPED * self._texture) & ~clipped.any(axis=2)
        return Change(change, steps > least, least < PLAIN_STEP, wiped)


def edges_of_light(change: Change, in_sight: Mask, area: Surround, least_seen: float) -> Mask:
    """Around the outlines that run straight through the view, and show for `least_seen` mm or more.

    A limb ends somewhere, and the edge of a lamp's light goes on.
    """
    near = filters.dilate(change.outlines, filters.square(3)) & in_sight
    telling = near | (in_sight & change.discernible)
    grey = filters.grey(change.logs) + change.logs[..., 0] - change.logs[..., 2]  # a lamp may only be warmer
    slopes = np.dstack([np.gradient(filters.blur(grey, 1.5), axis=axis) for axis in (0, 1)])[near]
    slopes /= np.hypot(*slopes.T)[:, None] + 1e-9
    outlines, telling_places = np.argwhere(near), np.argwhere(telling)
    light, size = np.zeros(len(outlines), bool), 2 * sum(area.shape)
    band = np.ones(2 * round(BOW * area.scale) + 1)
    for angle in np.arange(ANGLES) * np.pi / ANGLES:
        across = np.array([np.cos(angle), np.sin(angle)])
        line, others = (
            np.rint(each @ across + size / 2).astype(np.intp) for each in (outlines, telling_places)
        )
        is_along = np.abs(slopes @ across) > np.cos(ASKEW)
        length = np.convolve(np.bincount(line, is_along, size), band, "same") / len(band)
        chord = np.convolve(np.bincount(others, minlength=size), band, "same") / len(band)
        goes_on = (length > least_seen * area.scale) & (length > THROUGH * chord)
        light |= goes_on[line] & is_along
    found = np.zeros(area.shape, bool)
    found[tuple(outlines[light].T)] = True
    return area.grown(found, BOW)


def _clipped(logs: Plane) -> Mask:
    """For each colour, around where it is too bright for the camera and so has lost its grain."""
    return np.asarray(filters.dilate(logs, filters.square(5)) > np.log(BRIGHTEST + BLACK_LEVEL))


def _texture(logs: Plane) -> Plane:
    grey = filters.grey(logs)
    return np.asarray(cv2.blur(np.abs(grey - filters.blur(grey, 1.5)), (5, 5)), np.float32)
