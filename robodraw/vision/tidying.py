"""From the network's odds of ink to lines that a pen can follow."""

import math

import numpy as np
from scipy.special import logit

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.filters import Blobs
from robodraw.vision.writing import WORD

SURE = 0.9  # the probability of ink that leaves no doubt
CERTAIN = 0.99  # more adds no evidence, so one pixel is never enough
LIKELY_INK = 0.7  # what a pixel has beyond this counts as evidence for its mark
EVIDENCE = 4.0  # in logits, that a mark must add up to: the dot of an i has it, and so has a long faint line
OVERDRAWN = 70  # the percentile of the widths at which a line has all its passes
KNOT = 0.8  # of that width; a wider gap would still show if the line were drawn once
IN_A_MARGIN = 0.8  # the probability of ink that a mark needs there
DOUBTFUL_LINES = 5  # or that of this percentile of the drawing's own lines, since crayon is seldom plain
MARGIN = 0.12  # of the page's shorter side: holes are punched nearer to the edge
APART = 0.04  # of the same side; marks with less between them belong together
CURL = 0.02  # of the same side, or 4 mm of A4: nobody draws a separate thing wholly so near to the edge


def sure_marks(ink: Darkness, evidence: float = EVIDENCE) -> Darkness:
    """Without the marks that are both small and doubtful."""
    marks, likely = Blobs.of(ink >= 0.5), ink > LIKELY_INK
    sums = np.bincount(
        marks.labels[likely], logit(ink[likely].clip(max=CERTAIN)) - logit(LIKELY_INK), len(marks.areas)
    )
    return marks.keep(ink, sums >= evidence)


def with_clean_margins(darkness: Darkness, ink: Darkness, inland: Mask) -> Darkness:
    """A mark that stands apart in the margin is as often a rule, an edge or a hole's rim, so it needs more.

    `ink` is the network's own reading. It cannot weigh that, as it never knows where on the page it looks.
    """
    inked, crests = darkness >= 0.5, filters.dilate(ink, filters.TOUCHING)
    if not (inked & inland).any():
        return darkness
    sure = crests >= min(IN_A_MARGIN, float(np.percentile(crests[inked & inland], DOUBTFUL_LINES)))
    groups = groups_of(inked)
    kept = (groups.count(inked & inland) > 0) | (groups.count(inked & sure) > groups.count(inked) / 2)
    return groups.keep(darkness, kept)


def without_curled_edges(darkness: Darkness) -> Darkness:
    """Of a sheet that was cut out along straight sides, where a sliver of the desk looks like a sure line."""
    rim = math.ceil(CURL * min(darkness.shape))
    within = np.zeros(darkness.shape, bool)
    within[rim:-rim, rim:-rim] = darkness[rim:-rim, rim:-rim] >= 0.5
    if np.count_nonzero(within) == np.count_nonzero(darkness >= 0.5):
        return darkness
    groups = groups_of(darkness >= 0.5)
    return groups.keep(darkness, groups.count(within) > 0)


def groups_of(inked: Mask) -> Blobs:
    return Blobs.of(filters.dilate(inked, filters.square(APART * min(inked.shape))))


def without_knots(darkness: Darkness) -> Darkness:
    """In a large figure, a gap that is narrower than its lines lies between their passes, and is closed.

    In a letter or a small star, as narrow a gap is a loop that was meant.
    """
    inked = darkness >= 0.5
    if not inked.any():
        return darkness
    width = float(np.percentile(filters.line_widths(filters.depth(np.pad(inked, 1))), OVERDRAWN))
    marks = Blobs.of(inked)
    large = marks.boxes[:, 2:].min(axis=1) > WORD[1] * width
    if not large[1:].any():
        return darkness
    gaps, figures = Blobs.of(~inked, connectivity=4), filters.dilate(marks.mask(large), filters.TOUCHING)
    knots = (gaps.count(2 * filters.depth(~inked) > KNOT * width) == 0) & (gaps.count(figures) > 0)
    if not knots[1:].any():
        return darkness
    # Many side by side are cross-hatching, or the modules of a code.
    blots = filters.depth(inked | gaps.mask(knots)) > 2 * width
    return np.maximum(darkness, gaps.mask(knots & (gaps.count(filters.depth(~blots) < 2 * width) == 0)))


def tidied(ink: Darkness) -> Darkness:
    """The sure marks. Two passes of a pencil are one line if the gap between them is doubtful."""
    ink = sure_marks(ink)
    around = filters.blur(ink, filters.line_width(ink >= 0.5) / 2)
    return np.maximum(ink, around * (ink > 1 - SURE))
