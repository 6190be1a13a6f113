"""Everything a user can say about a plan. The CLI's options and the API's keywords both come from here."""

from dataclasses import dataclass

from robodraw.core.options.declare import Options
from robodraw.core.options.layout import LayoutOptions
from robodraw.core.options.machine import MachineOptions
from robodraw.core.options.picture import PictureOptions, Style
from robodraw.core.options.planner import Device, Method, PlannerOptions, Script
from robodraw.core.options.text import TextOptions
from robodraw.core.options.vector import VectorOptions

__all__ = ["Device", "Method", "PlanOptions", "Script", "Style"]


@dataclass(frozen=True)
class PlanOptions(
    PlannerOptions, MachineOptions, LayoutOptions, TextOptions, VectorOptions, PictureOptions, Options
):
    """Holds parsed values only. A stage that needs one group of them takes that group's type."""
