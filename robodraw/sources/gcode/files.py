"""A G-code file as a checked Program, or as a Source; or else one refusal with all its causes."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from robodraw.core.drawing import Indices
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.motion.program import Program, check_reach
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.sources.gcode.lift import AmbiguousLift, LiftRule, find_lift, stated_lift
from robodraw.sources.gcode.reader import Reader
from robodraw.sources.gcode.steps import build_program
from robodraw.sources.gcode.toolpath import MoveKind
from robodraw.sources.saved import SavedDrawing
from robodraw.sources.source import Source

log = logging.getLogger(__name__)

MOST_LISTED = 12  # causes or commands in one message
CRAWL = 1 / 20  # of the machine's drawing feed; a file that is slower may count its feed in other units


def open_gcode(path: Path, profile: Profile, options: PlanOptions) -> Source:
    """The file's ink alone, to be laid out as any other drawing."""
    file = _File(path, profile, options.draws_with, profile.motion.rest)
    file.refuse_or_report()
    # Another machine's file is seen as CAM software shows it: X to the right, and Y up.
    to_machine = np.eye(3) if file.is_own else profile.axes.from_bed
    drawing = build_program(file.readings, profile.motion, to_machine)[0].ink(profile)
    low, high = drawing.bounds
    width, height = np.maximum(high - low, options.pen_width).tolist()
    corner = (low + high - (width, height)) / 2
    return SavedDrawing(replace(drawing.mapped(lambda mm: mm - corner), size=(width, height)))


def read_gcode(
    path: Path,
    profile: Profile,
    options: PlanOptions | None = None,
    surface: Vector | None = None,
    sheet: Sheet | None = None,
) -> Program:
    """The checked steps of a file in the machine's X and Y, ending at rest with the pen up.

    A file for another machine that would come out mirrored, or out of reach, counts from the `sheet` instead.
    """
    draws_with = options.draws_with if options else None
    file = _File(path, profile, draws_with, profile.motion.rest, profile.motion.arcs)
    if not file.readings:
        file.refuse_or_report()
    program, lines = build_program(file.readings, profile.motion, np.eye(3))
    beyond = _beyond_reach(program, lines, profile)
    on_sheet = False
    if sheet and not file.is_own and (beyond or np.linalg.det(profile.axes.from_bed) < 0):
        to_machine = sheet.to_machine(profile)
        if on_sheet := not np.allclose(to_machine, np.eye(3)):
            file = _File(path, profile, draws_with, (0.0, 0.0))
            program, lines = build_program(file.readings, profile.motion, to_machine)
            beyond = _beyond_reach(program, lines, profile)
    file.causes += beyond
    file.refuse_or_report()
    if on_sheet:
        log.info(
            "%s is for another machine, so its X and Y count from the sheet's lower left corner.", path.name
        )
    assert program.feed is not None
    if (feed := np.median(program.feed)) < CRAWL * profile.motion.draw_feed:
        log.warning(
            "%s draws at only %g mm/min; --at or --fit draws it at the machine's speed.", path.name, feed
        )
    return replace(program, surface=surface)


class _File:
    """The programs in a file that draw something, and every cause for which it cannot be plotted."""

    def __init__(
        self,
        path: Path,
        profile: Profile,
        draws_with: str | None,
        start: tuple[float, float],
        arcs: bool = False,
    ) -> None:
        self._path = path
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as lines:
                reader = Reader(lines, start, arcs)
        except OSError as error:
            raise RobodrawError(f"Cannot read {path}: {error.strerror}; check the file's name.") from error
        if any("\0" in problem.text for problem in reader.problems.values()):
            raise RobodrawError(f"{path} is not plain text; save it as UTF-8 or ASCII G-code.")
        self._skipped = list(reader.skipped)
        self.causes = []
        for cause, problem in list(reader.problems.items())[:MOST_LISTED]:
            shown = "".join(filter(str.isprintable, problem.text.strip()[:60]))
            others = f" and {problem.count - 1} more like it" if problem.count > 1 else ""
            self.causes.append(f"correct or remove line {problem.line} (`{shown}`){others}, since {cause}")

        stated = _stated(draws_with) if draws_with else None
        self.readings: list[LiftRule] = []
        for toolpath in reader.programs:
            try:
                reading = stated_lift(toolpath, *stated) if stated else find_lift(toolpath, profile.pen)
                self.readings += [reading] if len(reading.strokes[0]) else []
            except AmbiguousLift as doubt:
                self.causes.append(str(doubt))
        if not self.readings and not self.causes:
            how = f"with `{draws_with}`, so check --draws-with" if draws_with else "and has no G1 that draws"
            self.causes.append(f"it never lowers the pen {how}; check that it is the file you meant")
        self.is_own = all(reading.is_for(profile.pen) for reading in self.readings)

    def refuse_or_report(self) -> None:
        if self.causes:
            raise RobodrawError(f"Cannot plot {self._path}: {'; '.join(dict.fromkeys(self.causes))}.")
        for down, up in dict.fromkeys((r.command(down=True), r.command(down=False)) for r in self.readings):
            log.info("In %s, took %s for pen down and %s for pen up.", self._path.name, down, up)
        if strays := sum(r.strays for r in self.readings if not r.dark_rapids):
            log.warning(
                "%s turns %d corners with the pen up; if they should be drawn, give --draws-with.",
                *(self._path.name, strays),
            )
        lifts = {r.command(down).partition(" ")[0] for r in self.readings for down in (True, False)}
        if skipped := [command for command in self._skipped if command not in lifts]:
            listed = ", ".join(skipped[:MOST_LISTED]) + " and others" * (len(skipped) > MOST_LISTED)
            log.info(
                "Skipped the lines that are for the file's own machine, and will not send them: %s.", listed
            )


def _stated(command: str) -> tuple[dict[str, float], bool]:
    """The level that `--draws-with` gives each output, and whether it says that only feed moves draw."""
    reader = Reader([command, "X1 E9" if command.upper().startswith("E") else "X1"], (0.0, 0.0), False)
    toolpath = reader.programs[0]
    levels = {name: float(levels[-1]) for name, levels in toolpath.signals.items()}
    feeds = bool(toolpath.step[-1] != MoveKind.RAPID) and "Z" not in levels
    if reader.problems or not (levels or feeds):
        raise RobodrawError(f"--draws-with cannot be {command}; use a command such as Z0, 'M3 S90' or G1.")
    return levels, feeds


def _beyond_reach(program: Program, lines: Indices, profile: Profile) -> list[str]:
    try:
        check_reach(program, profile, lambda step: f" on line {lines[step]}")
    except RobodrawError as error:
        cause = str(error).partition(";")[0]
        return [f"{cause[0].lower()}{cause[1:]}, so place the drawing with --at X,Y or scale it with --fit"]
    return []
