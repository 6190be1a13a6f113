"""From the network's odds of ink to lines that a pen can follow."""

import numpy as np

from robodraw.core.ink import Darkness
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

SURE = 0.9  # the probability of ink that leaves no doubt
LIKELY_INK = 0.7  # what a pixel has beyond this counts as evidence for its mark
EVIDENCE = 1.0  # that a mark must add up to: a plain dot has it, and so has a long faint line
SLIVER = 15, 4  # its least length in widths, and its greatest width in px; a letter's loop is rounder


def sure_marks(ink: Darkness, evidence: float = EVIDENCE) -> Darkness:
    """Without the marks that are both small and doubtful."""
    marks, likely = Blobs.of(ink >= 0.5), ink > LIKELY_INK
    sums = np.bincount(marks.labels[likely], ink[likely] - LIKELY_INK, len(marks.areas))
    return marks.keep(ink, sums >= evidence)


def tidied(ink: Darkness) -> Darkness:
    """The sure marks. Two passes of a pencil are one line if the gap between them is doubtful or a sliver."""
    ink = sure_marks(ink)
    around = filters.blur(ink, filters.line_width(ink >= 0.5) / 2)
    ink = np.maximum(ink, around * (ink > 1 - SURE))
    gaps = Blobs.of(ink < 0.5, connectivity=4)
    slivers = gaps.areas < gaps.extents * np.minimum(gaps.extents / SLIVER[0], SLIVER[1])
    return np.where(gaps.mask(slivers), np.float32(SURE), ink)
