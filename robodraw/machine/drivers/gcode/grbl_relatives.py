"""Firmware that speaks as GRBL 1.1 does, but for a few details."""

import math
from dataclasses import replace
from typing import ClassVar

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.driver import Progress, Watch
from robodraw.machine.drivers.gcode.grbl import STAY_POWERED, Grbl
from robodraw.machine.drivers.gcode.grbl_reports import ALARMS
from robodraw.machine.drivers.gcode.writer import Command, Syntax
from robodraw.machine.motion.program import Program

BUTTON_SECONDS = 0.25  # between two questions about an iDraw's pause button

_BUTTON = Command("$B")


class GrblHal(Grbl):
    """An error sticks to every later line, until the reset with which we stop."""

    _alarms: ClassVar[dict[int, str]] = ALARMS | {
        10: "the emergency stop is pressed",
        11: "it must be homed first",
        12: "a limit switch is already pressed",
    }


class FluidNc(Grbl):
    """Its settings are in a tree, which `$/` reads and changes in memory only."""

    syntax = replace(Grbl.syntax, barrier="G4 P0.01")  # up to version 3.9.4, G4 P0 does not wait
    _optional = ("$I", "$/")
    _idle_setting = "$/stepping/idle_ms"
    _alarms: ClassVar[dict[int, str]] = ALARMS | {
        10: "the spindle control failed",
        11: "an input was active at the start",
        13: "it made a hard stop",
        14: "it must be homed first",
    }

    def _take_over(self, contact: Contact) -> None:
        super()._take_over(contact)
        if self.alarm and 22 not in self._settings:  # older versions list no $22
            self._settings[22] = int(self._configured("axes/x/homing/cycle") not in (None, "0", "-1"))
        self._idle_ms = float(self._configured("stepping/idle_ms") or STAY_POWERED)
        self._z_limits = -math.inf, math.inf
        if self.profile.pen.lift == "z" and 132 in self._settings:
            low, high = self._z_travel()
            if self._configured("axes/z/soft_limits") == "true":
                self._z_limits = low, high
            if self._configured("axes/z/motor0/rc_servo/min_pulse_us") and not self.profile.pen.driven:
                self._check_servo(low - self.origin[2], high - self.origin[2])

    def _z_travel(self) -> tuple[float, float]:
        home, travel = float(self._configured("axes/z/homing/mpos_mm") or 0), self._settings[132]
        downward = self._configured("axes/z/homing/positive_direction") == "false"
        return (home, home + travel) if downward else (home - travel, home)

    def _check_servo(self, low: float, high: float) -> None:
        """The firmware clamps a servo's Z without a word."""
        pen = self.profile.pen
        if min(pen.up, pen.down) >= high or max(pen.up, pen.down) <= low:
            raise RobodrawError(
                f"This machine's pen servo follows Z from {low:g} to {high:g}, so the Z{pen.up:g} and"
                f" Z{pen.down:g} of {self.profile.name} would not move it;"
                " set pen.up and pen.down in that range."
            )

    def _configured(self, path: str) -> str | None:
        answers = (line.partition("=") for line in self._run(f"$/{path}"))
        return next((value for name, _, value in answers if name.lower() == f"$/{path}"), None)


class DrawCore(Grbl):
    """Its pause button only sets a flag, which `$B` reads and clears."""

    syntax = Syntax(arcs=False)  # owners report that G2 and G3 fail
    _optional = ("$I", _BUTTON.text)
    _button_due = math.inf

    def stream(self, program: Program, watch: Watch | None = None, start: Progress = 0.0) -> bool:
        self._run(_BUTTON)  # a press from before now does not count
        self._button_due = self.now()
        try:
            return super().stream(program, watch, start)
        finally:
            self._button_due = math.inf

    def _has_room(self, line: Command) -> bool:
        """The question takes its turn among the lines of the job."""
        if line.done >= 0 and self.now() >= self._button_due and super()._has_room(_BUTTON):
            self._button_due = self.now() + BUTTON_SECONDS
            self._send(_BUTTON)
        return super()._has_room(line)

    def _hear(self, reply: str) -> None:
        self.button_pressed |= reply == "1" and _BUTTON in self._unanswered
        super()._hear(reply)
