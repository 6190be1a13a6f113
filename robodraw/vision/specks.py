"""Telling dust and pixel noise from dots that were meant."""

import numpy as np

from robodraw.core.drawing import Points
from robodraw.core.ink import Darkness
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs

SPECK_AREA = 5  # pixels: one, and what JPEG smears around it
LARGEST_CLUMP = 12  # pixels: specks that happen to touch, yet smaller than a dot 5 px across
STREWN = 0.74  # of the cells; a dotted line or a patch of stippling reaches far fewer
BLACK, PALE = 0.5, 0.75  # of the mean level of a photo
FEWEST_SPECKS = 6  # fewer cannot be seen to be strewn


def despeckle(darkness: Darkness) -> Darkness:
    """Drop tiny marks if they are strewn over the whole picture; stippling and dotted lines are not."""
    blobs = Blobs.of(darkness >= 0.5)
    tiny = blobs.areas[1:] <= SPECK_AREA
    if tiny.sum() < FEWEST_SPECKS or not _strewn(blobs.centres[1:][tiny], darkness.shape):
        return darkness
    return blobs.keep(darkness, blobs.areas > LARGEST_CLUMP)


def without_dust(darkness: Darkness, pixels: Pixels) -> Darkness:
    """For the network's reading of `pixels`: it sees too little at once to know that specks are strewn."""
    grey = filters.grey(pixels)
    # Any one level breaks some line into specks. Dust is black, and yet as small at a far paler level.
    spots, level = Blobs.of(grey < PALE * grey.mean()), BLACK * grey.mean()
    black = spots.mask(spots.count(grey < level) > 0).astype(np.float32)
    dust = despeckle(black) < black
    if not dust.any() or filters.line_width(darkness >= 0.5) * len(grey) / len(darkness) < SPECK_AREA**0.5:
        return darkness  # so fine a pen's own dots are as small
    near = filters.resize(filters.dilate(dust, filters.NEARBY), darkness.shape)
    marks = Blobs.of(darkness >= 0.5)
    return marks.keep(darkness, marks.count(~near) > 0)


def _strewn(centres: Points, shape: tuple[int, ...]) -> bool:
    """Points that fall at random leave about 1 in 20 cells empty, on a grid with three to a cell."""
    cell = np.sqrt(3 * shape[0] * shape[1] / len(centres))
    bins = [max(round(side / cell), 1) for side in shape]
    counts, *_ = np.histogram2d(centres[:, 1], centres[:, 0], bins, [(0, side) for side in shape])
    return bool((counts > 0).mean() > STREWN)
