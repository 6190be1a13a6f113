"""Drawing order recovery: two networks order the ink's components as a person would draw them."""

from robodraw.planners.dor.glyphs import orders_of
from robodraw.planners.dor.planner import plan

__all__ = ["orders_of", "plan"]
