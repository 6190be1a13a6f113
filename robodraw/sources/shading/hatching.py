"""Lines that add up to a tone.

The error is the squared difference between the ink and the tone, both blurred as the eye blurs them.
Its gradient, `need`, says where more ink would help. Each round cuts lines back where they harm, grows
and adds lines where they help by more than a lift is worth, joins ends, and lets the lines slide sideways
downhill. This is Turk and Banks' image-guided streamline placement, with a gradient for their random trials.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from robodraw.core.drawing import Indices, Points, pack, resample, unpack
from robodraw.sources.shading.follow import STEP, Grid, diffused, follow, stamp
from robodraw.sources.shading.grid import (
    PEN,
    Field,
    Gait,
    at,
    blur,
    ink_between,
    ink_of,
    lines_through_peaks,
    links,
)
from robodraw.sources.shading.strokes import Clock, Floats, curvature, join, pull

LIFT_PRICE = 0.046  # the reward that a line must earn for each cell that a lift's time would draw
_SIGMAS = (1.8, 4.6)  # the eye's blur near and far, in cells, times root 2 since the error is squared
_TOLL = (
    sum(PEN / sigma / math.sqrt(2 * math.pi) for sigma in _SIGMAS) / 4
)  # half of the need that a line meets
_GAIT = Gait(_TOLL, patience=0.6, steer=1.0, sharpest=0.15)
# After each round the darkness is steered towards this share of the time: from below, since lines are
# easier to add than to take away. The last two rounds let it settle.
_AIMS = 0.93, 1.02, 1.02, 1.02, 1.01, None, None
OVERRUN = 1.02
_SLIDES = 12
_SEEN_AROUND = 20  # cells around a hatched area, beyond which its blur has no effect


class Hatching:
    def __init__(self, field: Field, price: float, reach: float, stiffness: int) -> None:
        """`price`: the reward that pays for a lift. `reach`: the longest bridge between ends."""
        self.field, self.price, self.reach, self.stiffness = field, price, reach, stiffness
        self.strokes: list[Points] = []
        self.need = np.zeros_like(field.sines)

    def draw(self, tone: Grid, drawn: Grid, darkest: float, clock: Clock, seconds: float) -> list[Points]:
        """Hatch `tone` around the ink that is `drawn`, as darkly as `seconds` and `darkest` allow."""
        left, top, across, down = cv2.boundingRect((tone > 0).view(np.uint8))
        corner = max(left - _SEEN_AROUND, 0), max(top - _SEEN_AROUND, 0)
        near = np.s_[corner[1] : top + down + _SEEN_AROUND, corner[0] : left + across + _SEEN_AROUND]
        field = Field(*(part[near].copy() for part in self.field))
        part = Hatching(field, self.price, self.reach, self.stiffness)
        return [np.add(line, corner) for line in part._fill(tone[near], drawn[near], darkest, clock, seconds)]

    def _fill(self, tone: Grid, drawn: Grid, darkest: float, clock: Clock, seconds: float) -> list[Points]:
        gain = min(darkest, 0.55 * seconds * clock.speed * PEN / max(float(tone.clip(0).sum()), 1.0))
        shaded = (blur(tone, 3) * gain / 0.2 - 0.3).clip(0, 1)
        owed = np.zeros_like(tone)
        for number, aim in enumerate(_AIMS, 1):
            last = number == len(_AIMS)
            wanted = (gain * tone).clip(-0.05, 0.95) - drawn
            ink = ink_of(self.strokes, tone.shape)
            if number > 1:  # a shortfall too small to earn a line builds up until it does
                owed = (owed + 0.7 * blur(wanted - ink, 4)).clip(-0.1, 0.2) * shaded
            self.need = _seen(wanted + owed - ink)
            self._revise()
            if not last:
                self._add()
            if number > 1:  # the first lines are too far apart to know their neighbours
                self._join()
            self.slide(wanted + owed, 2 * _SLIDES if last else _SLIDES)
            if aim:
                room = aim * seconds / max(clock.seconds(self.strokes), 1e-9)
                gain = min(darkest, gain * min(max(room, 0.8), 2) ** 0.8)
        if (spent := clock.seconds(self.strokes)) > OVERRUN * seconds:
            self._shorten(1 - seconds / spent)
            self.slide(wanted + owed, _SLIDES)  # to close the gaps
        while (spent := clock.seconds(self.strokes)) > OVERRUN * seconds:
            self._shorten(1 - seconds / spent)
        return self.strokes

    def _revise(self) -> None:
        """Keep the best stretch of each line, break it where that pays, and let its ends grow."""
        waiting, self.strokes = self.strokes, []
        while waiting:
            stroke = waiting.pop()
            rewards = (at(self.need, stroke) + _TOLL) * STEP
            start, end, reward = _best_run(rewards)
            if reward < self.price or end - start < 2:
                self._charge(stroke, -1)
                continue
            self._charge(np.concatenate([stroke[:start], stroke[end:]]), -1)
            stroke, rewards = stroke[start:end], rewards[start:end]
            start, end, harm = _best_run(-rewards)
            if harm > self.price and start > 2 and end < len(stroke) - 2:
                self._charge(stroke[start:end], -1)
                waiting += stroke[:start], stroke[end:]
            else:
                self.strokes.append(self._grown(self._grown(stroke)[::-1]))

    def _grown(self, stroke: Points) -> Points:
        dx, dy = stroke[-1] - stroke[-2]
        gait = _GAIT._replace(toll=0.7 * _TOLL)  # the need at a tip is lowered by the line's own ink
        more, _ = follow(self.need, *self.field, stroke[-1, 0], stroke[-1, 1], math.atan2(dy, dx), *gait)
        self._charge(more, 1)
        return np.concatenate([stroke, more])

    def _add(self) -> None:
        for line, reward in lines_through_peaks(self.need, self.field, _GAIT, _TOLL):
            if reward > 0.3 * self.price:  # most will be joined to a neighbour, and need no lift
                self._charge(line, 1)
                self.strokes.append(line)

    def _join(self) -> None:
        self.strokes = join(
            self.strokes,
            self.reach,
            lambda middles, gaps: (at(self.need, middles) + 0.35) * (gaps + 1) > 0.22 * gaps**2 / self.reach,
        )

    def slide(self, wanted: Grid, steps: int) -> None:
        """Forces are smoothed along each line, so that it stays quick to draw."""

        def push(points: Points, offsets: Indices, normals: Points) -> Points:
            linked = links(offsets)
            need = _seen(wanted - ink_between(points, linked, wanted.shape))
            slope = at(need, points + normals / 2) - at(need, points - normals / 2)
            return diffused(normals * slope[:, None], linked, self.stiffness)

        self.strokes = slid(self.strokes, push, steps, wanted.shape)

    def _shorten(self, share: float) -> None:
        """Cut this share off the end of every line."""
        shorter = (stroke[: int(len(stroke) * (1 - share))] for stroke in self.strokes)
        self.strokes = [stroke for stroke in shorter if len(stroke) > 2]

    def _charge(self, points: Points, sign: int) -> None:
        for sigma in _SIGMAS:
            stamp(self.need, np.ascontiguousarray(points), sigma, -sign * PEN * STEP / 2)


def slid(
    strokes: list[Points],
    push: Callable[[Points, Indices, Points], Points],
    steps: int,
    shape: tuple[int, ...],
) -> list[Points]:
    """Lines moved, with momentum, by the forces that `push` finds for their packed points and normals."""
    points, offsets = pack([resample(stroke, STEP) for stroke in strokes])
    linked, velocity = links(offsets), np.zeros_like(points)
    for _ in range(steps if len(points) > 1 else 0):
        onward = np.pad(np.diff(points, axis=0) * linked[:, None], ((1, 1), (0, 0)))
        tangents = onward[1:] + onward[:-1]
        normals = tangents[:, ::-1] * (1, -1) / (np.hypot(*tangents.T)[:, None] + 1e-9)
        velocity = 0.7 * velocity + 4 * push(points, offsets, normals)
        bend = curvature(points, linked)
        tension = 0.3 / (1 + (bend**2).sum(axis=1, keepdims=True) / 0.15**2)  # U-turns are spared
        points += velocity + tension * bend - 0.08 * pull(bend, linked)
        points = points.clip(0, np.array(shape[::-1]) - 1.0)
    return [resample(stroke, STEP) for stroke in unpack(points, offsets)]


def _seen(difference: Grid) -> Grid:
    near = blur(difference, _SIGMAS[0])
    return (near + blur(near, math.sqrt(_SIGMAS[1] ** 2 - _SIGMAS[0] ** 2))) / 2


def _best_run(values: Floats) -> tuple[int, int, float]:
    """The slice with the greatest sum, and that sum."""
    totals = np.append(0, np.cumsum(values))
    end = int(np.argmax(totals - np.minimum.accumulate(totals)))
    start = int(np.argmin(totals[: end + 1]))
    return start, end, totals[end] - totals[start]
