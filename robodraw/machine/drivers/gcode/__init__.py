"""Talking to firmware: one G-code driver a dialect, over a pyserial-like port."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from robodraw.core.errors import RobodrawError
from robodraw.core.pens import Pen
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
    return itertools.chain(syntax.preamble, _with_pen_names((line.text for line in lines), program.pens), end)


def _with_pen_names(lines: Iterator[str], pens: list[Pen]) -> Iterator[str]:
    """A comment names each pen. Firmware acts on some characters even there, so only plain ones are kept."""
    names = (unicodedata.normalize("NFKD", pen.name.replace("ß", "ss")) for pen, _ in itertools.groupby(pens))
    comments = [
        f"; Pen: {re.sub(r'[^A-Za-z0-9 .,#_-]', '', name)[:60].strip() or 'the next'}" for name in names
    ]
    if len(comments) > 1:
        yield comments.pop(0)
    for line in lines:
        if line == "M0" and comments:
            yield comments.pop(0)
        yield line


def require_gcode(profile: Profile) -> None:
    if profile.link.dialect not in DRIVERS:
        raise RobodrawError(
            f"{profile.name} does not take G-code; write an .svg or a .json file for `robodraw plot`,"
            " or choose a G-code machine with --machine."
        )
