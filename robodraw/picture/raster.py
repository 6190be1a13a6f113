"""A raster picture as a Source: its working frame, and its layers in the chosen style."""

import logging
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from robodraw.errors import RobodrawError
from robodraw.ink import Ink, Mask
from robodraw.options import PlanOptions
from robodraw.picture import filters
from robodraw.picture.artwork import Artwork, read_artwork, recognise
from robodraw.picture.crop import Box, parse_crop
from robodraw.picture.files import Pixels, load
from robodraw.picture.layer import Layer, Treatment
from robodraw.picture.source import PictureLike, Source
from robodraw.picture.styles import shaded_layers, traced_layers
from robodraw.units import PAPER_MM, parse_length, parse_paper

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
    def size(self) -> tuple[float, float]:
        height, width = (self.content.darkness if isinstance(self.content, Artwork) else self.content).shape[
            :2
        ]
        return width, height

    def layers(self, treatment: Treatment) -> list[Layer]:
        if isinstance(self.content, Artwork):
            return traced_layers(self.content, treatment)
        return shaded_layers(self.content, treatment)


def open_raster(picture: PictureLike, options: PlanOptions) -> Source:
    """Raises `NotARaster` for a file that Pillow does not know."""
    crop = parse_crop(options.crop)
    loaded = load(picture, _enough_pixels(options), crop.area if isinstance(crop, Box) else math.inf)
    pixels = loaded.pixels
    across, down = np.divide(loaded.size, pixels.shape[1::-1])
    to_picture = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    if isinstance(crop, Box):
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
    paper = PAPER_MM["a4"] if options.paper is None else parse_paper(options.paper)
    square_pens = math.prod(paper) / max(parse_length(options.pen_width), 0.01) ** 2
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
