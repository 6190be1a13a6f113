"""What bare paper would look like at each pixel of a photo."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.files import Pixels

Light = NDArray[np.float32]  # shaped like the pixels, 0 to 255

SIDE = 400  # px; light changes slowly, so it is worked out on a thumbnail
WIDEST_LINE = 0.04  # of the frame
NOISE_BLUR = 0.8  # px of the thumbnail
PAPER_PERCENTILE = 70  # of brightness: bare paper, even on a well-covered sheet
GRAIN = 0.05  # of the brightness: how far bare paper strays from its middle
LEAST_BARE = 0.03  # of the picture; less may be only a pale patch of the colouring
SMOOTHING = 6  # px of the thumbnail


def paper_light(pixels: Pixels, known: Mask | None = None) -> Light:
    """Lines are painted out, and shadows stay. Only `known` pixels are looked at."""
    small = filters.thumbnail(pixels, SIDE).astype(np.float32) + 1
    if known is not None:
        seen = filters.erode(filters.resize(known, small.shape), filters.TOUCHING)
        small = filters.extend(small, seen) if seen.any() else small
    small = filters.blur(small, NOISE_BLUR)
    unlined = filters.closing(small, filters.square(WIDEST_LINE * SIDE))
    # Beside a shadow's edge, err on the dark side: too bright a guess would read as a line.
    light = filters.erode(unlined, filters.TOUCHING)
    # Closing rides on the peaks of the grain, so bring it down to the grain's middle.
    ratio = filters.grey(small) / filters.grey(light)
    bare = np.abs(ratio - np.percentile(ratio, PAPER_PERCENTILE, method="nearest")) < GRAIN
    gain = filters.blur(filters.extend(ratio, bare), SMOOTHING)
    light *= gain if light.ndim == 2 else gain[..., None]
    return filters.resize(np.maximum(light - 1, 1), pixels.shape)


def balanced(pixels: Pixels, bare: Mask) -> Pixels:
    """The picture as it would be on evenly lit white paper, given where the paper is `bare`."""
    small = filters.thumbnail(pixels, SIDE)
    bare = filters.erode(filters.resize(bare, small.shape), filters.TOUCHING)
    if bare.mean() < LEAST_BARE:
        return exposed(pixels)
    paper = filters.resize(filters.blur(filters.extend(small, bare), SMOOTHING), pixels.shape)
    return np.asarray(cv2.divide(pixels, np.maximum(paper, 1), scale=255), np.uint8)


def exposed(pixels: Pixels) -> Pixels:
    """With the paper made white; or the paler colours, in a painting that leaves none bare."""
    white = float(np.percentile(filters.grey(filters.thumbnail(pixels, SIDE)), PAPER_PERCENTILE))
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=255 / max(white, filters.MID_GREY)), np.uint8)
