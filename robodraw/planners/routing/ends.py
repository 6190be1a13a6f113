"""The ends of the lines to be drawn, and the seconds that it takes to get from one to another.

Line `i` has ends `2 * i` and `2 * i + 1`, so `end ^ 1` is a line's other end. One more line closes the
tour: it runs, for free, from where the job finishes to where it starts.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.context import Context
from robodraw.core.drawing import Indices, MoveCosts, Points, distances_along
from robodraw.core.jit import jit
from robodraw.core.plane import Complex, Lengths, as_complex, as_points, count_up, tips_of, unit

Seconds = NDArray[np.float64]
Lift = tuple[float, float, float, float]  # seconds on the spot, an axis's speed and acceleration, the toll

TOUCHING = 0.6  # pen widths; ends this close blot into one on paper
MOST_PAIRS = 2_000_000  # bounds the memory that a huge drawing takes
ENDS_PER_PLACE = 6  # where more meet, each end is offered only those most nearly opposite


@dataclass(frozen=True)
class Ends:
    points: Complex  # NaN for a finish that may be anywhere
    headings: Complex  # unit vectors into each line; zero for a dot
    lengths: Lengths  # of each line
    costs: MoveCosts
    max_gap: float  # that the pen crosses without lifting
    directed: bool  # lines may be drawn only from their first end
    toll: float = 0.0  # seconds charged for each pixel of travel, on top of its time

    @classmethod
    def of(cls, points: Points, offsets: Indices, context: Context) -> "Ends":
        path, along = as_complex(points), distances_along(points)
        first, last = offsets[:-1], offsets[1:] - 1
        tips = tips_of(offsets)
        inner = np.stack([np.minimum(first + 1, last), np.maximum(last - 1, first)], axis=1).ravel()
        finish = complex(*(context.end or (math.nan, math.nan)))
        return cls(
            np.append(path[tips], [finish, complex(*context.start)]),
            np.append(unit(path[inner] - path[tips]), [0, 0]),
            along[last] - along[first],
            context.costs,
            TOUCHING * context.pen_width,
            context.options.keep_direction,
        )

    @property
    def finish(self) -> int:
        """The end at which the job finishes; the one after it is the start, and all before it are lines'."""
        return len(self.points) - 2

    @property
    def lift(self) -> Lift:
        costs = self.costs
        stop_and_go = costs.draw_speed / costs.acceleration
        return (
            costs.lift_seconds + stop_and_go,
            float(costs.travel_speed),
            float(costs.acceleration),
            self.toll,
        )

    def lifting(self, a: Indices, b: Indices) -> Seconds:
        seconds = np.empty(len(a))
        _lift_all(self.points[b] - self.points[a], self.lift, seconds)
        return seconds

    def touch(self, a: Indices, b: Indices) -> NDArray[np.bool_]:
        return (np.abs(self.points[b] - self.points[a]) <= self.max_gap) & (np.maximum(a, b) < self.finish)

    def carrying_on(self, a: Indices, b: Indices) -> Seconds:
        """The time lost in going from one line into another that it touches, with the pen down."""
        gaps = self.points[b] - self.points[a]
        arrive, leave = -self.headings[a], self.headings[b]
        direct = turn_seconds(arrive, leave, self.costs)
        bridged = turn_seconds(arrive, unit(gaps), self.costs) + turn_seconds(unit(gaps), leave, self.costs)
        stop = self.costs.draw_speed / self.costs.acceleration
        turning = np.where(np.abs(gaps) < 0.1 * self.max_gap, direct, np.minimum(bridged, stop))
        return turning + np.abs(gaps) / self.costs.draw_speed

    def near_pairs(self, among: Indices, places: int) -> tuple[Indices, Indices]:
        """Pairs of ends that a link could join: each end with those at the nearest few places."""
        among = among[np.isfinite(self.points[among])]
        if self.directed:
            firsts, lasts = among[among % 2 == 0], among[among % 2 == 1]
            a, b = np.hstack([self._near(firsts, lasts, places), self._near(lasts, firsts, places)])
        else:
            a, b = self._near(among, among, places + 1)
        other = a // 2 != b // 2
        return a[other], b[other]

    def _near(self, sources: Indices, targets: Indices, count: int) -> Indices:
        if not len(sources) or not len(targets):
            return np.empty((2, 0), np.int64)
        points = self.points[targets]
        targets = targets[np.lexsort((np.angle(self.headings[targets]), points.imag, points.real))]
        starts = np.flatnonzero(np.diff(self.points[targets], prepend=np.inf))
        sizes = np.diff(starts, append=len(targets))
        ranks = np.zeros(len(self.points), np.int64)
        ranks[targets] = np.arange(len(targets))

        places = as_points(self.points[targets[starts]]).astype(np.float32)
        tree = cv2.flann.Index(places, {"algorithm": 4})  # one k-d tree, searched exactly
        queries = as_points(self.points[sources]).astype(np.float32)
        count = min(count, max(MOST_PAIRS * len(places) // (len(sources) * len(targets)), 3))
        found = np.asarray(tree.knnSearch(queries, min(count, len(places)), params={})[0], np.int64)
        offered = np.minimum(sizes, ENDS_PER_PLACE)[found.ravel()]
        a, place = np.repeat(np.repeat(sources, found.shape[1]), offered), np.repeat(found.ravel(), offered)
        opposite = ranks[a] - starts[place] + (sizes[place] - ENDS_PER_PLACE + 1) // 2
        return np.array([a, targets[starts[place] + (opposite + count_up(offered)) % sizes[place]]])


def turn_seconds(before: Complex, after: Complex, costs: MoveCosts) -> Seconds:
    """The time lost in slowing to GRBL's junction speed and speeding up again. A zero heading is a stop."""
    half_sine = np.sqrt(np.clip((1 + (after * before.conj()).real) / 2, 0, 1 - 1e-9)) * np.abs(after * before)
    speed = np.sqrt(costs.acceleration * costs.junction_deviation * half_sine / (1 - half_sine))
    return np.asarray(np.maximum(costs.draw_speed - speed, 0) ** 2 / (costs.acceleration * costs.draw_speed))


@jit
def lift_seconds(gap: complex, lift: Lift) -> float:
    """Up, travel and down. The axes move at once, so the longer one sets the time."""
    on_the_spot, speed, acceleration, toll = lift
    x, y = abs(gap.real), abs(gap.imag)
    if math.isnan(x):
        return on_the_spot
    distance, fixed = max(x, y), on_the_spot + toll * math.sqrt(x * x + y * y)
    if distance * acceleration < speed * speed:
        return fixed + 2 * math.sqrt(distance / acceleration)
    return fixed + distance / speed + speed / acceleration


@jit
def _lift_all(gaps: Complex, lift: Lift, seconds: Seconds) -> None:
    for index in range(len(gaps)):
        seconds[index] = lift_seconds(gaps[index], lift)
