"""Talking to firmware: one G-code driver a dialect, over a pyserial-like port."""

import logging
from collections.abc import Iterator

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.dexarm import DexArm
from robodraw.machine.drivers.gcode.grbl import Grbl
from robodraw.machine.drivers.gcode.grbl_relatives import DrawCore, FluidNc, GrblHal
from robodraw.machine.drivers.gcode.identify import Identity, make_contact
from robodraw.machine.drivers.gcode.marlin import Marlin
from robodraw.machine.drivers.gcode.mirobot import Mirobot
from robodraw.machine.drivers.gcode.uarm import UArm
from robodraw.machine.drivers.gcode.writer import Writer
from robodraw.machine.drivers.link import Link, Port
from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Dialect, Profile

DRIVERS: dict[Dialect, type[GcodeDriver]] = {
    "grbl": Grbl,
    "grbl-0.9": Grbl,
    "grblhal": GrblHal,
    "fluidnc": FluidNc,
    "drawcore": DrawCore,
    "marlin": Marlin,
    "dexarm": DexArm,
    "uarm": UArm,
    "mirobot": Mirobot,
}
_INTERCHANGEABLE = {"grbl", "grbl-0.9", "grblhal", "fluidnc"}  # the same G-code does the same on each


def identify(port: Port) -> Identity:
    """Which firmware is on this port. Nothing moves."""
    return make_contact(Link(port)).identity


def connect(port: Port, profile: Profile) -> GcodeDriver:
    """Take charge of the machine on an open port. Nothing moves."""
    link = Link(port)
    try:
        return _connect(link, profile)
    except MachineFault as fault:
        if fault.position_kept:
            raise
        return _connect(link, profile)  # it answered while it was still starting, and has now greeted


def _connect(link: Link, profile: Profile) -> GcodeDriver:
    expected = profile.link.dialect
    contact = make_contact(link, expected)
    found = contact.identity
    if found.dialect != expected:
        mismatch = f"The machine runs {found}, but the profile {profile.name} is for {expected}"
        if not {found.dialect, expected} <= _INTERCHANGEABLE:
            raise RobodrawError(f"{mismatch}; choose another --machine, or run `robodraw setup`.")
        logging.getLogger(__name__).warning(f"{mismatch}; they take the same G-code, so carrying on.")
    return DRIVERS[found.dialect](link, profile, contact)


def gcode_lines(program: Program, profile: Profile) -> Iterator[str]:
    """The Program as a file for any sender. The pen must be at the Program's first position."""
    syntax = DRIVERS[profile.link.dialect].syntax
    writer = Writer(profile, syntax, program.surface)
    x, y = program.xy[0].tolist()
    yield from syntax.preamble
    yield from (line.text for line in writer.pen(False, paper=writer.height(x, y)))
    yield from (line.text for line in writer.lines(program, (x, y)))
    if syntax.end and not (profile.pen.lift == "spindle" and profile.pen.up):  # M2 is also S0
        yield syntax.end
