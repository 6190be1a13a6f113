"""From LineRNN's steps to a graph of clean lines. These rules are our addition, and only touch up."""

from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

from robodraw.core.drawing import Indices, Points, distances_along, pack, resample, stroke_lengths, unpack
from robodraw.core.ink import Darkness, Ink, Mask
from robodraw.core.jit import jit
from robodraw.core.plane import as_complex, tips_of
from robodraw.graph.graph import CORNER_TURN, Graph, cut_at, joined, node_pairs
from robodraw.planners.parts.chaining import label_groups
from robodraw.planners.visuomotor.observations import (
    STEP,
    Depth,
    Target,
    perceive,
    sample,
    swept,
    useful_runs,
    zoom_at,
)

REACH = 3 * STEP  # px at a zoom of 1; the widest gap that is closed, as between two pens that set off apart
SPACING = 1.0  # px between the points of a clean line
LEAST_GAIN = 4  # fewer pixels than this beside a drawn line are a rough edge, not a line
KNOT = 3.0  # px at a zoom of 1; a line shorter than this at a junction is part of the junction
SHARP = 0.65  # a corner turns this share as much within one step as within two, and an arc only half
PALEST = 0.4  # darkness; a gap is only closed over ink


class Cleaned(NamedTuple):
    graph: Graph
    last_pass: float  # the share of the ink that LineRNN missed, and a rule drew


def clean(rehearsed: list[Points], target: Target, drawn: Ink | None = None) -> Cleaned:
    """Each stretch of the target's ink once, from the longest of the lines that went over it."""
    rehearsed, coverage = sorted(rehearsed, key=len, reverse=True), Coverage(target)
    moved = stroke_lengths(rehearsed) >= STEP / 2
    lines = [stretch for line in compress(rehearsed, moved) for stretch in coverage.keep(line)]
    missed = coverage.owed_lines()  # a pen that only landed has not followed a line
    lines += [dot for line in compress(rehearsed, ~moved) for dot in coverage.keep(line[:1])]
    lines += coverage.last_pass()
    last_pass = (missed - coverage.owed_lines()) / np.count_nonzero(target.core)
    return Cleaned(_graph_of(lines, target, drawn), last_pass)


class Coverage:
    """Which of the target's ink the lines that are kept cover, to the pixel."""

    def __init__(self, target: Target) -> None:
        self.target, self.inked = target, np.zeros(target.core.size, np.bool_)
        _, blobs, boxes, _ = cv2.connectedComponentsWithStats(target.core.view(np.uint8))
        self._in_lines = (np.asarray(boxes)[:, 2:4].max(axis=1) > STEP)[np.asarray(blobs, np.int32)]

    def owed(self) -> Mask:
        return self.target.core & ~self.inked.reshape(self.target.core.shape)

    def owed_lines(self) -> int:
        """How many pixels are owed, not counting dots that stand alone."""
        return int(np.count_nonzero(self._in_lines & self.owed()))

    def keep(self, line: Points) -> list[Points]:
        """Ink and return the stretches of `line` that add a line, or a dot that stands alone."""
        gains, overlaps = _gains(*self.target, self.inked, line)
        runs = useful_runs(gains > 0, np.zeros(len(line), np.int64))
        kept = [line[run] for run in runs if gains[run].sum() >= (LEAST_GAIN if overlaps[run].any() else 1)]
        for stretch in kept:
            _ink(self.target.depth, self.inked, stretch)
        return kept

    def last_pass(self) -> list[Points]:
        """Dots on the ink that is still owed. They are close enough to be joined into lines."""
        dots, width = [], self.target.core.shape[1]
        for y, x in np.argwhere(self.owed()).tolist():
            if not self.inked[y * width + x]:
                dots += self.keep(np.array([[x, y]], float))
        return dots


@jit
def _gains(darkness: Darkness, depth: Depth, core: Mask, inked: Mask, line: Points) -> tuple[Indices, Mask]:
    """For each step: the owed pixels that it is the first to cover, and whether it touches drawn ink."""
    gains, overlaps = np.zeros(len(line), np.int64), np.zeros(len(line), np.bool_)
    dark, counts, own = darkness.ravel(), core.ravel(), {-1}
    for step in range(len(line)):
        before = max(step - 1, 0)
        for pixel in swept(depth, line[before, 0], line[before, 1], line[step, 0], line[step, 1]):
            if inked[pixel]:
                overlaps[step] |= dark[pixel] > 0
            elif counts[pixel] and pixel not in own:
                own.add(pixel)
                gains[step] += 1
    return gains, overlaps


