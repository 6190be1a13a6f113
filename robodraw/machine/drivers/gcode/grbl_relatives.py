"""Firmware that speaks as GRBL 1.1 does, but for a few details."""

from typing import ClassVar

from robodraw.machine.drivers.gcode.grbl import Grbl
from robodraw.machine.drivers.gcode.grbl_reports import ALARMS
from robodraw.machine.drivers.gcode.writer import Syntax


class Grbl09(Grbl):
    """Its `Hold` does not say whether braking has ended, so only a position that stays put shows it."""

    _still_seconds = 0.15


class GrblHal(Grbl):
    """An error sticks to every later line, until the reset with which we stop."""

    _alarms: ClassVar[dict[int, str]] = ALARMS | {
        10: "the emergency stop is pressed",
        11: "it must be homed first",
        12: "a limit switch is already pressed",
    }


class FluidNc(Grbl):
    _alarms: ClassVar[dict[int, str]] = ALARMS | {
        10: "the spindle control failed",
        11: "an input was active at the start",
        13: "it made a hard stop",
        14: "it must be homed first",
    }


class DrawCore(Grbl):
    syntax = Syntax(arcs=False)  # owners report that G2 and G3 fail
