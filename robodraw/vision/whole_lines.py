"""One verdict for the whole of a long line.

From close by, which is all that the network sees, a line along a ruler may be a rule, and so it comes out in
dashes. But a line does not change its nature where nothing changes on the paper.
"""

import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.long_lines import SHORTEST, Line, in_pieces, long_lines, straight_runs
from robodraw.vision.network import Planes, log_detail
from robodraw.vision.rules import hue_of, towards, without_rules
from robodraw.vision.scales import PLAIN
from robodraw.vision.segmentation import LIKELY, probability
from robodraw.vision.tidying import CURL

CELL = 12  # px of a line that have one vote
ONE_STRENGTH = 0.5  # in log strength; a larger step is the end of a line, or of ink on top of a rule
REACH = 40  # cells along a line, over which a vote counts
CAUTION = 1  # logits by which the vote must be against a stretch, since a lost line is worse than a scrap


def with_whole_lines(logits: Planes, pixels: Pixels, paper: Mask, keep_rules: bool) -> Darkness:
    """The probability of ink, once each long line has its verdict."""
    inside = filters.erode(np.pad(paper, 1), filters.square(2 * CURL * min(paper.shape)))[1:-1, 1:-1]
    as_read = probability(logits)
    if not len(runs := straight_runs((as_read > LIKELY) & inside)):
        return as_read
    density = -log_detail(filters.rgb(pixels))
    shade, writing = filters.grey(density), (logits > PLAIN) & paper
    lines = long_lines(runs, shade, paper)
    for line in lines:
        writing[line.pixels] = False
    if not (lines and writing.any()):
        return as_read
    pen = np.median(filters.dilate(density, filters.TOUCHING)[writing], axis=0)
    ink = probability(_agreed(logits, lines, density, shade, pen))
    return ink if keep_rules else without_rules(ink, lines, density, shade, pen)


def _agreed(logits: Planes, lines: list[Line], density: Planes, shade: Planes, pen: Planes) -> Planes:
    """Where a line is in doubt, it gets the mean logit of all of it that is as strong."""
    ruling = (logits > -2 * PLAIN) & ~filters.dilate(logits > 0, filters.square(CELL))
    plain = hue_of(density[ruling].mean(axis=0) if ruling.any() else pen)
    agreed, settled = logits.copy(), np.zeros(logits.shape, bool)
    for line in lines:
        own = line.crest(logits, 2).clip(-PLAIN, PLAIN)
        votes = _cells(own)
        if settled[line.pixels][line.run].mean() > 0.5 or np.abs(votes).min() == PLAIN:
            continue
        fellows = _fellows(_cells(line.crest(shade, 2)))
        weights = fellows / fellows.sum(axis=1, keepdims=True)
        verdicts = weights @ votes
        # Over so many pixels, even a trace of the pen's hue is plain. But a margin may be as red as the pen.
        tinges = towards(pen, plain, hue_of(weights @ _cells(line.band(density, 0, 0)[:, 0])))
        verdicts += PLAIN * (tinges - LIKELY).clip(0, 1) * (weights @ (votes > 0) > LIKELY)
        decided = (fellows.sum(axis=1) * CELL > 2 * SHORTEST) & ((verdicts > 0) | (verdicts < -CAUTION))
        cells = (np.arange(len(line.rows)) // CELL).clip(max=len(votes) - 1)
        changes = (verdicts[cells] - own) * (decided[cells] & (np.abs(own) < PLAIN))
        agreed[line.pixels] += changes[:, None] * ~settled[line.pixels]
        settled[line.pixels] |= (fellows[cells[line.run]].max(axis=0) > 0.5)[cells, None]
    marks = filters.Blobs.of(logits > 0)
    joined = marks.mask(marks.count(logits > PLAIN) > 0)  # what hangs on to plain ink is no scrap of ruling
    return np.where(joined, np.maximum(agreed, logits), agreed)


def _cells(values: Planes) -> Planes:
    return np.asarray(np.median(in_pieces(values, CELL), axis=1))


def _fellows(strengths: Planes) -> Planes:
    """For each pair of cells, how far the line is one and the same from the first to the second."""
    levels, index = np.log(strengths.clip(np.finfo(np.float32).eps)), np.arange(len(strengths))
    onward = np.where(index[:, None] <= index, levels, np.nan)
    spread = np.fmax.accumulate(onward, axis=1) - np.fmin.accumulate(onward, axis=1)
    apart = (index[:, None] - index) / REACH
    return np.asarray(np.exp(-((np.fmax(spread, spread.T) / ONE_STRENGTH) ** 4) - apart**2 / 2), np.float32)
