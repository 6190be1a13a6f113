"""A user's G-code file as a Program, so that it is checked, timed, sent and resumed like our own jobs.

Only its path and its feeds carry over. The pen's commands and waits are written afresh from the profile.
"""

import logging
import math
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from robodraw.core.drawing import Drawing, Pen
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.machine.drivers.gcode.parser import Block, GcodeError, Modes, Vector, arc_sweep, clean, parse
from robodraw.machine.motion.program import Op, Program, check_reach
from robodraw.machine.profile import Profile
from robodraw.sources.saved import SavedDrawing
from robodraw.sources.source import Source

TOUCH = 0.1  # mm from the profile's `down` within which a Z pen counts as lowered
SURVEY_LINES = 5000  # enough to see how a file works its pen

_G_CODES = {0, 1, 2, 3, 4, 17, 20, 21, 40, 49, 54, 61, 80, 90, 91, 91.1, 92, 92.1, 94}
_M_CODES = {0, 1, 2, 3, 5, 6, 8, 9, 30}
_PAUSES, _ENDS = {0, 1, 6}, {2, 30}
_LETTERS = set("EFIJNPRSTXYZ")
# What sets up other firmware or waits on it. The sender does all that for itself.
_HOUSEKEEPING = {
    "marlin": re.compile(r"M(17|18|84|11[457]|20[1345]|400)(?!\d)"),
    "dexarm": re.compile(r"M(11[45]|20[1345]|400|888P0|1112|2000)(?!\d)"),
    "uarm": re.compile(r"(G2004|M17|M2400S3)(?!\d)"),
}
_UNSAFE = (
    (
        re.compile(r"G0*28(?![\d.])|\$H"),
        "it homes, which can push the pen into the bed (robodraw homes first)",
    ),
    (re.compile(r"M0*889(?!\d)"), "it would overwrite a DexArm's factory calibration"),
    (re.compile(r"G0*(30|53)(?!\d)"), "it moves to a place that cannot be checked beforehand"),
    (re.compile(r"^\$|G0*10(?!\d)"), "it changes the firmware's own state or stored settings"),
    (re.compile(r"M0*4(?!\d)"), "it is meant for a laser or a spindle"),
)


def open_gcode(path: Path, profile: Profile, options: PlanOptions) -> Source:
    """The file's ink alone, to be laid out as any other drawing."""
    drawing = read_gcode(path, profile, options, checked=False).ink(profile)
    low, high = drawing.bounds
    width, height = np.maximum(high - low, options.pen_width).tolist()
    return SavedDrawing(
        Drawing([stroke - low for stroke in drawing.strokes], (width, height), "mm", drawing.pens)
    )


def read_gcode(
    path: Path,
    profile: Profile,
    options: PlanOptions | None = None,
    surface: Vector | None = None,
    *,
    checked: bool = True,
) -> Program:
    """The checked steps of a file in the machine's X and Y, ending at rest with the pen up."""
    reader = _Reader(profile, surface, _PenRule(path, profile, surface))
    for number, line, block in _blocks(path, profile):
        try:
            reader.take(number, block)
        except (GcodeError, ValueError) as error:
            raise _refusal(path, number, line, str(error)) from error
        if block.m and _ENDS.intersection(block.m):
            break
    if not reader.pens:
        raise RobodrawError(
            f"{path} never lowers the pen, which {profile.name} does with {_pen_down_text(profile)};"
            " choose the --machine that the file was written for."
        )
    if reader.seems_inverted:
        raise RobodrawError(
            f"{path} would draw only its travel, since {profile.name} lowers the pen with"
            f" {_pen_down_text(profile)}; choose the --machine that the file was written for."
        )
    program = reader.finish()
    if checked:
        check_reach(program, profile, lambda step: f" on line {reader.line_numbers[step]} of {path}")
    return program


def _blocks(path: Path, profile: Profile) -> Iterator[tuple[int, str, Block]]:
    dialect = profile.link.dialect
    housekeeping = _HOUSEKEEPING.get(dialect)
    m_codes = _M_CODES | {"marlin": {280}, "mirobot": {20}}.get(dialect, set())
    letters = _LETTERS | set("ABC" if dialect == "mirobot" else "")
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                text = clean(line)
                if not text or text[0] == "%" or (housekeeping and housekeeping.match(text)):
                    continue
                try:
                    block = g, m, words = parse(text)
                    if not (_G_CODES.issuperset(g) and m_codes.issuperset(m) and letters.issuperset(words)):
                        raise GcodeError(20)
                except GcodeError as error:
                    reason = next((why for mark, why in _UNSAFE if mark.search(text)), str(error))
                    raise _refusal(path, number, line, reason) from error
                yield number, line, block
    except OSError as error:
        raise RobodrawError(f"Cannot read {path}: {error.strerror}; check the file's name.") from error


