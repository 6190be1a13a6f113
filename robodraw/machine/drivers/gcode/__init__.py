"""Talking to firmware: one G-code driver a dialect, over a pyserial-like port."""

import itertools
from collections.abc import Iterator

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.dexarm import DexArm
from robodraw.machine.drivers.gcode.grbl import Grbl
from robodraw.machine.drivers.gcode.grbl_relatives import DrawCore, FluidNc, GrblHal
from robodraw.machine.drivers.gcode.marlin import Marlin
from robodraw.machine.drivers.gcode.mirobot import Mirobot
from robodraw.machine.drivers.gcode.uarm import UArm
from robodraw.machine.drivers.gcode.writer import Writer
from robodraw.machine.motion.course import course_of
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


def gcode_lines(program: Program, profile: Profile) -> Iterator[str]:
    """The Program as a file for any sender. The pen must be at the Program's first position."""
    require_gcode(profile)
    syntax = DRIVERS[profile.link.dialect].syntax
    writer = Writer(profile, syntax, program.surface)
    x, y = program.xy[0].tolist()
    lift = writer.pen(False, paper=writer.height(x, y))
    lines = itertools.chain(lift, writer.lines(course_of(program, profile, (x, y)).program))
    lowers_pen = profile.pen.lift == "spindle" and profile.pen.up  # M2 is also S0
    end = [syntax.end] if syntax.end and not lowers_pen else []
    return itertools.chain(syntax.preamble, (line.text for line in lines), end)


def require_gcode(profile: Profile) -> None:
    if profile.link.dialect not in DRIVERS:
        raise RobodrawError(
            f"{profile.name} does not take G-code; write an .svg or a .json file for `robodraw plot`,"
            " or choose a G-code machine with --machine."
        )
