"""Small writing as a finer pen would have left it, so that its loops are open and its letters apart.

Where strokes run together, the network's odds and the picture's shade still rise along each of them. What
is traced is where their sum bulges: its Laplacian's zero crossings (Marr and Hildreth, 1980) are the edges.
"""

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Ink
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.network import Planes

WORD = 2, 28  # line widths from top to bottom; in other marks, strokes side by side are passes of one line
DENSE = 1.2  # lines that a word has side by side, on average along it; a curve or a corner has one
BOLD = 2  # times the usual width; so wide a line is flat on top, and would be hollowed out
FEWEST_WORDS = 12  # or letters; fewer are parts of a drawing
EVENED = 0.2  # line widths of blur; with less, a crossing opens into a hole
FIRM = 4  # logits at the crest of a plain line; the picture's shade counts for as many
MOST_ENLARGED = 4e6  # px of a page that is traced at twice its size, for the sake of memory


def ridges(logits: Planes, colours: Pixels, darkness: Darkness) -> Ink | None:
    """The most darkness that each pixel keeps when it is traced. None if the page has no small writing."""
    inked = darkness >= 0.5
    if not inked.any():
        return None
    depths, marks = filters.depth(np.pad(inked, 1))[1:-1, 1:-1], Blobs.of(inked)
    middles = filters.middles(depths)
    width = 2 * float(np.median(depths[middles]))
    height, length = np.sort(marks.boxes[:, 2:] / width).T
    chosen = (height > WORD[0]) & (height < WORD[1]) & (marks.areas > DENSE * length * width**2)
    chosen &= marks.count(middles & (depths > BOLD * width / 2)) < marks.count(middles) / 2
    chosen &= marks.mostly(logits > 0)  # the outline of a tint has no ridge
    if np.count_nonzero(chosen[1:]) < FEWEST_WORDS:
        return None
    words = marks.keep(np.ones_like(darkness), chosen) > 0

    shade = 255 - filters.weakest(colours)
    heights = logits.clip(-FIRM / 2) + shade * np.float32(FIRM / max(np.median(shade[middles]), 1))
    curvature = cv2.Laplacian(filters.blur(heights, EVENED * width), -1, ksize=3)
    kept = np.where(words, (0.5 - curvature / np.abs(curvature[middles]).mean()).clip(0, 1), np.float32(1))
    pieces = Blobs.of(words & inked & (kept >= 0.5))
    kept[pieces.mask(pieces.extents < WORD[0] * width)] = 0  # the crumbs of a ragged edge
    return Ink(kept, fine=words if darkness.size < MOST_ENLARGED else None)
