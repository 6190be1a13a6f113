"""The coloured part of a page as patches, each of which is treated as a whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs, Regions
from robodraw.vision.palette import absorbed, crayons, shades

STREAKS = 4.0  # px of blur that even out a crayon's strokes, in a picture 800 px across


@dataclass(frozen=True)
class Patches(Regions):
    colours: NDArray[np.float64]

    @classmethod
    def of(cls, pixels: Pixels, labels: Pixels, hidden: Mask, parting: Mask | bool = False) -> "Patches":
        """Each lies within one label and on one side of the `parting`. What is `hidden` shows no colour."""
        apart = Blobs.of(
            (labels > 0) & (filters.spread(labels, filters.TOUCHING) == 0) & ~np.asarray(parting), 4
        )
        seen = Regions(apart.labels * ~hidden, apart.count(~hidden))
        kept = apart.mask(seen.areas > STREAKS**2)
        numbers = filters.extend(apart.labels, kept) * (labels > 0) if kept.any() else 0 * apart.labels
        return cls(numbers, np.bincount(numbers.ravel(), minlength=len(seen.areas)), seen.means(pixels))

    def in_flat_colours(self) -> tuple[Pixels, Pixels]:
        """Each pixel's label, from 1, and each label's colour."""
        tinted = self.labels > 0
        labels, palette = np.zeros(tinted.shape, np.uint8), [np.full(3, 255)]
        if tinted.any():
            colours = self.colours[self.labels[tinted]]
            used, members = np.unique(shades(absorbed(colours)), return_inverse=True)
            labels[tinted] = members + 1
            palette += [colours[members == member].mean(axis=0) for member in range(len(used))]
        return labels, np.rint(palette).astype(np.uint8)


def sorted_by_crayon(pixels: Pixels, coloured: Mask, hidden: Mask) -> Pixels:
    """Each `coloured` pixel's crayon, numbered from 1."""
    labels, clear = np.zeros(coloured.shape, np.uint8), coloured & ~hidden
    if not clear.any():
        return labels
    even = filters.blur(filters.extend(pixels, clear), STREAKS)
    labels[clear] = crayons(absorbed(even[clear])) + 1
    labels = filters.extend(labels, clear) * coloured
    # Small and narrow patches, such as the blend between two colours, join what is around them.
    fleck = filters.disc(2 * STREAKS)
    kept = filters.dilate(filters.spread(labels, fleck) == 0, fleck)
    return filters.extend(labels, kept) if kept.any() else labels * 0
