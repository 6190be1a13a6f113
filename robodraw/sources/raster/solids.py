"""Which ink is a line for the pen to follow, and which is an area for it to fill."""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.sources.raster.marks import DAB, FAIR_SHARE, Marks
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

# Widths as (pen widths, pixels), whichever is more: a small picture's lines only look bold once blown up.
PEN_FITS = (1.05, 1.4)  # the narrowest part of a shape that can be outlined from within
ONE_PASS = (1.6, 1.4)  # what a single stroke can stand for
ANY_LINE = (3, 7)  # up to this, a mark of uneven width is still a line
SPOT = (2.4, 5.4)  # from this, a round mark on its own is drawn at its size
HAIR = 1.5  # px; less than this is only the roughness of pixels

BOLD_SHARE = 0.4  # of a mark, wider than any line: a brush stroke has that, and a line with a blot has not
# In widths of a mark's own lines, which make blots of two or three where they cross or run together.
SWELLING, BLOT = 1.5, 3.3
PLAIN_LINE = 0.08  # the probability of a shape, under which the network has no doubt of a line
SMALLEST_SHAPE, SMALLEST_PATCH = 2.5, 10  # pen widths across: on its own, and as part of a line


def solid_areas(
    darkness: Darkness, pen_width: float, literal: bool, seen: Darkness | None = None
) -> Mask | None:
    """The ink to fill, if any. With `literal`, that is whatever one pass of the pen would not cover.

    `seen` is the probability of a shape, for a picture that the network has read.
    """
    mask = darkness >= 0.5
    depths = filters.depth(np.pad(mask, 1))[1:-1, 1:-1]
    one_pass, spot = _pixels(ONE_PASS, pen_width), _pixels(SPOT, pen_width)
    if not _core(depths, one_pass if literal else spot - HAIR).any():
        return None
    marks = Marks.of(darkness, depths)
    blobs = marks.blobs
    shapes = marks.shapes(_pixels(PEN_FITS, pen_width), one_pass, seen)
    if literal:
        solid = _whole_shapes(blobs.mask(shapes), depths, pen_width)
        solid |= _areas(mask, depths, one_pass, one_pass, pen_width, SMALLEST_SHAPE)
        return solid if solid.any() else None

    nibs = marks.nibs()
    spots = blobs.round & ~shapes
    spots &= ~nibs | (marks.lengths < 2 * marks.widths)  # a small ring in a wide pen is still a line
    line = marks.commonest(nibs if nibs.any() or seen is None else ~blobs.round)  # a crayon is never even
    spots &= blobs.areas > np.pi * (max(spot, SWELLING * max(line, 1)) / 2) ** 2
    if seen is None:
        shapes, areas = _wide_marks(marks, depths, shapes, spots, pen_width)
    else:
        spots &= marks.lengths < 2 * DAB * marks.widths  # or it is a cramped ring
        shapes = marks.as_their_words(shapes)
        areas = _seen_areas(marks, depths, shapes, seen, pen_width)
        filled = shapes | spots | blobs.mostly(areas)
        voted = marks.with_their_like(filled) | spots
        shapes = voted & (shapes | ~filled)
        areas &= ~blobs.mask(filled & ~voted)
    solid = areas | blobs.mask(spots) | _whole_shapes(blobs.mask(shapes), depths, pen_width)
    return solid if solid.any() else None


def _seen_areas(marks: Marks, depths: Darkness, shapes: Mask, seen: Darkness, pen_width: float) -> Mask:
    """Swellings that the network takes for solid. One too wide to be a crossing needs less of its say."""
    if seen.max() < 0.5:
        return np.zeros(seen.shape, bool)
    widths = np.where(marks.nibs(), marks.widths, marks.commonest(~shapes)).astype(np.float32)
    widths, one_pass = widths[marks.blobs.labels], _pixels(ONE_PASS, pen_width)
    swollen, blot = np.maximum(SWELLING * widths, one_pass), np.maximum(BLOT * widths, 2 * one_pass)
    # Or a fill would run on along every broad line that touches it.
    likely = (depths > 0) & (_wider(depths, blot) | (filters.dilate(seen, filters.NEARBY) > PLAIN_LINE))
    wide = Blobs.of(_areas(likely, depths, swollen, swollen, pen_width, SMALLEST_SHAPE))
    return wide.mask(wide.means(seen)[:, 0] > np.where(wide.count(_core(depths, blot)), 0.5, 1 - FAIR_SHARE))


