"""The lines of a G-code file as toolpaths, with what was skipped and what could not be followed."""

import math
import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robodraw.machine.drivers.gcode.parser import (
    Block,
    GcodeError,
    Modes,
    Vector,
    arc_centre,
    arc_chords,
    arc_sweep,
    clean,
    parse,
)
from robodraw.machine.motion.program import ARC_TOLERANCE
from robodraw.sources.gcode.outputs import Outputs
from robodraw.sources.gcode.toolpath import PEN_COMMENT, MoveKind, Toolpath

FARTHEST = 100_000  # mm; no plotter is so large, so a greater length is a damaged number
MOST_STEPS = 30_000_000
ARC_ROUNDING = 0.15  # mm by which an arc may miss its end, as numbers with one decimal make it
SPLINE_PIECES = 32
FULL_SPEED = math.inf  # the feed of a file that sets none

_FOLLOWED = {0, 1, 2, 3, 4, 5, 17, 18, 19, 20, 21, 70, 71, 90, 90.1, 91, 91.1, 92, 92.1, 93, 94}
_HOMING = {28, 30, 53}
_PROBING = {29, 32, 38.2, 38.3, 38.4, 38.5}
_WORK_OFFSETS = {54, 55, 56, 57, 58, 59}
# These leave the path as it is: retraction, tool compensation, blending, and uArm's and Marlin's waits.
_HARMLESS = {9, 10, 11, 15, 27, 28.1, 30.1, 40, 41, 42, 43, 43.1, 49, 50}
_HARMLESS |= {61, 61.1, 64, 69, 80, 92.2, 97, 98, 99, 2004}
_KNOWN = _FOLLOWED | _HOMING | _PROBING | _WORK_OFFSETS | _HARMLESS
_PAUSES, _ENDS, _CALLS = {0, 1, 6, 25, 226, 600, 601}, {2, 30}, {23, 32, 97, 98, 99, 808}
_MOVE_WORDS = set("FIJNRXYZ")

_NUMBERING = re.compile(r"^/?(?:N\d+)?|\*\d+$")  # block delete, a line number and its checksum
_PROMPT = re.compile(r"M0*([01])(?![\d.])")
_MESSAGE = re.compile(r"[$?~!\x18]|M11[578](?![\d.])|O\d+$")
_BARE_AXES = re.compile(r"([XYZW])(?![-+.\d])")
_MACRO = re.compile(r"[A-Z_]{3}")
# As programs print a float. Any other E is an extruder's.
_EXPONENT = re.compile(r"(?<=[XYZIJRxyzijr])[-+]?\d(\.\d*)?[eE][-+]\d+(?![.\d])|(?<=[XYZIJR])[-+]?[\d.]+e\d+")


class UnsupportedCommand(Exception):
    pass


@dataclass
class LineProblem:
    line: int
    text: str
    count: int = 0


class _LenientModes(Modes):
    """Takes the arcs that programs really write, and leaves the exact ones whole if `keeps_arcs`."""

    keeps_arcs = False
    absolute_centres = False
    upright_arcs = False  # G18 or G19; from above, such an arc is a line
    whole_arc = False  # whether the last arc was left whole

    def arc_to(self, end: Vector, words: dict[str, float], unit: float, clockwise: bool) -> list[Vector]:
        x, y, z = start = self.position
        chord = math.dist((x, y), end[:2])
        self.whole_arc = False
        if self.upright_arcs or ("R" in words and chord < ARC_TOLERANCE):
            return [end]
        i, j = arc_centre(end[0] - x, end[1] - y, words, unit, clockwise, ARC_ROUNDING)
        absolute = self.absolute_centres and "R" not in words
        centre = (self.offset[0] + i, self.offset[1] + j) if absolute else (x + i, y + j)
        radius, sweep = math.dist((x, y), centre), abs(arc_sweep(start, end, centre, clockwise))
        miss = abs(math.dist(end[:2], centre) - radius)
        if miss > ARC_ROUNDING + radius / 1000:
            raise GcodeError(33)
        if sweep == math.tau and chord > ARC_ROUNDING:  # so flat that its ends lie in one direction
            return [end]
        if not radius * sweep < FARTHEST:
            raise UnsupportedCommand(f"the arc is over {FARTHEST / 1000:g} m long, so a number is damaged")
        if radius * sweep * sweep / 8 < ARC_TOLERANCE:
            return [end]
        self.centre, self.whole_arc = centre, self.keeps_arcs and miss <= ARC_TOLERANCE and end[2] == z
        return [end] if self.whole_arc else arc_chords(start, end, centre, clockwise)


