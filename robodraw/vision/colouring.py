"""Crayon, felt pen and wash on paper, as areas of a few flat colours."""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.core.pens import MOST_PENS
from robodraw.vision import filters
from robodraw.vision.artwork import Tints
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.palette import absorbed, distinct_colours

SIDE = 600  # px at which areas are worked out; the other lengths here are at this size
STREAKS = 2.0  # px of blur that even out a crayon's strokes
SMALLEST_AREA = 60  # px; less is a fleck
PALEST = 0.12  # of the light, in the channel that loses most; less is a smudge or a shadow
LINE_REACH = 6  # px; colouring that ends this near to a line is outlined by it
OUTLINE = 2  # px wide


def find_tints(colours: Pixels, tinted: Mask, inked: Mask) -> Tints | None:
    """`colours` is the picture on white. `tinted` may be coarser than it."""
    small = filters.scaled(colours, SIDE / max(colours.shape))
    tinted = filters.opening(filters.resize(tinted, small.shape), filters.TOUCHING)
    clear = tinted & ~filters.dilate(filters.resize(inked, small.shape), filters.TOUCHING)
    if np.count_nonzero(clear) < SMALLEST_AREA:
        return None
    even = filters.blur(filters.extend(small, clear), STREAKS)
    palette, members = distinct_colours(absorbed(even[clear]), MOST_PENS)
    labels = np.zeros(clear.shape, np.uint8)
    labels[clear] = np.where(palette.max(axis=1) < PALEST, 0, np.arange(1, len(palette) + 1))[members]
    labels = _without_flecks(filters.extend(labels, clear) * tinted)
    if not labels.any():
        return None
    palette = np.rint(255 * (1 - np.vstack([np.zeros(3), palette])))
    return Tints(_enlarged(labels, colours.shape), palette.astype(np.uint8))


def outlined(darkness: Darkness, tints: Tints) -> Darkness:
    """With a line added where colouring meets bare paper and has none."""
    step = max(darkness.shape) / SIDE
    edges = filters.spread(tints.labels > 0, filters.square(max(OUTLINE * step, 3)))
    unlined = Blobs.of(edges & (filters.depth(darkness < 0.5) > LINE_REACH * step))
    long = unlined.mask(unlined.extents > 2 * LINE_REACH * step)
    return np.asarray(np.maximum(darkness, edges & (filters.depth(~long) <= LINE_REACH * step)), np.float32)


def _without_flecks(labels: Pixels) -> Pixels:
    """Small and narrow patches, such as the blend between two colours, join what is around them."""
    kept = np.zeros(labels.shape, bool)
    for label in np.unique(labels):
        patches = Blobs.of(filters.opening(labels == label, filters.disc(2 * STREAKS + 1)))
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
