"""Drawing by visuomotor learning, after Sasaki and Ogata (IEEE TCDS 11(1), 2019)."""

from robodraw.planners.visuomotor.planner import plan

__all__ = ["plan"]
