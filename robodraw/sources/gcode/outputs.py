"""Everything in a G-code file that could work a pen, each as a signal whose level changes along the file."""

import math
import re
from array import array
from collections import defaultdict

import numpy as np

from robodraw.machine.drivers.gcode.parser import Block, Modes, Vector
from robodraw.sources.gcode.toolpath import FAN, HEIGHT, POWER, SPINDLE, Z_DIRECTION, Levels

# M codes that switch one output between them. Any other M code with an S is an output of its own.
_SWITCHES: dict[float, tuple[str, float]] = {
    3: ("M3/M4", 1),
    4: ("M3/M4", 0),
    7: ("M8", 1),
    8: ("M8", 1),
    9: ("M8", 0),
    10: ("M10", 1),
    11: ("M10", 0),
    62: ("M62", 1),
    63: ("M62", 0),
    64: ("M62", 1),
    65: ("M62", 0),
    106: (FAN, 255),
    107: (FAN, 0),
    380: ("M380", 1),
    381: ("M380", 0),
}
# Their S is a temperature, a time or a limit of motion.
_SETTINGS = {0, 1, 6, 18, 84, 104, 109, 140, 190, 201, 203, 204, 205, 220, 221, 400}
_NO_POWER_GIVEN = -1.0
_PEN_MACRO = re.compile(r"PEN_?(UP|DOWN)$|SET_SERVO.*ANGLE=(\d+\.?\d*)$")


class Outputs:
    def __init__(self) -> None:
        self.commands: dict[tuple[str, float], str] = {}
        self.laser = self.relative_z = False
        self._changes: dict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("d"))
        )
        self._power, self._spindle = _NO_POWER_GIVEN, 5.0
        self._height = math.nan
        self._filament, self._relative_filament, self._extruding = 0.0, False, False

    def take(self, block: Block, row: int) -> bool:
        """Note what a line sets before it moves, and say whether it sets anything."""
        g, m, words = block
        settings: list[tuple[str, float, str]] = []
        for code in m:
            pin = f" P{words['P']:g}" if words.get("P") and 4 not in g and code > 11 else ""
            spelt = f"M{code:g}" + "".join(f" {a}{words[a]:g}" for a in "PS" if a in words and 4 not in g)
            if code in _SWITCHES:
                name, level = _SWITCHES[code]
                settings.append((name + pin, words.get("S", level) if code == 106 else level, spelt))
            elif code in (82, 83):
                self._relative_filament = code == 83
            elif "S" in words and code not in _SETTINGS and code != 5:
                settings.append((f"M{code:g}{pin}", words["S"], spelt))
        spindle = [code for code in m if code in (3, 4, 5)]
        powered = "S" in words and bool(spindle or not (m or 4 in g))
        if powered:
            self._power = words["S"]
            self.laser |= not spindle and ("X" in words or "Y" in words)
            settings.append((POWER, self._power, f"S{self._power:g}"))
        if spindle or (powered and self._spindle != 5):
            self._spindle = spindle[-1] if spindle else self._spindle
            self.laser |= self._spindle == 4
            given = f" S{self._power:g}" if self._spindle != 5 and self._power >= 0 else ""
            settings.append((SPINDLE, self._power * (self._spindle != 5) + 0.0, f"M{self._spindle:g}{given}"))
        if 92 in g:
            self._filament = words.get("E", self._filament)
        for name, level, spelt in settings:
            self._set(name, row, level)
            self.commands.setdefault((name, level), spelt)
        return bool(settings)

    def take_macro(self, text: str, row: int) -> bool:
        """Klipper's commands have names. Say whether this is one that moves a pen."""
        if match := _PEN_MACRO.match(text):
            name, level = ("PEN", float(match[1] == "DOWN")) if match[1] else ("SET_SERVO", float(match[2]))
            self._set(name, row, level)
            self.commands[name, level] = text if match[1] else f"SET_SERVO ANGLE={level:g}"
        return bool(match)

    def take_move(
        self, words: dict[str, float], row: int, start: Vector, path: list[Vector], modes: Modes
    ) -> None:
        if "Z" in words:
            known, rise = modes.relative or not math.isnan(self._height), path[-1][2] - start[2]
            self.relative_z |= modes.relative
            if rise and known and len(path) == 1 and path[0][:2] == start[:2]:
                self._set(Z_DIRECTION, row, math.copysign(1, rise))
            for index, point in enumerate(path if known else [path[-1]] * len(path)):
                self._height = round(point[2] - modes.offset[2], 6) + 0.0
                self._set(HEIGHT, row + index, self._height)
        if "E" in words or self._extruding:
            fed = words.get("E", 0.0)
            if "E" in words and not (self._relative_filament or modes.relative):
                fed, self._filament = fed - self._filament, fed
            self._extruding = fed > 0 and (len(path) > 1 or path[0][:2] != start[:2])
            self._set("E", row, self._extruding)
        if "A" in words:
            self._set("A", row, words["A"])

    def forget_height(self, row: int) -> None:
        self._height = math.nan
        for name in self._changes.keys() & {HEIGHT, Z_DIRECTION}:
            self._set(name, row, math.nan)

    def signals(self, rows: int) -> dict[str, Levels]:
        """The level of each output at every row."""
        changes = {name: (np.array(at), np.array(levels)) for name, (at, levels) in self._changes.items()}
        if SPINDLE in changes:
            # Power is 0 until the file sets it, but a file that never does relies on M3 alone.
            levels, bare = changes[SPINDLE][1], float(self._power == _NO_POWER_GIVEN)
            levels[levels == _NO_POWER_GIVEN] = bare
            if bare:
                self.commands[SPINDLE, bare] = self.commands.get((SPINDLE, _NO_POWER_GIVEN), "M3")
            if levels.any():
                changes.pop(POWER, None)
        if "E" in changes:
            changes["E"] = np.append(0, changes["E"][0]), np.append(0.0, changes["E"][1])
            self.commands |= {("E", 0.0): "a move with no E", ("E", 1.0): "E1"}
        self.commands |= {(Z_DIRECTION, -1.0): "a fall of Z", (Z_DIRECTION, 1.0): "a rise of Z"}
        return {
            name: np.append(np.nan, levels)[np.searchsorted(at, np.arange(rows), "right")]
            for name, (at, levels) in changes.items()
        }

    def _set(self, name: str, row: int, level: float) -> None:
        rows, levels = self._changes[name]
        rows.append(row)
        levels.append(level)
