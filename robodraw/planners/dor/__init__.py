"""Drawing order recovery: two networks put the ink's components in the order in which a person would draw them."""

from robodraw.planners.dor.planner import plan

__all__ = ["plan"]