class Reader:
    """Files are sometimes joined, so each M2 or M30 begins a new program, as on a machine just set up."""

    def __init__(self, lines: Iterable[str], start: tuple[float, float], keep_arcs: bool) -> None:
        self.programs: list[Toolpath] = []
        self.skipped: dict[str, None] = {}  # the commands, in order
        self.problems: dict[str, LineProblem] = {}  # by their cause
        self._start, self._keep_arcs, self._number = start, keep_arcs, 0
        self._begin(unit=1.0)
        for self._number, line in enumerate(lines, 1):
            try:
                self._take(line)
            except (GcodeError, UnsupportedCommand) as error:
                cause = _cause(line, error)
                self.problems.setdefault(cause, LineProblem(self._number, line)).count += 1
                if "\0" in line or len(self._steps) > MOST_STEPS:
                    break
        self._end()

    def _begin(self, unit: float) -> None:
        self._modes = _LenientModes((*self._start, 0.0), unit=unit, feed=FULL_SPEED)
        self._modes.keeps_arcs = self._keep_arcs
        self._outputs = Outputs()
        self._steps, self._lines, self._numbers = array("B"), array("q"), array("d")
        self._prompts: dict[int, str] = {}
        self._work_offset: float | None = None
        self._tool: float | None = None
        self._placed = self._fed = self._inverse_time = False
        self._add(MoveKind.STILL, self._modes.position)

    def _end(self) -> None:
        numbers, outputs = np.frombuffer(self._numbers).reshape(-1, 5), self._outputs
        steps, lines = np.frombuffer(self._steps, np.uint8), np.frombuffer(self._lines, np.int64)
        self.programs.append(
            Toolpath(
                *(steps, numbers[:, :2], numbers[:, 2:4], numbers[:, 4], lines),
                *(outputs.signals(len(steps)), outputs.commands, self._prompts),
                *(outputs.laser, outputs.relative_z),
            )
        )

    def _take(self, line: str) -> None:
        spelt = (
            _EXPONENT.sub(lambda match: f"{float(match[0]):f}", line) if "e" in line or "E" in line else line
        )
        text = clean(spelt)
        if text[:1] in ("N", "/") or "*" in text:
            text = _NUMBERING.sub("", text)
        text = text.lstrip("\N{BYTE ORDER MARK}\x1a")  # which joined files have in their middle
        if not text or text[0] == "%":
            if line.startswith(PEN_COMMENT):
                self._pause(line)
            return
        if text[0] not in "GXY" and self._take_words(text, line):
            return
        g, m, words = block = parse(_BARE_AXES.sub(r"\g<1>0", text) if "G28" in text else text)
        if not m and _MOVE_WORDS.issuperset(words) and (not g or (len(g) == 1 and g[0] in (0, 1, 2, 3))):
            self._move(block)
        else:
            self._take_commands(block, line)

    def _take_words(self, text: str, line: str) -> bool:
        """Deal with a line that is not made of letters with numbers; say whether this was one."""
        if prompt := _PROMPT.match(text):
            self._pause(line)
            self.skipped[f"M{prompt[1]}"] = None
        elif text.startswith("$J="):
            raise UnsupportedCommand("it is a jog, which is no part of a drawing")
        elif text.startswith("$H"):
            self._home("XYZ")
            self.skipped["$H"] = None
        elif message := _MESSAGE.match(text):
            self.skipped[re.split("=", text)[0][:5] if text[0] == "$" else message[0]] = None
        elif _MACRO.match(text) and self._outputs.take_macro(text, len(self._steps)):
            self._add(MoveKind.STILL, self._modes.position)
        else:
            return False
        return True

    def _take_commands(self, block: Block, line: str) -> None:
        g, m, words = block
        if unknown := [f"G{c:g}" for c in g if c not in _KNOWN] + [f"M{c:g}" for c in m if c in _CALLS]:
            raise UnsupportedCommand(f"{unknown[0]} is not supported")
        self._take_modes(g, words)
        if _PAUSES.intersection(m) or ("T" in words and not m and self._tool not in (None, words["T"])):
            self._pause(line)
        if "T" in words and (not m or 6 in m):
            self._tool = words["T"]
        # X, Y and Z are settings in M203 or G10 L2, but a move in `G1 X5 M3` and `M3 X5`.
        moving = bool({0, 1, 2, 3, 5}.intersection(g)) or ({3, 4, 5, 7, 8, 9}.issuperset(m) and 4 not in g)
        if self._outputs.take(block, len(self._steps)):
            self._add(MoveKind.STILL, self._modes.position)
        self.skipped.update(dict.fromkeys(f"M{c:g}" for c in m if c not in {3, 4, 5, 6} | _ENDS))
        self.skipped.update(dict.fromkeys(f"G{c:g}" for c in g if c not in _FOLLOWED))
        if _HOMING.intersection(g) or _PROBING.intersection(g):
            self._modes.follow(Block([code for code in g if code in (20, 21, 90, 91)], [], {}))
            self._home("Z" if _PROBING.intersection(g) else [a for a in "XYZ" if a in words] or "XYZ")
        elif 5 in g:
            self._spline(block)
        else:
            self._move(block if moving else Block(g, m, {}))
        if _ENDS.intersection(m):
            self._end()
            self._begin(self._modes.unit)

    def _take_modes(self, g: list[float], words: dict[str, float]) -> None:
        modes = self._modes
        for code in g:
            if code in (17, 18, 19):
                modes.upright_arcs = code != 17
            elif code in (70, 71):
                modes.unit = 25.4 if code == 70 else 1.0
            elif code in (90.1, 91.1):
                modes.absolute_centres = code == 90.1
            elif code in (93, 94):
                self._inverse_time, modes.feed = code == 93, FULL_SPEED if code == 93 else modes.feed
            elif code in _WORK_OFFSETS:
                if self._fed and code != (self._work_offset or 54):
                    raise UnsupportedCommand(
                        "it moves to another work offset, which only its own machine knows"
                    )
                self._work_offset = code
            elif code == 10 and words.get("L") == 2 and self._fed and ("X" in words or "Y" in words):
                raise UnsupportedCommand("it moves the origin to a place that only its own machine knows")

    def _move(self, block: Block) -> None:
        modes, words = self._modes, block.words
        if "F" in words and (self._inverse_time or words["F"] <= 0):
            del words["F"]
        start = modes.position
        path = modes.follow(block)
        if not path:
            return
        if not max(map(abs, path[-1])) < FARTHEST:
            modes.position = start
            raise UnsupportedCommand(f"it goes over {FARTHEST / 1000:g} m away, so a number is damaged")
        step = modes.motion if modes.motion < 2 or modes.whole_arc else MoveKind.LINE
        if "X" in words or "Y" in words:
            if not self._placed and modes.motion == 1 and not modes.relative:
                step = MoveKind.ARRIVE
            self._placed, self._fed = True, self._fed or step != MoveKind.RAPID
        self._outputs.take_move(words, len(self._steps), start, path, modes)
        for point in path:
            self._add(int(step), point)

    def _spline(self, block: Block) -> None:
        """G5, a cubic curve whose control points are I, J from its start and P, Q from its end."""
        modes, words = self._modes, block.words
        if not words.keys() >= {"I", "J", "P", "Q"}:
            raise UnsupportedCommand("the curve lacks one of I, J, P and Q")
        start = np.array(modes.position)
        modes.follow(Block([1], [], words))
        end = np.array(modes.position)
        leaving, arriving = (np.array([words[a], words[b], 0]) * modes.unit for a, b in ("IJ", "PQ"))
        controls = start, start + leaving, end + arriving, end
        if not np.abs(controls).max() < FARTHEST:
            raise UnsupportedCommand(f"it goes over {FARTHEST / 1000:g} m away, so a number is damaged")
        t = np.linspace(0, 1, SPLINE_PIECES + 1)[1:, None]
        curve = np.sum([math.comb(3, k) * t**k * (1 - t) ** (3 - k) * controls[k] for k in range(4)], axis=0)
        for point in curve.tolist():
            self._add(MoveKind.LINE, point)

    def _home(self, axes: Iterable[str]) -> None:
        modes, home = self._modes, (*self._start, 0.0)
        x, y, z = (home[i] if axis in axes else modes.position[i] for i, axis in enumerate("XYZ"))
        modes.position = x, y, z
        if "Z" in axes:
            self._outputs.forget_height(len(self._steps))
        self._add(MoveKind.HOME, modes.position)

    def _pause(self, line: str) -> None:
        self._prompts[len(self._steps)] = line
        self._add(MoveKind.PAUSE, self._modes.position)

    def _add(self, step: int, point: Vector) -> None:
        if len(self._steps) > MOST_STEPS:
            raise UnsupportedCommand(f"the file comes to over the limit of {MOST_STEPS:,} moves")
        self._steps.append(step)
        self._lines.append(self._number)
        self._numbers.extend((point[0], point[1], *self._modes.centre, self._modes.feed))


def _cause(line: str, error: Exception) -> str:
    text = clean(line)
    if not isinstance(error, GcodeError):
        return str(error)
    if re.search(r"\d,\d", text):
        return "its numbers have a decimal comma, where G-code needs a point"
    if re.search(r"[#\[]|^O", text):
        return "variables and subroutines are not supported"
    return "it is not G-code" if _MACRO.match(text) or error.code == 1 else str(error)
