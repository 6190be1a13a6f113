"""Bring the missing parts of a sketch onto the person's lines, clear of them, and within the sheet."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
import shapely.affinity
from scipy.spatial import cKDTree

from robodraw.core.drawing import Points, cut, distances_along, points_at, stroke_lengths
from robodraw.planners.continuation.claims import Claims
from robodraw.planners.continuation.posing import Warp
from robodraw.planners.continuation.samples import Samples, directed
from robodraw.planners.continuation.sketch import TOUCHING, Sketch, clusters, shape_of

# Shares of the drawing's size:
REACH = 0.14  # the furthest that an end is moved to meet their line
PULL = ((0.1, 0.08),)  # the length scale and the spread of the warp that brings the ends over
CLEARANCE = 0.018  # kept between a free-standing feature and their lines
FEATURE = 0.45  # the largest group of lines that is moved as one
NUDGES = (0.025, 0.05, 0.08, 0.12)
SHORTEST = 0.03  # of what is left of a line that had to be cut
PART_WORTH = 0.4  # what a part counts for beside its length
SHRINKS = (1.0, 0.8, 0.6)
LEAST_KEPT = 0.45  # of a line; with less left it would not be recognised
LEAST_SQUEEZE = 0.45  # a part that would have to be flatter than this is left out
END_STEPS = 40  # fifths of a line width within which an end must come clear of their ink


@dataclass(frozen=True)
class Surroundings:
    """What our lines must respect, in pixels."""

    lines: list[Points]  # everything on the sheet
    room: Points  # the lowest and the highest corner of where our ink may go
    line_width: float

    @functools.cached_property
    def shape(self) -> shapely.Geometry:
        # A dot becomes a very short line, since a collection of one kind is much faster to search.
        lines = [
            line if np.ptp(line, axis=0).any() else line[0] + np.array([[0, 0], [1e-3, 0]])
            for line in self.lines
        ]
        shape = shapely.MultiLineString(lines).simplify(self.line_width / 8, preserve_topology=False)
        shapely.prepare(shape)
        return shape


@dataclass(frozen=True)
class AddedLine:
    """A line that we are to draw."""

    points: Points
    part: int
    anchors: tuple[str, str]  # what each end meets: "end" or "line" of theirs, or "" for neither
    crossings: int  # how often it is meant to cross their lines, as a whisker crosses a cheek


@dataclass(frozen=True)
class Rest:
    pieces: list[AddedLine]
    lost: float  # the share of the missing lines that there was no place for
    loose: float  # the share of the ends that should meet their lines and do not
    moved: float  # in drawing sizes: how far ends and features had to go, on average
    squeeze: float  # the log of the factor by which the lines were shortened to stay on the sheet

    @property
    def strokes(self) -> list[Points]:
        return [piece.points for piece in self.pieces]


def attach(sketch: Sketch, claims: Claims, start: Sketch, paper: Surroundings, size: float) -> Rest:
    pieces = _missing(sketch, claims, size)
    if not pieces:
        return Rest([], 0.0, 0.0, 0.0, 0.0)
    wanted = _worth(pieces, size)
    ink = paper.shape
    pieces, pulled = _pulled(pieces, claims.landmarks, start, size)
    reach = Sketch([piece.points for piece in pieces]).bounds
    squeeze = float(-np.log(_squeezes(reach, start.bounds, paper.room).min()))
    pieces = _squeezed(pieces, start.bounds, paper.room)
    pieces, nudged = _nudged(pieces, ink, size)
    cleared = [_cleared(piece, ink, size) for piece in pieces]
    kept = [_meeting(piece, ink, paper.line_width, size) for piece in _supported(pieces, cleared, size)]
    kept = _beside_nothing(_squeezed(kept, start.bounds, paper.room), paper, size)
    kept = [
        piece
        for piece in kept
        if ((piece.points >= paper.room[0] - 1) & (piece.points <= paper.room[1] + 1)).all()
    ]
    ends = [piece.points[-side] for piece in kept for side in (0, 1) if piece.anchors[side]]
    loose = shapely.distance(shapely.points(ends), ink) > paper.line_width if ends else [0.0]
    return Rest(
        kept,
        max(1 - _worth(kept, size) / wanted, 0.0),
        float(np.mean(loose)),
        (pulled + nudged) / size,
        squeeze,
    )


def _worth(pieces: Sequence[AddedLine], size: float) -> float:
    """Their length, and more for each: a face misses an eye, however small."""
    return float(stroke_lengths([piece.points for piece in pieces]).sum()) + PART_WORTH * size * len(pieces)


def _missing(sketch: Sketch, claims: Claims, size: float) -> list[AddedLine]:
    samples, theirs = claims.samples, claims.theirs
    runs = list(zip(*samples.runs(theirs), strict=True))
    drawn = shapely.union_all([shape_of(samples.points[a : b + 1]) for a, b in runs if theirs[a]])
    pieces: list[AddedLine] = []
    for first, last in (run for run in runs if not theirs[run[0]]):
        part = int(samples.stroke[first])
        points = cut(sketch.parts[part], samples.along[first], samples.along[last])
        touches = shapely.dwithin(shapely.points(points[[0, -1]]), drawn, TOUCHING * size)
        is_cut = samples.along[first] > 0, last + 1 < len(samples) and samples.stroke[last + 1] == part
        is_ring = np.allclose(*sketch.parts[part][[0, -1]])
        whole_ring = is_ring and not any(is_cut)
        head, tail = ("end" if is_cut[side] else "line" if touches[side] else "" for side in (0, 1))
        along = _crossings(points, drawn)
        inner = (along > 2 * TOUCHING * size) & (along < distances_along(points)[-1] - 2 * TOUCHING * size)
        piece = AddedLine(points, part, ("", "") if whole_ring else (head, tail), int(inner.sum()))
        if (
            is_ring
            and not is_cut[1]
            and pieces
            and pieces[-1].part == part
            and pieces[-1].anchors[0] != "end"
        ):
            before = pieces.pop()  # the two sides of the ring's seam are one line
            piece = AddedLine(
                np.vstack([points, before.points]), part, ("end", "end"), piece.crossings + before.crossings
            )
        pieces.append(piece)
    return pieces


def _crossings(line: Points, ink: shapely.Geometry) -> Points:
    """How far along the line it meets the ink, each time."""
    shape = shape_of(line)
    if shape.length == 0 or not ink.intersects(shape):
        return np.empty(0)
    met = shapely.points(shapely.get_coordinates(shape.intersection(ink)))
    return np.sort(shapely.line_locate_point(shape, met))


def _squeezes(reach: Points, fixed: Points, room: Points) -> Points:
    """For each side of the box `fixed`, the factor that brings the box `reach` within the room."""
    fixed = np.clip(fixed, *room)
    needed = (reach - fixed) * [[-1], [1]]
    return np.clip((np.abs(room - fixed) + 1e-9) / np.maximum(needed, 1e-9), LEAST_SQUEEZE, 1)


def _squeezed(pieces: list[AddedLine], fixed: Points, room: Points) -> list[AddedLine]:
    """Shorten what reaches out from the box `fixed` until it is within the room."""
    if not pieces:
        return []
    below, above = _squeezes(Sketch([piece.points for piece in pieces]).bounds, fixed, room)
    fixed = np.clip(fixed, *room)

    def squeeze(points: Points) -> Points:
        inside = np.clip(points, *fixed)
        return np.asarray(inside + (points - inside) * np.where(points < inside, below, above))

    return [replace(piece, points=squeeze(piece.points)) for piece in pieces]


def _pulled(
    pieces: list[AddedLine], landmarks: list[tuple[Points, Points]], start: Sketch, size: float
) -> tuple[list[AddedLine], float]:
    """Move the ends to their places by one smooth warp, so that our own lines stay joined to each other."""
    lines = cKDTree(Samples.of(start.parts, size / 200).points)
    free_ends = cKDTree(start.free_ends)
    ends, goals = [ours for ours, _ in landmarks], [theirs for _, theirs in landmarks]
    for piece, side in itertools.product(pieces, (0, 1)):
        end = piece.points[-side]
        for places in {"end": (free_ends, lines), "line": (lines,), "": ()}[piece.anchors[side]]:
            gap, nearest = places.query(end)
            if gap < (REACH if places is lines else REACH / 2) * size:
                ends.append(end)
                goals.append(places.data[nearest])
                break
    if not ends:
        return pieces, 0.0
    moves = np.subtract(goals, ends)
    warp = Warp.fit(np.array(ends) / size, moves / size, np.full(len(ends), TOUCHING), PULL)
    moved = [replace(piece, points=warp(piece.points / size) * size) for piece in pieces]
    return moved, float(np.hypot(*moves.T).mean())


def _nudged(pieces: list[AddedLine], ink: shapely.Geometry, size: float) -> tuple[list[AddedLine], float]:
    """Shift or shrink each free-standing feature, such as an eye, that has landed on their line."""
    pieces, total = list(pieces), 0.0
    loose = [i for i, p in enumerate(pieces) if not any(p.anchors) and not p.crossings]
    shapes = np.array([shape_of(piece.points) for piece in pieces])
    small = [i for i in loose if np.ptp(pieces[i].points, axis=0).max() < FEATURE * size]
    if not small:
        return pieces, 0.0
    ways = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
    shifts = np.vstack([[0, 0], *(ways * nudge * size for nudge in NUDGES)])
    tries = sorted(itertools.product(SHRINKS, shifts), key=lambda t: np.hypot(*t[1]) / size + (1 - t[0]) / 8)
    for group in clusters(list(shapely.convex_hull(shapes[small])), TOUCHING * size / 2):
        members = np.array(small)[group]
        feature, others = (
            shapely.GeometryCollection(list(s)) for s in (shapes[members], np.delete(shapes, members))
        )
        if not shapely.dwithin(ink, feature, CLEARANCE * size / 2) or shapely.dwithin(
            feature, others, TOUCHING * size / 2
        ):
            continue
        centre = np.reshape(feature.bounds, (2, 2)).mean(axis=0)
        for shrink, shift in tries:
            offset = centre * (1 - shrink) + shift
            moved = shapely.affinity.affine_transform(feature, [shrink, 0, 0, shrink, *offset])
            if not shapely.dwithin(ink, moved, CLEARANCE * size) and not shapely.dwithin(
                moved, others, CLEARANCE * size
            ):
                for member in members:
                    pieces[member] = replace(pieces[member], points=pieces[member].points * shrink + offset)
                    shapes[member] = shape_of(pieces[member].points)
                total += np.hypot(*shift) * len(members) / len(pieces)
                break
    return pieces, total


def _cleared(piece: AddedLine, ink: shapely.Geometry, size: float) -> AddedLine | None:
    """The longest stretch that runs through none of their lines, as if the others lay behind them."""
    length = distances_along(piece.points)[-1]
    met = _crossings(piece.points, ink)
    stops = np.r_[0, met, length]
    span = min(piece.crossings, len(met)) + 1
    first = int((stops[span:] - stops[:-span]).argmax())
    begin, end = stops[first], stops[first + span]
    if end - begin == length:
        return piece
    if end - begin < max(LEAST_KEPT * length, SHORTEST * size):
        return None
    anchors = "line" if begin > 0 else piece.anchors[0], "line" if end < length else piece.anchors[1]
    return replace(piece, points=cut(piece.points, begin, end), anchors=anchors)


def _supported(pieces: list[AddedLine], cleared: list[AddedLine | None], size: float) -> list[AddedLine]:
    """Without the details of a part that had to go: no pupil without its eye."""
    gone = [
        (shape_of(p.points).convex_hull.buffer(TOUCHING * size))
        for p, c in zip(pieces, cleared, strict=True)
        if not c
    ]
    return [p for p in cleared if p and not shapely.contains(gone, shape_of(p.points)).any()]


def _meeting(piece: AddedLine, ink: shapely.Geometry, line_width: float, size: float) -> AddedLine:
    """End on the edge of their line: no gap shows, and none of their ink is gone over."""
    points = piece.points
    for anchor in piece.anchors:
        goal = shapely.shortest_line(ink, shapely.Point(points[0])).coords[0] if anchor else points[0]
        gap, along = np.hypot(*(goal - points[0])), distances_along(points)
        if anchor and gap < min(REACH * size, along[-1]):
            pull = np.clip(1 - along / min(4 * gap + 1e-9, along[-1]), 0, 1)
            points = points + pull[:, None] * (goal - points[0])
            steps = np.minimum(np.arange(END_STEPS) * line_width / 5, distances_along(points)[-1])
            clear = ~shapely.dwithin(ink, shapely.points(points_at(points, steps)), 0.6 * line_width)
            if clear.any():
                points = cut(points, steps[clear.argmax()], distances_along(points)[-1])
        points = points[::-1]
    return replace(piece, points=points)


def _beside_nothing(pieces: list[AddedLine], paper: Surroundings, size: float) -> list[AddedLine]:
    """Without the lines that would run along one that is on the paper."""
    if not pieces:
        return []
    near = max(CLEARANCE * size, 1.5 * paper.line_width)
    ours, theirs = Samples.of([piece.points for piece in pieces], near / 2), Samples.of(paper.lines, near / 2)
    tree = cKDTree(directed(theirs.points, theirs.tangents, near))
    along = tree.query(directed(ours.points, ours.tangents, near), distance_upper_bound=near)[0] < near
    shares = np.bincount(ours.stroke, along) / np.bincount(ours.stroke)
    return [piece for piece, share in zip(pieces, shares, strict=True) if share < LEAST_KEPT]
