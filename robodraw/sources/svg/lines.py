"""All the lines of an SVG in three arrays, so that a million are cut as easily as one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, distances_along, unpack
from robodraw.core.ink import Mask
from robodraw.core.plane import as_complex, count_up, tips_of
from robodraw.sources.svg.document import check_limits

Floats = NDArray[np.float64]


class Lines(NamedTuple):
    """Segment `i` runs from point `i` to the next. A dot is a segment of no length."""

    points: Points
    starts: Mask  # the points at which a line begins
    shapes: Indices  # which shape each point belongs to

    @property
    def segments(self) -> Indices:
        return np.flatnonzero(~self.starts[1:])

    @property
    def offsets(self) -> Indices:
        return np.append(np.flatnonzero(self.starts), len(self.starts))

    @property
    def length(self) -> float:
        return float(np.abs(np.diff(as_complex(self.points)))[~self.starts[1:]].sum())

    def boxes(self, shapes: int) -> Floats:
        """The left, top, right and bottom of each shape; zeros for one that has no lines."""
        boxes, first = np.zeros((shapes, 4)), np.flatnonzero(np.diff(self.shapes, prepend=-1))
        if len(first):
            sides = np.minimum.reduceat(self.points, first), np.maximum.reduceat(self.points, first)
            boxes[self.shapes[first]] = np.hstack(sides)
        return boxes

    def take(self, chosen: Mask | Indices) -> "Lines":
        """Whole lines, chosen by their points."""
        return Lines(self.points[chosen], self.starts[chosen], self.shapes[chosen])

    def split(self, segments: Indices, shares: Floats) -> "Lines":
        """The same lines, with a new point at that share of the way along each of `segments`."""
        order = np.lexsort((shares, segments))
        segments, shares = segments[order], shares[order, None]
        added = self.points[segments] * (1 - shares) + self.points[segments + 1] * shares
        return Lines(
            np.insert(self.points, segments + 1, added, axis=0),
            np.insert(self.starts, segments + 1, False),
            np.insert(self.shapes, segments + 1, self.shapes[segments]),
        )

    def without(self, segments: Indices, sliver: float = 0.0) -> "Lines":
        """Remove segments, and any piece shorter than `sliver` that this leaves."""
        if not len(segments):
            return self
        starts, at_cut = self.starts.copy(), np.zeros_like(self.starts)
        starts[segments + 1] = at_cut[segments] = at_cut[segments + 1] = True
        pieces = self._replace(starts=starts)
        offsets, along = pieces.offsets, distances_along(self.points)
        first, last = offsets[:-1], offsets[1:] - 1
        spoilt = (at_cut[first] | at_cut[last]) & (along[last] - along[first] <= sliver)
        return pieces.take(np.repeat(~spoilt, np.diff(offsets)))

    def pieces(self, segments: Indices, shares: Floats) -> "Lines":
        """Just these parts of segments, given in order by the shares at which each begins and ends."""
        goes_on = np.zeros(len(segments), bool)
        goes_on[1:] = (np.diff(segments) == 1) & (shares[1:, 0] == 0) & (shares[:-1, 1] == 1)
        piece, end = np.nonzero(np.stack([~goes_on, np.ones_like(goes_on)], axis=1))
        at, share = segments[piece], shares[piece, end, None]
        return Lines(self.points[at] * (1 - share) + self.points[at + 1] * share, end == 0, self.shapes[at])

    def without_slivers(self, whole: "Lines", sliver: float) -> "Lines":
        """Without the lines up to this long that were cut from `whole`; its own dots and short lines stay."""
        offsets, along = self.offsets, distances_along(self.points)
        first, last = offsets[:-1], offsets[1:] - 1
        short = np.flatnonzero(along[last] - along[first] <= sliver)
        if not len(short):
            return self
        tips = as_complex(whole.points[tips_of(whole.offsets)])
        own = np.isin(as_complex(self.points[np.append(first[short], last[short])]), tips).reshape(2, -1)
        kept = np.ones(len(first), bool)
        kept[short] = own.all(axis=0)
        return self.take(np.repeat(kept, np.diff(offsets)))

    def strokes(self) -> list[Points]:
        """A stroke a line, with no point repeated."""
        moved = self.starts.copy()
        moved[1:] |= (self.points[1:] != self.points[:-1]).any(axis=1)
        tidy = self.take(moved)
        return unpack(tidy.points, tidy.offsets)


def merge(parts: Sequence[Lines]) -> Lines:
    """All the lines, in the order of their shapes."""
    joined = Lines(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.take(np.argsort(joined.shapes, kind="stable"))


def clip_to_box(lines: Lines, box: Points, slack: float) -> tuple[Lines, int]:
    """The lines between two corners, and how many were cut. Points within `slack` move onto the edge."""

    def outside(points: Points) -> Mask:
        beyond: Mask = ((points < box[0] - slack) | (points > box[1] + slack)).any(axis=1)
        return beyond

    strays = outside(lines.points)
    affected = len(np.unique(np.cumsum(lines.starts)[strays]))
    if affected:
        near = lines.segments
        near = near[strays[near] | strays[near + 1]]
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = (box[:, None] - lines.points[near]) / (lines.points[near + 1] - lines.points[near])
        crossing = (shares > 0) & (shares < 1)
        lines = lines.split(near[np.nonzero(crossing)[1]], shares[crossing])
        segments, strays = lines.segments, outside(lines.points)
        lines = lines.without(segments[strays[segments] | strays[segments + 1]], slack / 10)
    return lines._replace(points=lines.points.clip(box[0], box[1])), affected


def dash(lines: Lines, pattern: Floats, offset: float) -> Lines:
    """Keep the first, third... lengths of a repeating pattern, which starts afresh on each line."""
    offsets, along = lines.offsets, distances_along(lines.points)
    first, last = along[offsets[:-1]], along[offsets[1:] - 1]
    period, edges = pattern.sum(), np.cumsum(pattern)
    origins = first - offset % period
    repeats = np.ceil((last - origins) / period)
    check_limits(points=repeats.sum() * len(pattern))
    line, repeat = ranges(repeats.astype(np.int64))
    cuts = (origins[line] + repeat * period)[:, None] + edges
    cuts = cuts[(cuts > first[line, None]) & (cuts < last[line, None])]
    at = np.searchsorted(along, cuts) - 1
    lines = lines.split(at, (cuts - along[at]) / (along[at + 1] - along[at]))
    segments, along = lines.segments, distances_along(lines.points)
    phase = (along[segments] + along[segments + 1]) / 2 - origins[np.cumsum(lines.starts)[segments] - 1]
    return lines.without(segments[np.searchsorted(edges, phase % period) % 2 == 1], period * 1e-6)


def ranges(counts: Indices) -> tuple[Indices, Indices]:
    """Every pair (i, j) with j below `counts[i]`."""
    return np.repeat(np.arange(len(counts)), counts), count_up(counts)
