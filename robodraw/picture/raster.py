"""A raster picture as a Source."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.drawing import Pen
from robodraw.errors import RobodrawError
from robodraw.ink import Ink
from robodraw.options import PlanOptions
from robodraw.picture.files import load
from robodraw.picture.layer import Layer, Treatment
from robodraw.picture.source import PictureLike, Source


@dataclass(frozen=True)
class _Raster:
    ink: Ink
    size: tuple[float, float]
    picture_size: tuple[float, float]
    to_picture: NDArray[np.float64]
    mm_per_pixel: None = None

    def layers(self, treatment: Treatment) -> list[Layer]:
        return [Layer(Pen(), self.ink)]


def open_raster(picture: PictureLike, options: PlanOptions) -> Source:
    ink = read_ink(picture)
    if not ink.mask.any():
        raise RobodrawError("No ink was found in the picture; check that it is not blank.")
    return _Raster(ink, ink.size, ink.size, np.eye(3))


def read_ink(picture: PictureLike) -> Ink:
    pixels = load(picture).pixels
    grey = pixels if pixels.ndim == 2 else pixels.min(axis=2)
    return Ink(1 - grey.astype(np.float32) / 255)
