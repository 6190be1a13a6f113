"""Drivers: each takes a Program to one family of firmware, and reports what is confirmed drawn."""

from robodraw.machine.drivers.connecting import connect, identify
from robodraw.machine.drivers.driver import Driver, Progress, Vector
from robodraw.machine.drivers.fault import LinkLost, MachineFault
from robodraw.machine.drivers.gcode import gcode_lines, require_gcode
from robodraw.machine.drivers.link import Port

__all__ = [
    "Driver",
    "LinkLost",
    "MachineFault",
    "Port",
    "Progress",
    "Vector",
    "connect",
    "gcode_lines",
    "identify",
    "require_gcode",
]
