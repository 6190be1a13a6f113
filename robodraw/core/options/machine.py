"""What one job changes of its machine's profile."""

import re
from dataclasses import dataclass
from typing import Any

from robodraw.core.options.declare import number, option

_MM_PER_SECOND = {"": 1.0, "mm/s": 1.0, "cm/s": 10.0, "in/s": 25.4, "mm/min": 1 / 60}


def _speed(given: Any) -> float:
    match = re.fullmatch(rf"(\d+\.?\d*|\.\d+)\s*({'|'.join(_MM_PER_SECOND)})", str(given).strip().lower())
    if not match or (speed := float(match[1]) * _MM_PER_SECOND[match[2]]) < 0.5:
        raise ValueError("0.5 mm/s or more, written as 20, 20mm/s or 1200mm/min")
    return speed


@dataclass(frozen=True)
class MachineOptions:
    speed: float | None = option(
        None,
        "Pen",
        "The drawing speed in mm/s, such as 15 for a gel or fountain pen. Default: the profile's.",
        _speed,
        "SPEED",
    )
    pen_up: float | None = option(
        None, "Pen", "The pen's raised value or height, in place of the profile's.", number(-1e5, 1e5)
    )
    pen_down: float | None = option(
        None, "Pen", "The pen's lowered value or height, in place of the profile's.", number(-1e5, 1e5)
    )
