"""Pictures of square blocks: enlarged pixels, whose steps are a flaw, or a code, whose steps are meant."""

import math

import cv2
import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels

LARGEST_PIXEL = 6.5  # px; larger blocks are there to be seen
STEP_BLUR = 0.45  # of a block: just enough to join the steps' corners
FEWEST_STEPS = 30  # from which a beat can be told from chance
CODE_INK = 0.4  # a code is about half ink within its bounds; lines are far less
CODE_SIDE = 800  # px at which each module of a code is wide enough to have corners
FEWEST_CODE_EDGES = 6  # along a row; a code of 21 modules has about ten


def unblocked(contrast: Pixels) -> tuple[Pixels, int]:
    """Enlarged pixels smoothed, so that the pen does not follow each step; or a small code, and its zoom."""
    marked = contrast > contrast.max() // 2
    left, top, width, height = cv2.boundingRect(marked.view(np.uint8))
    inked = marked[top : top + height, left : left + width]
    if inked.size and inked.mean() > CODE_INK and np.diff(inked).sum() > FEWEST_CODE_EDGES * height:
        zoom = math.ceil(CODE_SIDE / max(contrast.shape))
        return contrast.repeat(zoom, axis=0).repeat(zoom, axis=1), zoom
    if (down := _block_size(inked)) and abs(_block_size(inked.T) - down) <= 1:
        return filters.blur(contrast, STEP_BLUR * down), 1
    return contrast, 1


def _block_size(inked: Mask) -> float:
    """The beat at which rows differ from the next; 0 if there is none."""
    gaps = np.diff(np.flatnonzero((inked[1:] != inked[:-1]).any(axis=1)))
    if len(gaps) < FEWEST_STEPS or not 1 < gaps.min() < LARGEST_PIXEL:
        return 0
    on_beat = gaps[gaps <= gaps.min() + 1]  # an enlargement need not be by a whole number
    return float(on_beat.mean()) if 3 * len(on_beat) > 2 * len(gaps) else 0
