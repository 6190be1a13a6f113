"""From a target's layers and a started sheet to what the planners should see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from robodraw.core.drawing import Drawing, Points, remaining, stroke_lengths, transform
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.graph import Graph, extract
from robodraw.planners.continuation.align import Aligner, CopyAlignment
from robodraw.planners.continuation.attaching import Surroundings
from robodraw.planners.continuation.completion import divided
from robodraw.planners.continuation.cover import Cover, hidden_length, spans_outside
from robodraw.planners.continuation.other_hand import finish_in_other_hand, likeness
from robodraw.planners.continuation.outlines import outlines
from robodraw.planners.continuation.sketch import Sketch, lines_through_junctions
from robodraw.sources.layer import Layer

POOR_FIT = 0.6
LINE_WIDTH = 2.5  # px; planners see everybody's lines at one width, whatever pen drew them
LEAST_REACH = 3.25  # px; in a tiny copy, the pen rounds off corners by this much
# Shares of the target's size:
REACH = 0.022  # a line this near to the target's is a copy of it
SOLID = 0.045  # an area this wide is copied by its edge
FEW_MARKS = 0.35  # less ink than this is dirt on a blank sheet, unless the evidence is CONVINCING
CONVINCING = 10.0
WARP_GRID = 48
A_COPY = 1.3  # the closeness from which a start is followed line for line
MOST_PARTS = 150  # a more intricate picture can only be copied
EDGE = 0.015  # of the frame, kept clear when the picture is fitted to another hand

Move = Callable[[Points], Points]


@dataclass(frozen=True)
class Fit:
    layers: list[Layer]  # only what is left to draw
    drawn: Ink | None  # the person's lines without the strays; None on a blank sheet
    score: float  # 0 to 1
    blank: bool = True  # the sheet shows at most a few stray marks
    hidden: float = 0.0  # px of the target that are left out, as the sheet is unknown or ends there


class _Match(NamedTuple):
    alignment: CopyAlignment
    score: float
    closeness: float


def fit_target(
    layers: Sequence[Layer], drawn: Ink, pen_width: float, placed: NDArray[np.float64] | None = None
) -> Fit:
    """Warp the layers onto the lines of `drawn`, and take away what those lines already show.

    `placed` is the 3 x 3 matrix to where the layers would go on a blank sheet, in `drawn`'s pixels.
    """
    matrix = np.eye(3) if placed is None else placed

    def place(points: Points) -> Points:
        return transform(points, matrix)

    if drawn.known is None and not drawn.mask.any() and np.allclose(matrix, np.eye(3)):
        return Fit(list(layers), None, 1.0)
    contents = [
        extract(layer.content) if isinstance(layer.content, Ink) else layer.content for layer in layers
    ]
    nominal = [_as_drawing(content, drawn.size).mapped(place) for content in contents]
    guide = [stroke for drawing in nominal for stroke in drawing.strokes]
    if not guide:
        return Fit([], None, 1.0)
    low, high = Drawing(guide, drawn.size, "px").bounds
    centre, size = (low + high) / 2, max(float((high - low).max()), 10.0)
    seen = Ink(drawn.darkness if drawn.known is None else drawn.darkness * drawn.known)
    graph = None
    if any(map(_is_filling, layers)):  # a person copies the shapes, not our way of filling them
        middles, edges = outlines(render(guide, drawn.size, pen_width + 1), SOLID * size)
        guide, theirs = middles + edges, list(chain(*outlines(seen, SOLID * size)))
    else:
        graph = extract(seen)
        middles, theirs = guide, graph.components

    warp: Move = np.asarray
    score, reach, match = 1.0, LEAST_REACH, _match(guide, theirs, centre, size)
    if match:
        alignment, score = match.alignment, match.score
        warp = _tabulated(alignment, centre, size)
        if graph and match.closeness < A_COPY and max(len(guide), len(theirs)) <= MOST_PARTS:
            parts = [_as_drawing(content, drawn.size, whole=True).mapped(place) for content in contents]
            return _fit_by_parts(layers, parts, graph, drawn, warp, score)
        reach = max((REACH + alignment.hand.wobble) * size * np.exp(alignment.corrected_pose[0]), reach)

    def bent(drawing: Drawing) -> Drawing:
        return replace(_divided(drawing, size / 100).mapped(warp), size=drawn.size)

    copy = theirs if match else []
    cover = Cover(
        bent(Drawing(guide, drawn.size, "px")).strokes, copy, drawn, reach, max(pen_width, LINE_WIDTH)
    )
    canvas = render(cover.copied, drawn.size, LINE_WIDTH) if cover.copied else None
    fitted, hidden = [], 0.0
    for layer, drawing in zip(layers, map(bent, nominal), strict=True):
        hidden += hidden_length(drawing.strokes, drawn)
        rest = cover.rest_of_filling(drawing, len(middles)) if _is_filling(layer) else cover.rest(drawing)
        fitted += _showing(layer, rest, drawn.size)
    return Fit(fitted, canvas, score, match is None, hidden)


def _fit_by_parts(
    layers: Sequence[Layer], parts: list[Drawing], theirs: Graph, drawn: Ink, as_copied: Move, score: float
) -> Fit:
    edge = EDGE * max(drawn.size)
    room = np.array([[edge, edge], np.subtract(drawn.size, 1 + edge)])
    target = Sketch([stroke for drawing in parts for stroke in drawing.strokes])
    paper = Surroundings(lines_through_junctions(theirs), room, theirs.line_width)
    start, completion = finish_in_other_hand(target, paper, as_copied, score)
    score = likeness(target, start, completion, score)
    fitted, first = [], 0
    for layer, drawing in zip(layers, parts, strict=True):
        pieces = [p for p in completion.rest.pieces if 0 <= p.part - first < len(drawing.strokes)]
        rest = Drawing(
            [p.points for p in pieces], drawn.size, "px", [drawing.pens[p.part - first] for p in pieces]
        )
        if drawn.known is not None:
            rest = remaining(rest, spans_outside(rest, drawn.known))
        fitted += _showing(layer, rest, drawn.size)
        first += len(drawing.strokes)
    hidden = hidden_length(completion.rest.strokes, drawn)
    return Fit(fitted, render(start.parts, drawn.size, LINE_WIDTH), score, False, hidden)


def _showing(layer: Layer, rest: Drawing, size: tuple[int, int]) -> list[Layer]:
    """The layer with only `rest` in it; none if that is empty."""
    if not rest.strokes:
        return []
    return [
        replace(
            layer, content=render(rest.strokes, size, LINE_WIDTH) if isinstance(layer.content, Ink) else rest
        )
    ]


def _match(guide: list[Points], theirs: list[Points], centre: Points, size: float) -> _Match | None:
    """The best alignment and its score; None if the sheet is as good as blank."""
    if not theirs or not guide:
        return None
    aligner = Aligner(*([(line - centre) / size for line in part] for part in (guide, theirs)))
    alignment = aligner.best()
    score = aligner.agreement(alignment)
    few = stroke_lengths(theirs).sum() < FEW_MARKS * size
    if few and (score < POOR_FIT or alignment.evidence < CONVINCING):
        return None
    return _Match(alignment, score, aligner.closeness(alignment))


def _as_drawing(content: Graph | Drawing, size: tuple[int, int], whole: bool = False) -> Drawing:
    """With `whole`, a traced line is not cut at its junctions."""
    if isinstance(content, Drawing):
        return content
    return Drawing(lines_through_junctions(content) if whole else content.components, size, "px")


def _is_filling(layer: Layer) -> bool:
    return isinstance(layer.content, Drawing) and not layer.authored


def _divided(drawing: Drawing, step: float) -> Drawing:
    """With points added on long segments, so that these bend with the warp."""
    strokes = []
    for stroke, length in zip(drawing.strokes, stroke_lengths(drawing.strokes), strict=True):
        if length > step * (len(stroke) - 1):
            stroke = divided(stroke, step)
        strokes.append(stroke)
    return replace(drawing, strokes=strokes)


def _tabulated(alignment: CopyAlignment, centre: Points, size: float) -> Move:
    """The map from the target to the copy, in pixels, at the cost of one look-up a point."""
    axis = np.linspace(-0.75, 0.75, WARP_GRID)
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2)
    images = alignment.to_copy(grid)
    affine = np.linalg.lstsq(np.column_stack([grid, np.ones(len(grid))]), images)[0]
    bends = (images - grid @ affine[:2] - affine[2]).T.reshape(2, WARP_GRID, WARP_GRID)

    def warp(points: Points) -> Points:
        unit = (points - centre) / size
        cells = (unit.T - axis[0]) / (axis[1] - axis[0])
        bend = np.column_stack([map_coordinates(part, cells, order=1, mode="nearest") for part in bends])
        moved: Points = (unit @ affine[:2] + affine[2] + bend) * size + centre
        return moved

    return warp