def _refusal(path: Path, number: int, line: str, reason: str) -> RobodrawError:
    if "\0" in line:
        return RobodrawError(f"{path} is not plain text; save it as UTF-8 or ASCII G-code.")
    shown = "".join(filter(str.isprintable, line.strip()[:60]))
    return RobodrawError(f"Cannot plot line {number} of {path}, `{shown}`: {reason}; remove or correct it.")


def _pen_down_text(profile: Profile) -> str:
    pen = profile.pen
    command = {"z": "Z", "servo": f"M280 P{pen.servo} S", "spindle": "M3 S"}[pen.lift]
    return f"{command}{pen.down:g}"


def _points_with_z(blocks: list[Block]) -> Iterator[Vector]:
    modes = Modes(feed=1.0)
    for block in blocks:
        with suppress(GcodeError):  # reported when the line is read in earnest
            if modes.follow(block) and "Z" in block.words:
                x, y, z = modes.position
                yield x, y, z - modes.offset[2]


class _PenRule:
    """Says when a file has the pen down: by the profile's own command, or by Z, which needs no guessing."""

    def __init__(self, path: Path, profile: Profile, surface: Vector | None) -> None:
        pen = self._pen = profile.pen
        head = [block for *_, block in islice(_blocks(path, profile), SURVEY_LINES)]
        command = {"spindle": 3, "servo": 280}.get(pen.lift)
        commands = sum(command in block.m for block in head)
        points = list(_points_with_z(head))
        self._by_servo = commands > 0
        self._down, self._upward = 0.0, 1.0
        if pen.lift == "z":
            self._down, self._upward = pen.down, math.copysign(1, pen.up - pen.down)
        # Our own files for an arm follow the taught surface; others count from the paper.
        self._surface = a, b, c = surface or (0.0, 0.0, 0.0)
        if not any(abs(a * x + b * y + c + pen.down - z) < 0.002 for x, y, z in points):
            self._surface = 0.0, 0.0, 0.0
        heights = {round(self._height(*point), 2) for point in points}
        # CAM software starts the spindle once and then lifts with Z.
        self._by_z = pen.lift == "z" or (commands < 2 and len(heights) > 1)
        if self._by_z and len(heights) > 1 and (max(heights) < 0 or (pen.taught and len(heights) > 20)):
            raise RobodrawError(
                f"The heights in {path} do not count from this paper, so they do not show where the pen is"
                f" down; write the file again with {_pen_down_text(profile)} for drawing."
            )
        self._limit = -0.005 if len(heights) > 1 and max(heights) == 0 else TOUCH  # then Z0 is up
        self._power, self._on, self._z_down = 0.0, False, False
        self._lowered = 0.0  # of the servo: 0 is up and 1 down. A job starts up, whatever S0 means
        if self._by_z and pen.lift != "z":
            logging.getLogger(__name__).info(f"{path} lifts the pen with Z; taking Z0 and below as down.")

    @property
    def is_down(self) -> bool:
        by_servo = self._lowered > 0.9 if self._by_servo else self._by_z
        return by_servo and (self._z_down or not self._by_z)

    @property
    def is_halfway(self) -> bool:
        return self._by_servo and 0.1 < self._lowered <= 0.9

    def take_servo(self, block: Block) -> None:
        _, m, words = block
        if self._pen.lift == "spindle" and 4 not in block.g:
            self._power = words.get("S", self._power)
            self._on = 3 in m or (self._on and 5 not in m)
            if self._on or 5 in m:
                self._set(self._power * self._on)
        elif 280 in m and "S" in words:
            self._set(words["S"])

    def take_height(self, x: float, y: float, z: float) -> None:
        self._z_down = self._height(x, y, z) < self._limit

    def _height(self, x: float, y: float, z: float) -> float:
        a, b, c = self._surface
        return (z - a * x - b * y - c - self._down) * self._upward

    def _set(self, value: float) -> None:
        self._lowered = (value - self._pen.up) / (self._pen.down - self._pen.up)


