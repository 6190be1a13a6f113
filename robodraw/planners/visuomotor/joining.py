"""Keep the pen down where one line ends and another begins."""

import numpy as np
from scipy.spatial import KDTree

from robodraw.drawing import Points
from robodraw.planners.visuomotor.senses import STEP, Target, sample, zoom_at

REACH = 1.7 * STEP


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
        if a not in partners and b not in partners:
            between = np.linspace(ends[a], ends[b], 7)[1:-1]
            if all(sample(target.darkness, x, y) >= 0.4 for x, y in between):
                partners[a], partners[b] = b, a
    return partners
