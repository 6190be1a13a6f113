"""Undo what thinning does to a drawing's shape: spurs, split crossings, and tails on sharp turns."""

import cmath
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.plane import as_complex, as_points
from robodraw.graph.graph import Graph, joined

Clearance = NDArray[np.float32]  # for each pixel, the distance to the ink's edge

SPUR_PIXELS, SPUR_RADII = 2.0, 0.5  # ink that stands out from a line by less than either is roughness
CROSSING_RADII = 7.0  # how far apart thinning leaves the halves of a crossing at about 20 degrees
TAIL_RADII = 7.0


def clearance_at(clearance: Clearance, points: Points) -> NDArray[np.float64]:
    columns, rows = np.rint(points).astype(np.int64).T
    return np.asarray(clearance[rows, columns], np.float64)


def tidy(graph: Graph, clearance: Clearance) -> tuple[Graph, set[int]]:
    """The cleaned graph, and the nodes that are the tips of sharp turns.

    Components keep their pixels, so they may now stop short of a node that has moved.
    """
    graph = _merge(graph, clearance, knots_only=True)
    for _ in range(2):  # a forked spur goes in two steps
        graph = joined(_prune(graph, clearance))
    graph = joined(_merge(graph, clearance, knots_only=False))
    return _absorb_tails(_round_blobs(graph, clearance), clearance)


def _roughness(radius: float) -> float:
    return max(SPUR_PIXELS, SPUR_RADII * radius)


def _prune(graph: Graph, clearance: Clearance) -> Graph:
    """Drop the branches whose ink barely leaves the disc of ink round their junction."""
    degrees, radii = graph.degrees.tolist(), clearance_at(clearance, graph.nodes).tolist()
    nodes, left = as_complex(graph.nodes).tolist(), list(degrees)
    components, ends, kept = list(graph.components), graph.ends.copy(), []
    for index, (root, tip) in enumerate(graph.ends.tolist()):
        if degrees[root] == 1:
            root, tip = tip, root
        if degrees[tip] == 1 and degrees[root] > 2:
            length = max(abs(nodes[tip] - nodes[root]), 0.8 * (len(components[index]) - 1))
            if length + radii[tip] - radii[root] <= _roughness(radii[root]):
                left[root] -= 1
                if left[root]:
                    continue
                components[index], ends[index] = graph.nodes[root : root + 1], root  # all spurs: a dot
        kept.append(index)
    return replace(graph, components=components, ends=ends).only(kept)


def _merge(graph: Graph, clearance: Clearance, knots_only: bool) -> Graph:
    """Make one junction of those that touch (knots), that share a disc of ink, or that halve a crossing."""
    degrees, radii = graph.degrees.tolist(), clearance_at(clearance, graph.nodes).tolist()
    nodes, arms, ends = as_complex(graph.nodes).tolist(), graph.arms(), graph.ends.tolist()
    links = sorted(
        (len(graph.components[index]) - 1, index)
        for index, (a, b) in enumerate(ends)
        if degrees[a] > 2 and degrees[b] > 2
    )
    groups: dict[int, list[int]] = {}
    dropped = set()
    for steps, index in links:
        a, b = ends[index]
        if knots_only and steps > 1:
            break
        first, second = groups.get(a, [a]), groups.get(b, [b])
        radius = (radii[a] + radii[b]) / 2
        close = max(steps, abs(nodes[a] - nodes[b])) <= 1.2 * radius + 1
        if first[0] == second[0]:
            if close:
                dropped.add(index)
            continue
        group = first + second
        if close:
            centre = sum(nodes[node] for node in group) / len(group)
            merge = all(abs(nodes[node] - centre) <= 0.7 * radii[node] + 1 for node in group)
        else:
            merge = (
                len(group) == 2
                and steps <= CROSSING_RADII * radius
                and _is_crossing(graph, clearance, index, arms[a] + arms[b], radius)
            )
        if merge:
            dropped.add(index)
            groups.update(dict.fromkeys(group, group))
    if not dropped:
        return graph
    leader = np.arange(len(nodes))
    moved = np.array(nodes)
    for node, group in groups.items():
        leader[node] = group[0]
        moved[node] = sum(nodes[member] for member in group) / len(group)
    merged = replace(graph, nodes=as_points(moved), ends=leader[graph.ends])
    return merged.only([index for index in range(len(ends)) if index not in dropped])


