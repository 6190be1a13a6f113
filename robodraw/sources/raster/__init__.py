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
from robodraw.core.options.picture import PictureOptions
from robodraw.core.units import PAPER_MM
from robodraw.sources.layer import Layer
from robodraw.sources.raster.styles import shaded_layers, traced_layers
from robodraw.sources.source import Kind, Source
from robodraw.vision import filters
from robodraw.vision.artwork import Artwork
from robodraw.vision.files import Loaded, PictureLike, Pixels, load
from robodraw.vision.reading import read_artwork

log = logging.getLogger(__name__)

Matrix = NDArray[np.float64]

PIXELS_A_SQUARE_PEN = 8  # about three pixels across the pen's line show all that it can draw
BORDER_NOISE = 6  # levels by which a plain border varies in a JPEG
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


def load_cropped(picture: PictureLike, options: PlanOptions) -> tuple[Loaded, Matrix]:
    """What `--crop` keeps, at the size that it is worked on, and the matrix from there to the picture."""
    crop = options.crop
    part = crop.area if isinstance(crop, Crop) else math.inf
    loaded = load(picture, enough_pixels(options), part, options.page)
    to_picture = filters.scaling(loaded.pixels.shape, loaded.size[::-1])
    if not isinstance(crop, Crop):
        return loaded, to_picture
    across, down = to_picture[0, 0], to_picture[1, 1]
    left, top, right, bottom = np.divide(crop.within(loaded.size), (across, down, across, down))
    window = np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
    opacity = None if loaded.opacity is None else loaded.opacity[window].copy()
    loaded = replace(loaded, pixels=loaded.pixels[window].copy(), opacity=opacity)
    return loaded, to_picture @ translation(int(left), int(top))


def open_raster(picture: PictureLike, options: PlanOptions) -> Source:
    """Raises `NotARaster` for a file that Pillow does not know."""
    loaded, to_picture = load_cropped(picture, options)
    pixels = loaded.pixels
    shaded = options.style not in ("auto", "lines", "filled")
    artwork = None if shaded else read_artwork(pixels, options, loaded.reduction)
    marked = _off_border(pixels) if artwork is None else artwork.marked
    if not marked.any():
        raise RobodrawError(
            "No ink was found in the picture; check that it is not blank, and that its lines stand out."
        )
    if artwork is not None:
        to_picture = to_picture @ artwork.to_pixels
    if options.crop != "ink":
        return _Raster(pixels if artwork is None else artwork, loaded.size, to_picture)
    x, y, width, height = cv2.boundingRect(filters.dilate(marked, filters.NEARBY).view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    content = pixels[window].copy() if artwork is None else artwork.cut(window)
    return _Raster(content, loaded.size, to_picture @ translation(x, y))


def read_ink(picture: PictureLike) -> Ink:
    """The marks in the picture's own frame. There may be none."""
    loaded = load(picture)
    artwork = _as_drawing(loaded)
    to_picture = filters.scaling(loaded.pixels.shape, loaded.size[::-1]) @ artwork.to_pixels
    if np.array_equal(to_picture, np.eye(3)):
        return Ink(artwork.darkness)
    return Ink(np.asarray(cv2.warpPerspective(artwork.darkness, to_picture, loaded.size), np.float32))


def _as_drawing(loaded: Loaded) -> Artwork:
    artwork = read_artwork(loaded.pixels, PictureOptions(style="lines"), loaded.reduction)
    assert artwork is not None
    return artwork


def enough_pixels(options: PlanOptions) -> float:
    paper = options.paper or PAPER_MM["a4"]
    square_pens = math.prod(paper) / options.pen_width**2
    return float(np.clip(PIXELS_A_SQUARE_PEN * square_pens, *WORKING_PIXELS))


def translation(x: int, y: int) -> Matrix:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def _off_border(pixels: Pixels) -> Mask:
    """What differs from the colour around a photograph."""
    grey = filters.grey(pixels)
    return np.abs(grey.astype(np.int16) - int(np.median(filters.rim(grey)))) > BORDER_NOISE
