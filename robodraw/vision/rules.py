"""The margin lines and firm rules that are printed on a writing pad.

The network takes one for a line along a ruler. On the whole page it is plain: it lies among other ruling,
runs unchanged from edge to edge, and is not in the writer's pen.
"""

import numpy as np
from scipy.ndimage import median_filter

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.long_lines import SEARCH, STRETCH, Line, in_pieces
from robodraw.vision.network import Planes
from robodraw.vision.segmentation import LIKELY
from robodraw.vision.tidying import MARGIN

FADED = 0.45  # of its strength, which a rule keeps up to both edges in uneven light and focus
ADDED = 1.5  # times a rule's strength, from which there is ink on top of it
OTHER_HUE = 0.2  # of the pen's strength; one pen's own lines differ by less
EVEN = 0.05  # the share by which print varies along a line; a pen's pressure varies by more
RULING = 0.15  # of a margin's strength, which the ruling beside it has
FAINTER = 0.55  # of the pen's strength
PARALLEL = 0.4  # of its contrast, which ruling keeps when it is averaged along a line of the same print


def hue_of(density: Planes) -> Planes:
    """Each channel's share of what a mark takes from the light."""
    return np.asarray(density / density.mean(axis=-1, keepdims=True).clip(np.finfo(np.float32).eps))


def towards(pen: Planes, plain: Planes, hues: Planes) -> Planes:
    """How far each hue is on the way from the `plain` one to the pen's; 0 if those two are alike."""
    way = hue_of(pen) - plain
    return np.asarray((hues - plain) @ way / (way @ way) if np.ptp(way) > OTHER_HUE else 0 * hues[:, 0])


def without_rules(ink: Darkness, lines: list[Line], density: Planes, shade: Planes, pen: Planes) -> Darkness:
    """What crosses a rule, or is drawn along it, stays."""
    inked, (rules, covered) = ink >= 0.5, np.zeros((2, *ink.shape), bool)
    for line in lines:
        # Where the network left out most of a rule, the rest is more likely writing.
        if (line.crest(ink) >= 0.5).mean() < LIKELY or rules[line.pixels][line.run].mean() > 0.5:
            continue
        if _is_print(line := line.smoothed(), density, shade, pen):
            rules[line.pixels] = True
            covered[line.pixels] |= _drawn_over(line, density, shade, pen)
    if not rules.any():
        return ink
    beside = ~filters.dilate(rules, filters.TOUCHING)
    kept = filters.Blobs.of(inked & (beside | filters.dilate(covered, filters.NEARBY)))
    # Where two rules cross is darker too, but no line leads off from there.
    drawn = filters.dilate(kept.mask((kept.count(beside) > 0) | (kept.extents > STRETCH)), filters.TOUCHING)
    return np.asarray(ink * (beside | filters.closing(drawn, filters.square(3 * SEARCH))))


def _is_print(line: Line, density: Planes, shade: Planes, pen: Planes) -> bool:
    strengths = line.crest(shade)
    usual = max(np.median(strengths[line.run]), np.median(strengths))
    weakest = min(*_at_edges(strengths), np.percentile(strengths, 10))
    if not (weakest > FADED * usual > 0 and _lies_in_ruling(line, shade, RULING * usual)):
        return False
    colour = np.median(line.crest(density), axis=0)
    if np.ptp(hue_of(colour) - hue_of(pen)) > OTHER_HUE:
        return True
    # Only a grey pen is like print, and then the line must be where a margin is.
    if np.ptp(hue_of(pen)) > OTHER_HUE or abs(line.columns.mean() / line.width - 0.5) < 0.5 - 2 * MARGIN:
        return False
    near, broad = (median_filter(strengths, size) for size in (STRETCH // 3, 3 * STRETCH))
    if np.median(np.abs(near - broad)) < EVEN * weakest**2 / usual:
        return True
    # Faintness alone is no sign, since a pen is pressed less along a ruler.
    return bool(colour.mean() < FAINTER * pen.mean() and usual < ADDED * weakest) and all(
        np.ptp(np.median(squares, axis=(0, 1))) > PARALLEL * np.ptp(np.median(squares, axis=1), axis=1).mean()
        for squares in _beside(line, shade, STRETCH)
    )


def _drawn_over(line: Line, density: Planes, shade: Planes, pen: Planes) -> Mask:
    """Its pixels that are darker than the rule, or have some of the pen's hue."""
    strengths = line.crest(shade)
    printed = np.minimum(median_filter(strengths, 3 * STRETCH), max(_at_edges(strengths)))
    hues = hue_of(median_filter(line.band(density, -2, 2).sum(axis=1), (STRETCH // 2, 1)))
    tinged = towards(pen, np.median(hues, axis=0), hues) > LIKELY
    return np.asarray(shade[line.pixels] > np.where(tinged, 0.5, ADDED)[:, None] * printed[:, None])


def _at_edges(strengths: Planes) -> list[np.floating]:
    """A scan has a blank border, so the rule may stop a little short."""
    return [np.median(end[STRETCH // 3 : STRETCH]) for end in (strengths, strengths[::-1])]


def _lies_in_ruling(line: Line, shade: Planes, least: np.floating) -> bool:
    """Whether, on both sides of it, most squares of the paper have a line right across them."""
    return all(
        np.median(np.max([np.ptp(np.median(squares, axis=axis), axis=1) for axis in (1, 2)], axis=0)) > least
        for squares in _beside(line, shade, 2 * STRETCH)
    )


def _beside(line: Line, shade: Planes, side: int) -> list[Planes]:
    """The paper to its left and to its right, each cut into squares."""
    bands = (line.band(shade, first, first + side - 1) for first in (1 - side - 2 * SEARCH, 2 * SEARCH))
    return [in_pieces(band, side) for band in bands]