def _is_crossing(graph: Graph, clearance: Clearance, link: int, arms: list[int], radius: float) -> bool:
    """Whether the four arms round a link pair up into two straight lines that cross on it."""
    rays = [_ray(graph.leaving(arm), radius) for arm in arms if arm // 2 != link]
    if len(rays) != 4:
        return False
    a, b, c, d = rays
    if _side(a[0], c[0], b[0]) * _side(a[0], c[0], d[0]) > 0:
        c, d = d, c
    return all(
        _angle(-out, end - start) < 0.45
        and _angle(onward, end - start) < 0.45
        and _on_ink(clearance, start, end, 0.3 * radius)
        for (start, out), (end, onward) in ((a, c), (b, d))
    )


def _absorb_tails(graph: Graph, clearance: Clearance) -> tuple[Graph, set[int]]:
    """Thinning makes a Y of a sharp V. Move such a junction to the tip, and drop the tail."""
    arms, node_of = graph.arms(), graph.ends.ravel().tolist()
    radii = clearance_at(clearance, graph.nodes).tolist()
    nodes, tips, dropped = graph.nodes.copy(), set(), set()
    for end, (*others, tail) in ((end, found) for end, found in enumerate(arms) if found):
        root = node_of[tail ^ 1]
        if others or len(arms[root]) != 3 or root in tips:
            continue
        tip, radius = complex(*nodes[end]), radii[root]
        if len(graph.components[tail // 2]) - 1 > TAIL_RADII * max(radius, 1.25):
            continue
        rays = [_ray(graph.leaving(arm), radius) for arm in arms[root] if arm != tail ^ 1]
        if all(
            _angle(out, start - tip) < 0.5 and _on_ink(clearance, tip, start, 0.6 * radii[end] - 0.5)
            for start, out in rays
        ):
            nodes[root] = nodes[end]
            tips.add(root)
            dropped.add(tail // 2)
    kept = [index for index in range(len(graph.components)) if index not in dropped]
    return replace(graph, nodes=nodes).only(kept), tips


def _round_blobs(graph: Graph, clearance: Clearance) -> Graph:
    """Make a dot of each lone mark that is hardly longer than it is wide."""
    degrees = graph.degrees.tolist()
    nodes, components, ends = graph.nodes.copy(), list(graph.components), graph.ends.copy()
    for index, (a, b) in enumerate(graph.ends.tolist()):
        line = components[index]
        if degrees[a] == degrees[b] == 1:
            radii = clearance_at(clearance, line)
            length = max(math.dist(line[0], line[-1]), len(line) - 1)
            if length + radii[0] + radii[-1] - 2 * radii.max() <= _roughness(radii.max()):
                nodes[a] = line[len(line) // 2]
                components[index], ends[index] = nodes[a : a + 1], a
    return replace(graph, nodes=nodes, components=components, ends=ends)


def _ray(line: Points, radius: float) -> tuple[complex, complex]:
    """Where an arm is clear of its junction, and its direction from there."""
    near = min(round(radius), (len(line) - 1) // 2)
    far = min(near + round(2 * radius) + 3, len(line) - 1)
    return complex(*line[near]), complex(*(line[far] - line[near]))


def _angle(a: complex, b: complex) -> float:
    return abs(cmath.phase(b * a.conjugate()))


def _side(start: complex, end: complex, point: complex) -> float:
    return ((point - start) * (end - start).conjugate()).imag


def _on_ink(clearance: Clearance, start: complex, end: complex, depth: float) -> bool:
    count = min(math.ceil(abs(end - start)), 16) + 1
    samples = (start + (end - start) * step / count for step in range(1, count))
    misses = sum(clearance[round(point.imag), round(point.real)] < max(depth, 0) for point in samples)
    return bool(misses <= count // 8)  # a thin line's pixels do not quite cover its middle
