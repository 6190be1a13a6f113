"""Joining, smoothing and timing the lines of a shading."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from robodraw.core.drawing import MoveCosts, Points, pack, stroke_lengths, unpack
from robodraw.core.ink import Mask
from robodraw.core.options.picture import PictureOptions
from robodraw.sources.shading.follow import STEP
from robodraw.sources.shading.grid import PEN, at, links
from robodraw.vision import filters

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Clock:
    """Estimates machine time before the strokes have an order."""

    costs: MoveCosts
    scale: float  # cells to one of the costs' pixels

    @property
    def speed(self) -> float:
        return self.costs.draw_speed * self.scale

    @property
    def stop_seconds(self) -> float:
        """A lift, with the braking before it and the start after it."""
        return self.costs.lift_seconds + self.costs.draw_speed / self.costs.acceleration

    @property
    def stop_cells(self) -> float:
        """What could be drawn in the time of a lift."""
        return self.stop_seconds * self.speed

    def seconds(self, strokes: list[Points]) -> float:
        if not strokes:
            return 0.0
        points, offsets = pack(strokes)
        costs, linked = self.costs, links(offsets)
        steps = (np.diff(points, axis=0) @ (1, 1j)) * linked / self.scale
        turns = np.abs(np.angle(steps[1:] * steps[:-1].conj())) * linked[1:] * linked[:-1]
        bend_speed = np.sqrt(costs.acceleration * np.abs(steps[1:]) / (turns + 1e-9)).clip(
            1e-9, costs.draw_speed
        )
        bends = (np.abs(steps[1:]) * (1 / bend_speed - 1 / costs.draw_speed)).sum()
        # A good tour of n places in an area A is 0.7 sqrt(nA) long; with two ends to each, it is shorter.
        hop = 0.5 * np.sqrt((np.ptp(points, axis=0) + 1).prod() / len(strokes)) / self.scale
        hop_seconds = (
            hop / costs.travel_speed
            + min(costs.travel_speed, np.sqrt(hop * costs.acceleration)) / costs.acceleration
        )
        return float(
            np.abs(steps).sum() / costs.draw_speed + bends + len(strokes) * (self.stop_seconds + hop_seconds)
        )

    def best(self, candidates: list[tuple[float, Points]], seconds: float) -> list[Points]:
        """Of lines with their worths, those that give most for their time, up to `seconds`."""
        lines = [line for _, line in candidates]
        if self.seconds(lines) <= seconds:
            return lines
        costs = stroke_lengths(lines) / self.speed + self.stop_seconds
        order = np.argsort([-worth for worth, _ in candidates] / costs, kind="stable")
        lines = [lines[index] for index in order]
        too_many = bisect.bisect(
            range(len(lines) + 1), seconds, key=lambda count: self.seconds(lines[:count])
        )
        return lines[: max(too_many - 1, 0)]


def spans(chosen: Mask) -> list[list[int]]:
    """The start and the end of each run of True."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    runs: list[list[int]] = edges.reshape(-1, 2).tolist()
    return runs


def clipped(lines: list[Points], area: Mask, shortest: float = 2 * STEP) -> list[Points]:
    """The pieces whose ink lies in `area`, if they are longer than `shortest` cells."""
    inset = np.pad(filters.depth(area), 1)  # nothing is kept beyond the frame
    pieces = (line[start:end] for line in lines for start, end in spans(at(inset, line + 1) > PEN / 2))
    return [piece for piece in pieces if len(piece) * STEP > shortest]


def normals_of(line: Points, smoothing: float) -> Points:
    """Unit steps to its right, as the picture is seen. They are smoothed over so many points."""
    tangents = gaussian_filter1d(np.gradient(line, axis=0), smoothing, axis=0)
    return np.asarray(tangents[:, ::-1] * (-1, 1) / (np.hypot(*tangents.T)[:, None] + 1e-9))


def smoothed(strokes: list[Points], rounds: int) -> list[Points]:
    points, offsets = pack(strokes)
    for _ in range(rounds):
        points = points + 0.3 * curvature(points, links(offsets))
    return unpack(points, offsets)


def join(strokes: list[Points], reach: float, allowed: Callable[[Points, Floats], Mask]) -> list[Points]:
    """Bridge ends within `reach`, nearest first. `allowed` is asked with the bridges' middles and lengths."""
    if len(strokes) < 2:
        return strokes
    ends = np.array([stroke[end] for stroke in strokes for end in (0, -1)])  # end e is of stroke e // 2
    pairs = KDTree(ends).query_pairs(reach, output_type="ndarray")
    gaps = np.hypot(*(ends[pairs[:, 0]] - ends[pairs[:, 1]]).T)
    good = allowed(ends[pairs].mean(axis=1), gaps)
    far_end = [end ^ 1 for end in range(len(ends))]
    bridged: dict[int, int] = {}
    for one, other in pairs[good][np.argsort(gaps[good], kind="stable")].tolist():
        if one not in bridged and other not in bridged and far_end[one] != other:
            bridged[one], bridged[other] = other, one
            first, last = far_end[one], far_end[other]
            far_end[first], far_end[last] = last, first
    chains = []
    for start in range(len(ends)):
        if start not in bridged and start < far_end[start]:
            entries = [start]
            while entries[-1] ^ 1 in bridged:
                entries.append(bridged[entries[-1] ^ 1])
            chains.append(np.concatenate([strokes[end // 2][:: -1 if end % 2 else 1] for end in entries]))
    return chains


def pull(values: Points, linked: Floats) -> Points:
    """The sum of the steps from each point's value to its neighbours' in the stroke."""
    steps = np.diff(values, axis=0) * linked[:, None]
    total = np.zeros_like(values)
    total[:-1] += steps
    total[1:] -= steps
    return total


def curvature(points: Points, linked: Floats) -> Points:
    """`pull`, without the part that would draw a stroke's ends in."""
    inner: Floats = np.append(linked, 0) * np.append(0, linked)
    return pull(points, linked) * inner[: len(points), None]


def allowed_seconds(options: PictureOptions, usual: float = math.inf) -> float:
    """What `--minutes` allows, less a margin; or else the `usual` time, as `--detail` changes it."""
    return usual * float(options.detail**0.6) if options.minutes is None else 0.95 * 60 * options.minutes
