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
from robodraw.vision.palette import absorbed, distinct_colours
from robodraw.vision.segmentation import LIKELY

SIDE = 800  # px at which areas are worked out; the other lengths here are at this size
STREAKS = 4.0  # px of blur that even out a crayon's strokes
SMALLEST_AREA = 80  # px; less is a fleck
LINE_REACH = 6  # px; colouring that ends this near to a line is outlined by it
NARROWEST_TINT = 4 * LINE_REACH  # px; a narrower patch has no room for an outline and hatching too
FIRM_COLOUR = 90  # levels from white, in the strongest channel
FAINTEST_EDGE = 20  # levels by which a colour must change at an edge; less is uneven light
FAINTEST_SEAM = 70  # and between two colours; less is one crayon, pressed harder
SHARP_SHARE = 0.6  # of the difference between two colours that a clear edge has within that reach


def with_colouring(artwork: Artwork, tint: Darkness, solid: Darkness) -> Artwork:
    """Each patch of one colour becomes a tint or solid ink, as a whole, by the two probabilities.

    A line is added wherever a tint has a clear edge but no outline.
    """
    darkness, shape = artwork.darkness, artwork.darkness.shape
    small = filters.scaled(artwork.colours, SIDE / max(shape))
    tint, solid = filters.resize(tint, small.shape), filters.resize(solid, small.shape)
    inked = filters.resize(
        filters.dilate(darkness >= 0.5, filters.square(shape[0] / len(small))), small.shape
    )
    likely = Blobs.of(filters.closing(tint + solid > LIKELY, filters.NEARBY))
    coloured = likely.mask(likely.count((tint > solid) & (tint + solid > 0.5)) > 0)
    # Inside a wide area, what the network takes for ink is the colouring itself.
    broad = filters.opening(inked & coloured, filters.disc(2 * LINE_REACH))
    clear = coloured & (broad | ~filters.dilate(inked, filters.TOUCHING))
    if np.count_nonzero(clear) < SMALLEST_AREA:
        return artwork
    labels, palette = _sorted_by_colour(small, coloured, clear)
    filled = _solid_patches(labels, solid > tint) | _touches(small, coloured, inked & ~broad)
    labels = labels * ~filled
    shapes = filters.resize(filters.blur(filled.astype(np.float32), 1), shape)
    darkness = np.maximum(darkness * ~filters.resize(_grown(broad) & (labels > 0), shape), shapes)
    artwork = replace(
        artwork, darkness=darkness, solid=np.maximum(filters.resize(solid * (labels == 0), shape), shapes)
    )
    if not labels.any():
        return artwork
    # Hatched several ways, one crayon's uneven tone would make a patchwork.
    tints = Tints(_enlarged(labels, shape), palette, SLANTS[:1])
    edges = filters.spread(tints.labels, filters.square(max(2 * shape[0] / len(small), 3))) > 0
    wanted = _unlined_edges(small, labels, palette, filters.resize(darkness >= 0.5, small.shape))
    return replace(artwork, darkness=np.maximum(darkness, edges & filters.resize(wanted, shape)), tints=tints)


def _grown(mask: Mask) -> Mask:
    return filters.dilate(mask, filters.NEARBY)


def _sorted_by_colour(small: Pixels, coloured: Mask, clear: Mask) -> tuple[Pixels, Pixels]:
    """Each pixel's label, from 1, and each label's colour. Only the `clear` pixels show theirs."""
    even = filters.blur(filters.extend(small, clear), STREAKS)
    palette, members = distinct_colours(absorbed(even[clear]), MOST_PENS)
    labels = np.zeros(clear.shape, np.uint8)
    labels[clear] = members + 1
    colours = np.rint(255 * (1 - np.vstack([np.zeros(3), palette]))).astype(np.uint8)
    return _without_flecks(filters.extend(labels, clear) * coloured), colours


def _solid_patches(labels: Pixels, votes: Mask) -> Mask:
    solid = np.zeros(labels.shape, bool)
    for label in np.unique(labels[votes & (labels > 0)]):
        patches = Blobs.of(labels == label)
        solid |= patches.mask(patches.count(votes) > patches.areas / 2)
    return solid


def _touches(small: Pixels, coloured: Mask, inked: Mask) -> Mask:
    """Firm colouring with no outline that is too narrow to hatch, such as lips."""
    patches, rims = Blobs.of(coloured), filters.spread(coloured, filters.TOUCHING)
    narrow = patches.count(filters.depth(coloured) > NARROWEST_TINT / 2) == 0
    firm = patches.count(255 - filters.weakest(small) > FIRM_COLOUR) > patches.areas / 2
    unlined = patches.count(rims & filters.dilate(inked, filters.TOUCHING)) < patches.count(rims) / 2
    return patches.mask(narrow & firm & unlined & (patches.extents > LINE_REACH))


def _unlined_edges(small: Pixels, labels: Pixels, palette: Pixels, inked: Mask) -> Mask:
    """A band along each stretch of border that needs a line, reaching on to the lines at its ends."""
    reach = filters.disc(2 * LINE_REACH)
    steps = filters.strongest(filters.spread(filters.blur(small, STREAKS / 2), reach))
    whole = filters.strongest(filters.spread(palette[labels], filters.TOUCHING))
    borders = (whole > 0) & ~filters.dilate(inked, reach)
    least = np.where(filters.erode(labels, filters.TOUCHING) == 0, FAINTEST_EDGE, FAINTEST_SEAM)
    clear = np.where((steps > SHARP_SHARE * whole) & (np.minimum(steps, whole) > least), 1, -1) * borders
    stretches = Blobs.of(borders & (filters.blur(clear.astype(np.float32), NARROWEST_TINT) > 0))
    return filters.dilate(stretches.mask(stretches.extents > 2 * LINE_REACH), reach)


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
