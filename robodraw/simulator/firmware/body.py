"""The machine as it physically is, which may differ from what its firmware believes."""

import math

from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.profile import Profile
from robodraw.simulator.firmware.motion import NEVER
from robodraw.simulator.paper import Paper

TOUCH = 0.1  # mm; a pen on Z marks the paper from this close


class Body:
    def __init__(
        self,
        profile: Profile,
        paper: Paper,
        surface: Vector,
        gain: tuple[float, float],
        backlash: float,
        pen_seconds: float | None,
    ) -> None:
        self.paper, self.gain = paper, gain
        self.x = self.y = self.z = 0.0
        self.touching = False
        self.deepest = 0.0  # mm that a Z pen was ever pushed past the paper
        self.servo_due = NEVER
        self.z_range = -math.inf, math.inf  # that a servo on Z follows
        self.first_moved, self.last_moved = NEVER, -NEVER
        self._pen, self._surface, self._play = profile.pen, surface, backlash / 2
        waits = (
            profile.pen_seconds if profile.host_plans else (profile.pen.up_seconds, profile.pen.down_seconds)
        )
        # That the servo takes to rise and to fall: by default, what suits the profile's waits.
        self._servo_seconds = [0.9 * wait if pen_seconds is None else pen_seconds for wait in waits]
        self._motors = (0.0, 0.0)  # where the belts are; the pen lags them by up to half the backlash
        self._believed: Vector = (0.0, 0.0, 0.0)
        self._time = 0.0
        self._inking = False  # a pen that is found resting on the paper has drawn nothing until it moves

    def paper_height(self, x: float, y: float) -> float:
        return self._surface[0] * x + self._surface[1] * y + self._surface[2]

    def place(self, x: float, y: float, z: float, now: float) -> None:
        """Someone lifts the pen by hand and sets it down here."""
        self._ink(False, now)
        self.x, self.y, self.z = x, y, z
        self._motors, self._time = (x, y), now
        if self._pen.lift == "z":
            self.touching = self._clearance() < TOUCH
        self.paper.trace(x, y, now)

    def believe(self, position: Vector) -> None:
        """The firmware now calls the present place by other numbers."""
        self._believed = position

    def follow(self, position: Vector, now: float) -> None:
        """The motors have run in a straight line to where the firmware calls `position`."""
        (x0, y0, z0), (x1, y1, z1), self._believed = self._believed, position, position
        before, clearance = (self.x, self.y, self._time), self._clearance() if self._pen.lift == "z" else 0.0
        if position != (x0, y0, z0):
            self.first_moved, self.last_moved = min(self.first_moved, self._time), now
        if abs(x1 - x0) + abs(y1 - y0) > 1e-9:
            if self.touching and not self._inking:
                self._ink(True, self._time)
            x, y = self._motors = (
                self._motors[0] + (x1 - x0) * self.gain[0],
                self._motors[1] + (y1 - y0) * self.gain[1],
            )
            play = self._play
            self.x = min(max(self.x, x - play), x + play) if play else x
            self.y = min(max(self.y, y - play), y + play) if play else y
        self.z += z1 - z0
        self._time = now
        if self._pen.lift == "z":
            self._follow_z(before, clearance)
        self.paper.trace(self.x, self.y, now)

    def set_servo(self, value: float, now: float) -> None:
        """The pen lands or leaves only when the servo has had its time."""
        pen = self._pen
        if pen.lift == "z":
            return
        lowered = (value - pen.up) / (pen.down - pen.up) > 0.95
        if lowered == self.touching:
            self.servo_due = NEVER
        elif self.servo_due == NEVER:
            self.servo_due = now + self._servo_seconds[lowered]

    def finish_servo(self) -> None:
        """Call at the time `servo_due`."""
        now, self.servo_due = self.servo_due, NEVER
        self.touching = not self.touching
        self._ink(self.touching, now)

    def _clearance(self) -> float:
        z = min(max(self.z, self.z_range[0]), self.z_range[1])
        above = z - self.paper_height(self.x, self.y) - self._pen.down
        return above if self._pen.up > self._pen.down else -above

    def _follow_z(self, before: Vector, was: float) -> None:
        clearance = self._clearance()
        self.deepest = max(self.deepest, -clearance)
        if (clearance < TOUCH) != self.touching:
            share = (was - TOUCH) / (was - clearance)
            x, y, time = (
                a + (b - a) * share for a, b in zip(before, (self.x, self.y, self._time), strict=True)
            )
            self.touching = not self.touching
            if self.touching != self._inking:
                self._inking = self.touching
                self.paper.touch(x, y, time, self.touching)

    def _ink(self, inking: bool, now: float) -> None:
        if inking != self._inking:
            self._inking = inking
            self.paper.touch(self.x, self.y, now, inking)
