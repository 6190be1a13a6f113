"""Where a Marlin machine is while it moves, from the step counts in its position reports.

M114 gives the end of the queue, but the report that follows G92 gives the counts as they are. How counts
become millimetres depends on the build, so they are believed only once that has been seen to hold.
"""

import math
import re

Point = tuple[float, float]

POSITION = re.compile(r"X:\s*(-?[\d.]+) Y:\s*(-?[\d.]+)(?: Z:\s*(-?[\d.]+))?")
TOLERANCE = 0.05  # mm; a report has two decimals, and counts are whole steps
_TELLING = 0.5  # mm that a move needs along X, along Y and off the diagonal, to tell builds apart
_COUNTS = re.compile(r"Count ([XA]):\s*(-?\d+) [YB]:\s*(-?\d+)")


class StepCounts:
    def __init__(self, steps_per_mm: Point | None) -> None:
        self.verified = False
        self._steps_per_mm = steps_per_mm  # None once the counts are known to mean something else
        self._reference: tuple[Point, Point] | None = None  # a place at rest: as reported, and as counted

    @property
    def unverified(self) -> bool:
        return self._steps_per_mm is not None and not self.verified

    def forget_place(self) -> None:
        """The coordinates may have been changed."""
        self._reference = None

    def at_rest(self, report: str) -> None:
        reported, counted = POSITION.search(report), self._counted(report)
        if not (reported and counted):
            self._steps_per_mm, self.verified = None, False
            return
        x, y = float(reported[1]), float(reported[2])
        if self._reference is None:
            self._reference = (x, y), counted
        elif math.dist(self.position(report) or (x, y), (x, y)) > TOLERANCE:
            self._steps_per_mm, self.verified = None, False
        else:
            dx, dy = abs(x - self._reference[0][0]), abs(y - self._reference[0][1])
            self.verified |= min(dx, dy, abs(dx - dy)) > _TELLING

    def position(self, report: str) -> Point | None:
        if not (self._reference and (counted := self._counted(report))):
            return None
        (x, y), (counted_x, counted_y) = self._reference
        return x + counted[0] - counted_x, y + counted[1] - counted_y

    def _counted(self, report: str) -> Point | None:
        if not (self._steps_per_mm and (match := _COUNTS.search(report))):
            return None
        a, b = int(match[2]) / self._steps_per_mm[0], int(match[3]) / self._steps_per_mm[1]
        return (a, b) if match[1] == "X" else ((a + b) / 2, (a - b) / 2)  # A and B are the motors of a CoreXY
