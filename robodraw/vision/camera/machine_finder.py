"""Where the machine is in a view, from the pictures of it that the calibration took."""

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.calibration import Calibration, stored_picture
from robodraw.vision.camera.obstacles import ObstacleFinder
from robodraw.vision.camera.outlines import Backdrop
from robodraw.vision.camera.silhouettes import (
    LEEWAY,
    ORIGIN_PLAY,
    PLAINEST,
    Silhouette,
    Silhouettes,
    bars,
    joined,
    tour_spacing,
)
from robodraw.vision.camera.sources import Frame
from robodraw.vision.camera.surround import Plane, Surround, contrast
from robodraw.vision.filters import Blobs

SMALLEST_PART = 400.0  # mm^2
# Differences of logarithms:
FAINTEST_PART = 0.035  # a white carriage on white paper; the light is the same in all of the pictures
PALER, DARKER = 0.5, 1.0  # than the machine can become under another lamp, or in a shadow
MISFIT = 14.0  # mm by which a part of the machine may be off its place in the pose that fits best
SMALLEST_COVER = 700.0  # mm^2 of the machine; another pen in the holder covers less


class MachineFinder:
    """Masks and planes are over `area`, whose sheet may be another than the calibrated one."""

    def __init__(self, area: Surround, calibration: Calibration) -> None:
        self._area, empty = area, stored_picture(calibration.empty)
        is_same = np.allclose(area.sheet.outline(), calibration.sheet.outline())
        there = area if is_same else Surround(calibration.lens, calibration.sheet)
        self._then = ObstacleFinder(there, empty, calibration.sheet)
        self._empty = None if empty is None else area.logs(empty)[1]
        self.parked = self._pose(stored_picture(calibration.scene))
        poses = [self._pose(stored_picture(picture)) for picture in calibration.poses]
        if not poses:
            guesses = (area.view.carry(bar, there.view) for bar in bars(there, calibration.machine.area))
            poses = [_plain(bar) for bar in guesses]
        self.moving = Silhouettes(area, [self.parked, *poses], 0.75 * tour_spacing(calibration.sheet.size))

    def around(self, pose: Silhouette) -> Mask:
        """All that may be the machine."""
        return self._area.grown(pose.outline, LEEWAY + (ORIGIN_PLAY / 2 if pose is self.parked else 0))

    def covered(self, pose: Silhouette, colours: Plane) -> Mask:
        """Where something of quite another shade lies over the machine."""
        area = self._area
        rim = filters.square(7)  # which is blurred
        body = filters.erode(pose.outline | ~area.watched, rim) & area.watched
        if pose.colours is None:
            return np.zeros(area.shape, bool)
        window, hidden = filters.square(2 * MISFIT * area.scale), ~body[..., None] * np.float32(10)
        palest = filters.dilate(pose.colours - hidden, window)
        darkest = filters.erode(pose.colours + hidden, window)
        beyond = filters.strongest(np.maximum(colours - palest - PALER, darkest - DARKER - colours))
        covers = Blobs.of(filters.opening(body & (beyond > 0), filters.square(5)))
        return covers.mask(covers.areas > SMALLEST_COVER * area.scale**2)

    def _pose(self, picture: Frame | None) -> Silhouette:
        area, then, there = self._area, self._then, self._then.surround
        if picture is None:
            return _plain(np.zeros(area.shape, bool))
        seen = then.find(picture)
        if self._empty is None:
            return _plain(area.view.carry(joined(seen.solid, there), there.view))
        differs = salience(there.steadied(seen.logs - then.empty)) > FAINTEST_PART + 0.3 * contrast(
            then.empty
        )
        faint = filters.opening(differs & there.watched, filters.square(5))
        if then.has_clear_edge:  # which tells its shadow from the machine
            faint &= ~there.grown(seen.like_shadow & ~seen.solid, 4)
        else:  # a machine as pale as the desk shows by the grain that it hides
            signs = Backdrop(then.empty, there).change(seen)
            hides = filters.closing((signs.wiped | signs.outlines) & there.watched, filters.square(7))
            faint |= filters.opening(hides, filters.square(7))
        parts = Blobs.of(joined(seen.solid | faint, there))
        outline = area.view.carry(parts.mask(parts.areas > SMALLEST_PART * there.scale**2), there.view)
        change = area.steadied((seen.logs if there is area else area.logs(picture)[1]) - self._empty)
        return Silhouette(outline, salience(change), self._empty + change)


def salience(change: Plane) -> Plane:
    return np.minimum(filters.strongest(np.abs(change)), np.float32(PLAINEST))


def _plain(outline: Mask) -> Silhouette:
    return Silhouette(outline, outline * np.float32(PLAINEST), None)