class _Reader:
    """Appends each step straight to the Program's columns, so a huge file costs no more than its Program."""

    def __init__(self, profile: Profile, surface: Vector | None, rule: _PenRule) -> None:
        self.pens: list[Pen] = []
        self.line_numbers = array("I")
        self._motion, self._surface, self._rule = profile.motion, surface, rule
        self._modes = Modes((*profile.motion.rest, 0.0), feed=profile.motion.draw_feed)
        self._ops, self._strokes = array("B"), array("q")
        self._xy, self._alongs, self._feeds = array("d"), array("d"), array("d")
        self._arcs, self._centres = array("q"), array("d")
        self._at, self._along, self._number = profile.motion.rest, 0.0, 0
        self._pen, self._changes, self._down, self._paused = Pen(), 0, False, False
        self._seen: set[tuple[bool, bool]] = set()  # of moves: whether it was a rapid, and whether it drew
        self._add(Op.PEN_UP)

    @property
    def seems_inverted(self) -> bool:
        return self._seen >= {(True, True), (False, False)} and (False, True) not in self._seen

    def take(self, number: int, block: Block) -> None:
        modes, rule, self._number = self._modes, self._rule, number
        start = modes.position
        if block.m or "S" in block.words:
            rule.take_servo(block)
            if _PAUSES.intersection(block.m):
                self._paused = bool(self.pens)
                self._set_pen(False, start)
            elif not _ENDS.intersection(block.m):
                self._set_pen(rule.is_down, start)
        path = modes.follow(block)
        if not path:
            return
        end, was_down = path[-1], rule.is_down
        if "Z" in block.words:
            rule.take_height(end[0], end[1], end[2] - modes.offset[2])
        if len(path) > 1 or end[:2] != start[:2]:
            if rule.is_halfway:
                raise ValueError("the pen is neither up nor down, by the profile's values")
            self._set_pen(was_down and rule.is_down, start)
            self._move(start, path)
        if "Z" in block.words:
            self._set_pen(rule.is_down, end)

    def finish(self) -> Program:
        self._set_pen(False, self._modes.position)
        self._travel(self._motion.rest)
        self._add(Op.BARRIER)
        xy = np.frombuffer(self._xy).reshape(-1, 2)
        centre = np.zeros(xy.shape)
        centre[np.array(self._arcs, np.int64)] = np.array(self._centres).reshape(-1, 2)
        ops, strokes = np.frombuffer(self._ops, np.uint8), np.frombuffer(self._strokes, np.int64)
        along, feed = np.frombuffer(self._alongs), np.frombuffer(self._feeds)
        return Program(ops, xy, centre, strokes, along, self.pens, self._surface, feed)

    def _move(self, start: Vector, path: list[Vector]) -> None:
        modes = self._modes
        self._seen.add((modes.motion == 0, self._down))
        if self._down and len(path) > 1 and self._motion.arcs:
            sweep = arc_sweep(start, path[-1], modes.centre, modes.motion == 2)
            self._along += abs(sweep) * math.dist(self._at, modes.centre)
            self._at = path[-1][:2]
            self._arcs.append(len(self._ops))
            self._centres.extend(modes.centre)
            self._add(Op.CLOCKWISE if sweep < 0 else Op.ANTICLOCKWISE)
        elif self._down:
            for x, y, _ in path:
                self._along += math.dist(self._at, (x, y))
                self._at = x, y
                self._add(Op.LINE)
        else:
            self._travel(path[-1][:2])

    def _set_pen(self, down: bool, position: Vector) -> None:
        if down == self._down:
            return
        if not down:
            self._add(Op.PEN_UP)
            self._down, self._along = False, 0.0
            return
        if self._paused:  # a pause between strokes is for changing the pen
            self._changes, self._paused = self._changes + 1, False
            self._pen = Pen(f"pen {self._changes + 1}")
            self._travel(self._motion.rest)
            self._add(Op.CHANGE_PEN)
        self._travel(position[:2])
        self.pens.append(self._pen)
        self._down = True
        self._add(Op.PEN_DOWN)

    def _travel(self, point: tuple[float, float]) -> None:
        # The pen may really start elsewhere, so a first travel is needed even if it goes nowhere.
        if point != self._at or self._ops[-1] != Op.TRAVEL:
            self._at = point
            self._add(Op.TRAVEL)

    def _add(self, op: Op) -> None:
        modes, fastest = self._modes, self._motion.draw_feed
        self._ops.append(op)
        self._xy.extend(self._at)
        self._strokes.append(len(self.pens) - self._down)
        self._alongs.append(self._along)
        self._feeds.append(min(modes.feed, fastest) if modes.motion else fastest)
        self.line_numbers.append(self._number)
