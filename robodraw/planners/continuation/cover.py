"""Which parts of a drawing are already on the paper. Lengths are in pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from robodraw.core.drawing import Drawing, Points, Span, distances_along, remaining
from robodraw.core.ink import Ink, Mask
from robodraw.planners.continuation.samples import Samples, directed


def spans_on_ink(drawing: Drawing, ink: Ink, tolerance: float, shortest_gap: float = 0.0) -> list[Span]:
    """Where `ink` has a line within `tolerance` of the drawing's, is unknown, or ends.

    A gap in a stroke counts only from the length `shortest_gap`.
    """
    if not drawing.strokes:
        return []
    samples = Samples.of(drawing.strokes, 1.0)
    return samples.spans(~samples.without_short(~_on_ink(samples, ink, tolerance), shortest_gap))


def spans_outside(drawing: Drawing, room: Mask) -> list[Span]:
    """Where the drawing leaves `room`, or the frame."""
    return spans_on_ink(drawing, Ink(np.zeros(room.shape, np.float32), room), 0.0)


def _on_ink(samples: Samples, ink: Ink, tolerance: float) -> Mask:
    done = ink.mask if ink.known is None else ink.mask | ~ink.known
    # Looking only sideways keeps the ends of a gap exact.
    offsets = np.linspace(-tolerance, tolerance, 2 * int(np.ceil(tolerance)) + 1)
    found: Mask = np.any([within(samples.points + way * samples.normals, done) for way in offsets], axis=0)
    return found


def hidden_length(lines: Sequence[Points], ink: Ink) -> float:
    """How much of the lines lies where `ink` is unknown."""
    unknown = np.zeros(ink.darkness.shape, bool) if ink.known is None else ~ink.known
    return float(within(Samples.of(lines, 1.0).points, unknown).sum())


def within(points: Points, mask: Mask) -> Mask:
    """Whatever is outside the frame counts as in the mask."""
    pixels = np.rint(points).astype(np.int64)
    framed = np.asarray(((pixels >= 0) & (pixels < mask.shape[::-1])).all(axis=1))
    found = ~framed
    found[framed] = mask[pixels[framed, 1], pixels[framed, 0]]
    return found


class Cover:
    """The person's lines, paired with those of a target that is already warped onto them."""

    def __init__(
        self, target: Sequence[Points], drawn: Sequence[Points], ink: Ink, reach: float, line_width: float
    ) -> None:
        """A line within `reach` of the target's, and running its way, is a copy of it."""
        self._ink, self._reach, self._line_width = ink, reach, line_width
        self._target, samples = Samples.of(target, 1.0), Samples.of(drawn, 1.0)
        gaps = cKDTree(self._directed(self._target)).query(self._directed(samples))[0]
        shares = np.bincount(samples.stroke, gaps < reach) / np.bincount(samples.stroke)
        honest = shares[samples.stroke] > 0.5
        self.copied = [line for line, share in zip(drawn, shares, strict=True) if share > 0.5]
        self._copied = cKDTree(samples.points[honest])
        self._partners = cKDTree(self._directed(samples[honest]))
        self._gaps = np.r_[gaps[honest], 0.0]  # the tree answers "none" with the index past its end

    def rest(self, drawing: Drawing) -> Drawing:
        """What the person has not drawn, with its loose ends brought onto their lines."""
        if not drawing.strokes:
            return drawing
        samples = Samples.of(drawing.strokes, 1.0)
        done = self._is_copied(samples) | _on_ink(samples, self._ink, 0.0)
        done = samples.without_short(done, max(self._reach, 2 * self._line_width))  # mere crossings
        rest = remaining(drawing, samples.spans(done))
        kept = [index for index, piece in enumerate(rest.strokes) if not self._is_sliver(piece)]
        strokes = [self._meeting(rest.strokes[index]) for index in kept]
        return replace(rest, strokes=strokes, pens=[rest.pens[index] for index in kept])

    def rest_of_filling(self, filling: Drawing, lines: int) -> Drawing:
        """Without what is inked, and without the bold lines that the person has drawn in their own way.

        The target's first `lines` strokes are the middles of lines, and the others are the edges of areas.
        """
        if not filling.strokes:
            return filling
        samples = Samples.of(filling.strokes, 1.0)
        done = _on_ink(samples, self._ink, 1.0)
        if len(self._target):
            theirs = self._is_copied(self._target) & (self._target.stroke < lines)
            done |= theirs[cKDTree(self._target.points).query(samples.points)[1]]
        return remaining(filling, samples.spans(~samples.without_short(~done, 2 * self._line_width)))

    def _is_copied(self, samples: Samples) -> Mask:
        gaps, partners = self._partners.query(self._directed(samples), distance_upper_bound=self._reach)
        # Of two lines side by side, one stroke of the person's accounts only for the nearer.
        done = gaps <= self._gaps[partners] + max(1.5, self._line_width / 2)
        return ~samples.without_short(~done, self._reach / 2)

    def _directed(self, samples: Samples) -> Points:
        return directed(samples.points, samples.tangents, 0.45 * self._reach)

    def _is_sliver(self, piece: Points) -> bool:
        if distances_along(piece)[-1] > 2.5 * self._reach:
            return False
        near = self._reach + self._line_width / 2
        return bool(self._copied.query(Samples.of([piece], 1.0).points)[0].max() < near)

    def _meeting(self, piece: Points) -> Points:
        """Bend each end that stops just short of the person's line onto it."""
        for _ in range(2):
            gap, nearest = self._copied.query(piece[0])
            if 0.5 < gap < self._reach and (piece[0] != piece[-1]).any():
                along = distances_along(piece)
                pull = np.clip(1 - along / min(6 * gap, along[-1]), 0, 1)
                piece = piece + pull[:, None] * (self._copied.data[nearest] - piece[0])
            piece = piece[::-1]
        return piece
