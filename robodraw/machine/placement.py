"""The one map between a picture's pixels (y down) and the sheet's millimetres (y up)."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Drawing, transform
from robodraw.core.errors import RobodrawError

_CLOCKWISE = {0: (1, 0), 90: (0, -1), 180: (-1, 0), 270: (0, 1)}  # cosine and sine


@dataclass(frozen=True)
class Placement:
    matrix: NDArray[np.float64]  # 3 x 3, pixels to millimetres
    frame: tuple[float, float]  # px
    paper: tuple[float, float]  # mm

    @property
    def mm_per_pixel(self) -> float:
        return math.hypot(*self.matrix[:2, 0])

    @property
    def inverse(self) -> NDArray[np.float64]:
        return np.linalg.inv(self.matrix).astype(np.float64)

    def to_paper(self, drawing: Drawing) -> Drawing:
        return replace(drawing.mapped(lambda px: transform(px, self.matrix)), size=self.paper, unit="mm")

    def to_pixels(self, drawing: Drawing) -> Drawing:
        return replace(drawing.mapped(lambda mm: transform(mm, self.inverse)), size=self.frame, unit="px")


def centred(
    frame: tuple[float, float],
    paper: tuple[float, float],
    margin: float,
    rotate: int = 0,
    width: float | None = None,
) -> Placement:
    """The whole frame in the middle of the sheet: `width` wide, or as large as the margins allow."""
    room = np.array(paper) - 2 * margin
    turned = _turned(frame, rotate)
    largest = float((room / turned).min())
    if width is not None and not 0 < width <= largest * turned[0] + 1e-6:
        raise RobodrawError(
            f"The picture cannot be {width:g} mm wide inside the margins of this sheet; use a --width of"
            f" up to {math.floor(largest * turned[0] * 10) / 10:g}mm, or a larger --paper."
        )
    scale = largest if width is None else width / turned[0]
    return _place(frame, paper, scale, rotate, np.array(paper) / 2)


def at_own_size(
    frame: tuple[float, float], paper: tuple[float, float], mm_per_pixel: float, rotate: int = 0
) -> Placement:
    """A page that states its size, with its top left corner on the sheet's, as a printer would put it."""
    width, height = _turned(frame, rotate) * mm_per_pixel
    return _place(frame, paper, mm_per_pixel, rotate, np.array([width / 2, paper[1] - height / 2]))


def _turned(frame: tuple[float, float], rotate: int) -> NDArray[np.float64]:
    return np.array(frame[::-1] if rotate % 180 else frame, float)


def _place(
    frame: tuple[float, float], paper: tuple[float, float], scale: float, rotate: int, at: NDArray[np.float64]
) -> Placement:
    cos, sin = _CLOCKWISE[rotate % 360]
    matrix = np.eye(3)
    matrix[:2, :2] = scale * np.array([[cos, -sin], [sin, cos]]) * (1, -1)
    matrix[:2, 2] = at - matrix[:2, :2] @ ((np.array(frame) - 1) / 2)
    return Placement(matrix, frame, paper)
