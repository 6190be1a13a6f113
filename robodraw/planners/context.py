"""What every planner is given besides the ink."""

from dataclasses import dataclass, field
from typing import Protocol

from robodraw.drawing import Drawing, MoveCosts
from robodraw.ink import Ink
from robodraw.options import PlanOptions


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
        """Strokes for the ink of `target` that `drawn` lacks. The target is already fitted to `drawn`."""
