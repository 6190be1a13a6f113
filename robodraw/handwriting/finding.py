"""Find the characters on a sheet where they were written apart."""

import functools
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Ink
from robodraw.handwriting.lines import BODY, InkPiece, find_lines, levelling
from robodraw.handwriting.sharpening import SPREAD, line_spread, sharpened
from robodraw.handwriting.usual import usual
from robodraw.vision import filters

MOST_PIECES = 5000  # a sheet of characters has a few hundred
# In heights of a tall letter:
SMALL = 0.3  # a piece or a sign that is no larger than this is a dot, an accent or a comma
OVERSIZE = 4.0  # a piece that is larger is the sheet's edge, a rule or a fold
INNER_GAP = 0.3  # the widest gap that is usual inside one character
WIDEST_INNER_GAP = 0.5  # and the widest that is closed to reach the text's count

SPECK = 2.5  # line widths; a piece that is smaller is a touch of the pen
TOUCH_EDGE, TOUCH_MIDDLE = 0.5, 0.7  # of the lines' shade: how dark such a touch is, at least
SMALL_PULL = 0.4  # the gap beside a small piece counts for this much, as dots stray far from their letters
CLEAR_RATIO = 1.5  # every gap between characters must be this many times any gap inside one
NARROW_SHARE = 0.25  # and this share of their median
_SLANTS = np.arange(-3, 8) / 10


Character = list[InkPiece]


class _Overlap(NamedTuple):
    """Pieces that overlap when seen along the slant of the writing."""

    pieces: Character
    left: float
    right: float


