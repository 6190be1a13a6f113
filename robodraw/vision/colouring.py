"""Crayon, felt pen and wash on paper, as areas of a few flat colours."""

from dataclasses import replace

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.core.pens import MOST_PENS
from robodraw.vision import filters
from robodraw.vision.artwork import SLANTS, Artwork, Tints
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.palette import LUMA, absorbed, distinct_colours
from robodraw.vision.segmentation import LIKELY

SIDE = 800  # px at which areas are worked out; the other lengths here are at this size
STREAKS = 4.0  # px of blur that even out a crayon's strokes
SMALLEST_AREA = 80  # px; less is a fleck
LINE_REACH = 6  # px; colouring that ends this near to a line is outlined by it
NARROWEST_TINT = 6 * LINE_REACH  # px; a narrower patch has no room for an outline and hatching too
DARK_COLOUR = 165  # the level of grey below which a small patch looks inked in: red does, and orange does not
BROAD = 3  # line widths; crossings and doubled lines are narrower
FAINTEST_EDGE = 20  # levels by which a colour must change at an edge; less is uneven light
ONE_CRAYON = 70  # levels by which a colour varies with the pressure
SHARP_SHARE = 0.6  # of the difference between two colours that a clear edge has within that reach


def with_colouring(artwork: Artwork, tint: Darkness, solid: Darkness) -> Artwork:
    """Each patch of one colour becomes a tint or solid ink, as a whole, by the two probabilities.

    A line is added wherever a tint has a clear edge but no outline.
    """
    darkness, shape = artwork.darkness, artwork.darkness.shape
    seeds = (tint > solid) & (tint + solid > 0.5)
    if not seeds.any():
        return artwork
    small = filters.scaled(artwork.colours, SIDE / max(shape))
    zoom = shape[0] / len(small)
    tint, solid = filters.resize(tint, small.shape), filters.resize(solid, small.shape)
    likely = Blobs.of(filters.closing(tint + solid > LIKELY, filters.NEARBY))
    coloured = likely.mask(likely.count(filters.resize(seeds, small.shape)) > 0)
    inked = filters.resize(filters.dilate(darkness >= 0.5, filters.square(zoom)), small.shape)
    # Ink that is far wider than the picture's lines is the colouring itself.
    broad = filters.opening(inked & coloured, filters.disc(BROAD * max(filters.line_width(inked), STREAKS)))
    clear = coloured & (broad | ~filters.dilate(inked, filters.TOUCHING))
    if np.count_nonzero(clear) < SMALLEST_AREA:
        return artwork
    labels, palette = _sorted_by_colour(small, coloured, clear)
    narrow = _narrow_patches(labels)
    cores = filters.middles(filters.depth(inked)) & ~coloured
    pen = np.median(small[cores], axis=0) if cores.any() else 0
    # With no room for hatching, a patch in the drawing's own pen stays as it is, and a dark one is filled.
    own = (np.abs(palette - pen).max(axis=1) < ONE_CRAYON)[labels]
    as_drawn = own & narrow
    filled = _voted_patches(labels, (solid > tint) | broad & own & ~narrow)
    filled |= (palette @ LUMA < DARK_COLOUR)[labels] & narrow & ~own
    labels = labels * ~(filled | as_drawn)
    shapes = filters.resize(filters.blur(filled.astype(np.float32), 1), shape)
    cleared = filters.dilate(broad, filters.NEARBY) & filters.dilate(labels > 0, filters.NEARBY) & ~filled
    darkness = np.maximum(darkness * ~filters.resize(cleared, shape), shapes)
    solid = np.maximum(filters.resize(solid * (labels == 0), shape), shapes)
    if not labels.any():
        return replace(artwork, darkness=darkness, solid=solid)
    # Hatched several ways, one crayon's uneven tone would make a patchwork.
    tints = Tints(_enlarged(labels, shape), palette, SLANTS[:1])
    edges = filters.spread(tints.labels, filters.square(max(2 * zoom, 3))) > 0
    edges &= filters.resize(_unlined_edges(small, labels, palette, inked & ~cleared | filled, cleared), shape)
    return replace(artwork, darkness=np.maximum(darkness, edges), solid=solid, tints=tints)


def _sorted_by_colour(small: Pixels, coloured: Mask, clear: Mask) -> tuple[Pixels, Pixels]:
    """Each pixel's label, from 1, and each label's colour. Only the `clear` pixels show theirs."""
    even = filters.blur(filters.extend(small, clear), STREAKS)
    palette, members = distinct_colours(absorbed(even[clear]), MOST_PENS)
    # Each colour goes with the commonest one that is like it.
    alike = 255 * np.abs(palette[:, None] - palette).max(axis=2) < ONE_CRAYON
    labels = np.zeros(clear.shape, np.uint8)
    labels[clear] = (alike * np.bincount(members)).argmax(axis=1)[members] + 1
    colours = np.rint(255 * (1 - np.vstack([np.zeros(3), palette]))).astype(np.uint8)
    return _without_flecks(filters.extend(labels, clear) * coloured), colours


def _voted_patches(labels: Pixels, votes: Mask) -> Mask:
    """Those of whose pixels most have a vote."""
    voted = np.zeros(labels.shape, bool)
    for label in np.unique(labels[votes & (labels > 0)]):
        patches = Blobs.of(labels == label)
        voted |= patches.mask(patches.count(votes) > patches.areas / 2)
    return voted


def _narrow_patches(labels: Pixels) -> Mask:
    """Those that stand alone, as lips do."""
    areas = Blobs.of(labels > 0)
    return areas.mask(areas.count(filters.depth(labels > 0) > NARROWEST_TINT / 2) == 0)


def _unlined_edges(small: Pixels, labels: Pixels, palette: Pixels, inked: Mask, cleared: Mask) -> Mask:
    """A band along each stretch of border that needs a line, reaching on to the lines at its ends.

    That includes any where ink was `cleared` to be hatched.
    """
    reach = filters.disc(2 * LINE_REACH)
    steps = filters.strongest(filters.spread(filters.blur(small, STREAKS / 2), reach))
    whole = filters.strongest(filters.spread(palette[labels], filters.TOUCHING))
    borders = (whole > 0) & ~filters.dilate(inked, reach)
    clear = np.where(steps > np.maximum(SHARP_SHARE * whole, FAINTEST_EDGE), 1, -1) * borders
    stretches = Blobs.of(borders & (filters.blur(clear.astype(np.float32), 4 * LINE_REACH) > 0))
    return filters.dilate(stretches.mask(stretches.extents > 2 * LINE_REACH) | cleared, reach)


def _without_flecks(labels: Pixels) -> Pixels:
    """Small and narrow patches, such as the blend between two colours, join what is around them."""
    kept = np.zeros(labels.shape, bool)
    for label in np.unique(labels):
        patches = Blobs.of(filters.opening(labels == label, filters.disc(2 * STREAKS)))
        kept |= patches.mask(patches.areas >= SMALLEST_AREA)
    return filters.extend(labels, kept) if kept.any() else labels * 0


def _enlarged(labels: Pixels, shape: tuple[int, ...]) -> Pixels:
    """With smooth borders: each pixel takes the label that is commonest around it."""
    best, enlarged = np.zeros(shape[:2], np.uint8), np.zeros(shape[:2], np.uint8)
    for label in np.unique(labels):
        share = filters.resize(filters.blur((labels == label) * np.uint8(255), STREAKS), shape)
        enlarged[share > best] = label
        best = np.asarray(cv2.max(best, share), np.uint8)
    return enlarged
