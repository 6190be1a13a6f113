"""Where the pen can go, and how it gets there: a gantry or an arm, behind one interface.

All is in bed millimetres: seen from above, x right, y away, zero at the origin.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.plane import distances_from_origin

Corner = tuple[float, float]


def rectangle(low: Corner, high: Corner) -> Points:
    """Its closed outline, anticlockwise from the lower left."""
    (left, bottom), (right, top) = low, high
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])


class Reach(ABC):
    absolute: ClassVar[bool]  # the mechanism fixes its coordinates: nobody sets an origin or a scale
    convex: ClassVar[bool]  # the straight way between two points in reach is in reach too
    base: ClassVar[Corner | None]  # what the pen swings around, if anything

    @abstractmethod
    def overshoot(self, starts: Points, ends: Points) -> NDArray[np.float64]:
        """How far each segment leaves the reach; zero or less for one that stays inside."""

    @abstractmethod
    def route(self, start: Points, end: Points) -> Points:
        """The points to pass on the way to `end`, which is the last of them."""

    @abstractmethod
    def outline(self) -> Points: ...

    @abstractmethod
    def sheet_poses(self, size: tuple[float, float], margin: float) -> Iterator[tuple[Corner, float]]:
        """Where a sheet's lower left corner could lie, and its angle, best first. The last may not fit."""


@dataclass(frozen=True)
class Rectangle(Reach):
    """A gantry's reach. A sheet is laid against the origin, which is at a corner or in the middle."""

    low: Corner
    high: Corner
    absolute, convex, base = False, True, None

    def overshoot(self, starts: Points, ends: Points) -> NDArray[np.float64]:
        below = self.low - np.minimum(starts, ends)
        above = np.maximum(starts, ends) - self.high
        return np.asarray(np.maximum(below, above).max(axis=1))

    def route(self, start: Points, end: Points) -> Points:
        return end[None]

    def outline(self) -> Points:
        return rectangle(self.low, self.high)

    def sheet_poses(self, size: tuple[float, float], margin: float) -> Iterator[tuple[Corner, float]]:
        x, y = (low / (high - low) * side for low, high, side in zip(self.low, self.high, size, strict=True))
        yield (x, y), 0.0


@dataclass(frozen=True)
class HangingReach(Rectangle):
    """A pen that hangs from two belts. They are too short for the rectangle's lower corners."""

    motors: tuple[Corner, Corner]
    belt_length: float

    def overshoot(self, starts: Points, ends: Points) -> NDArray[np.float64]:
        belts = [np.hypot(*(points - motor).T) for points in (starts, ends) for motor in self.motors]
        return np.asarray(
            np.maximum(super().overshoot(starts, ends), np.max(belts, axis=0) - self.belt_length)
        )


@dataclass(frozen=True)
class RingSector(Reach):
    """An arm's reach: its base is at the origin, and it swings `half_angle` to each side of +y."""

    inner: float
    outer: float
    half_angle: float  # radians, at most a right angle, so that only the hole is concave
    absolute, convex, base = True, False, (0.0, 0.0)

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

    def sheet_poses(self, size: tuple[float, float], margin: float) -> Iterator[tuple[Corner, float]]:
        # Best is the whole sheet in reach, so that its corners can be taught; an arm may also take it turned.
        for inset in (0, margin):
            for angle, (across, away) in ((0, size), (90, size[::-1])):
                if distance := self._distance_for(across - 2 * inset, away - 2 * inset):
                    yield ((across / 2 if angle else -across / 2), distance - inset), angle
        yield (-size[0] / 2, self.inner), 0.0

    def _distance_for(self, width: float, height: float) -> float | None:
        """How far from the base to put the near edge of a rectangle straight ahead, if it fits at all."""
        nearest = max(self.inner, width / 2 / math.tan(self.half_angle))
        farthest = math.sqrt(max(self.outer**2 - (width / 2) ** 2, 0)) - height
        return (nearest + farthest) / 2 if nearest <= farthest else None
