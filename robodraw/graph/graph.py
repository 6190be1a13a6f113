"""The component graph, and the ways to cut and join its components."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from robodraw.core.drawing import Indices, Points, distances_along
from robodraw.core.plane import as_complex

CORNER_TURN = math.radians(40)  # fitted curves turn far less than this at any one point


@dataclass(frozen=True)
class Graph:
    """Key points and the lines between them, in pixels.

    A dot is a component of one point. Like a closed loop, it starts and ends at the same node.
    """

    nodes: Points
    components: list[Points]
    ends: Indices  # (components, 2): the node at each one's first and last point
    line_width: float = 1.0

    @property
    def degrees(self) -> Indices:
        return np.bincount(self.ends.ravel(), minlength=len(self.nodes))

    def arms(self) -> list[list[int]]:
        """What meets at each node: `2 * component` for a first point, and one more for a last."""
        arms: list[list[int]] = [[] for _ in range(len(self.nodes))]
        for arm, node in enumerate(self.ends.ravel().tolist()):
            arms[node].append(arm)
        return arms

    def leaving(self, arm: int) -> Points:
        """An arm's points, from its node outwards."""
        return self.components[arm // 2][:: -1 if arm % 2 else 1]

    def only(self, kept: Sequence[int]) -> "Graph":
        return replace(
            self, components=[self.components[index] for index in kept], ends=self.ends[list(kept)]
        )

    def without_spare_nodes(self) -> "Graph":
        used = self.degrees > 0
        return replace(self, nodes=self.nodes[used], ends=(np.cumsum(used) - 1)[self.ends])


def corners_of(line: Points, turn: float = CORNER_TURN) -> Indices:
    """The inner points at which a line turns by more than `turn`."""
    steps = np.diff(as_complex(line))
    return np.flatnonzero(np.abs(np.angle(steps[1:] * steps[:-1].conj())) > turn) + 1


def split(graph: Graph, max_length: float = math.inf, corners: bool = True) -> Graph:
    """Cut components at their corners, then into equal parts of about `max_length` at most."""
    cuts = []
    for line in graph.components:
        sharp = corners_of(line).tolist() if corners else []
        along = distances_along(line)
        found = set()
        for first, last in pairwise([0, *sharp, len(line) - 1]):
            length = along[last] - along[first]
            parts = math.ceil(length / max_length)
            found |= {last, *(first + (last - first) * part // parts for part in range(1, parts))}
        cuts.append(sorted(found - {0, len(line) - 1}))
    return cut_at(graph, cuts)


def cut_at(graph: Graph, cuts: Sequence[Sequence[int]]) -> Graph:
    """Put a new node at the given inner points of each component."""
    nodes, count = [graph.nodes], len(graph.nodes)
    components: list[Points] = []
    ends: list[tuple[int, int]] = []
    for line, (first, last), indices in zip(graph.components, graph.ends.tolist(), cuts, strict=True):
        components += [line[start : stop + 1] for start, stop in pairwise([0, *indices, len(line) - 1])]
        ends += pairwise([first, *range(count, count + len(indices)), last])
        nodes += [line[index : index + 1] for index in indices]
        count += len(indices)
    return Graph(np.concatenate(nodes), components, node_pairs(ends), graph.line_width)


def joined(graph: Graph, keep: Collection[int] = ()) -> Graph:
    """Join components wherever just two meet, except at the nodes in `keep`."""
    onward = {}
    for node, arms in enumerate(graph.arms()):
        if len(arms) == 2 and arms[0] // 2 != arms[1] // 2 and node not in keep:
            onward[arms[0]], onward[arms[1]] = arms[1], arms[0]
    if not onward:
        return graph
    node_of = graph.ends.ravel().tolist()
    components, ends, seen = [], [], set()
    for first in sorted(range(len(node_of)), key=onward.__contains__):  # closed loops come last
        if first // 2 in seen:
            continue
        arm, parts = first, [graph.leaving(first)]
        seen.add(first // 2)
        while onward.get(arm ^ 1, first) != first:
            arm = onward[arm ^ 1]
            parts.append(graph.leaving(arm)[1:])
            seen.add(arm // 2)
        components.append(np.concatenate(parts))
        ends.append((node_of[first], node_of[arm ^ 1]))
    return replace(graph, components=components, ends=node_pairs(ends))


def node_pairs(ends: Sequence[Sequence[int]]) -> Indices:
    return np.array(ends, np.int64).reshape(-1, 2)
