"""The marks on a page, whether a computer made it or a camera saw it."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness
from robodraw.vision.files import Pixels

SLANTS = (45, -45, 0, 90)  # degrees of hatching, taken in turn, so that colours of one tone still differ


@dataclass(frozen=True)
class Tints:
    """Areas of colour, which are hatched rather than traced."""

    labels: NDArray[np.uint8]  # 0 is the page or ink; others are rows of `colours`
    colours: Pixels  # (n, channels)
    slants: tuple[int, ...] = SLANTS


@dataclass(frozen=True)
class Artwork:
    darkness: Darkness
    colours: Pixels  # the picture, dark on light, with any lighting taken out
    description: str
    tints: Tints | None = None
    solid: Darkness | None = None  # on paper, the probability of a shape rather than a line
    to_pixels: NDArray[np.float64] = field(
        default_factory=lambda: np.eye(3)
    )  # undoes straightening and scaling

    def cut(self, window: tuple[slice, slice]) -> "Artwork":
        return replace(
            self,
            darkness=self.darkness[window].copy(),
            colours=self.colours[window],
            tints=self.tints and replace(self.tints, labels=self.tints.labels[window].copy()),
            solid=None if self.solid is None else self.solid[window],
        )
