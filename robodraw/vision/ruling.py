"""The printed lines of ruled and squared paper."""

import logging

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters
from robodraw.vision.filters import Blobs

SIDE = 700
FEWEST_RULES = 4
SHORTEST_RULE = 0.6  # of the frame's shorter side
DARKEST_RULE = 0.7  # of the drawing's ink; lines as dark as that are part of the drawing


def tell_dropped() -> None:
    logging.getLogger(__name__).info("Leaving out the paper's ruled lines.")


def ruling(contrast: Darkness, floor: float) -> Darkness | None:
    """How dark the ruling alone may be at each pixel; None on plain paper.

    Rules are long, straight, parallel, and paler than what is drawn over them. `floor` is the grain's level.
    """
    if min(contrast.shape) < 100:
        return None
    shrink = max(contrast.shape) / SIDE
    small = filters.thumbnail(filters.dilate(contrast, filters.square(shrink + 1)), SIDE)
    thin = small - filters.opening(small, filters.square(9))
    degrees = _commonest_direction((thin > floor) & (thin > 0.6 * filters.dilate(thin, filters.square(3))))
    if degrees is None:
        return None
    ink = float(np.percentile(small[small > floor], 99))
    found = [_rules(small, thin, degrees + turn, floor, ink) for turn in (0, 90)]
    rules = [family for family in found if family is not None]
    if not rules:
        return None
    crossings = filters.dilate(np.sum(rules, axis=0), filters.square(3))
    return np.asarray(filters.resize(np.minimum(crossings, 0.8 * DARKEST_RULE * ink), contrast.shape))


def _commonest_direction(lines: Mask) -> float | None:
    """Of the longest straight lines, in degrees up to a quarter turn."""
    found = cv2.HoughLines(lines.view(np.uint8), 1, np.pi / 180, round(SHORTEST_RULE * min(lines.shape) / 2))
    if found is None or len(found) < FEWEST_RULES:
        return None
    angles = np.rint(np.degrees(found.reshape(-1, 2)[:16, 1])) % 90
    agreement = (np.abs((angles[:, None] - angles + 45) % 90 - 45) <= 4).sum(axis=1)
    return float(angles[agreement.argmax()])


def _rules(small: Darkness, thin: Darkness, degrees: float, floor: float, ink: float) -> Darkness | None:
    """The darkness of the rules that run in one direction."""
    height, width = small.shape
    side = int(np.hypot(width, height))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    turn[:, 2] += ((side - width) / 2, (side - height) / 2)
    level, ridges = (
        np.asarray(cv2.warpAffine(plane, turn, (side, side), flags=cv2.INTER_NEAREST), np.float32)
        for plane in (small, thin)
    )
    # The slack across the line lets it bend with the sheet, and converge with perspective.
    run, slack = np.ones((1, 25), np.uint8), np.ones((3, 1), np.uint8)
    straight = filters.opening(filters.closing(filters.dilate(level, slack), run[:, :5]), run)
    across = straight - filters.opening(straight, np.ones((13, 1), np.uint8))
    lines = Blobs.of(filters.closing(across > floor / 2, run))
    long = (lines.boxes[:, 2] > SHORTEST_RULE * min(width, height)) & (lines.areas < 14 * lines.boxes[:, 2])
    long &= lines.count(across > floor / 2) > 0.8 * lines.areas  # a row of writing is mostly gaps
    if long[1:].sum() < FEWEST_RULES:
        return None
    on_rules = lines.mask(long)
    darkness = float(np.median(filters.dilate(ridges, slack)[on_rules]))
    if darkness > DARKEST_RULE * ink:
        return None
    # Shorter pieces count too: writing, glare and the frame's corners cut rules up.
    pale = (across > floor / 4) & (straight < 2 * darkness)
    pieces = Blobs.of(filters.closing(pale, run))
    on_rules |= pieces.mask(pieces.boxes[:, 2] > 2 * run.size)
    rules = np.minimum(filters.dilate(straight, run), 1.25 * darkness) * filters.dilate(on_rules, run)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(rules, turn, (width, height), flags=flags), np.float32)
