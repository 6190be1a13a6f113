"""The part of a picture that `--crop` keeps."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from robodraw.core.errors import RobodrawError


class Crop(NamedTuple):
    """Pixel edges: `right` and `bottom` are the first column and row left out."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def within(self, size: tuple[float, float]) -> "Crop":
        """The part that lies on a picture of this size."""
        if self.left >= size[0] or self.top >= size[1]:
            raise RobodrawError(
                f"--crop lies outside the picture's {size[0]:g} x {size[1]:g} pixels; choose a part of it."
            )
        return self._replace(right=min(self.right, size[0]), bottom=min(self.bottom, size[1]))


def parse_crop(given: str | Sequence[float]) -> Crop | Literal["ink"]:
    text = given if isinstance(given, str) else ",".join(map(str, given))
    if text.strip().lower() == "ink":
        return "ink"
    try:
        left, top, right, bottom = map(float, text.split(","))
        if 0 <= left < right < math.inf and 0 <= top < bottom < math.inf:
            return Crop(left, top, right, bottom)
    except ValueError:
        pass
    raise RobodrawError(
        f"{text!r} is not a crop; write LEFT,TOP,RIGHT,BOTTOM in pixels, such as 100,50,900,650, or ink."
    )