@jit
def _ink(depth: Depth, inked: Mask, line: Points) -> None:
    for step in range(len(line)):
        before = max(step - 1, 0)
        inked[swept(depth, line[before, 0], line[before, 1], line[step, 0], line[step, 1])] = True


def _graph_of(lines: list[Points], target: Target, drawn: Ink | None) -> Graph:
    """The lines, joined up and cut where they meet, cross or turn a corner."""
    strokes = [resample(_smoothed(stroke), SPACING) for stroke in _end_to_end(lines, target)]
    strokes = _meeting(strokes, target, drawn)
    is_dot = stroke_lengths(strokes) == 0
    components = [stroke[:1] for stroke, dot in zip(strokes, is_dot, strict=True) if dot]
    if not is_dot.all():
        paths = [shapely.LineString(stroke) for stroke, dot in zip(strokes, is_dot, strict=True) if not dot]
        components += map(shapely.get_coordinates, shapely.get_parts(shapely.union_all(paths)))
    tips = np.concatenate([component[[0, -1]] for component in components])
    nodes, ends = np.unique(tips, axis=0, return_inverse=True)
    line_width = 2 * float(np.median(target.depth[target.core]))
    graph = joined(_without_stubs(Graph(nodes, components, node_pairs(ends.tolist()), line_width), target))
    graph = _with_rings_turned(graph, target.depth)
    return cut_at(graph, [_corners(component, target.depth) for component in graph.components])


