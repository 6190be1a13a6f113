"""Everything a user can say about a plan. The CLI's options and the API's keywords both come from here."""

import difflib
from dataclasses import dataclass, fields
from typing import Any, Self

from robodraw.core.errors import RobodrawError
from robodraw.core.options.declare import parsed
from robodraw.core.options.layout import LayoutOptions
from robodraw.core.options.machine import MachineOptions
from robodraw.core.options.picture import PictureOptions, Style
from robodraw.core.options.planner import Device, Method, PlannerOptions, Script
from robodraw.core.options.text import TextOptions
from robodraw.core.options.vector import VectorOptions

__all__ = ["Device", "Method", "PlanOptions", "Script", "Style"]


@dataclass(frozen=True)
class PlanOptions(PlannerOptions, MachineOptions, LayoutOptions, TextOptions, VectorOptions, PictureOptions):
    """Holds parsed values only. A stage that needs one group of them takes that group's type."""

    @classmethod
    def parse(cls, **typed: Any) -> Self:
        """From what a person gave, such as `pen_width="0.3mm"`. None stands for the default."""
        parsers = {field.name: field.metadata["parse"] for field in fields(cls)}
        for name in typed.keys() - parsers.keys():
            close = difflib.get_close_matches(name, parsers, 1, 0.7)
            raise RobodrawError(
                f"There is no option {name}; {f'try {close[0]}' if close else 'see the docs'}."
            )
        return cls(**{name: parsed(name, v, parsers[name]) for name, v in typed.items() if v is not None})
