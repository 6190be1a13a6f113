"""Which ink is a line for the pen to follow, and which is an area for it to fill."""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

# Widths as (pen widths, pixels), whichever is more: a small picture's lines only look bold once blown up.
ONE_PASS = (1.6, 0)  # what a single stroke can stand for in `filled`
ANY_LINE = (3, 7)  # up to this, `auto` takes any mark for a line
EVEN_LINE = (6, 10)  # and up to this, long lines that keep one width, such as a marker's
SPOT = (2.4, 5.4)  # from this, a round mark on its own is drawn at its size
SLENDER = 12  # a drawing's lines span at least this many of their widths; bold letters do not
ONE_NIB = 0.55  # of the lines' length that has the typical width
BOLD_SHARE = 0.4  # of a mark that is wider than any line


def solid_areas(darkness: Darkness, pen_width: float, literal: bool) -> Mask | None:
    """The ink to fill, if any. With `literal`, that is whatever one pass of the pen would not cover."""
    mask = darkness >= 0.5
    depths = filters.depth(np.pad(mask, 1))[1:-1, 1:-1]
    one_pass = max(_pixels(ONE_PASS, pen_width), 1.4)
    smallest_spot = _pixels(SPOT, pen_width)
    if not _core(depths, one_pass if literal else smallest_spot - 1.5).any():
        return None
    if literal:
        solid = _areas(mask, depths, one_pass, one_pass, pen_width, smallest=2.5)
        return solid if solid.any() else None
    marks = Blobs.of(mask)
    nib = _nib(filters.line_widths(depths), marks, pen_width)
    # A mark that is mostly bold keeps its changes of width. Beside a nib's lines it must be far wider.
    wide = _wider(depths, max(_pixels(ANY_LINE, pen_width), 2 * nib + 1))
    bold = marks.mask(marks.count(wide) > BOLD_SHARE * marks.areas)
    solid = _areas(
        bold, depths, one_pass, max(1.5 * nib + 1, one_pass), pen_width, smallest=6 if nib else 2.5
    )
    spots = marks.mask(_spots(marks, max(smallest_spot, 1.6 * nib)))
    solid |= spots
    rest = mask & ~bold & ~spots
    if rest.any():
        # Lines that cross or run together make spots of two or three times their width.
        typical = nib or float(np.median(filters.line_widths(depths * rest)))
        surely = max(3.3 * typical + 2, _pixels(ANY_LINE, pen_width))
        solid |= _areas(rest, depths, surely, max(1.5 * typical + 1, one_pass), pen_width, smallest=10)
    return solid if solid.any() else None


def lines_beside(darkness: Darkness, solid: Mask, pen_width: float) -> Darkness:
    """The rest of the ink. Each line reaches a little into the area that it meets, so that no gap shows."""
    mask = darkness >= 0.5
    rest = Blobs.of(mask & ~solid)
    clear_of_it = rest.count(filters.depth(~solid) > max(pen_width, 1.5)) > 0
    lines = rest.mask(clear_of_it | (rest.count(filters.dilate(solid, filters.square(3))) == 0))
    ends = np.zeros(mask.shape, np.uint8)
    contacts = Blobs.of(solid & filters.dilate(lines, filters.square(3)))
    depths = filters.depth(mask)
    for (x, y), extent in zip(np.rint(contacts.centres[1:]).astype(int), contacts.extents[1:], strict=True):
        cv2.circle(ends, (x, y), round(min(extent / 2, depths[y, x])), 1, cv2.FILLED)
    lines |= ends.view(bool) & mask
    return darkness * (lines | filters.dilate(lines, filters.square(3)) & ~mask)


def _pixels(width: tuple[float, float], pen_width: float) -> float:
    return max(width[0] * pen_width, width[1])


def _core(depths: Darkness, width: float) -> Mask:
    return depths > (width + 0.5) / 2


def _wider(depths: Darkness, width: float) -> Mask:
    """Where a disc of this width fits."""
    return filters.depth(~_core(depths, width)) <= width / 2 + 0.75


def _spots(marks: Blobs, diameter: float) -> Mask:
    """Round marks, such as eyes, that one touch of the pen would leave too small."""
    round_ = marks.areas > 0.3 * marks.extents**2
    return round_ & (marks.areas > np.pi / 4 * diameter**2)


def _nib(widths: Darkness, marks: Blobs, pen_width: float) -> float:
    """The width that most lines share, if they look drawn with one pen; else 0."""
    candidates = np.percentile(widths, [20, 35, 50])
    shares = [np.mean(np.abs(widths - width) <= 0.2 * width + 1) for width in candidates]
    width = float(candidates[np.argmax(shares)])
    slender = marks.extents[1:].max() > SLENDER * width
    narrow = width <= _pixels(EVEN_LINE if slender else ANY_LINE, pen_width)
    return width if narrow and max(shares) > ONE_NIB else 0


def _areas(
    mask: Mask, depths: Darkness, surely: float, probably: float, pen_width: float, smallest: float
) -> Mask:
    """Ink that is `surely` wide somewhere, for as far as it stays `probably` wide.

    An area must span `smallest` pens; less is a dot, or a blot in a line.
    """
    cores = _core(depths, surely) & mask
    if not cores.any():
        return cores
    wide = Blobs.of(_wider(depths, probably) & mask)
    solid = wide.mask((wide.count(cores) > 0) & (wide.extents > smallest * pen_width))
    # A disc rolled around inside an area misses its corners; those are the short pieces left beside it.
    rest = Blobs.of(mask & ~solid)
    corners = rest.mask(rest.count(filters.depth(~solid) > 2 * probably) == 0)
    return solid | corners & _wider(depths, 1.1 * pen_width)
