"""One view set against earlier ones, with the machine and its shadow found in it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.camera.obstacles import DEEPEST_SHADOW, Obstacles
from robodraw.vision.camera.outlines import Backdrop, Change
from robodraw.vision.camera.silhouettes import LEEWAY, Silhouette, shadow_of
from robodraw.vision.camera.surround import Plane, Surround

PENUMBRA = 4.0  # mm
FAINTEST_SHADOW, SHADOW_TINT = 0.06, 0.1  # differences of logarithms


class ClearView(NamedTuple):
    """An earlier view of this room and its light, with no intruder."""

    backdrop: Backdrop
    machine: Mask


class Changes(NamedTuple):
    since_calibration: Change | None  # None if that has no picture of the empty scene
    since_clear: list[tuple[ClearView, Change]]  # the latest last
    salience: Plane  # how much each place stands out from all of those views

    @property
    def is_new(self) -> Mask:
        return self.salience > FAINTEST_SHADOW


class Evidence:
    """On the guess that the machine is in this `pose`, and so within `machine`."""

    def __init__(
        self, area: Surround, seen: Obstacles, changes: Changes, pose: Silhouette, machine: Mask
    ) -> None:
        self.area, self.seen, self.changes, self.pose, self.machine = area, seen, changes, pose, machine

    @cached_property
    def shadow(self) -> Mask:
        """All that may be the machine's."""
        area, seen = self.area, self.seen
        darkness, is_light = (seen.like_shadow & seen.unusual).astype(np.float32), ~seen.like_shadow
        for _, change in self.changes.since_clear[-1:]:
            darkness = np.maximum(darkness / 2, _is_shaded(change.logs))
            is_light &= np.abs(filters.grey(change.logs)) < FAINTEST_SHADOW
        darkness = (darkness - is_light) * (area.watched & ~self.machine)
        return area.grown(shadow_of(self.pose.outline, darkness, area), LEEWAY + PENUMBRA)

    def unlike_shadow(self) -> Mask:
        """What has come beside the machine, and is too pale, dark or coloured to be a shadow."""
        found = self.seen.solid & ~self.seen.like_shadow
        for view, change in self.changes.since_clear[-1:]:
            found = self.changes.is_new & ~_is_shaded(change.logs) & ~view.machine
        return filters.opening(found & ~self.machine, filters.square(5))


def _is_shaded(change: Plane) -> Mask:
    level, tint = filters.grey(change), filters.strongest(change) - filters.weakest(change)
    return (level < -FAINTEST_SHADOW) & (level > DEEPEST_SHADOW) & (tint < SHADOW_TINT)
