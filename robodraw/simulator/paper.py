"""Paper that takes ink, and the record of everything the pen did over it."""

from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points, distances_along, points_at

# Given points along a stroke and how many mm the pen had drawn on reaching each: which of them take ink.
InkRule = Callable[[Points, NDArray[np.float64]], NDArray[np.bool_]]
SKIP_RESOLUTION = 0.1  # mm


class Track(NamedTuple):
    """A stretch of movement, with the time at each point."""

    points: Points
    times: NDArray[np.float64]
    inked: bool


class Paper:
    """`takes_ink` makes a pen skip or run dry. It applies to strokes begun while it is set."""

    def __init__(self, takes_ink: InkRule | None = None) -> None:
        self.takes_ink = takes_ink
        self._open = array("d")  # x, y, time, ... since the pen last landed or left
        self._touching = False
        self._rule = takes_ink
        self._closed: list[Track] = []
        self._drawn_mm = 0.0

    def trace(self, x: float, y: float, time: float) -> None:
        """The pen has come in a straight line to this point."""
        self._open.extend((x, y, time))

    def touch(self, x: float, y: float, time: float, touching: bool) -> None:
        """The pen lands or leaves here."""
        self.trace(x, y, time)
        self._closed += self._open_tracks()
        if self._touching:
            self._drawn_mm += distances_along(np.array(self._open).reshape(-1, 3)[:, :2])[-1]
        self._open = array("d", (x, y, time))
        self._touching, self._rule = touching, self.takes_ink

    @property
    def tracks(self) -> list[Track]:
        return [*self._closed, *self._open_tracks()]

    @property
    def strokes(self) -> list[Points]:
        """The ink, in the order in which it was drawn. One point is a dot."""
        inked = (track.points for track in self.tracks if track.inked)
        return [points[np.append(True, np.diff(points, axis=0).any(axis=1))] for points in inked]

    def _open_tracks(self) -> Iterator[Track]:
        rows = np.array(self._open).reshape(-1, 3)
        if not len(rows):
            return
        points, times = rows[:, :2], rows[:, 2]
        if not self._touching or self._rule is None:
            yield Track(points, times, self._touching)
            return
        along = distances_along(points)
        fine = np.union1d(along, np.arange(0, along[-1], SKIP_RESOLUTION))
        points, times = points_at(points, fine), np.interp(fine, along, times)
        inked = self._rule(points, self._drawn_mm + fine)
        for run in np.split(np.arange(len(fine)), np.flatnonzero(np.diff(inked)) + 1):
            yield Track(points[run], times[run], bool(inked[run[0]]))
