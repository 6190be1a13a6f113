"""From the network's odds of ink to lines that a pen can follow."""

import numpy as np

from robodraw.core.ink import Darkness
from robodraw.vision.filters import Blobs

SURE = 0.9  # the probability of ink, or of paper, that leaves no doubt
LIKELY_INK = 0.7  # what a pixel has beyond this counts as evidence for its mark
EVIDENCE = 1.0  # that a mark must add up to: a plain dot has it, and so has a long faint line


def sure_marks(ink: Darkness, evidence: float = EVIDENCE) -> Darkness:
    """Without the marks that are both small and doubtful."""
    marks, likely = Blobs.of(ink >= 0.5), ink > LIKELY_INK
    sums = np.bincount(marks.labels[likely], ink[likely] - LIKELY_INK, len(marks.areas))
    return marks.keep(ink, sums >= evidence)


def tidied(ink: Darkness) -> Darkness:
    """The sure marks. A gap between two passes of a pencil must be likely too, or they are one line."""
    ink = sure_marks(ink)
    gaps = Blobs.of(ink < 0.5, connectivity=4)
    return np.where(gaps.mask(gaps.count(ink < 1 - LIKELY_INK) == 0), np.float32(SURE), ink)
