"""How a layer will meet the paper: what sources and planners are told of the pen and the machine."""

from dataclasses import dataclass, field
from typing import Protocol

from robodraw.core.drawing import Drawing, MoveCosts
from robodraw.core.ink import Ink
from robodraw.core.options import PlanOptions


@dataclass(frozen=True)
class Context:
    """Lengths are in the layer's pixels."""

    pen_width: float
    start: tuple[float, float]  # where the pen is before the first stroke
    costs: MoveCosts
    end: tuple[float, float] | None = None  # where it goes after the last, if that is known
    options: PlanOptions = field(default_factory=PlanOptions)  # seed, device, weights, retrace...


class Planner(Protocol):
    def __call__(self, target: Ink, drawn: Ink | None, context: Context) -> Drawing:
        """Strokes for all the ink of `target`. `drawn` is on the paper already, and only guides the order."""
