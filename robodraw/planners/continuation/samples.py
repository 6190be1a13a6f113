"""Evenly spaced points along strokes, and runs of them as spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, Span, distances_along, pack
from robodraw.core.ink import Mask

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Samples:
    points: Points
    tangents: Points  # unit vectors; zero for a dot
    stroke: Indices
    along: Values

    @classmethod
    def of(cls, strokes: Sequence[Points], step: float, chord: float | None = None) -> "Samples":
        """At most `step` apart, with both ends of every stroke. Tangents span `chord` either way."""
        corners, offsets = pack(strokes)
        if not len(corners):
            return cls(corners, corners, offsets[:0], np.empty(0))
        reached = distances_along(corners)
        starts = reached[offsets[:-1]]
        lengths = reached[offsets[1:] - 1] - starts
        gaps = np.ceil(lengths / step).astype(np.int64)
        stroke = np.repeat(np.arange(len(strokes)), gaps + 1)
        rank = np.arange(len(stroke)) - (np.cumsum(gaps + 1) - gaps - 1)[stroke]
        along = rank * (lengths / np.maximum(gaps, 1))[stroke]

        def at(distances: Values) -> Points:
            where = starts[stroke] + np.clip(distances, 0, lengths[stroke])
            return np.stack([np.interp(where, reached, corners[:, axis]) for axis in (0, 1)], axis=1)

        chord = chord or 2 * step
        chords = at(along + chord) - at(along - chord)
        return cls(at(along), chords / np.maximum(np.hypot(*chords.T), 1e-12)[:, None], stroke, along)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Mask | Indices) -> "Samples":
        return Samples(self.points[chosen], self.tangents[chosen], self.stroke[chosen], self.along[chosen])

    @property
    def normals(self) -> Points:
        return self.tangents[:, ::-1] * [-1.0, 1.0]

    def thinned(self, count: int) -> "Samples":
        return self[np.linspace(0, len(self) - 1, min(count, len(self))).astype(np.int64)]

    def runs(self, flags: Mask) -> tuple[Indices, Indices]:
        """The first and the last sample of each stretch of one stroke over which `flags` is constant."""
        first = np.flatnonzero(np.r_[True, (flags[1:] != flags[:-1]) | (np.diff(self.stroke) != 0)])
        return first, np.r_[first[1:], len(self)] - 1

    def without_short(self, flags: Mask, length: float) -> Mask:
        """`flags` without its true runs shorter than `length`, unless they are a whole stroke."""
        first, last = self.runs(flags)
        whole = np.bincount(self.stroke[first])[self.stroke[first]] == 1
        long = self.along[last] - self.along[first] >= length
        kept: Mask = flags & np.repeat(long | whole, last - first + 1)
        return kept

    def spans(self, flags: Mask) -> list[Span]:
        first, last = self.runs(flags)
        first, last = first[flags[first]], last[flags[first]]
        closing = np.r_[np.diff(self.stroke) != 0, True][last]
        ends = np.where(closing, np.inf, self.along[last])
        return list(map(Span, self.stroke[first].tolist(), self.along[first].tolist(), ends.tolist()))


def directed(points: Points, tangents: Points, weight: float) -> Values:
    """Points with their direction as two more coordinates: lines at right angles are `2 * weight` apart."""
    x, y = tangents.T
    return np.column_stack([points, weight * (x * x - y * y), weight * 2 * x * y])
