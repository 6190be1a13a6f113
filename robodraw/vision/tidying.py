"""From the network's odds of ink to lines that a pen can follow."""

import numpy as np

from robodraw.core.ink import Darkness
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

SURE = 0.9  # the probability of ink, or of paper, that leaves no doubt
LIKELY_INK = 0.7  # what a pixel has beyond this counts as evidence for its mark
EVIDENCE = 2.0  # that a mark must add up to: a plain dot has it, and so has a long faint line
# In widths of the picture's lines:
RAGGED = 0.15  # the blur that evens out a crayon's edge
SLIVER, SLIVER_LENGTH = 0.7, 5  # the widest and the shortest gap between two passes over one line


def sure_marks(ink: Darkness, evidence: float = EVIDENCE) -> Darkness:
    """Without the marks that are both small and doubtful."""
    marks, likely = Blobs.of(ink >= 0.5), ink > LIKELY_INK
    sums = np.bincount(marks.labels[likely], ink[likely] - LIKELY_INK, len(marks.areas))
    return marks.keep(ink, sums >= evidence)


def tidied(ink: Darkness) -> Darkness:
    """The sure marks, with each line that was gone over several times as one."""
    ink = sure_marks(ink)
    width = filters.line_width(ink >= 0.5)
    ink = np.maximum(filters.blur(ink, RAGGED * width), ink * (ink > SURE))
    return _without_slivers(ink, width)


def _without_slivers(ink: Darkness, width: float) -> Darkness:
    bare = ink < 0.5
    gaps = Blobs.of(bare, connectivity=4)
    narrow = gaps.count(filters.depth(bare) > SLIVER * width / 2 + 0.5) == 0
    closed = narrow & (gaps.extents > SLIVER_LENGTH * width) | (gaps.count(ink < 1 - SURE) == 0)
    return np.where(gaps.mask(closed), np.float32(SURE), ink)
