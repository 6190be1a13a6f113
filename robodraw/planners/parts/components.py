"""From the graph of the ink to the components that the networks put in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, distances_along, pack
from robodraw.core.ink import Ink, Mask
from robodraw.core.plane import as_complex
from robodraw.graph import Graph, extract, split
from robodraw.graph.graph import cut_at
from robodraw.planners.parts.chaining import changes_of_weight, find_chains, find_contours, label_groups

POINTS = 13  # that describe a component
# A stroke may start anywhere on a loop, so lines are also cut by length and by how far they turn.
# Lengths are shares of the part's longer side.
LONGEST, SHORTEST, MOST_TURN = 0.5, 0.1, 0.8


@dataclass(frozen=True)
class GroupedGraph:
    """A graph cut at its corners, and how its components belong together."""

    graph: Graph
    ink: Ink  # the target and the person's lines together
    chains: Indices  # components that run on from each other share a chain
    pieces: Indices  # and those that are connected at all, a piece
    begun: Mask  # drawn by the person

    @cached_property
    def contours(self) -> Indices:
        """What a stroke follows in line art. The chains are what the networks learned."""
        return find_contours(self.graph, self.ink)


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


def find_lines(graph: Graph, ink: Ink, drawn: Ink | None = None) -> GroupedGraph:
    """From the `graph` of the `ink`. A person's lines, `drawn`, are only shown to the networks."""
    return group_lines(split(graph), ink, drawn)


def group_lines(graph: Graph, ink: Ink, drawn: Ink | None = None) -> GroupedGraph:
    """For a graph that is cut at its corners already."""
    graph = cut_at(graph, changes_of_weight(graph, ink))
    count = len(graph.components)
    if drawn is not None:
        begun = split(extract(drawn))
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
        graph,
        ink.over(drawn),
        find_chains(arms, leaving),
        label_groups(total, touching),
        np.arange(total) >= count,
    )


def spaced_points(curves: Sequence[Points], count: int) -> Points:
    """(curves, count, 2): evenly spaced points of each curve, ends included."""
    points, offsets = pack(curves)
    along = distances_along(points)
    at = np.linspace(along[offsets[:-1]], along[offsets[1:] - 1], count, axis=1)
    return np.stack([np.interp(at, along, points[:, axis]) for axis in (0, 1)], axis=2)


def make_part(lines: GroupedGraph, members: Indices | None = None) -> Part:
    """Of some of the components, or of all."""
    members = np.arange(len(lines.chains)) if members is None else members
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
    widths = np.where(lines.begun[source, None], 1, _widths(points, lines.ink, graph.line_width))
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
