"""Lines as the part-by-part matcher sees them: a remembered drawing, and what a person has begun."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from robodraw.core.drawing import Indices, Points, points_at, stroke_lengths
from robodraw.core.ink import Mask
from robodraw.graph import Graph
from robodraw.graph.graph import joined
from robodraw.planners.continuation.samples import Samples, Values

SHARPEST_JOIN = np.radians(50)  # a line that turns more than this at a junction is taken for two
HEADING_WIDTHS = 5.0  # line widths over which a line's heading from a junction is measured
# Shares of the lines' size:
STEP = 0.03  # between the samples that are matched
TOUCHING = 0.02  # an end this near to another line is joined to it
SAME_BOX = 0.05
MOST_SAMPLES = 300  # bounds the cost of matching an intricate drawing
MAIN_PARTS = 5


@dataclass(frozen=True)
class Sketch:
    """Lines in any frame with y down. Each is a part, such as a head, an ear or a whisker."""

    parts: list[Points]

    @functools.cached_property
    def bounds(self) -> Points:
        return _box(np.concatenate(self.parts))

    @functools.cached_property
    def size(self) -> float:
        return max(float(np.ptp(self.bounds, axis=0).max()), 1e-6)

    @property
    def centre(self) -> Points:
        centre: Points = self.bounds.mean(axis=0)
        return centre

    @functools.cached_property
    def lengths(self) -> Values:
        return stroke_lengths(self.parts)

    @functools.cached_property
    def extents(self) -> Values:
        return np.array([np.ptp(part, axis=0).max() for part in self.parts])

    @functools.cached_property
    def samples(self) -> Samples:
        """In sizes, from the centre."""
        step = max(STEP, self.lengths.sum() / self.size / MOST_SAMPLES)
        unit = [(part - self.centre) / self.size for part in self.parts]
        return Samples.of(unit, step, chord=step / 2).thinned(2 * MOST_SAMPLES)

    @functools.cached_property
    def beginnings(self) -> Values:
        """(boxes, 2, 2): the corners of each stretch of the drawing that a person might begin with."""
        points, part = self.samples.points, self.samples.stroke
        main = np.argsort(-self.lengths)[:MAIN_PARTS]
        chosen = [part <= last for last in np.unique(part)]
        chosen += [np.isin(part, some) for count in (1, 2, 3) for some in itertools.combinations(main, count)]
        # One long outline may be left anywhere, so each side of the drawing is a beginning too.
        sides = np.column_stack([points, -points]) / np.tile(np.ptp(points, axis=0) + 1e-9, 2)
        chosen += [side < edge for side in sides.T for edge in (-0.1, 0.15)]
        boxes = np.array([_box(points[some]) for some in chosen if some.any()])
        distinct = np.unique(np.rint(boxes / SAME_BOX).reshape(-1, 4), axis=0, return_index=True)[1]
        return np.asarray(boxes[distinct])

    @functools.cached_property
    def shapes(self) -> list[shapely.Geometry]:
        return [shape_of(part) for part in self.parts]

    @functools.cached_property
    def free_ends(self) -> Points:
        """Where a line stops without meeting another."""
        ends = np.concatenate([part[[0, -1]] for part in self.parts])
        end, part = shapely.STRtree(self.shapes).query(shapely.points(ends), "dwithin", TOUCHING * self.size)
        free = np.repeat(np.hypot(*(ends[::2] - ends[1::2]).T) > TOUCHING * self.size, 2)
        free[end[part != end // 2]] = False
        return np.asarray(ends[free])

    @functools.cached_property
    def stands_alone(self) -> Mask:
        """For each part, whether it touches no other."""
        near = shapely.STRtree(self.shapes).query(self.shapes, "dwithin", TOUCHING * self.size / 2)[0]
        return np.asarray(np.bincount(near) == 1)

    def main_lines(self, count: int) -> "Sketch":
        """With only the `count` longest parts."""
        return Sketch([self.parts[index] for index in np.sort(np.argsort(-self.lengths)[:count])])


def shape_of(line: Points) -> shapely.Geometry:
    return shapely.LineString(line) if np.ptp(line, axis=0).any() else shapely.Point(line[0])


def clusters(shapes: Sequence[shapely.Geometry], gap: float) -> list[Indices]:
    """The groups of shapes that can be reached from each other by steps of at most `gap`."""
    if not len(shapes):
        return []
    near = np.zeros((len(shapes), len(shapes)), bool)
    near[tuple(shapely.STRtree(shapes).query(shapes, "dwithin", gap))] = True
    count, labels = connected_components(near, directed=False)
    return [np.flatnonzero(labels == label) for label in range(count)]


def lines_through_junctions(graph: Graph) -> list[Points]:
    """The graph's components, joined wherever one runs straight on into another, longest first."""
    if not graph.components:
        return []
    reach = np.array([HEADING_WIDTHS * graph.line_width])
    ends = graph.ends.ravel().copy()
    nodes: list[Points] = []
    for node, arms in zip(graph.nodes, graph.arms(), strict=True):
        heading = {arm: complex(*(points_at(graph.leaving(arm), reach)[0] - node)) for arm in arms}
        pairs = itertools.combinations(arms, 2)
        turns = sorted((abs(np.angle(-heading[a] * heading[b].conjugate())), a, b) for a, b in pairs)
        loose, groups = set(arms), []
        for turn, a, b in turns:
            if {a, b} <= loose and (turn < SHARPEST_JOIN or len(arms) == 2):
                loose -= {a, b}
                groups.append([a, b])
        for group in [*groups, *([arm] for arm in sorted(loose))]:  # each gets a node to itself
            ends[group] = len(nodes)
            nodes.append(node)
    lines = joined(replace(graph, nodes=np.array(nodes), ends=ends.reshape(-1, 2))).components
    return [lines[index] for index in np.argsort(-stroke_lengths(lines), kind="stable")]


def _box(points: Points) -> Points:
    return np.array([points.min(axis=0), points.max(axis=0)])
