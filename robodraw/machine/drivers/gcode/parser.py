"""The one G-code parser, for users' files and the simulator: a line's words, and where they lead."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from robodraw.machine.drivers.driver import Vector as Vector
from robodraw.machine.motion.program import ARC_TOLERANCE

MOTIONS = frozenset({0, 1, 2, 3})
_OWN_AXIS_WORDS = frozenset({10, 28, 30, 92})  # commands whose X, Y and Z are not a target
_IGNORED = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\([^)]*\)?|;.*|\s+")  # a comment may hold "name (1).svg"
_WORD = re.compile(r"([A-Z])([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))|(.)")

# GRBL 1.1's numbers. Its relatives use them too.
ERRORS = {
    1: "a word has no letter",
    2: "a number is bad or missing",
    3: "the $ command is unknown",
    4: "a value may not be negative",
    5: "homing is turned off in the firmware",
    6: "the step pulse is too short",
    7: "the stored settings were unreadable",
    8: "that is allowed only at rest",
    9: "the machine is locked by an alarm or a jog",
    10: "soft limits need homing",
    11: "the line is too long",
    12: "the step rate is too high",
    13: "the safety door is open",
    14: "the stored line is too long",
    15: "the jog leaves the machine's travel",
    16: "the jog command is malformed",
    17: "laser mode needs a PWM output",
    20: "the command is not supported",
    21: "two commands exclude each other",
    22: "no feed rate has been set",
    23: "a whole number is needed",
    24: "two commands claim the axis words",
    25: "a word is repeated",
    26: "the axis words are missing",
    27: "the line number is bad",
    28: "a required value is missing",
    29: "G59.x is not supported",
    30: "G53 needs G0 or G1",
    31: "the axis words have no use",
    32: "the arc has no end point in its plane",
    33: "the arc does not end on its circle",
    34: "the arc's radius is too small",
    35: "the arc has no centre",
    36: "a word has no use",
    37: "G43.1 names the wrong axis",
    38: "the tool number is too high",
}


class GcodeError(Exception):
    def __init__(self, code: int) -> None:
        super().__init__(ERRORS[code])
        self.code = code


class Block(NamedTuple):
    """One line: its G codes, its M codes, and its other words by letter."""

    g: list[float]
    m: list[float]
    words: dict[str, float]


def clean(line: str) -> str:
    """The line in capitals, without comments and spaces."""
    return _IGNORED.sub("", line).upper()


def parse(cleaned: str) -> Block:
    g: list[float] = []
    m: list[float] = []
    words: dict[str, float] = {}
    for letter, number, stray in _WORD.findall(cleaned):
        if stray:
            raise GcodeError(2 if "A" <= stray <= "Z" else 1)
        if letter == "G":
            g.append(float(number))
        elif letter == "M":
            m.append(float(number))
        elif letter in words:
            raise GcodeError(25)
        else:
            words[letter] = float(number)
    return Block(g, m, words)


@dataclass(slots=True)
class Modes:
    """What one line leaves in force for the next. Positions are in mm, free of the work offset."""

    position: Vector = (0.0, 0.0, 0.0)
    offset: Vector = (0.0, 0.0, 0.0)
    motion: float = 0
    unit: float = 1.0
    relative: bool = False
    feed: float = 0.0  # mm/min
    centre: tuple[float, float] = (0.0, 0.0)  # of the last arc

    def follow(self, block: Block) -> list[Vector]:
        """Take in a line and return the points that it moves through. A refused line changes nothing."""
        g, _, words = block
        motion, unit, relative = self.motion, self.unit, self.relative
        claims = 0
        targets = "X" in words or "Y" in words or "Z" in words
        for code in g:
            if code in MOTIONS:
                motion = code
                claims += 1
            elif code in _OWN_AXIS_WORDS:
                targets = False
                claims += 1
            elif code in (20, 21):
                unit = 25.4 if code == 20 else 1.0
            elif code in (90, 91):
                relative = code == 91
        if claims > 1:
            raise GcodeError(24)
        feed = words["F"] * unit if "F" in words else self.feed
        if feed < 0:
            raise GcodeError(4)
        path: list[Vector] = []
        if targets or (motion > 1 and ("I" in words or "J" in words)):
            if motion and not feed:
                raise GcodeError(22)
            base = (0.0, 0.0, 0.0) if 53 in g else self.position if relative else self.offset
            end = _overlay(self.position, base, words, unit)
            path = self.arc_to(end, words, unit, clockwise=motion == 2) if motion > 1 else [end]
            self.position = end
        elif 92 in g or (10 in g and words.get("L") == 20):
            self.offset = _overlay(self.offset, self.position, words, -unit)
        elif 92.1 in g:
            self.offset = (0.0, 0.0, 0.0)
        self.motion, self.unit, self.relative, self.feed = motion, unit, relative, feed
        return path

    def arc_to(self, end: Vector, words: dict[str, float], unit: float, clockwise: bool) -> list[Vector]:
        """The points of an arc, held to GRBL's tolerances."""
        x, y, _ = self.position
        i, j = arc_centre(end[0] - x, end[1] - y, words, unit, clockwise)
        radius = math.hypot(i, j)
        if abs(math.dist(end[:2], (x + i, y + j)) - radius) > min(0.5, max(0.005, 0.001 * radius)):
            raise GcodeError(33)
        self.centre = x + i, y + j
        return arc_chords(self.position, end, self.centre, clockwise)


