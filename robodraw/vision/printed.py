"""Printer's black on paper, whose outlines are exact where the network only gives their gist."""

from dataclasses import replace

import numpy as np

from robodraw.core.ink import Mask
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.files import Pixels
from robodraw.vision.filters import Blobs
from robodraw.vision.network import GRAIN
from robodraw.vision.segmentation import LIKELY

JET_BLACK = 40  # the level on white paper; pens in a photo are paler


def is_printed(colours: Pixels, inked: Mask) -> bool:
    return bool(inked.any() and np.median(filters.strongest(colours)[inked]) < JET_BLACK)


def as_printed(artwork: Artwork) -> Artwork:
    """Bold marks as the picture has them, and hairlines as the network completed them.

    Their shapes alone then tell lines from areas, as in digital art.
    """
    assert artwork.solid is not None
    lightest = filters.blur(filters.strongest(artwork.colours), GRAIN)
    exact = ((255 - lightest) / np.float32(255 - JET_BLACK / 2)).clip(0, 1)
    if artwork.tints is not None:  # a dark colour is hatched, and the lines on it have no edge at this level
        exact = np.where(artwork.tints.labels > 0, artwork.darkness, exact)
    bold = Blobs.of(filters.opening(exact >= 0.5, filters.TOUCHING))
    believed = bold.mask(bold.mostly(artwork.darkness >= 0.5))
    plain = np.abs(exact - 0.5) > LIKELY  # a middle grey may be a stroke that fades, or ink that has spread
    known = filters.dilate(believed, filters.TOUCHING) & plain
    known |= filters.dilate(artwork.solid > 0.5, filters.NEARBY) & (
        filters.chroma(artwork.colours) <= JET_BLACK
    )
    return replace(artwork, darkness=np.where(known, exact, artwork.darkness), solid=None)
