"""Crayon, felt pen and wash on paper, as areas of a few flat colours."""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.core.pens import MOST_PENS
from robodraw.vision import filters
from robodraw.vision.artwork import SLANTS, Tints
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.palette import absorbed, distinct_colours

SIDE = 600  # px at which areas are worked out; the other lengths here are at this size
STREAKS = 3.0  # px of blur that even out a crayon's strokes
SMALLEST_AREA = 80  # px; less is a fleck
LINE_REACH = 6  # px; colouring that ends this near to a line is outlined by it
CLEAR_STEP = 45  # levels by which a colour changes within that reach, where it has an edge and does not fade


def find_tints(colours: Pixels, tinted: Mask, darkness: Darkness) -> tuple[Tints | None, Darkness]:
    """The coloured areas, and the darkness with a line added wherever one has a clear edge but no outline.

    `colours` is the picture on white. `tinted` may be coarser than it.
    """
    small = filters.scaled(colours, SIDE / max(colours.shape))
    tinted = filters.resize(tinted, small.shape)
    inked = filters.resize(
        filters.dilate(darkness >= 0.5, filters.square(len(colours) / len(small))), small.shape
    )
    if (touches := _touches(small, tinted, inked)).any():
        smooth = filters.resize(filters.blur(touches.astype(np.float32), 1), darkness.shape)
        darkness, tinted = np.maximum(darkness, smooth), tinted & ~touches
    clear = tinted & ~filters.dilate(inked, filters.TOUCHING)
    if np.count_nonzero(clear) < SMALLEST_AREA:
        return None, darkness
    even = filters.blur(filters.extend(small, clear), STREAKS)
    palette, members = distinct_colours(absorbed(even[clear]), MOST_PENS)
    labels = np.zeros(clear.shape, np.uint8)
    labels[clear] = members + 1
    labels = _without_flecks(filters.extend(labels, clear) * tinted)
    if not labels.any():
        return None, darkness
    palette = np.rint(255 * (1 - np.vstack([np.zeros(3), palette]))).astype(np.uint8)
    # Hatched several ways, one crayon's uneven tone would make a patchwork.
    tints = Tints(_enlarged(labels, colours.shape), palette, SLANTS[:1])
    edges = filters.spread(tints.labels, filters.square(max(2 * len(colours) / len(small), 3))) > 0
    wanted = filters.resize(_unlined_edges(small, labels, inked), colours.shape)
    return tints, np.maximum(darkness, edges & wanted)


def _touches(small: Pixels, tinted: Mask, inked: Mask) -> Mask:
    """Firm colouring with no outline that is too narrow to hatch, such as lips: it counts as ink."""
    whole = filters.closing(tinted, filters.NEARBY)
    patches, rims = Blobs.of(whole), filters.spread(whole, filters.TOUCHING)
    narrow = patches.count(filters.depth(whole) > 2 * LINE_REACH) == 0
    firm = patches.count(255 - filters.weakest(small) > 2 * CLEAR_STEP) > patches.areas / 2
    unlined = patches.count(rims & filters.dilate(inked, filters.TOUCHING)) < patches.count(rims) / 2
    return patches.mask(narrow & firm & unlined & (patches.extents > LINE_REACH))


def _unlined_edges(small: Pixels, labels: Pixels, inked: Mask) -> Mask:
    """A band along each border that needs a line, reaching on to the lines at its ends."""
    reach = filters.disc(2 * LINE_REACH)
    steps = filters.strongest(filters.spread(filters.blur(small, STREAKS), reach))
    borders = Blobs.of((filters.spread(labels, filters.TOUCHING) > 0) & ~filters.dilate(inked, reach))
    clear = borders.count(steps > CLEAR_STEP) > borders.areas / 2
    return filters.dilate(borders.mask(clear & (borders.extents > 2 * LINE_REACH)), reach)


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
