"""Bold print in a photo, such as a woodcut or a logo: jet black on paper, with few tones between."""

import numpy as np

from robodraw.core.ink import Darkness
from robodraw.vision import filters
from robodraw.vision.files import Pixels

SIDE = 600  # px at which it is looked for
WIDEST_BLACK = SIDE / 4  # px; anything wider may be a desk
JET_BLACK = 0.22  # of the paper's brightness; most pens in a photo are paler
LEAST_WHITE, LEAST_BLACK = 0.35, 0.005  # of the picture
MOST_BETWEEN = 0.2  # of the black: the broad middle tones that there may be


def print_darkness(pixels: Pixels) -> Darkness | None:
    """The black, if that is what the picture is."""
    grey = filters.grey(pixels)
    small = filters.blur(filters.thumbnail(grey, SIDE), 1)
    paper = filters.closing(small, filters.square(WIDEST_BLACK)).clip(1).astype(np.float32)
    level = small / paper
    black, white = level < JET_BLACK, level > 1 - JET_BLACK
    between = filters.opening(~black & ~white, filters.square(7))
    on_paper = paper.min() > JET_BLACK * paper.max() and white.mean() > LEAST_WHITE
    if not on_paper or black.mean() < LEAST_BLACK or between.sum() > MOST_BETWEEN * black.sum():
        return None
    near_black = filters.resize(filters.dilate(black, filters.square(3)), grey.shape)
    return np.asarray((1 - grey / filters.resize(paper, grey.shape)).clip(0, 1) * near_black, np.float32)
