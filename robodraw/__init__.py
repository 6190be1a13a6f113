"""Turn a picture into pen strokes and draw them on a plotter or a robot arm."""

import importlib
from typing import TYPE_CHECKING

from robodraw.core.errors import RobodrawError

if TYPE_CHECKING:
    from robodraw.api import complete, continue_drawing, learn_hand, plot, resume, save, simulate, trace
    from robodraw.core.drawing import Drawing
    from robodraw.core.pens import Pen
    from robodraw.result import Result

__all__ = [
    "Drawing",
    "Pen",
    "Result",
    "RobodrawError",
    "complete",
    "continue_drawing",
    "learn_hand",
    "plot",
    "resume",
    "save",
    "simulate",
    "trace",
]
_MODULES = {"Drawing": "core.drawing", "Pen": "core.pens", "Result": "result"}


def __getattr__(name: str) -> object:
    """Each name loads on first use, so that the command line starts without numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'robodraw' has no attribute {name!r}")
    return getattr(importlib.import_module(f"robodraw.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
