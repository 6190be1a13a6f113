"""Which components run on from each other: chains for the networks, and contours for line art.

An *arm* is one end of a component: 2i where component i starts, and 2i + 1 where it ends.
"""

from collections.abc import Callable, Iterable
from itertools import combinations

import cv2
import numpy as np

from robodraw.core.drawing import Indices, distances_along, pack
from robodraw.core.ink import Ink
from robodraw.core.plane import Complex, Lengths, as_complex, tips_of
from robodraw.graph import Graph
from robodraw.graph.edges import pixels_at

Partners = dict[int, int]  # for an arm, the one that its line runs on into

STRAIGHT_ON = 0.6  # the cosine of the largest turn that still continues a line through a junction
WIDER = 3.0  # a line that meets one so many times as wide does not continue as that one
# In line widths:
HEADING_SPAN = 1, 6  # the stretch of an arm that gives its heading; nearer, thinning bends it
BARB = 4  # a shorter branch is not a contour of its own


def find_chains(meetings: list[list[int]], leaving: Complex) -> Indices:
    """Number the lines that run on through the arms that meet at each node, given how each arm leaves it."""
    return _numbered(_straightest(meetings, leaving, lambda *_: True), len(leaving) // 2)


def changes_of_weight(graph: Graph, ink: Ink) -> list[list[int]]:
    """For each component, the point at which a thin line runs into a broad one, if there is one."""
    points, offsets = pack(graph.components)
    widths = _widths_at(as_complex(points), ink)
    widest, narrowest = (extreme.reduceat(widths, offsets[:-1]) for extreme in (np.maximum, np.minimum))
    cuts: list[list[int]] = [[] for _ in graph.components]
    for index in np.flatnonzero((widest > WIDER * narrowest) & (np.diff(offsets) > 2)).tolist():
        steps = np.diff(distances_along(graph.components[index])).clip(min=1e-9)
        weights = (np.log(widths[offsets[index] + 1 : offsets[index + 1]]) * steps).cumsum()
        before, after = steps.cumsum()[:-1], steps[::-1].cumsum()[-2::-1]  # lengths, at each inner point
        contrast = np.abs(weights[:-1] / before - (weights[-1] - weights[:-1]) / after)
        at = int((contrast**2 * before * after).argmax())  # where two even widths fit best
        if contrast[at] > np.log(WIDER) and min(before[at], after[at]) > BARB * graph.line_width:
            cuts[index] = [at + 1]
    return cuts


def _widths_at(places: Complex, ink: Ink) -> Lengths:
    depth = cv2.distanceTransform(ink.mask.view(np.uint8), cv2.DIST_L2, 5)
    return np.asarray(2 * depth[pixels_at(places, ink.size)].clip(1, max(ink.size)), float)


def find_contours(graph: Graph, ink: Ink) -> Indices:
    """Chains as the eye follows them. Each keeps to one weight of line, and ends where it closes.

    Each arm's heading is taken just clear of its junction, and the barb at a sharp tip does not count.
    """
    points, offsets = pack(graph.components)
    places, along = as_complex(points), distances_along(points)
    tips = along[tips_of(offsets)].reshape(-1, 2)
    lengths = tips[:, 1] - tips[:, 0]
    probes = (tips[:, :1] + lengths[:, None] * np.arange(1, 6) / 6).ravel()
    widths = np.median(_widths_at(np.interp(probes, along, places), ink).reshape(len(tips), -1), axis=1)
    reach = np.minimum(graph.line_width * np.array(HEADING_SPAN), lengths[:, None] * [0.2, 0.7])
    at = tips[:, :, None] + reach[:, None] * [[1], [-1]]  # (components, end, near and far)
    leaving = np.diff(np.interp(at, along, places)).ravel()
    is_barb = (lengths <= BARB * graph.line_width) & (graph.degrees[graph.ends].min(axis=1) == 1)
    meetings = [
        lines if len(lines := [arm for arm in arms if not is_barb[arm // 2]]) > 1 else arms
        for arms in graph.arms()
    ]

    def alike(first: int, second: int) -> bool:
        return bool(1 / WIDER < widths[first // 2] / widths[second // 2] < WIDER)

    partners = _straightest(meetings, leaving, alike)
    for arms in meetings:
        for arm in arms:
            _close_loop(arm, arms, partners)
    return _numbered(partners, len(lengths))


def _straightest(meetings: list[list[int]], leaving: Complex, alike: Callable[[int, int], bool]) -> Partners:
    """Pair the arms at each node, straightest first. Two that meet alone may pair at any angle."""
    headings = (leaving / np.maximum(np.abs(leaving), 1e-9)).tolist()
    partners: Partners = {}
    for arms in meetings:
        pairs = (((headings[a] * headings[b].conjugate()).real, a, b) for a, b in combinations(arms, 2))
        for cosine, a, b in sorted(pairs):
            runs_on = (len(arms) == 2 or cosine < -STRAIGHT_ON) and alike(a, b)
            if runs_on and a not in partners and b not in partners:
                partners[a], partners[b] = b, a
    return partners


def _close_loop(end: int, meeting: list[int], partners: Partners) -> None:
    """A line that ends on itself, as a 6 does, is a closed shape and a tail: a leaf, and its vein."""
    if end in partners or len(meeting) < 3:
        return
    arm = end ^ 1
    while arm not in meeting and arm in partners:
        arm = partners[arm] ^ 1
    if arm in meeting and arm in partners:
        del partners[partners[arm]]
        partners[arm], partners[end] = end, arm


def _numbered(partners: Partners, components: int) -> Indices:
    return label_groups(components, ((a // 2, b // 2) for a, b in partners.items() if a < b))


def label_groups(count: int, pairs: Iterable[tuple[int, int]]) -> Indices:
    """Number the groups that `pairs` bind together, from 0."""
    parents = list(range(count))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for first, second in pairs:
        parents[root(first)] = root(second)
    return np.unique([root(item) for item in range(count)], return_inverse=True)[1]
