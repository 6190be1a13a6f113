"""From LineRNN's steps to clean strokes. These rules are our addition; they only touch up its lines."""

import numpy as np
from scipy.spatial import KDTree

from robodraw.core.drawing import Points, distances_along, pack, resample
from robodraw.core.ink import Darkness, Ink
from robodraw.core.jit import jit
from robodraw.planners.visuomotor.observations import STEP, Target, perceive, sample, zoom_at

REACH = 1.7 * STEP  # the widest gap that is closed, at a zoom of 1
CORNER = np.cos(np.radians(40))


def joined(lines: list[Points], target: Target) -> list[Points]:
    """The same lines in fewer strokes. A stroke takes the place and direction of its earliest line."""
    if not lines:
        return []
    partners = _partners(np.array([line[[0, -1]] for line in lines]).reshape(-1, 2), target)
    free = [True] * len(lines)

    def beyond(end: int) -> list[Points]:
        chain = []
        while end in partners and free[(entry := partners[end]) // 2]:
            free[entry // 2] = False
            chain.append(lines[entry // 2][:: -1 if entry % 2 else 1])
            end = entry ^ 1
        return chain

    strokes = []
    for index, line in enumerate(lines):
        if free[index]:
            free[index] = False
            after, before = beyond(2 * index + 1), beyond(2 * index)
            strokes.append(np.concatenate([*(part[::-1] for part in reversed(before)), line, *after]))
    return strokes


def _partners(ends: Points, target: Target) -> dict[int, int]:
    """Pair ends that ink connects, nearest first. Line `i` has ends `2 * i` and `2 * i + 1`."""
    reach = [REACH * zoom_at(target.depth, x, y) for x, y in ends]
    nearby = KDTree(ends).query_ball_point(ends, reach)
    pairs = [(a, b) for a, others in enumerate(nearby) for b in others if a // 2 != b // 2]
    partners: dict[int, int] = {}
    for a, b in sorted(pairs, key=lambda pair: np.hypot(*(ends[pair[0]] - ends[pair[1]]))):
        if a not in partners and b not in partners and _ink_between(target.darkness, *ends[a], *ends[b]):
            partners[a], partners[b] = b, a
    return partners


def smoothed(stroke: Points) -> Points:
    """Long steps, as on wide lines, become curves by four-point subdivision. Corners stay sharp."""
    while len(stroke) > 2:
        steps = np.diff(stroke, axis=0)
        lengths = np.hypot(*steps.T)
        long = np.flatnonzero(lengths > 2 * STEP)
        if not len(long):
            break
        headings = steps / np.maximum(lengths, 1e-9)[:, None]
        gentle = (headings[1:] * headings[:-1]).sum(axis=1) > CORNER
        bends = np.pad(np.diff(headings, axis=0) * gentle[:, None], ((1, 1), (0, 0)))
        middles = stroke[:-1] + steps / 2 - (bends[:-1] + bends[1:]) * lengths[:, None] / 16
        stroke = np.insert(stroke, long + 1, middles[long], axis=0)
    return stroke


def meeting(strokes: list[Points], target: Target, drawn: Ink | None) -> list[Points]:
    """Carry an end that stops just short of a line, ours or a person's, on to the middle of that line."""
    if not strokes:
        return []
    points, offsets = pack([resample(stroke, 1.0) for stroke in strokes])
    along, darkness = distances_along(points), target.darkness
    if drawn is not None:
        theirs = perceive(drawn.darkness, drawn.mask)
        points = np.vstack([points, np.argwhere(theirs.core)[:, ::-1]])
        darkness = np.maximum(darkness, theirs.darkness)
    tree = KDTree(points)

    def onward(end: int, inner: int, own: range) -> list[Points]:
        tip, heading = points[end], points[end] - points[inner]
        reach = REACH * zoom_at(target.depth, *tip)
        near = tree.query_ball_point(tip, reach)
        others = [point for point in near if point not in own or abs(along[point] - along[end]) > 2 * reach]
        if not others:
            return []
        gap = min(points[others] - tip, key=lambda gap: gap @ gap)
        ahead = gap @ heading > 0.5 * np.hypot(*gap) * np.hypot(*heading) and gap @ gap > 0.5
        return [tip + gap] if ahead and _ink_between(darkness, *tip, *(tip + gap)) else []

    met = []
    for stroke, own in zip(strokes, map(range, offsets[:-1], offsets[1:]), strict=True):
        inner = min(2, len(own) - 1)
        met.append(np.vstack([*onward(own[0], own[inner], own), stroke, *onward(own[-1], own[~inner], own)]))
    return met


@jit
def _ink_between(darkness: Darkness, x0: float, y0: float, x1: float, y1: float) -> bool:
    palest = 1.0
    for sixth in range(1, 6):
        palest = min(palest, sample(darkness, x0 + (x1 - x0) * sixth / 6, y0 + (y1 - y0) * sixth / 6))
    return palest >= 0.4
