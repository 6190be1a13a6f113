"""The tones that bring a drawn face closest to its photograph, given what ink cannot do.

Ink is never lighter than paper or darker than solid, and the background stays all but blank. A face is known
by details in a band of sizes, so what one place cannot show is made up for by the tones around it.
"""

from typing import NamedTuple

import numpy as np

from robodraw.core.ink import Mask
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.grid import blur, scaled
from robodraw.vision import filters

# Lengths are in face widths.
FINEST, BROADEST = 1 / 56, 1 / 14  # the blurs between which a face's details lie
BACKDROP_REACH = 0.08  # from the silhouette
CLOSEST = 0.05  # added to the distance by which its ink is priced
LEAST_PRICE = 0.02  # of that ink, so that a faint background gets none
WORKING_WIDTH = 80  # cells across a face, which is enough for that band
FAITH = 0.012  # the weight of the tones as they were composed, against that of the band
ROUNDS, STRIDE = 50, 1.5


class Resemblance(NamedTuple):
    """The squared error of ink against `tone`, in the band for a face of `width`, where it `matters`."""

    tone: Grid
    matters: Grid
    width: float

    def need(self, ink: Grid) -> Grid:
        """How much more ink would help at each cell."""
        return self._band(self.matters * self._band(self.tone - ink))

    def _band(self, grid: Grid) -> Grid:
        return blur(grid, FINEST * self.width) - blur(grid, BROADEST * self.width)


def balanced(wanted: Grid, darkest: Grid, body: Mask, backdrop: float, face: Resemblance) -> Grid:
    """`wanted`, changed within 0 and `darkest`. Beside the `body` goes up to the `backdrop` share of its ink.

    This is projected gradient descent with Nesterov's momentum, on a coarser grid.
    """
    scale, wanted = min(WORKING_WIDTH / face.width, 1), wanted.clip(0, darkest)
    start, most, tone, matters = (scaled(grid, scale) for grid in (wanted, darkest, face.tone, face.matters))
    face = Resemblance(tone, matters, face.width * scale)
    inside = filters.resize(body, start.shape)
    if not inside.any():
        return wanted
    away = filters.depth(~inside) / face.width
    beside = ~inside & (away < BACKDROP_REACH)
    prices = np.asarray((CLOSEST + away[beside]) / BACKDROP_REACH, np.float32)
    most[beside] = 1
    cover = ahead = start
    for number in range(ROUNDS):
        moved = ahead + STRIDE * (face.need(ahead) + FAITH * (start - ahead))
        moved[beside] = _rationed(moved[beside], prices, backdrop * float(start.sum()))
        moved = moved.clip(0, most)
        cover, ahead = moved, moved + np.float32(number / (number + 3)) * (moved - cover)
    change = filters.resize(filters.extend(cover - start, inside), body.shape)
    behind = filters.resize(filters.extend(cover, ~inside) if beside.any() else 0 * cover, body.shape)
    return np.where(body, (wanted + change).clip(0, darkest), behind)


def _rationed(values: Grid, prices: Grid, allowed: float) -> Grid:
    """Lowered, each in proportion to its price, until their sum is no more than is `allowed`."""
    cuts = LEAST_PRICE + np.linspace(0, 1.5, 32, dtype=np.float32) ** 2
    sums = (values - cuts[:, None] * prices).clip(0, 1).sum(axis=1)
    return values - np.float32(np.interp(-allowed, -sums, cuts)) * prices