def _end_to_end(lines: list[Points], target: Target) -> list[Points]:
    """The same lines in fewer strokes."""
    partners = _partners(np.concatenate([line[[0, -1]] for line in lines]), target)
    free = [True] * len(lines)

    def extended(stroke: Points, end: int) -> Points:
        parts = [stroke]
        while end in partners and free[(entry := partners[end]) // 2]:
            free[entry // 2] = False
            parts[-1:] = _spliced(parts[-1], lines[entry // 2][:: -1 if entry % 2 else 1], target.depth)
            end = entry ^ 1
        return np.concatenate(parts)

    strokes = []
    for index, line in enumerate(lines):
        if free[index]:
            free[index] = False
            strokes.append(extended(extended(line, 2 * index + 1)[::-1], 2 * index))
    return strokes


def _spliced(first: Points, second: Points, depth: Depth) -> list[Points]:
    """Two lines without the points where they overlap. On wide ink, where a tip strays, without those too."""
    while len(second) > 1 and (second[0] - first[-1]) @ (second[1] - second[0]) < 0:
        second = second[1:]
    if min(len(first), len(second)) > 2 and zoom_at(depth, *second[0]) > 1:
        before, after = complex(*(first[-2] - first[-3])), complex(*(second[2] - second[1]))
        if abs(np.angle(after * before.conjugate())) < CORNER_TURN:
            return [first[:-1], second[1:]]
    return [first, second]


def _partners(ends: Points, target: Target) -> dict[int, int]:
    """Pair ends that ink connects, nearest first. Line `i` has ends `2 * i` and `2 * i + 1`."""
    reach = [REACH * zoom_at(target.depth, x, y) for x, y in ends]
    nearby = KDTree(ends).query_ball_point(ends, reach)
    pairs = [(a, b) for a, others in enumerate(nearby) for b in others if a // 2 != b // 2]
    places = as_complex(ends).tolist()
    partners: dict[int, int] = {}
    for a, b in sorted(pairs, key=lambda pair: abs(places[pair[0]] - places[pair[1]])):
        if a not in partners and b not in partners and _ink_between(target.darkness, *ends[a], *ends[b]):
            partners[a], partners[b] = b, a
    return partners


def _smoothed(stroke: Points) -> Points:
    """Long steps, as on wide lines, become curves by four-point subdivision. Corners stay sharp."""
    while len(stroke) > 2:
        steps = np.diff(stroke, axis=0)
        lengths = np.hypot(*steps.T)
        long = np.flatnonzero(lengths > 2 * STEP)
        if not len(long):
            break
        headings = steps / np.maximum(lengths, 1e-9)[:, None]
        gentle = (headings[1:] * headings[:-1]).sum(axis=1) > np.cos(CORNER_TURN)
        bends = np.pad(np.diff(headings, axis=0) * gentle[:, None], ((1, 1), (0, 0)))
        middles = stroke[:-1] + steps / 2 - (bends[:-1] + bends[1:]) * lengths[:, None] / 16
        stroke = np.insert(stroke, long + 1, middles[long], axis=0)
    return stroke


def _meeting(strokes: list[Points], target: Target, drawn: Ink | None) -> list[Points]:
    """Carry an end that stops just short of a line, ours or a person's, on to a point of that line."""
    points, offsets = pack(strokes)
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
        nearest = points[others][np.hypot(*(points[others] - tip).T).argmin()]
        gap = np.hypot(*(nearest - tip))
        ahead = (nearest - tip) @ heading > 0
        return [nearest] if (ahead or gap < reach / 3) and _ink_between(darkness, *tip, *nearest) else []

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
    return palest >= PALEST


def _without_stubs(graph: Graph, target: Target) -> Graph:
    """Where lines meet, they overshoot and cross each other. Each such knot becomes one node."""
    lengths = stroke_lengths(graph.components)
    zooms = np.array([zoom_at(target.depth, x, y) for x, y in graph.nodes])
    short = (lengths < KNOT * zooms[graph.ends].max(axis=1)) & (graph.degrees[graph.ends].max(axis=1) > 2)
    knots = label_groups(len(graph.nodes), graph.ends[short].tolist())
    # A knot lies where the lines that stay meet it.
    ends = graph.ends[~short].ravel()
    tips = np.bincount(knots[ends], minlength=knots.max() + 1)
    sums = np.stack([np.bincount(knots[ends], graph.nodes[ends, axis], len(tips)) for axis in (0, 1)], axis=1)
    nodes = sums / np.maximum(tips, 1)[:, None]
    # One that is large, or that no line leaves, is a drawing of its own.
    spread = np.zeros(len(nodes))
    np.maximum.at(spread, knots, np.hypot(*(graph.nodes - nodes[knots]).T) / zooms)
    tied = (spread < 2 * KNOT) & (tips > 0)
    node_of = np.where(tied[knots], len(graph.nodes) + knots, np.arange(len(knots)))
    kept = np.flatnonzero(~short | ~tied[knots[graph.ends[:, 0]]]).tolist()
    nodes, node_ends = np.vstack([graph.nodes, nodes]), node_of[graph.ends[kept]]
    points, offsets = pack([graph.components[index] for index in kept])
    points[tips_of(offsets)] = nodes[node_ends.ravel()]
    return Graph(nodes, unpack(points, offsets), node_ends, graph.line_width)


def _with_rings_turned(graph: Graph, depth: Depth) -> Graph:
    """A ring's node lies wherever a pen began it. It moves to the highest corner, or else to the top."""
    nodes, components, degrees = graph.nodes.copy(), list(graph.components), graph.degrees
    for index, (first, last) in enumerate(graph.ends.tolist()):
        ring = components[index][:-1]
        if first == last and degrees[first] == 2 and len(ring):
            corners = np.array(_corners(np.vstack([ring, ring]), depth) or range(len(ring))) % len(ring)
            start = corners[ring[corners, 1].argmin()]
            nodes[first], components[index] = ring[start], np.vstack([ring[start:], ring[: start + 1]])
    return Graph(nodes, components, graph.ends, graph.line_width)


def _corners(line: Points, depth: Depth) -> list[int]:
    """Where a line turns sharply within a step or two, and much less before and after."""
    arm = round(STEP * zoom_at(depth, *line[len(line) // 2]) / SPACING)
    if len(line) <= 3 * arm:
        return []
    places, inner = as_complex(line), np.arange(arm, len(line) - arm)

    def turns(reach: int) -> NDArray[np.float64]:
        behind, ahead = places[np.maximum(inner - reach, 0)], places[np.minimum(inner + reach, len(line) - 1)]
        return np.abs(np.angle((ahead - places[inner]) * (places[inner] - behind).conj()))

    near, far = turns(arm), turns(2 * arm)
    sharp = (near == maximum_filter1d(near, 4 * arm + 1)) & (far > CORNER_TURN) & (near > SHARP * far)
    return list(inner[sharp].tolist())
