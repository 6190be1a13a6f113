"""What punched holes and the page's own edge leave in a margin. Lengths are in the page's shorter side.

From close by, a hole is an inked dot and its rim a pencil stroke. Their place and their company tell them.
"""

from dataclasses import replace

import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.filters import Regions
from robodraw.vision.rules import OTHER_HUE, hue_of
from robodraw.vision.tidying import APART, CURL, MARGIN, groups_of

HOLE = 0.015, 0.06  # the least and the most across: 6 mm of A4, seen whole or in part
DISC = 0.68  # of its box; a true one fills 0.79, and a dot that is drawn by hand less
SHADOW = 0.65  # of the pen's strength, at most, in a rim
GREY = 0.3  # of its own strength, by which a shadow's channels differ at most
ONE_STROKE = 4  # its outline, in lengths of its box; a figure or a letter winds about more


def without_holes(artwork: Artwork, inset: Darkness) -> Artwork:
    """`inset` is each pixel's distance from the frame or the desk. Only marks that stand apart may go."""
    marked, side = artwork.marked, min(artwork.darkness.shape)
    groups = groups_of(marked)
    sizes = groups.boxes[:, 2:] / side - APART
    outer = groups.count(marked & (inset > MARGIN)) == 0
    outer[0] = False
    if not outer.any() or outer[1:].all():
        return artwork
    marks = Regions(groups.labels * marked, groups.count(marked))
    outlines = marks.count(~filters.erode(marked, filters.TOUCHING)) / side
    simple = outlines < ONE_STROKE * sizes.max(axis=1)
    shadows, unlike = _looks(artwork, marks)
    edges = simple & unlike & (marks.count(inset > CURL) == 0)
    small = sizes.max(axis=1) < HOLE[1]
    discs = small & (sizes.min(axis=1) > HOLE[0]) & (marks.areas > DISC * (side * sizes.max(axis=1)) ** 2)
    discs &= outer[discs].all()  # or they are dabs of the drawing, such as snow
    gone = edges | outer & small & simple & shadows | _in_a_row(groups.centres / side, discs)
    kept = ~groups.mask(gone)
    tints = artwork.tints and replace(artwork.tints, labels=artwork.tints.labels * kept)
    return replace(artwork, darkness=artwork.darkness * kept, tints=tints)


def _looks(artwork: Artwork, marks: Regions) -> tuple[Mask, Mask]:
    """The marks that are unlike the drawing by being greyer or fainter; and those unlike it in any way."""
    marked = marks.labels > 0
    taken = 255 - filters.erode(filters.rgb(artwork.colours), filters.TOUCHING)[marked]
    each, pen = Regions(marks.labels[marked], marks.areas).means(taken[None]), np.median(taken, axis=0)
    strengths, hues = each.mean(axis=1) / max(pen.mean(), 1), hue_of(each.astype(np.float32))
    unlike = (
        (np.ptp(hues - hue_of(pen), axis=1) > OTHER_HUE) | (strengths < SHADOW) | (strengths > 1 / SHADOW)
    )
    return unlike & (np.ptp(hues, axis=1) < GREY) & (strengths < 1), unlike


def _in_a_row(centres: np.typing.NDArray[np.float64], chosen: Mask) -> Mask:
    """Those of the `chosen` that have another straight along an edge of the page."""
    apart = np.sort(np.abs(centres[:, None] - centres[chosen]), axis=2)
    return np.asarray(chosen & ((apart[..., 0] < HOLE[1]) & (apart[..., 1] > 2 * MARGIN)).any(axis=1))
