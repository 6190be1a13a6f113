"""Pictures of square blocks: enlarged pixels, whose steps are a flaw, or a code, whose steps are meant."""

import math

import cv2
import numpy as np

from robodraw.vision import filters
from robodraw.vision.files import Pixels

LARGEST_PIXEL = 6.5  # px; larger blocks are there to be seen
SAME_BEAT = 0.1  # px by which the blocks may differ across and down
STEP_BLUR = 0.45  # of a block: just enough to join the steps' corners
CLEAR_BEAT = 5  # times the spectrum's median
COARSE_SHAPE = 30  # the lowest 1/30 of the spectrum is the drawing's own shape
PADDING = 4  # times the rows, so that the spectrum shows a beat that is no whole number of pixels
FEWEST_ROWS = 200  # in which a beat can be told from chance
CODE_INK = 0.4  # a code is about half ink within its bounds; lines are far less
CODE_SIDE = 800  # px at which each module of a code is wide enough to have corners
FEWEST_CODE_EDGES = 6  # along a row; a code of 21 modules has about ten


def unblocked(contrast: Pixels) -> tuple[Pixels, int]:
    """Enlarged pixels smoothed, so that the pen does not follow each step; or a small code, and its zoom."""
    left, top, width, height = cv2.boundingRect((contrast >= filters.MID_GREY).view(np.uint8))
    inked = contrast[top : top + height, left : left + width] >= filters.MID_GREY
    if inked.size and inked.mean() > CODE_INK and np.diff(inked).sum() > FEWEST_CODE_EDGES * height:
        zoom = math.ceil(CODE_SIDE / max(contrast.shape))
        return contrast.repeat(zoom, axis=0).repeat(zoom, axis=1), zoom
    down = _block_size(contrast)
    if down and math.isclose(_block_size(np.ascontiguousarray(contrast.T)), down, abs_tol=SAME_BEAT):
        return filters.blur(contrast, STEP_BLUR * down), 1
    return contrast, 1


def _block_size(contrast: Pixels) -> float:
    """The beat at which rows differ from the next; 0 if there is none."""
    if len(contrast) < FEWEST_ROWS:
        return 0
    changes = cv2.absdiff(contrast[1:], contrast[:-1])[:, ::2].sum(axis=1, dtype=np.int32)
    spectrum = np.abs(np.fft.rfft(changes, PADDING * len(changes)))
    # In blocks, all of the change falls on the beat; in other pictures it is spread over the spectrum.
    beats = spectrum > max(spectrum[0] / 2, CLEAR_BEAT * np.sort(spectrum)[len(spectrum) // 2])
    beats[: len(spectrum) // COARSE_SHAPE] = False
    beat = PADDING * len(changes) / beats.argmax() if beats.any() else 0
    return float(beat) if beat < LARGEST_PIXEL else 0
