"""Where the pen can go. All in bed millimetres: seen from above, x right, y away, zero at the origin."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.drawing import Points
from robodraw.plane import distances_from_origin

Corner = tuple[float, float]


@dataclass(frozen=True)
class Rectangle:
    low: Corner
    high: Corner

    def overshoot(self, starts: Points, ends: Points) -> NDArray[np.float64]:
        """How far each segment leaves the reach; zero or less for one that stays inside."""
        below = self.low - np.minimum(starts, ends)
        above = np.maximum(starts, ends) - self.high
        return np.asarray(np.maximum(below, above).max(axis=1))

    def route(self, start: Points, end: Points) -> Points:
        """The points to pass on the way to `end`, which is the last of them."""
        return end[None]

    def outline(self) -> Points:
        (left, bottom), (right, top) = self.low, self.high
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])


@dataclass(frozen=True)
class RingSector:
    """An arm's reach: its base is at the origin, and it swings `half_angle` to each side of +y."""

    inner: float
    outer: float
    half_angle: float  # radians, at most a right angle, so that only the hole is concave

    def overshoot(self, starts: Points, ends: Points) -> NDArray[np.float64]:
        """How far each segment leaves the reach. Its middle counts: it can cross the hole."""
        worst = self.inner - distances_from_origin(starts, ends)
        for x, y in (starts.T, ends.T):
            past_side = np.abs(x) * math.cos(self.half_angle) - y * math.sin(self.half_angle)
            worst = np.maximum.reduce([worst, np.hypot(x, y) - self.outer, past_side])
        return np.asarray(worst)

    def route(self, start: Points, end: Points) -> Points:
        """Straight where that is in reach, and otherwise along the middle of the ring."""
        if self.overshoot(start[None], end[None])[0] <= 0:
            return end[None]
        first, last = math.atan2(*start), math.atan2(*end)
        angles = np.linspace(first, last, math.ceil(abs(last - first) / math.radians(10)) + 1)
        middle = (self.inner + self.outer) / 2 * np.stack([np.sin(angles), np.cos(angles)], axis=1)
        return np.vstack([middle, end])

    def outline(self) -> Points:
        angles = np.linspace(-self.half_angle, self.half_angle, 91)
        arc = np.stack([np.sin(angles), np.cos(angles)], axis=1)
        return np.vstack([self.outer * arc, self.inner * arc[::-1], self.outer * arc[:1]])

    def distance_for(self, width: float, height: float) -> float | None:
        """How far from the base to put the near edge of a rectangle straight ahead, if it fits at all."""
        nearest = max(self.inner, width / 2 / math.tan(self.half_angle))
        farthest = math.sqrt(max(self.outer**2 - (width / 2) ** 2, 0)) - height
        return (nearest + farthest) / 2 if nearest <= farthest else None


Reach = Rectangle | RingSector
