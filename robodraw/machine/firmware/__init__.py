"""Talking to firmware: one controller a dialect, over a pyserial-like port."""

import logging
from collections.abc import Iterator

from robodraw.errors import RobodrawError
from robodraw.machine.firmware.controller import Controller, Progress
from robodraw.machine.firmware.dexarm import DexArm
from robodraw.machine.firmware.fault import MachineFault
from robodraw.machine.firmware.grbl import Grbl
from robodraw.machine.firmware.grbl_relatives import DrawCore, FluidNc, Grbl09, GrblHal
from robodraw.machine.firmware.identify import Identity, make_contact
from robodraw.machine.firmware.link import Link, Port
from robodraw.machine.firmware.marlin import Marlin
from robodraw.machine.firmware.mirobot import Mirobot
from robodraw.machine.firmware.ports import open_port
from robodraw.machine.firmware.uarm import UArm
from robodraw.machine.firmware.writer import Writer
from robodraw.machine.profile import Dialect, Profile
from robodraw.machine.program import Program

__all__ = [
    "Controller",
    "Identity",
    "MachineFault",
    "Port",
    "Progress",
    "connect",
    "gcode_lines",
    "identify",
    "open_port",
]

CONTROLLERS: dict[Dialect, type[Controller]] = {
    "grbl": Grbl,
    "grbl-0.9": Grbl09,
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


def connect(port: Port, profile: Profile) -> Controller:
    """Take charge of the machine on an open port. Nothing moves."""
    link = Link(port)
    try:
        return _connect(link, profile)
    except MachineFault as fault:
        if fault.position_kept:
            raise
        return _connect(link, profile)  # it answered while it was still starting, and has now greeted


def _connect(link: Link, profile: Profile) -> Controller:
    expected = profile.link.dialect
    contact = make_contact(link, expected)
    found = contact.identity
    if found.dialect != expected:
        mismatch = f"The machine runs {found}, but the profile {profile.name} is for {expected}"
        if not {found.dialect, expected} <= _INTERCHANGEABLE:
            raise RobodrawError(f"{mismatch}; choose another --machine, or run `robodraw setup`.")
        logging.getLogger(__name__).warning(f"{mismatch}; they take the same G-code, so carrying on.")
    return CONTROLLERS[found.dialect](link, profile, contact)


def gcode_lines(program: Program, profile: Profile) -> Iterator[str]:
    """The Program as a file for any sender. The pen must be at the Program's first position."""
    syntax = CONTROLLERS[profile.link.dialect].syntax
    writer = Writer(profile, syntax, program.surface)
    x, y = program.xy[0].tolist()
    yield from syntax.preamble
    yield from (line.text for line in writer.pen(False, paper=writer.height(x, y)))
    yield from (line.text for line in writer.lines(program, (x, y)))
    if syntax.end and not (profile.pen.lift == "spindle" and profile.pen.up):  # M2 is also S0
        yield syntax.end
