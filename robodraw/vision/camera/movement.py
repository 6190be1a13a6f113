"""Has the camera moved, or the sheet? The things around the sheet tell the one, its edges the other."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.lens import Lens
from robodraw.vision.camera.rectify import Rectifier, camera_scale
from robodraw.vision.camera.sources import Frame

Edges = NDArray[np.float64]  # (stations, 2): how many mm inward the edge is, and its step in log brightness

PATCH, SEARCH = 16, 48  # px to each side, in the stored picture
FEWEST_LANDMARKS = 8
EDGE_SCALE, EDGE_SEARCH = 2, 16  # px/mm, and mm to each side
HALVES, STATIONS = 8, 8  # half sides of the sheet, and places along each
CLEAR_EDGE = 0.12


def camera_shift(stored: Frame, frame: Frame, lens: Lens, sheet: Sheet) -> float | None:
    """How many mm the surroundings have moved since `stored`; None if too little is recognised."""
    before = filters.blur(filters.grey(stored), 1)
    after = filters.blur(filters.resize(filters.grey(frame), before.shape), 1)
    zoom = before.shape[1] / lens.frame[0]
    around = np.zeros(before.shape, np.uint8)
    around[PATCH:-PATCH, PATCH:-PATCH] = 1
    corners = sheet.outline(-10.0)
    outline = np.linspace(corners[:-1], corners[1:], 8, axis=1).reshape(-1, 2)
    cv2.fillPoly(around, [np.rint(lens.to_pixels(outline) * zoom).astype(np.int32)], 0)
    around = filters.erode(around, filters.square(2 * PATCH))
    spots = cv2.goodFeaturesToTrack(before, 60, 0.02, 2 * PATCH, mask=around, blockSize=9)
    padded, shifts = np.pad(after, SEARCH, "edge"), []
    for x, y in [] if spots is None else spots[:, 0].astype(int):
        patch = before[y - PATCH : y + PATCH, x - PATCH : x + PATCH]
        window = padded[y - PATCH : y + PATCH + 2 * SEARCH, x - PATCH : x + PATCH + 2 * SEARCH]
        scores = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(scores)
        if best > 0.85 and patch.std() > 2:
            # A grid or a grain matches in many places, and then staying put is the likeliest.
            stayed = scores[SEARCH - 1 : SEARCH + 2, SEARCH - 1 : SEARCH + 2].max() > best - 0.02
            shifts.append(0.0 if stayed else math.dist(place, (SEARCH, SEARCH)))
    if len(shifts) < FEWEST_LANDMARKS:
        return None
    return float(np.percentile(shifts, 30) / zoom / camera_scale(lens, sheet))


class EdgeGauge:
    def __init__(self, lens: Lens, sheet: Sheet) -> None:
        self._view = Rectifier(lens, sheet, EDGE_SCALE, EDGE_SEARCH)

    def measure(self, frame: Frame) -> Edges:
        steps = self._steps(frame)
        strongest = steps.argmax(axis=1)
        return np.column_stack([self._place(steps, strongest), steps.max(axis=1)]).round(2)

    def shift(self, before: Edges, frame: Frame, excused: int = 1) -> float:
        """How many mm the edges have moved: 0 if none was ever clear, infinite if they are gone.

        The `excused` half sides that have moved most may be a lifted corner, or under an arm.
        """
        steps = self._steps(frame)
        # The nearest like step, not the strongest: ink close to the edge may have made a stronger one.
        peaks = (steps >= filters.dilate(steps, np.ones((1, 7), np.uint8))) & (steps > before[:, 1:] / 2)
        places = np.arange(steps.shape[1]) / EDGE_SCALE - EDGE_SEARCH
        nearest = np.where(peaks, np.abs(places - before[:, :1]), np.inf).argmin(axis=1)
        moves = np.where(peaks.any(axis=1), np.abs(self._place(steps, nearest) - before[:, 0]), np.inf)
        clear = (before[:, 1] > CLEAR_EDGE).reshape(HALVES, STATIONS)
        halves = [
            np.median(half[usable])
            for half, usable in zip(moves.reshape(HALVES, STATIONS), clear, strict=True)
            if usable.sum() > STATIONS / 2
        ]
        return float(sorted([*halves, *[0.0] * HALVES], reverse=True)[excused])

    def _steps(self, frame: Frame) -> NDArray[np.float32]:
        """(stations, places): how much paler it gets on going inward across the sheet's edge."""
        paleness = 255 - filters.strongest(255 - self._view(frame))
        logs = np.log(filters.closing(paleness, filters.square(5)).astype(np.float32) + 12)
        border, bands = EDGE_SEARCH * EDGE_SCALE, []
        for turns in range(4):
            band = np.rot90(logs, turns)[: 2 * border + 1, 2 * border : -2 * border]
            size = (2 * STATIONS, len(band))
            bands.append(cv2.resize(np.ascontiguousarray(band), size, interpolation=cv2.INTER_AREA).T)
        profiles = np.pad(np.concatenate(bands), ((0, 0), (2, 2)), "edge")
        steps = profiles[:, 4:] + profiles[:, 3:-1] - profiles[:, 1:-3] - profiles[:, :-4]
        return np.asarray(steps / 2, np.float32)

    @staticmethod
    def _place(steps: NDArray[np.float32], peaks: NDArray[np.intp]) -> NDArray[np.float64]:
        columns = np.clip(peaks[:, None] + np.arange(-2, 3), 0, steps.shape[1] - 1)
        weights = np.maximum(np.take_along_axis(steps, columns, axis=1), 1e-6)
        return np.asarray((weights * columns).sum(axis=1) / weights.sum(axis=1) / EDGE_SCALE - EDGE_SEARCH)
