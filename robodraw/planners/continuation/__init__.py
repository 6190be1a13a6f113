"""Fit a target to a drawing that a person began. This is our addition to the papers' methods."""

from robodraw.planners.continuation.cover import spans_on_ink
from robodraw.planners.continuation.fit import POOR_FIT, Fit, fit_target

__all__ = ["POOR_FIT", "Fit", "fit_target", "spans_on_ink"]
