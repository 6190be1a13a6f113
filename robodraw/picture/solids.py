"""Which ink is a line for the pen to follow, and which is an area for it to fill."""

import cv2
import numpy as np

from robodraw.ink import Darkness, Mask
from robodraw.picture import filters
from robodraw.picture.filters import Blobs

# Widths as (pen widths, pixels), whichever is more: a small picture's lines only look bold once blown up.
ONE_PASS = (1.6, 0)  # what a single stroke can stand for in `filled`
ANY_LINE = (3, 7)  # up to this, `auto` takes any mark for a line
EVEN_LINE = (6, 10)  # and up to this, long lines that keep one width, such as a marker's
SLENDER = 12  # a drawing's lines span at least this many of their widths; bold letters do not
BOLD_SHARE = 0.15  # of the ink; with more than this in solid areas, the changes of width are the art


def solid_areas(darkness: Darkness, pen_width: float, literal: bool) -> Mask | None:
    """The ink to fill, if any. With `literal`, that is whatever one pass of the pen would not cover."""
    mask = darkness >= 0.5
    depths = filters.depth(np.pad(mask, 1))[1:-1, 1:-1]
    one_pass = max(_pixels(ONE_PASS, pen_width), 1.4)
    surely, probably = (one_pass, one_pass) if literal else _limits(mask, depths, pen_width)
    if not _core(depths, surely).any():
        return None
    wide = Blobs.of(_wider(depths, probably) & mask)
    solid = wide.mask((wide.count(_core(depths, surely)) > 0) & (wide.extents > 2.5 * pen_width))
    # A disc rolled around inside an area misses its corners; those are the short pieces left beside it.
    rest = Blobs.of(mask & ~solid)
    beside = rest.count(filters.dilate(solid, filters.square(3))) > 0
    corners = rest.mask(beside & (rest.count(filters.depth(~solid) > 2 * probably) == 0))
    solid |= corners & _wider(depths, 1.1 * pen_width)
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


def _limits(mask: Mask, depths: Darkness, pen_width: float) -> tuple[float, float]:
    """The width from which ink is surely an area, and the width down to which that area goes on."""
    any_line, one_pass = _pixels(ANY_LINE, pen_width), max(_pixels(ONE_PASS, pen_width), 2)
    widths = filters.line_widths(depths)
    thin = widths[widths <= _pixels(EVEN_LINE, pen_width) + 1]
    if len(thin) <= 0.2 * len(widths):
        return any_line, one_pass
    typical = float(np.median(thin))
    even = np.mean(np.abs(thin - typical) <= 0.25 * typical + 0.8) > 0.7
    if typical > any_line:
        blobs = Blobs.of(mask)
        even &= np.average(blobs.extents[1:], weights=blobs.areas[1:]) > SLENDER * typical
    if not even and _wider(depths, any_line)[mask].mean() > BOLD_SHARE:
        return any_line, one_pass
    # Lines that cross or run together make spots of twice their width.
    return max(2.5 * typical + 1, any_line), max(1.6 * typical + 1, one_pass)