class SampleSheet:
    """`lines` run from the top down, and each holds its pieces from left to right."""

    def __init__(self, darkness: Darkness, shade: Darkness) -> None:
        """`darkness` says where there is ink, and `shade` how dark the photo is there."""
        self._darkness = darkness = _with_pen_touches(darkness, shade)
        self._shade = shade
        _, self._labels, self._boxes, _ = cv2.connectedComponentsWithStats((darkness >= 0.5).view(np.uint8))
        self.level = np.eye(2)  # from the picture's pixels to levelled ones, as `points @ level`
        self.lines: list[list[InkPiece]] = []
        self.height = self.line_width = self.slant = 0.0
        if 1 < len(self._boxes) <= MOST_PIECES:
            self._read()

    def _read(self) -> None:
        sides, areas = self._boxes[1:, 2:4].max(axis=1), self._boxes[1:, 4]
        # By the root of its area, neither dust nor one long edge outweighs the letters.
        self.height = float(np.quantile(sides, 0.65, weights=np.sqrt(areas), method="inverted_cdf"))
        labels = [int(label) for label in np.flatnonzero(sides < OVERSIZE * self.height) + 1]
        contours = {label: self._contours(label) for label in labels}
        letters = [label for label in labels if sides[label - 1] >= BODY * self.height]
        rims = sum(cv2.arcLength(contour, True) for label in letters for contour in contours[label])
        self.line_width = 2 * float(self._boxes[letters, 4].sum()) / max(rims, 1)
        edges = {
            label: np.concatenate(contours[label])[:, 0].astype(np.float64)
            for label in labels
            if areas[label - 1] >= 0.25 * self.line_width**2 and not self._touches_edge(label)
        }
        if not (middles := [edges[label].mean(axis=0) for label in letters if label in edges]):
            return
        self.level = levelling(np.array(middles), self.height)
        pieces = [
            InkPiece(label, edge @ self.level, bool(sides[label - 1] < SPECK * self.line_width))
            for label, edge in edges.items()
        ]
        self.lines = find_lines(pieces, self.height)
        self.slant = float(max(sorted(_SLANTS, key=abs), key=self._white))

    def characters(self, line: list[InkPiece], text: list[str]) -> tuple[list[Character], bool]:
        """The characters that the gaps of a line show, and whether they can be those of `text`."""
        leaning = self._divide(line, text, self.slant)
        if leaning[1] or not self.slant:
            return leaning
        upright = self._divide(line, text, 0.0)  # one line may lean less than the page does
        return upright if upright[1] else leaning

    def _divide(self, line: list[InkPiece], text: list[str], slant: float) -> tuple[list[Character], bool]:
        runs = _runs(line, slant)
        expected = [usual(character) for character in text]
        if not any(known is None or (known.is_small and known.dots) for known in expected):
            runs = [run for index, run in enumerate(runs) if not self._is_dust(runs, index)]
        widest_inside = 0.0
        while len(runs) > len(text):
            gaps = self._gaps(runs)
            if min(gaps) > WIDEST_INNER_GAP * self.height:
                break
            at, widest_inside = int(np.argmin(gaps)), max(widest_inside, min(gaps))
            runs[at : at + 2] = [
                _Overlap(runs[at].pieces + runs[at + 1].pieces, runs[at].left, runs[at + 1].right)
            ]
        gaps = [after.left - before.right for before, after in pairwise(runs)]
        narrow = min(NARROW_SHARE * float(np.median(gaps)), INNER_GAP * self.height) if gaps else 0.0
        clear = min(gaps, default=np.inf) >= max(narrow, CLEAR_RATIO * widest_inside)
        if len(runs) != len(text) or not clear:
            return self._as_they_stand(line), False
        characters = [
            run.pieces if known is None or known.dots or known.is_small else self._without_dust(run.pieces)
            for run, known in zip(runs, expected, strict=True)
        ]
        sizes = [self._size(character) for character in characters]
        fitting = all(
            known is None or (size < 3 * SMALL if known.is_small else size > SMALL / 2)
            for size, known in zip(sizes, expected, strict=True)
        )
        return characters, fitting

    def views_of(self, character: Character) -> tuple[list[Ink], NDArray[np.float64]]:
        """The character alone, as it was read and sharpened; and the matrix from there to levelled pixels."""
        labels = [piece.label for piece in character]
        border = int(3 * self.line_width) + 4
        low = self._boxes[labels, :2].min(axis=0)
        high = (self._boxes[labels, :2] + self._boxes[labels, 2:4]).max(axis=0)
        corner, end = np.maximum(low - border, 0), high + border
        window = np.s_[corner[1] : end[1], corner[0] : end[0]]
        own = np.isin(self._labels[window], labels)
        near = filters.dilate(own, filters.square(self.line_width + 3))  # with the soft edge of its lines
        kept = near & (own | (self._labels[window] == 0))
        read, shade = (
            filters.scaled(plane[window] * kept, SPREAD / self._spread)
            for plane in (self._darkness, self._shade)
        )
        to_page, level = filters.scaling(read.shape, own.shape), np.eye(3)
        to_page[:2, 2] += corner
        level[:2, :2] = self.level.T
        return [Ink(view) for view in (read, sharpened(shade, read)) if view is not None], level @ to_page

    @functools.cached_property
    def _spread(self) -> float:
        return line_spread(self._shade, self._darkness >= 0.5, self.line_width)

    def _as_they_stand(self, line: list[InkPiece]) -> list[Character]:
        """The characters by the gaps alone, with no count to aim for."""
        runs = _runs(line, self.slant)
        runs = [run for index, run in enumerate(runs) if not self._is_dust(runs, index)]
        gaps = self._gaps(runs)
        limit = min(INNER_GAP * self.height, float(np.median(gaps)) / 2) if gaps else 0.0
        characters: list[Character] = []
        for run, gap in zip(runs, [np.inf, *gaps], strict=False):
            characters += [[]] if gap > limit else []
            characters[-1] += run.pieces
        return characters

    def _gaps(self, runs: list[_Overlap]) -> list[float]:
        small = [self._size(run.pieces) <= SMALL for run in runs]
        return [
            (after.left - before.right) * (SMALL_PULL if any(small[index : index + 2]) else 1)
            for index, (before, after) in enumerate(pairwise(runs))
        ]

    def _is_dust(self, runs: list[_Overlap], index: int) -> bool:
        """Specks that are too far from any character to be its dot."""
        near = self._gaps(runs[max(index - 1, 0) : index + 2])
        return (
            all(piece.is_speck for piece in runs[index].pieces)
            and min(near, default=np.inf) > INNER_GAP * self.height
        )

    def _without_dust(self, character: Character) -> Character:
        return [piece for piece in character if not piece.is_speck] or character

    def _size(self, pieces: Character) -> float:
        """In heights of a tall letter."""
        return float(np.ptp(np.concatenate([piece.outline for piece in pieces]), axis=0).max()) / self.height

    def _white(self, slant: float) -> float:
        """How much of the lines is clear of ink, seen along a slant."""
        runs = [_runs(line, slant) for line in self.lines]
        return sum(after.left - before.right for line in runs for before, after in pairwise(line))

    def _contours(self, label: int) -> list[NDArray[np.int32]]:
        x, y, width, height = self._boxes[label, :4].tolist()
        own = (self._labels[y : y + height, x : x + width] == label).view(np.uint8)
        return list(cv2.findContours(own, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))[0])

    def _touches_edge(self, label: int) -> bool:
        x, y, width, height = self._boxes[label, :4].tolist()
        return bool(min(x, y) == 0 or y + height == len(self._labels) or x + width == self._labels.shape[1])


def _with_pen_touches(darkness: Darkness, shade: Darkness) -> Darkness:
    """A picture is read without its specks, but here a dark one may be a full stop or the dot of an i."""
    inked = darkness >= 0.5
    if not inked.any():
        return darkness
    firm = float(np.median(shade[inked]))
    spots = filters.Blobs.of(inked | (shade > TOUCH_EDGE * firm))
    small = spots.areas < (SPECK * filters.line_width(inked)) ** 2
    touches = small & (spots.count(inked) == 0) & (spots.count(shade > TOUCH_MIDDLE * firm) > 0)
    return np.asarray(np.maximum(darkness, spots.mask(touches)), np.float32)


def _runs(line: list[InkPiece], slant: float) -> list[_Overlap]:
    spans = [(piece.body @ (1, slant), piece) for piece in line]
    runs: list[_Overlap] = []
    for across, piece in sorted(spans, key=lambda span: span[0].min()):
        if runs and across.min() <= runs[-1].right:
            runs[-1] = _Overlap([*runs[-1].pieces, piece], runs[-1].left, max(runs[-1].right, across.max()))
        else:
            runs.append(_Overlap([piece], across.min(), across.max()))
    return runs
