"""What a picture becomes: layers for the planners, in one working frame."""

from dataclasses import dataclass

from robodraw.drawing import Drawing, MoveCosts, Pen
from robodraw.ink import Ink
from robodraw.options import PlanOptions


@dataclass(frozen=True)
class Layer:
    """`Ink` goes to the chosen planner; a ready `Drawing` is only ordered, by `route`."""

    pen: Pen
    content: Ink | Drawing
    authored: bool = False  # an artist's own paths: not retraced unless asked


@dataclass(frozen=True)
class Treatment:
    """How the picture will meet the paper, in pixels of the working frame."""

    pen_width: float
    costs: MoveCosts
    options: PlanOptions
