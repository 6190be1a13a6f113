"""Sort the pieces of ink on a sheet into lines of writing."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from robodraw.core.drawing import Points

# In heights of a tall letter:
BODY = 0.4  # a piece that is lower than this cannot show where a line runs
LINE_REACH = 0.85  # how far the middle of a letter may be from the middle of its line
TAIL = 0.4  # from this far below the middle of its line, a letter may reach under its neighbour

STACKED = 3  # letters right under those of a line that show a line of their own, however close
_SLOPES = np.radians(np.arange(-30, 30.1, 0.5))


@dataclass(frozen=True, eq=False)
class InkPiece:
    """Ink that is connected."""

    label: int
    outline: Points  # the points of its edge, in the page's levelled pixels
    is_speck: bool  # no more than a touch of the pen
    tail: float = np.inf  # the y below which it takes up no room in its line

    @functools.cached_property
    def middle(self) -> Points:
        return np.array((self.outline.min(axis=0) + self.outline.max(axis=0)) / 2)

    @functools.cached_property
    def body(self) -> Points:
        return (
            self.outline
            if self.middle[1] - self.size[1] / 4 > self.tail
            else self.outline[self.outline[:, 1] <= self.tail]
        )

    @functools.cached_property
    def size(self) -> Points:
        return np.array(np.ptp(self.outline, axis=0) + 1)


def levelling(middles: Points, height: float) -> Points:
    """The turn that brings the most pairs of letters onto one level."""
    first, second = np.triu_indices(len(middles), 1)
    links = middles[first] - middles[second]
    links = links[np.hypot(*links.T) < 20 * height]

    def pairs_level(slope: float) -> float:
        rises = links @ (-np.sin(slope), np.cos(slope))
        return float(np.exp(-((rises / (0.4 * height)) ** 2)).sum())

    slope = max(sorted(_SLOPES, key=abs), key=pairs_level)
    return np.array([[np.cos(slope), -np.sin(slope)], [np.sin(slope), np.cos(slope)]])


def find_lines(pieces: list[InkPiece], height: float) -> list[list[InkPiece]]:
    """Each line is followed from the left, so that it may bend and drift."""
    lines: list[list[InkPiece]] = []
    bodies = [piece for piece in pieces if piece.size[1] >= BODY * height]
    for piece in sorted(bodies, key=lambda piece: piece.middle[0]):
        offsets = [
            np.inf if _is_stacked(piece, line) else abs(piece.middle[1] - _middle_near(line, piece))
            for line in lines
        ]
        if min(offsets, default=np.inf) < LINE_REACH * height:
            lines[int(np.argmin(offsets))].append(piece)
        else:
            lines.append([piece])
    joined: list[list[InkPiece]] = []  # a tall letter after a deep one can start a line inside another
    for line in sorted(lines, key=len, reverse=True):
        offsets = [
            np.inf
            if sum(_is_stacked(piece, other) for piece in line) >= max(STACKED, len(line) / 2)
            else np.median([abs(piece.middle[1] - _middle_near(other, piece)) for piece in line])
            for other in joined
        ]
        if min(offsets, default=np.inf) < 1.2 * LINE_REACH * height:
            joined[int(np.argmin(offsets))] += line
        else:
            joined.append(line)
    lines = [
        [replace(piece, tail=_middle_near(line, piece) + TAIL * height) for piece in line] for line in joined
    ]
    for piece in pieces if joined else ():
        if piece.size[1] < BODY * height:
            # Dots and accents lie further above a line than commas lie below it.
            offsets = [abs(piece.middle[1] + 0.2 * height - _middle_near(line, piece)) for line in joined]
            if min(offsets) < 1.3 * LINE_REACH * height:
                lines[int(np.argmin(offsets))].append(piece)
    lines.sort(key=lambda line: float(np.median([piece.middle[1] for piece in line])))
    return [sorted(line, key=lambda piece: piece.middle[0]) for line in lines]


def _is_stacked(piece: InkPiece, line: list[InkPiece]) -> bool:
    """Whether it stands right above or below a letter of the line."""
    apart = np.array([np.abs(piece.middle - each.middle) / (piece.size + each.size) for each in line])
    return bool(((apart[:, 0] < 0.5) & (apart[:, 1] > 0.4)).any())


def _middle_near(line: list[InkPiece], piece: InkPiece) -> float:
    middles = np.array([other.middle for other in line])
    return float(middles[np.argsort(np.abs(middles[:, 0] - piece.middle[0]))[:5], 1].mean())
