"""From a target's layers and a started sheet to what the planners should see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from robodraw.drawing import Drawing, Points, distances_along, points_at, stroke_lengths, transform
from robodraw.graph import extract
from robodraw.ink import Ink
from robodraw.picture.layer import Layer
from robodraw.planners.fitting.align import Aligner, Alignment
from robodraw.planners.fitting.cover import Cover, hidden_length
from robodraw.render import render

POOR_FIT = 0.6
LINE_WIDTH = 2.5  # px; planners see everybody's lines at one width, whatever pen drew them
REACH = 0.022  # of the copy's size: a line this near to the target's is a copy of it
FEW_MARKS = 0.35  # of the target's size: less ink than this is dirt on a blank sheet...
CONVINCING = 10.0  # ...unless it matches with this much evidence
WARP_GRID = 48

Move = Callable[[Points], Points]


@dataclass(frozen=True)
class Fit:
    layers: list[Layer]  # ink holds the person's lines and the rest; a ready drawing holds only the rest
    drawn: Ink | None  # the person's lines without the strays; None on a blank sheet
    score: float  # 0 to 1
    warp: Move  # from the target's frame to the sheet's
    blank: bool = True  # the sheet shows at most a few stray marks
    hidden: float = 0.0  # px of the target that are left out, as the sheet is unknown or ends there


def fit_target(
    layers: Sequence[Layer], drawn: Ink, pen_width: float, placed: NDArray[np.float64] | None = None
) -> Fit:
    """Warp the layers onto the lines of `drawn`, and take away what those lines already show.

    `placed` is the 3 x 3 matrix to where the layers would go on a blank sheet, in `drawn`'s pixels.
    """
    matrix = np.eye(3) if placed is None else placed
    theirs = _centre_lines(Ink(drawn.darkness if drawn.known is None else drawn.darkness * drawn.known))
    if not theirs.strokes and drawn.known is None and np.allclose(matrix, np.eye(3)):
        return Fit(list(layers), None, 1.0, _unmoved)
    nominal = [_lines_of(layer).mapped(lambda points: transform(points, matrix)) for layer in layers]
    guide = _guide(layers, nominal)
    if not guide:
        return Fit([], None, 1.0, lambda points: transform(points, matrix))
    low, high = Drawing(guide, drawn.size).bounds
    centre, size = (low + high) / 2, max(float((high - low).max()), 10.0)

    warp: Move = _unmoved
    score, reach = 1.0, LINE_WIDTH
    lines = theirs.strokes
    if lines:
        aligner = Aligner(*([(line - centre) / size for line in part] for part in (guide, lines)))
        alignment = aligner.best()
        agreement = aligner.agreement(alignment)
        if theirs.ink_length < FEW_MARKS * size and (agreement < POOR_FIT or alignment.evidence < CONVINCING):
            lines = []
        else:
            score, warp = agreement, _tabulated(alignment, centre, size)
            reach = max((REACH + alignment.hand.wobble) * size * np.exp(alignment.corrected_pose[0]), reach)

    warped = [_divided(drawing, size / 100).mapped(warp) for drawing in nominal]
    cover = Cover(_guide(layers, warped), lines, drawn, reach, max(pen_width, LINE_WIDTH))
    canvas = render(cover.copied, drawn.size, LINE_WIDTH) if cover.copied else None
    fitted = []
    for layer, drawing in zip(layers, warped, strict=True):
        rest = replace(cover.rest(drawing), size=drawn.size)
        if rest.strokes and isinstance(layer.content, Ink):
            darkness = render(rest.strokes, drawn.size, LINE_WIDTH).darkness
            fitted.append(replace(layer, content=Ink(np.maximum(darkness, canvas.darkness if canvas else 0))))
        elif rest.strokes:
            fitted.append(replace(layer, content=rest))
    hidden = sum(hidden_length(drawing.strokes, drawn) for drawing in warped)
    return Fit(fitted, canvas, score, lambda points: warp(transform(points, matrix)), not lines, hidden)


def _unmoved(points: Points) -> Points:
    return points


def _centre_lines(ink: Ink) -> Drawing:
    return Drawing(extract(ink).components, ink.size)


def _lines_of(layer: Layer) -> Drawing:
    return _centre_lines(layer.content) if isinstance(layer.content, Ink) else layer.content


def _guide(layers: Sequence[Layer], drawings: Sequence[Drawing]) -> list[Points]:
    """The lines that a person would copy: not our fills and shading, unless there is nothing else."""
    pairs = zip(layers, drawings, strict=True)
    outlines = [drawing for layer, drawing in pairs if layer.authored or isinstance(layer.content, Ink)]
    return [stroke for drawing in outlines or drawings for stroke in drawing.strokes]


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