def _overlay(unnamed: Vector, base: Vector, words: dict[str, float], unit: float) -> Vector:
    return (
        base[0] + words["X"] * unit if "X" in words else unnamed[0],
        base[1] + words["Y"] * unit if "Y" in words else unnamed[1],
        base[2] + words["Z"] * unit if "Z" in words else unnamed[2],
    )


def arc_sweep(
    start: Sequence[float], end: Sequence[float], centre: Sequence[float], clockwise: bool
) -> float:
    """Radians, positive anticlockwise. An arc that ends where it starts is a full circle."""
    turn = -1 if clockwise else 1
    first, last = (math.atan2(point[1] - centre[1], point[0] - centre[0]) for point in (start, end))
    sweep = (last - first) * turn % math.tau
    return turn * (math.tau if sweep < 5e-7 else sweep)


def turned(point: Sequence[float], centre: Sequence[float], angle: float) -> tuple[float, float]:
    x, y, cos, sin = point[0] - centre[0], point[1] - centre[1], math.cos(angle), math.sin(angle)
    return centre[0] + x * cos - y * sin, centre[1] + x * sin + y * cos


def arc_centre(
    dx: float, dy: float, words: dict[str, float], unit: float, clockwise: bool, slack: float = 1e-9
) -> tuple[float, float]:
    """An arc's centre, from its start. A negative R asks for the longer way round."""
    if "R" in words:
        radius, chord = words["R"] * unit, math.hypot(dx, dy)
        if not 0 < chord <= 2 * abs(radius) + slack:
            raise GcodeError(34 if chord else 33)
        side = (
            math.sqrt(max(4 * radius**2 - chord**2, 0.0)) / chord * (-1 if clockwise == (radius > 0) else 1)
        )
        return (dx - dy * side) / 2, (dy + dx * side) / 2
    if "I" not in words and "J" not in words:
        raise GcodeError(35)
    return words.get("I", 0.0) * unit, words.get("J", 0.0) * unit


def arc_chords(start: Vector, end: Vector, centre: tuple[float, float], clockwise: bool) -> list[Vector]:
    radius = max(math.dist(start[:2], centre), ARC_TOLERANCE)
    sweep, rise = arc_sweep(start, end, centre, clockwise), end[2] - start[2]
    count = int(abs(sweep) * radius / 2 / math.sqrt(ARC_TOLERANCE * (2 * radius - ARC_TOLERANCE)))
    inner = [
        (*turned(start, centre, sweep * k / count), start[2] + rise * k / count) for k in range(1, count)
    ]
    return [*inner, end]
