"""An order for very many lines, in time that grows only with their number: always take the nearest next.

The search in `search` rewrites a share of the tour at each exchange, so its cost grows with the square.
"""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices
from robodraw.core.jit import jit
from robodraw.core.plane import Complex

LEAF = 8  # ends in the smallest box
BITS = 15  # of each coordinate, for sorting ends along a Z-order curve


def nearest_order(ends: Complex, start: complex, directed: bool) -> Indices:
    """The end by which each line is entered, in order. Line `i` has the ends `2 * i` and `2 * i + 1`."""
    usable = np.arange(0, len(ends), 2 if directed else 1)
    x, y = ends[usable].real, ends[usable].imag
    scale = ((1 << BITS) - 1) / max(np.ptp(x), np.ptp(y), 1e-9)
    spread = sum((np.arange(1 << BITS) >> bit & 1) << 2 * bit for bit in range(BITS))
    column, row = (np.asarray(spread)[((axis - axis.min()) * scale).astype(np.int64)] for axis in (x, y))
    order = usable[np.argsort(column | row << 1, kind="stable")]

    # A binary tree of boxes over that order: node n has the children 2n and 2n + 1.
    leaves = 1 << ((len(order) - 1) // LEAF).bit_length()
    points, firsts = ends[order], np.arange(0, len(order), LEAF)
    boxes, waiting = np.full((2 * leaves, 4), np.inf), np.zeros(2 * leaves, np.int64)
    for side, values in enumerate((points.real, points.imag, -points.real, -points.imag)):
        boxes[leaves : leaves + len(firsts), side] = np.minimum.reduceat(values, firsts)
    waiting[leaves : leaves + len(firsts)] = np.diff(firsts, append=len(order))
    for level in reversed(range(leaves.bit_length() - 1)):
        low, high = 1 << level, 2 << level
        boxes[low:high] = np.minimum(boxes[high : 2 * high : 2], boxes[high + 1 : 2 * high : 2])
        waiting[low:high] = waiting[high : 2 * high : 2] + waiting[high + 1 : 2 * high : 2]
    places, entries = np.full(len(ends), -1), np.empty(len(ends) // 2, np.int64)
    places[order] = np.arange(len(order))
    _walk(ends, start, points, order, places, boxes, waiting, entries)
    return entries


@jit
def _walk(
    ends: Complex,
    pen: complex,
    points: Complex,
    order: Indices,
    places: Indices,
    boxes: NDArray[np.float64],
    waiting: Indices,
    entries: Indices,
) -> None:
    """An end that has been used is moved infinitely far away."""
    leaves, stack = len(waiting) // 2, np.empty(128, np.int64)
    home = leaves
    for turn in range(len(entries)):
        best, nearest, depth, node = np.inf, 0, 0, home
        while node > 1:  # begin at the pen's own leaf, and widen by a sibling at a time
            depth, node = depth + 1, node >> 1
        for level in range(depth):
            stack[depth - 1 - level] = (home >> level) ^ 1
        stack[depth], depth = home, depth + 1
        while depth:
            depth -= 1
            node = stack[depth]
            across = max(boxes[node, 0] - pen.real, pen.real + boxes[node, 2], 0.0)
            down = max(boxes[node, 1] - pen.imag, pen.imag + boxes[node, 3], 0.0)
            if not waiting[node] or across * across + down * down >= best:
                continue
            if node < leaves:
                second = 2 * node + 1
                middle = complex(boxes[second, 0] - boxes[second, 2], boxes[second, 1] - boxes[second, 3]) / 2
                centre = complex(boxes[node, 0] - boxes[node, 2], boxes[node, 1] - boxes[node, 3]) / 2
                nearer = second if ((pen - centre) * (middle - centre).conjugate()).real > 0 else 2 * node
                stack[depth], stack[depth + 1] = nearer ^ 1, nearer
                depth += 2
                continue
            for place in range((node - leaves) * LEAF, min((node - leaves + 1) * LEAF, len(points))):
                gap = points[place] - pen
                if gap.real * gap.real + gap.imag * gap.imag < best:
                    best, nearest = gap.real * gap.real + gap.imag * gap.imag, place
        entries[turn] = order[nearest]
        pen = ends[order[nearest] ^ 1]
        for place in (nearest, places[order[nearest] ^ 1]):
            if place >= 0:
                points[place] = np.inf
                home = node = leaves + place // LEAF
                while node:
                    waiting[node] -= 1
                    node >>= 1
