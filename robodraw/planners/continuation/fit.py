"""From a target's layers and a started sheet to what the planners should see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from robodraw.core.drawing import Drawing, Points, distances_along, points_at, stroke_lengths, transform
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.graph import extract
from robodraw.planners.continuation.align import Aligner, Alignment
from robodraw.planners.continuation.cover import Cover, hidden_length
from robodraw.planners.continuation.outlines import outlines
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

Move = Callable[[Points], Points]


@dataclass(frozen=True)
class Fit:
    layers: list[Layer]  # only what is left to draw
    drawn: Ink | None  # the person's lines without the strays; None on a blank sheet
    score: float  # 0 to 1
    blank: bool = True  # the sheet shows at most a few stray marks
    hidden: float = 0.0  # px of the target that are left out, as the sheet is unknown or ends there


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
    nominal = [_lines_of(layer).mapped(place) for layer in layers]
    guide = [stroke for drawing in nominal for stroke in drawing.strokes]
    if not guide:
        return Fit([], None, 1.0)
    low, high = Drawing(guide, drawn.size, "px").bounds
    centre, size = (low + high) / 2, max(float((high - low).max()), 10.0)
    seen = Ink(drawn.darkness if drawn.known is None else drawn.darkness * drawn.known)
    if any(map(_is_filling, layers)):  # a person copies the shapes, not our way of filling them
        middles, edges = outlines(render(guide, drawn.size, pen_width + 1), SOLID * size)
        guide, theirs = middles + edges, list(chain(*outlines(seen, SOLID * size)))
    else:
        middles, theirs = guide, extract(seen).components

    warp: Move = np.asarray
    score, reach, match = 1.0, LEAST_REACH, _match(guide, theirs, centre, size)
    if match:
        alignment, score = match
        warp = _tabulated(alignment, centre, size)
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
        if rest.strokes and isinstance(layer.content, Ink):
            fitted.append(replace(layer, content=render(rest.strokes, drawn.size, LINE_WIDTH)))
        elif rest.strokes:
            fitted.append(replace(layer, content=rest))
    return Fit(fitted, canvas, score, match is None, hidden)


def _match(
    guide: list[Points], theirs: list[Points], centre: Points, size: float
) -> tuple[Alignment, float] | None:
    """The best alignment and its score; None if the sheet is as good as blank."""
    if not theirs or not guide:
        return None
    aligner = Aligner(*([(line - centre) / size for line in part] for part in (guide, theirs)))
    alignment = aligner.best()
    score = aligner.agreement(alignment)
    few = stroke_lengths(theirs).sum() < FEW_MARKS * size
    return None if few and (score < POOR_FIT or alignment.evidence < CONVINCING) else (alignment, score)


def _lines_of(layer: Layer) -> Drawing:
    content = layer.content
    return Drawing(extract(content).components, content.size, "px") if isinstance(content, Ink) else content


def _is_filling(layer: Layer) -> bool:
    return isinstance(layer.content, Drawing) and not layer.authored


def _divided(drawing: Drawing, step: float) -> Drawing:
    """With points added on long segments, so that these bend with the warp."""
    strokes = []
    for stroke, length in zip(drawing.strokes, stroke_lengths(drawing.strokes), strict=True):
        if length > step * (len(stroke) - 1):
            stroke = points_at(stroke, np.union1d(distances_along(stroke), np.arange(0, length, step)))
        strokes.append(stroke)
    return replace(drawing, strokes=strokes)


def _tabulated(alignment: Alignment, centre: Points, size: float) -> Move:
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
