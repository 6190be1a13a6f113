"""From the graph of the ink to the components that the networks put in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, distances_along, pack
from robodraw.core.ink import Ink, Mask
from robodraw.core.plane import Complex, as_complex, tips_of
from robodraw.graph import Graph, split
from robodraw.graph.graph import cut_at

POINTS = 13  # that describe a component
# A stroke may start anywhere on a loop, so lines are also cut by length and by how far they turn.
# Lengths are shares of the part's longer side.
LONGEST, SHORTEST, MOST_TURN = 0.5, 0.1, 0.8
STRAIGHT_ON = 0.6  # the cosine of the largest turn that still continues a line through a junction
# In line widths:
HEADING_SPAN = 1, 6  # the stretch of an arm that gives its heading; nearer, thinning bends it
BARB = 4  # a shorter branch is not a contour of its own


@dataclass(frozen=True)
class GroupedGraph:
    """A graph cut at its corners, and how its components belong together."""

    graph: Graph
    chains: Indices  # components that run on from each other share a chain
    pieces: Indices  # and those that are connected at all, a piece
    begun: Mask  # drawn by the person

    @cached_property
    def contours(self) -> Indices:
        """Chains as the eye follows them in line art, where those above are what the networks learned.

        Each arm's heading is taken just clear of its junction, and the barb at a sharp tip does not count.
        """
        graph = self.graph
        points, offsets = pack(graph.components)
        along = distances_along(points)
        tips = along[tips_of(offsets)].reshape(-1, 2)
        lengths = tips[:, 1] - tips[:, 0]
        reach = np.minimum(graph.line_width * np.array(HEADING_SPAN), lengths[:, None] * [0.2, 0.7])
        at = tips[:, :, None] + reach[:, None] * [[1], [-1]]  # (components, end, near and far)
        leaving = np.diff(np.interp(at, along, as_complex(points))).ravel()
        is_barb = (lengths <= BARB * graph.line_width) & (graph.degrees[graph.ends].min(axis=1) == 1)
        meetings = [
            lines if len(lines := [arm for arm in arms if not is_barb[arm // 2]]) > 1 else arms
            for arms in graph.arms()
        ]
        return _chained(meetings, leaving)


@dataclass(frozen=True)
class Outline:
    """What the networks know of one part's N components."""

    points: NDArray[np.float32]  # (N, POINTS, 2), evenly spaced, at any scale
    nodes: Indices  # (N, 2)
    widths: NDArray[np.float32]  # (N, 3) against the part's median; a line drawn twice is wider
    groups: Indices  # (N, 2): chain and piece
    begun: Mask


class MoveOrder(NamedTuple):
    moves: list[int]  # 2i draws component i forwards, and 2i + 1 backwards
    lifts: list[bool]  # before each move


