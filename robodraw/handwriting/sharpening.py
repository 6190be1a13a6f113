"""Ink as a finer pen would have left it, so that lines which nearly touch come apart.

The order of a letter shows in its small hooks, gaps and doubled stems, and those are what a pen's width and
a camera's blur run together. The photo's shades still hold them.
"""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters

SPREAD = 3.0  # px; the standard deviation across a line, to which a character is scaled first
REMOVED = 0.8  # of that; with more, crossings open into holes and lines break into beads
ROUNDS = 40  # of Richardson and Lucy's deconvolution; later ones bring out the paper's grain
HAZE = 0.02  # of the ink's shade, added everywhere, as the method divides by it
GRAIN = 0.75  # px of blur that take off what the rounds made of the grain
FIRM = 0.85  # of the darkest shade near it: a pixel as dark as this is no gap between two lines
CREST = 0.97  # of the darkest shade beside it: a pixel as dark as this is in the middle of a line


def line_spread(shade: Darkness, inked: Mask, line_width: float) -> float:
    """The standard deviation across the lines, in px, by how much paler a blur makes their middles."""
    slight, strong = line_width / 4, line_width / 2
    sharp, soft = filters.blur(shade, slight), filters.blur(shade, strong)
    middles = inked & (sharp > CREST * filters.dilate(sharp, filters.square(3)))
    kept = float(np.median(soft[middles] / sharp[middles])) ** 2 if middles.any() else 0.0
    variance = (kept * strong**2 - slight**2) / max(1 - kept, 1e-6)
    return float(np.sqrt(np.clip(variance, slight**2, strong**2)))


def sharpened(shade: Darkness, read: Darkness) -> Darkness | None:
    """Within the ink that was `read`, whose lines have SPREAD. None if that breaks it, as uneven ink does."""
    seen = shade.clip(0) / (shade.max() + 1e-6) + HAZE
    lines = seen.copy()
    for _ in range(ROUNDS):
        lines *= filters.blur(seen / filters.blur(lines, REMOVED * SPREAD), REMOVED * SPREAD)
    lines = filters.blur(lines, GRAIN)
    darkest = filters.blur(filters.dilate(lines, filters.disc(3 * SPREAD)), SPREAD / 2)
    # A line ends at half of its own darkest shade, so that a pale one is kept too.
    fine = np.asarray(np.clip(2 * lines / darkest - 0.5, 0, 1) * (read > 0.25), np.float32)
    (pieces, holes), (read_pieces, read_holes) = _topology(fine), _topology(read)
    # A loop may come open, but only where the photo is paler.
    firm = shade > FIRM * filters.dilate(shade, filters.disc(5 * SPREAD))
    loops = min(read_holes, _topology(np.maximum(fine, firm * read))[1])
    return fine if pieces == read_pieces and holes >= loops else None


def _topology(darkness: Darkness) -> tuple[int, int]:
    """How many pieces of ink there are, and how many of paper."""
    inked = np.pad(darkness >= 0.5, 1).view(np.uint8)
    return cv2.connectedComponents(inked)[0], cv2.connectedComponents(1 - inked, connectivity=4)[0]
