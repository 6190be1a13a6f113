"""What a picture becomes: layers for the planners, in one working frame."""

from dataclasses import dataclass

from robodraw.core.drawing import Drawing, Pen
from robodraw.core.ink import Ink


@dataclass(frozen=True)
class Layer:
    """`Ink` goes to the chosen planner; a ready `Drawing` is only ordered, by `route`."""

    pen: Pen
    content: Ink | Drawing
    authored: bool = False  # an artist's own paths: not retraced unless asked
    ordered: bool = False  # its strokes are drawn just as they stand
