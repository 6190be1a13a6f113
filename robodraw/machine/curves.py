"""Strokes to the moves that firmware can take at speed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.drawing import Indices, MoveCosts, Points, distances_along

TOLERANCE = 0.05  # mm


class Moves(NamedTuple):
    """Packed strokes. Each array but `offsets` has a row a point, about the move that ends there."""

    points: Points
    offsets: Indices
    along: NDArray[np.float64]  # how far along the given stroke the point is
    turn: NDArray[np.int8]  # 0 a line (and a stroke's first point), 1 an anticlockwise arc, -1 a clockwise one
    centres: Points  # of arcs


def fit_moves(points: Points, offsets: Indices, costs: MoveCosts, *, arcs: bool, lookahead: int) -> Moves:
    """Points in the machine's millimetres. Every stroke keeps its two ends, and a dot its one point."""
    import cv2

    keep = np.zeros(len(points), bool)
    keep[offsets[:-1]] = keep[offsets[1:] - 1] = True
    for first, end in zip(offsets[:-1], offsets[1:], strict=True):
        stroke = points[first:end].astype(np.float32)
        kept = cv2.approxPolyDP(stroke, TOLERANCE / 2, closed=False).reshape(-1, 2)
        keep[first:end] |= np.isin(stroke.view(np.complex64), kept.view(np.complex64))[:, 0]
    along = distances_along(points)[: len(points)]
    along -= np.repeat(along[offsets[:-1]], np.diff(offsets))
    count = int(keep.sum())
    starts = np.concatenate([[0], np.cumsum(keep)])[offsets]
    return Moves(points[keep], starts, along[keep], np.zeros(count, np.int8), np.zeros((count, 2)))
