"""What has been drawn of a target, and what is still owed."""

import cv2
import numpy as np

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Ink, Mask
from robodraw.planners.visuomotor.observations import PLAIN_DEPTH, Target, perceive, swept

FIT_TOLERANCE = 3.0  # px from a person's ink to the far side of the line that was fitted to it
LEAST_GAIN = 4  # fewer pixels than this beside a drawn line are a rough edge, not a line


class Canvas:
    def __init__(self, target: Ink, drawn: Ink | None) -> None:
        self.target = perceive(target.darkness, target.mask)
        self.inked = np.zeros_like(self.target.core)
        if drawn is not None and drawn.mask.any():
            self.inked = _drawn_by_hand(self.target, drawn.mask)
        self.owed = self.target.core & ~self.inked

    def gain(self, pixels: Indices) -> int:
        return int(np.count_nonzero(self.owed.ravel()[pixels]))

    def worth_drawing(self, pixels: Indices) -> bool:
        """Whether covering these pixels adds a line, or a dot that stands alone."""
        return self.gain(pixels) >= (LEAST_GAIN if self.inked.ravel()[pixels].any() else 1)

    def ink(self, pixels: Indices) -> None:
        self.inked.ravel()[pixels] = True
        self.owed.ravel()[pixels] = False

    def last_pass(self) -> list[Points]:
        """Dots on the ink that is still owed. They are close enough to be joined into lines."""
        dots = []
        for y, x in np.argwhere(self.owed).astype(float):
            if self.owed[int(y), int(x)]:
                pixels = np.unique(swept(self.target.depth, x, y, x, y))
                pixels = pixels[self.target.darkness.ravel()[pixels] > 0]
                if self.worth_drawing(pixels):
                    self.ink(pixels)
                    dots.append(np.array([[x, y]]))
        return dots


def _drawn_by_hand(target: Target, drawn: Mask) -> Mask:
    """The part of the target that a person's ink stands for. A thin line will do for a wide one."""
    distance = cv2.distanceTransform((~drawn).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    tolerance = FIT_TOLERANCE if (drawn & (target.depth == 0)).any() else 1.0  # or else the fit is exact
    inked: Mask = distance <= tolerance + np.maximum(target.depth - PLAIN_DEPTH, 0) / 2
    flanks = np.zeros(inked.shape, np.uint8)
    for y, x in np.argwhere(target.core & inked & (target.depth > PLAIN_DEPTH)):
        cv2.circle(flanks, (int(x), int(y)), int(target.depth[y, x]), 1, cv2.FILLED)
    inked |= flanks.view(bool) & ~target.core
    return inked
