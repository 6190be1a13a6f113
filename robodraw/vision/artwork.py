"""The marks on a page, whether a computer made it or a camera saw it."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Ink, Mask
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
    ridges: Ink | None = None  # on paper, what is traced of any ink that is no shape
    to_pixels: NDArray[np.float64] = field(
        default_factory=lambda: np.eye(3)
    )  # undoes straightening and scaling

    @property
    def marked(self) -> Mask:
        inked = self.darkness >= 0.5
        return inked if self.tints is None else inked | (self.tints.labels > 0)

    def cut(self, window: tuple[slice, slice]) -> "Artwork":
        return replace(
            self,
            darkness=self.darkness[window].copy(),
            colours=self.colours[window],
            tints=self.tints and replace(self.tints, labels=self.tints.labels[window].copy()),
            solid=None if self.solid is None else self.solid[window],
            ridges=self.ridges and self.ridges.cut(window),
        )

    def lines(self, darkness: Darkness) -> Ink:
        """Some of its darkness, as it is to be traced."""
        if self.ridges is None:
            return Ink(darkness)
        return replace(self.ridges, darkness=np.minimum(darkness, self.ridges.darkness))