def _wide_marks(
    marks: Marks, depths: Darkness, shapes: Mask, spots: Mask, pen_width: float
) -> tuple[Mask, Mask]:
    """With only widths to go by: the marks that stay `shapes`, and the pixels of bold strokes and blots."""
    blobs, nibs = marks.blobs, marks.nibs()
    # One small mark that happens to be even says nothing of how the rest was drawn.
    nib = marks.commonest(nibs) if marks.lengths @ nibs > FAIR_SHARE * marks.lengths.sum() else 0
    one_pass, any_line = _pixels(ONE_PASS, pen_width), _pixels(ANY_LINE, pen_width)
    # A mark that is mostly bold keeps its changes of width. Beside a pen's lines it must be far wider.
    wide = _wider(depths, max(any_line, 2 * nib + 1))
    bold = (blobs.count(wide) > BOLD_SHARE * blobs.areas) & ~nibs & ~shapes
    filled = marks.as_their_words(shapes | bold)
    shapes, bold = filled & ~bold, filled & bold
    narrowest = max(SWELLING * nib + 1, one_pass)
    areas = _areas(blobs.mask(bold), depths, one_pass, narrowest, pen_width, SMALLEST_SHAPE)
    widths = np.where(nibs, marks.widths, nib or marks.commonest(~bold)).astype(np.float32)[blobs.labels]
    surely, probably = np.maximum(BLOT * widths + 2, any_line), np.maximum(SWELLING * widths + 1, one_pass)
    lines = blobs.mask(~(bold | spots | shapes))
    return shapes, areas | _areas(lines, depths, surely, probably, pen_width, SMALLEST_PATCH)


def lines_beside(darkness: Darkness, solid: Mask, pen_width: float) -> Darkness:
    """The rest of the ink. Each line reaches a little into the area that it meets, so that no gap shows."""
    mask = darkness >= 0.5
    rest = Blobs.of(mask & ~solid)
    clear_of_it = rest.count(filters.depth(~solid) > max(pen_width, HAIR)) > 0
    lines = rest.mask(clear_of_it | (rest.count(filters.dilate(solid, filters.TOUCHING)) == 0))
    ends = np.zeros(mask.shape, np.uint8)
    contacts = Blobs.of(solid & filters.dilate(lines, filters.TOUCHING))
    depths = filters.depth(mask)
    for (x, y), extent in zip(np.rint(contacts.centres[1:]).astype(int), contacts.extents[1:], strict=True):
        cv2.circle(ends, (x, y), round(min(extent / 2, depths[y, x])), 1, cv2.FILLED)
    lines |= ends.view(bool) & mask
    return darkness * (lines | filters.dilate(lines, filters.TOUCHING) & ~mask)


def dabs_and_dots(darkness: Darkness, pen_width: float) -> tuple[Mask, Mask] | None:
    """A broad pen's dabs among the lines, if any, and the dots to draw for them.

    One touch of a fine pen would lose an eye, and at full size the dot of an i would dwarf its stem. So
    a dot is as many times smaller than its dab as it is larger than the pen.
    """
    blobs = Blobs.of(darkness >= 0.5)
    smallest = _pixels((SPOT[0] ** 2, SPOT[1]), pen_width)
    dabs = blobs.round & (blobs.areas > np.pi * (smallest / 2) ** 2)
    if not dabs[1:].any():
        return None
    depths = filters.depth(blobs.mask(dabs))
    widths = np.zeros(len(dabs), np.float32)
    np.maximum.at(widths, blobs.labels[depths > 0], 2 * depths[depths > 0])
    chosen = blobs.mask((widths > smallest) & (widths > blobs.extents / DAB))
    pared = (widths - np.sqrt(widths * pen_width)) / 2
    return (chosen, chosen & (depths > pared[blobs.labels])) if chosen.any() else None


def _pixels(width: tuple[float, float], pen_width: float) -> float:
    return max(width[0] * pen_width, width[1])


def _core(depths: Darkness, width: Darkness | float) -> Mask:
    return depths > (width + 0.5) / 2


def _wider(depths: Darkness, width: Darkness | float) -> Mask:
    """Where a disc of this width fits. The fractions of a pixel make up for measuring between centres."""
    return filters.depth(~_core(depths, width)) <= (width + HAIR) / 2


def _whole_shapes(shapes: Mask, depths: Darkness, pen_width: float) -> Mask:
    """With their corners, but without serifs and hairlines that are too thin to be outlined."""
    if not shapes.any():
        return shapes
    roomy = shapes & _wider(depths, _pixels(PEN_FITS, pen_width) - 0.5)
    thin = Blobs.of(shapes & ~roomy)
    return roomy | thin.mask(thin.count(filters.depth(~roomy) > pen_width) == 0)


def _areas(
    mask: Mask,
    depths: Darkness,
    surely: Darkness | float,
    probably: Darkness | float,
    pen_width: float,
    smallest: float,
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
    return solid | corners & _wider(depths, _pixels(PEN_FITS, pen_width))
