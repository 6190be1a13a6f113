"""A first tour: take the cheapest links that close no loop."""

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.jit import jit
from robodraw.planners.routing.ends import Ends
from robodraw.planners.routing.links import NEAR_PLACES, Neighbours

ROUNDS = 12


def greedy_tour(ends: Ends, neighbours: Neighbours) -> Indices:
    """Every end in the order in which it is passed."""
    count = len(ends.points)
    mates, far_ends = np.full(count, -1), np.arange(count) ^ 1
    a, b = np.repeat(np.arange(count), np.diff(neighbours.bounds)), neighbours.others
    seconds = neighbours.seconds
    for _ in range(ROUNDS):
        order = np.argsort(seconds.astype(np.float32), kind="stable")
        _link(a[order], b[order], mates, far_ends)
        a, b = ends.near_pairs(np.flatnonzero(mates < 0), NEAR_PLACES)
        seconds = ends.lifting(a, b)
    # String together, as they come, any pieces that found no neighbour.
    loose = np.flatnonzero(mates < 0)
    heads = loose[loose % 2 == 0] if ends.directed else loose[loose < far_ends[loose]]
    mates[far_ends[heads]], mates[np.roll(heads, -1)] = np.roll(heads, -1), far_ends[heads]
    entries, onward = [ends.finish], mates.tolist()
    for _ in range(count // 2 - 1):
        entries.append(onward[entries[-1] ^ 1])
    return np.column_stack([entries, np.array(entries) ^ 1]).ravel()


@jit
def _link(a: Indices, b: Indices, mates: Indices, far_ends: Indices) -> None:
    """`far_ends` holds, for each loose end, the other end of its chain of lines."""
    for index in range(len(a)):
        here, there = a[index], b[index]
        if mates[here] < 0 and mates[there] < 0 and far_ends[here] != there:
            mates[here], mates[there] = there, here
            first, last = far_ends[here], far_ends[there]
            far_ends[first], far_ends[last] = last, first
