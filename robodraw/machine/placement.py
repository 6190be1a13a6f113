"""The one map between a picture's pixels (y down) and the sheet's millimetres (y up)."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.options.layout import CENTRE, Anchor

Size = tuple[float, float]

_CLOCKWISE = {0: (1, 0), 90: (0, -1), 180: (-1, 0), 270: (0, 1)}  # cosine and sine


@dataclass(frozen=True)
class Placement:
    matrix: NDArray[np.float64]  # 3 x 3, pixels to millimetres
    frame: Size  # px
    paper: Size  # mm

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


def place(
    frame: Size,
    paper: Size,
    mm_per_pixel: float,
    rotate: int,
    at: Size,
    anchor: Anchor = CENTRE,
    part: Points | None = None,
) -> Placement:
    """Put the anchor of the turned frame, or of a `part` of it, `at` mm from the sheet's top left corner."""
    cos, sin = _CLOCKWISE[rotate % 360]
    matrix = np.eye(3)
    matrix[:2, :2] = mm_per_pixel * np.array([[cos, -sin], [sin, cos]]) * (1, -1)
    corners = transform(np.array([(0, 0), frame]) - 0.5 if part is None else part, matrix)
    held = corners.min(axis=0) + np.ptp(corners, axis=0) * (anchor.across, 1 - anchor.down)
    matrix[:2, 2] = np.array([at[0], paper[1] - at[1]]) - held
    return Placement(matrix, frame, paper)


def centred(frame: Size, paper: Size, margin: float) -> Placement:
    """The default layout: the whole frame upright in the middle, as large as the margin allows."""
    scale = min((paper[0] - 2 * margin) / frame[0], (paper[1] - 2 * margin) / frame[1])
    return place(frame, paper, scale, 0, (paper[0] / 2, paper[1] / 2))


def turned(size: Size, rotate: int) -> Size:
    return (size[1], size[0]) if rotate % 180 else size
