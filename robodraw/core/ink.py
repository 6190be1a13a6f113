"""How dark each pixel is, free of paper, light and file format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Darkness = NDArray[np.float32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Ink:
    darkness: Darkness  # (height, width): 0 is bare paper, 1 a full line; a line's edge is at 0.5
    known: Mask | None = None  # False under a gantry or a hand; None when all of it is known
    fine: Mask | None = None  # whole marks that are true to a fraction of a pixel, and are traced enlarged

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.darkness.shape[1], self.darkness.shape[0]

    def over(self, other: "Ink | None") -> "Ink":
        """Both on one sheet."""
        return self if other is None else Ink(np.maximum(self.darkness, other.darkness), self.known)

    def cut(self, window: tuple[slice, slice]) -> "Ink":
        known, fine = (None if mask is None else mask[window] for mask in (self.known, self.fine))
        return Ink(self.darkness[window], known, fine)

    @property
    def mask(self) -> Mask:
        """Where there is known to be ink."""
        inked = self.darkness >= 0.5
        return inked if self.known is None else inked & self.known