@dataclass(frozen=True)
class Part:
    """A glyph, a run of joined-up letters or a region of a sketch: what the networks order in one go."""

    curves: list[Points]
    outline: Outline
    sources: Indices  # for each of its components, the one of `GroupedGraph` that it was cut from

    def strokes(self, order: MoveOrder) -> list[Points]:
        runs: list[list[Points]] = []
        for move, lift in zip(*order, strict=True):
            curve = self.curves[move // 2][:: -1 if move % 2 else 1]
            if lift or not runs:
                runs.append([curve])
            else:
                runs[-1].append(curve[1:])
        return [np.concatenate(run) for run in runs]


def find_lines(wanted: Graph, begun: Graph | None = None) -> GroupedGraph:
    return group_lines(split(wanted), begun)


def group_lines(graph: Graph, begun: Graph | None = None) -> GroupedGraph:
    """For a graph that is cut at its corners already."""
    count = len(graph.components)
    if begun is not None:
        begun = split(begun)
        graph = replace(
            graph,
            nodes=np.concatenate([graph.nodes, begun.nodes]),
            components=graph.components + begun.components,
            ends=np.concatenate([graph.ends, begun.ends + len(graph.nodes)]),
        )
    total, arms = len(graph.components), graph.arms()
    points = spaced_points(graph.components, 5)
    leaving = as_complex((points[:, [1, -2]] - points[:, [0, -1]]).reshape(-1, 2))
    touching = [(meeting[0] // 2, arm // 2) for meeting in arms for arm in meeting[1:]]
    return GroupedGraph(
        graph, _chained(arms, leaving), label_groups(total, touching), np.arange(total) >= count
    )


def _chained(meetings: list[list[int]], leaving: Complex) -> Indices:
    """Number the lines that run on through the arms that meet at each node, given how each arm leaves it."""
    headings = (leaving / np.maximum(np.abs(leaving), 1e-9)).tolist()
    pairs = [(a // 2, b // 2) for meeting in meetings for a, b in _continuations(meeting, headings)]
    return label_groups(len(headings) // 2, pairs)


def _continuations(arms: list[int], headings: list[complex]) -> list[tuple[int, int]]:
    """Pairs of the arms at one node, straightest first."""
    pairs, free = [], set(arms)
    for cosine, a, b in sorted(
        ((headings[a] * headings[b].conjugate()).real, a, b) for a, b in combinations(arms, 2)
    ):
        if (cosine < -STRAIGHT_ON or len(arms) == 2) and {a, b} <= free:
            pairs.append((a, b))
            free -= {a, b}
    return pairs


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


def spaced_points(curves: Sequence[Points], count: int) -> Points:
    """(curves, count, 2): evenly spaced points of each curve, ends included."""
    points, offsets = pack(curves)
    along = distances_along(points)
    at = np.linspace(along[offsets[:-1]], along[offsets[1:] - 1], count, axis=1)
    return np.stack([np.interp(at, along, points[:, axis]) for axis in (0, 1)], axis=2)


def make_part(lines: GroupedGraph, members: Indices, ink: Ink) -> Part:
    graph = lines.graph.only(members.tolist())
    cuts = _cuts(graph.components)
    graph = cut_at(graph, cuts)
    source = np.repeat(members, [len(inner) + 1 for inner in cuts])
    points = spaced_points(graph.components, POINTS)
    groups = np.stack([lines.chains[source], lines.pieces[source]], axis=1)

    # One orientation for each shape makes less to learn: downwards, or rightwards if nearly level.
    backwards = (points[:, -1] - points[:, 0]) @ [0.45, 1] < 0
    points = np.where(backwards[:, None, None], points[:, ::-1], points)
    nodes = np.where(backwards[:, None], graph.ends[:, ::-1], graph.ends)
    curves = [curve[::-1] if turn else curve for curve, turn in zip(graph.components, backwards, strict=True)]
    widths = np.where(lines.begun[source, None], 1, _widths(points, ink, graph.line_width))
    outline = Outline(
        points.astype(np.float32), nodes, widths.astype(np.float32), groups, lines.begun[source]
    )
    return Part(curves, outline, source)


def _cuts(curves: list[Points]) -> list[list[int]]:
    points = spaced_points(curves, 25)
    steps = np.diff(points @ [1, 1j], axis=1)
    lengths = np.abs(steps) / max(np.ptp(points, axis=(0, 1)).max(), 1e-9)
    fineness = np.clip(5 / max(lengths.sum(), 1), 1, 1.6)  # a simple glyph can afford more cuts
    lengths *= fineness
    turns = np.abs(np.angle(steps[:, 2:] * steps[:, :-2].conj())) / 2
    bending = np.zeros(lengths.shape)
    bending[:, 1:-1] = turns * fineness / MOST_TURN
    costs = np.minimum(np.hypot(lengths / LONGEST, bending), lengths / SHORTEST).cumsum(axis=1)
    cuts: list[list[int]] = [[] for _ in curves]
    for index in np.flatnonzero(costs[:, -1] > 1.3).tolist():
        cost, last = costs[index], len(curves[index]) - 1
        count = int(cost[-1] + 0.7)
        at = np.interp(np.arange(1, count) * cost[-1] / count, cost, np.arange(1, 25) * last / 24)
        cuts[index] = sorted({round(place) for place in at.tolist()} - {0, last})
    return cuts


def _widths(points: Points, ink: Ink, line_width: float) -> Points:
    """The ink across each component, a quarter, half and three quarters of the way along."""
    places = points @ [1, 1j]
    normals = np.exp(1j * np.angle(places[:, 4::3] - places[:, 2:-2:3])) * 1j
    probes = places[:, 3:-1:3, None] + normals[..., None] * (np.linspace(-1, 1, 15) * (line_width + 1))
    height, width = ink.darkness.shape
    x, y = np.clip(probes.real, 0, width - 1), np.clip(probes.imag, 0, height - 1)
    rows = [(np.floor(y).astype(int), 1 - y % 1), (np.ceil(y).astype(int), y % 1)]
    columns = [(np.floor(x).astype(int), 1 - x % 1), (np.ceil(x).astype(int), x % 1)]
    across = np.sum([ink.darkness[row, column] * a * b for row, a in rows for column, b in columns], (0, 3))
    return np.asarray(across / max(np.median(across), 1e-3))
