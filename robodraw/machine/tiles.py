"""Cut one large drawing into the parts that neighbouring sheets draw."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from robodraw.core.drawing import Drawing, Pen, Points, distances_along, points_at
from robodraw.core.options.layout import Margins

Tile = tuple[int, int]  # its row from the top and its column from the left, both from 0


def cut_into_tiles(drawing: Drawing, paper: tuple[float, float], margins: Margins) -> dict[Tile, Drawing]:
    """In reading order, without blank tiles. Trimmed of their margins, the sheets meet edge to edge."""
    inside = np.array(margins.inside(paper))
    counts = np.rint(np.divide(drawing.size, inside)).astype(np.int64)
    parts: dict[Tile, list[tuple[Points, Pen]]] = defaultdict(list)
    for stroke, pen in zip(drawing.strokes, drawing.pens, strict=True):
        for cell, piece in _pieces(stroke, inside, counts):
            on_sheet = np.clip(piece - cell * inside, 0, inside) + np.array([margins.left, margins.bottom])
            parts[int(counts[1] - 1 - cell[1]), int(cell[0])].append((on_sheet, pen))
    return {
        tile: Drawing([stroke for stroke, _ in own], paper, "mm", [pen for _, pen in own])
        for tile, own in sorted(parts.items())
    }


def _pieces(stroke: Points, tile: Points, counts: np.ndarray) -> Iterator[tuple[np.ndarray, Points]]:
    """The stroke cut wherever it crosses an edge, each piece with its cell of the grid."""

    def cells_of(points: Points) -> np.ndarray:
        return np.clip(points // tile, 0, counts - 1)

    cells = cells_of(stroke)
    if (cells == cells[0]).all():
        yield cells[0], stroke
        return
    along = distances_along(stroke)
    stops = [along]
    for step, axis in np.argwhere(cells[1:] != cells[:-1]).tolist():
        low, high = sorted(cells[step : step + 2, axis])
        start, end = stroke[step : step + 2, axis]
        shares = (np.arange(low + 1, high + 1) * tile[axis] - start) / (end - start)
        stops.append(along[step] + shares * (along[step + 1] - along[step]))
    points = points_at(stroke, np.unique(np.concatenate(stops).round(9)))
    cells = cells_of((points[:-1] + points[1:]) / 2)
    if not len(cells):  # a dot on an edge
        yield cells_of(points)[0], points
        return
    starts = [0, *(np.flatnonzero((cells[1:] != cells[:-1]).any(axis=1)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(cells)], strict=True):
        yield cells[start], points[start : end + 1]
