"""A raster picture as a Source: its working frame, and its layers in the chosen style."""

import logging
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.core.context import Context
from robodraw.core.crop import Crop
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink, Mask
from robodraw.core.options import PlanOptions
from robodraw.core.units import PAPER_MM
from robodraw.sources.layer import Layer
from robodraw.sources.raster.styles import shaded_layers, traced_layers
from robodraw.sources.source import Kind, Source
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork, read_artwork, recognise
from robodraw.vision.files import PictureLike, Pixels, load

log = logging.getLogger(__name__)

Matrix = NDArray[np.float64]

PIXELS_A_SQUARE_PEN = 8  # about three pixels across the pen's line show all that it can draw
WORKING_PIXELS = (2e6, 6e6)  # the range of that; only a picture with four times as many is reduced


@dataclass(frozen=True)
class _Raster:
    content: Artwork | Pixels  # a drawing, or a photograph to shade
    picture_size: tuple[float, float]
    to_picture: Matrix
    mm_per_pixel: None = None

    @property
    def kind(self) -> Kind:
        return "drawing" if isinstance(self.content, Artwork) else "photograph"

    @property
    def size(self) -> tuple[float, float]:
        height, width = (self.content.darkness if isinstance(self.content, Artwork) else self.content).shape[
            :2
        ]
        return width, height

    def layers(self, context: Context) -> list[Layer]:
        if isinstance(self.content, Artwork):
            return traced_layers(self.content, context)
        return shaded_layers(self.content, context)


def open_raster(picture: PictureLike, options: PlanOptions) -> Source:
    """Raises `NotARaster` for a file that Pillow does not know."""
    crop = options.crop
    loaded = load(picture, _enough_pixels(options), crop.area if isinstance(crop, Crop) else math.inf)
    pixels = loaded.pixels
    across, down = np.divide(loaded.size, pixels.shape[1::-1])
    to_picture = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    if isinstance(crop, Crop):
        left, top, right, bottom = np.divide(crop.within(loaded.size), (across, down, across, down))
        pixels = np.ascontiguousarray(pixels[int(top) : math.ceil(bottom), int(left) : math.ceil(right)])
        to_picture = to_picture @ _shift(int(left), int(top))

    if options.style in ("sketch", "flow"):
        artwork = None
    else:
        artwork = recognise(pixels) if options.style == "auto" else read_artwork(pixels)
    marked = _off_border(pixels) if artwork is None else _marked(artwork)
    if not marked.any():
        raise RobodrawError(
            "No ink was found in the picture; check that it is not blank, and that its lines stand out."
        )
    if artwork is not None:
        to_picture = to_picture @ artwork.to_pixels
    if crop != "ink":
        return _Raster(pixels if artwork is None else artwork, loaded.size, to_picture)
    x, y, width, height = cv2.boundingRect(filters.dilate(marked, filters.square(5)).view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    content = pixels[window].copy() if artwork is None else _cut(artwork, window)
    return _Raster(content, loaded.size, to_picture @ _shift(x, y))


def read_ink(picture: PictureLike) -> Ink:
    """The marks in the picture's own frame. There may be none."""
    pixels = load(picture).pixels
    artwork = read_artwork(pixels)
    if np.array_equal(artwork.to_pixels, np.eye(3)):
        return Ink(artwork.darkness)
    return Ink(
        np.asarray(cv2.warpPerspective(artwork.darkness, artwork.to_pixels, pixels.shape[1::-1]), np.float32)
    )


def _enough_pixels(options: PlanOptions) -> float:
    paper = options.paper or PAPER_MM["a4"]
    square_pens = math.prod(paper) / options.pen_width**2
    return float(np.clip(PIXELS_A_SQUARE_PEN * square_pens, *WORKING_PIXELS))


def _shift(x: int, y: int) -> Matrix:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def _marked(artwork: Artwork) -> Mask:
    inked = artwork.darkness >= 0.5
    return inked if artwork.tints is None else inked | (artwork.tints.labels > 0)


def _off_border(pixels: Pixels) -> Mask:
    """What differs from the colour around a photograph."""
    grey = filters.grey(pixels)
    return np.abs(grey.astype(np.int16) - int(np.median(filters.rim(grey)))) > 6


def _cut(artwork: Artwork, window: tuple[slice, slice]) -> Artwork:
    return replace(
        artwork,
        darkness=artwork.darkness[window].copy(),
        colours=artwork.colours[window],
        light=None if artwork.light is None else artwork.light[window],
        tints=artwork.tints and replace(artwork.tints, labels=artwork.tints.labels[window].copy()),
    )
