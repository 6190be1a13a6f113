"""An opened picture, before its size on paper is known."""

from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from robodraw.core.context import Context
from robodraw.sources.layer import Layer

Kind = Literal["drawing", "photograph", "vector"]


class Source(Protocol):
    """The working frame is the picture after cropping, straightening and any change of resolution."""

    @property
    def kind(self) -> Kind: ...

    @property
    def size(self) -> tuple[float, float]:
        """Width and height of the working frame, which spans -0.5 to size - 0.5."""

    @property
    def picture_size(self) -> tuple[float, float]:
        """Width and height of the user's picture, upright."""

    @property
    def to_picture(self) -> NDArray[np.float64]:
        """The 3 x 3 matrix from the working frame to the pixels of the user's picture."""

    @property
    def mm_per_pixel(self) -> float | None:
        """The size that the file itself asks for: that of an SVG in physical units, or a saved drawing."""

    def layers(self, context: Context) -> list[Layer]:
        """Apply the style, and log which one was chosen. Layers of one pen are adjacent."""
