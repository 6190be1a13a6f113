"""Small writing as a finer pen would have left it, so that its loops are open and its letters apart.

Where strokes run together, the network's odds and the picture's shade still rise along each of them. What is
traced is where their sum bulges, out to the zero crossings of its Laplacian (Marr and Hildreth, 1980).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from robodraw.core.ink import Darkness, Ink, Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs

WORD = 2, 28  # line widths from top to bottom; in other marks, strokes side by side are passes of one line
DENSE = 1.2  # lines that a word has side by side, on average along it; a curve or a corner has one
FEWEST_WORDS = 12  # or letters; fewer are parts of a drawing
EVENED = 0.18  # line widths of blur; with less, a crossing opens into a hole
FIRM = 4  # logits at the crest of a plain line; the picture's shade counts for as many
MOST_ENLARGED = 4e6  # px of a page that is traced at twice its size, for the sake of memory


@dataclass(frozen=True)
class Writing:
    inked: Mask
    words: Mask  # with their soft edges
    middles: Mask  # of all lines
    width: float

    @classmethod
    def of(cls, darkness: Darkness, sure: Mask) -> "Writing | None":
        """None if the page has too few words."""
        inked = darkness >= 0.5
        marks = Blobs.of(inked)
        if len(marks.areas) <= FEWEST_WORDS:
            return None
        depths = filters.depth(np.pad(inked, 1))[1:-1, 1:-1]
        middles = filters.middles(depths)
        width = 2 * float(np.median(depths[middles]))
        height, length = np.sort(marks.boxes[:, 2:] / width).T
        chosen = (height > WORD[0]) & (height < WORD[1]) & (marks.areas > DENSE * length * width**2)
        # A doubtful smudge, or a line twice as wide as the others, has no ridge and would be hollowed out.
        chosen &= marks.count(middles & sure & (depths <= width)) > marks.count(middles) / 2
        if np.count_nonzero(chosen[1:]) < FEWEST_WORDS:
            return None
        return cls(inked, marks.keep(np.ones_like(darkness), chosen) > 0, middles, width)

    def ridges(self, logits: Darkness, colours: Pixels) -> Ink:
        """The most darkness that each pixel keeps when it is traced. `colours` are on white paper."""
        shade = 255 - filters.weakest(colours)
        heights = logits.clip(-FIRM / 2) + shade * np.float32(FIRM / max(np.median(shade[self.middles]), 1))
        curvature = cv2.Laplacian(filters.blur(heights, EVENED * self.width), -1, ksize=3)
        bulging = (0.5 - curvature / np.abs(curvature[self.middles]).mean()).clip(0, 1)
        kept = np.where(self.words, bulging, np.float32(1))
        pieces = Blobs.of(self.words & self.inked & (kept >= 0.5))
        kept[pieces.mask(pieces.extents < WORD[0] * self.width)] = 0  # the crumbs of a ragged edge
        return Ink(kept, fine=self.words if kept.size < MOST_ENLARGED else None)
