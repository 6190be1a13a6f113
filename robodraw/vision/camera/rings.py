"""Finding drawn rings in a frame, to a small part of a pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.ink import Darkness
from robodraw.vision import filters
from robodraw.vision.camera.sources import Frame

LEVELS = (0.03, 0.06, 0.12, 0.25)  # contrasts at which a ring may show as a closed line
RAYS = 48
LEAST_CLARITY = 3.0  # the grain of a desk has round holes too
SMALLEST_HOLE = 2.5  # px of radius


class Ring(NamedTuple):
    centre: Points  # (2,)
    shape: NDArray[np.float64]  # 2 x 2: takes the unit circle, as row vectors, to the ring
    clarity: float = 0.0  # its line's contrast, against that of the surroundings

    @property
    def radius(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.shape))))


def find_rings(frames: Sequence[Frame]) -> list[Ring]:
    """The rings that any of one camera's frames shows whole, the clearest first."""
    sightings: list[list[Ring]] = []
    for ring in (ring for frame in frames for ring in _rings_in(frame)):
        same = next((seen for seen in sightings if _overlap(seen[0], ring)), None)
        if same is None:
            sightings.append([ring])
        else:
            same.append(ring)
    rings = [seen[0]._replace(centre=np.median([one.centre for one in seen], axis=0)) for seen in sightings]
    return sorted(rings, key=lambda ring: -ring.clarity)


def _rings_in(frame: Frame) -> list[Ring]:
    # Half grey, half the darkest channel: sharp for a black pen, and still there for a yellow one.
    light = filters.grey(frame).astype(np.float32) + (255 - filters.strongest(255 - frame))
    light = filters.blur(light, max(frame.shape) / 2000) + 10
    paper = filters.closing(light, filters.square(max(frame.shape) / 100))
    contrast = 1 - light / paper
    grain = float(np.median(contrast[::4, ::4][paper[::4, ::4] >= np.percentile(paper[::4, ::4], 80)]))
    contrast -= grain
    rings: list[Ring] = []
    for level in (level for level in reversed(LEVELS) if level > grain):
        for hole in _holes(contrast > level):
            if not any(_overlap(ring, hole) for ring in rings) and (ring := _traced(contrast, hole)):
                rings.append(ring)
    return rings


def _overlap(one: Ring, other: Ring) -> bool:
    return bool(np.hypot(*(one.centre - other.centre)) < np.abs(one.shape).max() / 2)


def _holes(marked: NDArray[np.bool_]) -> list[Ring]:
    contours, tree = cv2.findContours(marked.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    holes = []
    for index, contour in enumerate(contours):
        if tree[0, index, 3] >= 0 and 6 * SMALLEST_HOLE < len(contour) < max(marked.shape) / 2:
            hole = _ellipse(contour[:, 0].astype(np.float64))
            minor, major = np.sort(np.hypot(*hole.shape.T))
            filled = cv2.contourArea(contour) / max(np.pi * minor * major, 1)
            if minor > max(SMALLEST_HOLE, major / 3) and 0.9 < filled < 1.1:
                holes.append(hole)
    return holes


def _traced(contrast: Darkness, ring: Ring) -> Ring | None:
    """The ellipse along the middle of the line around a hole, if the line is one."""
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    reaches = np.linspace(0.5, 1.6, 45)
    for _ in range(3):
        rays = circle @ ring.shape
        spots = (ring.centre + rays[:, None] * reaches[:, None]).astype(np.float32)
        profiles = np.asarray(cv2.remap(contrast, spots[..., 0], spots[..., 1], cv2.INTER_LINEAR))
        peaks = profiles.max(axis=1)
        if peaks.min() <= 0:
            return None
        weights = np.maximum(profiles - 0.4 * peaks[:, None], 0)
        line = ring.centre + rays * (weights @ reaches / weights.sum(axis=1))[:, None]
        ring = _ellipse(line)
        if not SMALLEST_HOLE < ring.radius < len(contrast):
            return None
    off = np.abs(np.hypot(*((line - ring.centre) @ np.linalg.inv(ring.shape)).T) - 1)
    around = (ring.centre + circle @ ring.shape * (1.3 + 3 / ring.radius)).astype(np.float32)
    clutter = np.abs(cv2.remap(contrast, around[None], None, cv2.INTER_LINEAR))
    clarity = float(np.percentile(peaks, 20) / (np.percentile(clutter, 60) + 0.005))
    is_ring = np.percentile(off, 90) < 0.04 + 0.3 / ring.radius and clarity > LEAST_CLARITY
    return ring._replace(clarity=clarity) if is_ring else None


def _ellipse(points: Points) -> Ring:
    centre, axes, degrees = cv2.fitEllipse(points.astype(np.float32))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return Ring(np.array(centre), np.array(axes)[:, None] / 2 * [[cos, sin], [-sin, cos]])
