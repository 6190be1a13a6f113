"""Points as complex numbers, for code in which turns and directions matter, and packed-array helpers."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points

Complex = NDArray[np.complex128]  # x + iy
Lengths = NDArray[np.float64]
Flags = NDArray[np.bool_]


def as_complex(points: Points) -> Complex:
    """A view where the memory allows one."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[:, 0]


def as_points(points: Complex) -> Points:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


def unit(vectors: Complex) -> Complex:
    """Directions; zero stays zero."""
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def distances_from_origin(starts: Points, ends: Points) -> Lengths:
    """How near each segment passes to (0, 0)."""
    step = ends - starts
    share = np.clip(-(starts * step).sum(axis=1) / np.maximum((step**2).sum(axis=1), 1e-12), 0, 1)
    return np.asarray(np.hypot(*(starts + share[:, None] * step).T))


def count_up(counts: Indices) -> Indices:
    """0, 1, 2... up to each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def tips_of(offsets: Indices) -> Indices:
    """The first and the last point of each packed stroke, in turn."""
    return np.stack([offsets[:-1], offsets[1:] - 1], axis=1).ravel()


def kept_offsets(offsets: Indices, copies: Flags | Indices) -> Indices:
    """The offsets of packed strokes after each point is dropped, kept or repeated."""
    return np.append(0, np.cumsum(copies))[offsets]
