"""GRBL 1.1 as a driver: taking it over, homing, its origin, and stopping it."""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.driver import PROMPT_QUEUE_SECONDS
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode import grbl_reports
from robodraw.machine.drivers.gcode.grbl_dialogue import GrblDialogue
from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.drivers.gcode.writer import Command, Syntax, number
from robodraw.machine.drivers.link import Link
from robodraw.machine.profile import Profile

STAY_POWERED = 255  # the idle delay that means for ever
SAME_HEIGHT = 0.02  # mm; about a step
# Where travel cannot be held, the queue has at most so many pieces of it, each of this duration.
TRAVEL_PIECES, PIECE_SECONDS = 4, 0.08

logger = logging.getLogger(__name__)


class Grbl(GrblDialogue):
    syntax = Syntax(preamble=("G21", "G90", "G17", "G94"))
    _idle_setting = "$1"  # the delay after which idle motors are released

    def __init__(self, link: Link, profile: Profile, contact: Contact) -> None:
        super().__init__(link, profile, contact)
        self._z_limits = -math.inf, math.inf  # the soft limits, in machine coordinates
        # A reset is S0, which lowers an inverted servo. So while that is raised, a stop uses no reset.
        self._inverted = profile.pen.lift == "spindle" and not profile.pen.raised_by_reset
        self._must_not_reset = False
        self._idle_ms: float = STAY_POWERED
        self._take_over(contact)

    @property
    def can_home(self) -> bool:
        return self._settings.get(22, self.profile.motion.homing) % 2 == 1

    @property
    def release_seconds(self) -> float:
        return math.inf if self._idle_ms == STAY_POWERED else self._idle_ms / 1000

    def stop_promptly(self) -> bool:
        if slowed := super().stop_promptly():  # G0 takes no feed
            self.syntax = replace(self.syntax, travel="G1", travel_has_feed=True)
        return slowed

    def unlock(self) -> None:
        self._run("$X")
        self.alarm = None
        self._prepare()

    def position(self) -> Vector:
        return self._read_position() if self.alarm else super().position()

    def restore_origin(self, origin: Vector) -> bool:
        # Only a reset explains an offset that is gone; otherwise someone has been at the machine.
        meddled = self._offset and not self._was_reset and not np.allclose(self._offset, origin, atol=0.02)
        if self.alarm or self.restarted or meddled:
            return False
        self._put_back(origin)
        return True

    def move_to(self, x: float | None = None, y: float | None = None, z: float | None = None) -> None:
        """Z stops at its soft limit, as one key too many must not raise an alarm."""
        low, high = (limit - self.origin[2] for limit in self._z_limits)
        super().move_to(x, y, None if z is None else min(max(z, low), high))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """The idle delay is read only as a move ends, so it is put back after one, before the pause."""
        if self._idle_ms != STAY_POWERED:
            here = np.array(self.position()[:2])
            inward = np.where(self._bed_corners().mean(axis=0) < here, -0.1, 0.1)
            writer = self._writer()
            out_and_back = [writer.travel(x=x, y=y) for x, y in (here + inward, here)]
            keep, put_back = (f"{self._idle_setting}={ms:g}" for ms in (STAY_POWERED, self._idle_ms))
            try:
                self._run_all_or_none(keep, *out_and_back, self.syntax.barrier, put_back)
            except BaseException:
                with suppress(MachineFault):  # the first failure is the one to report
                    self._run(put_back)
                raise
        yield
        self.wait()  # to hear of a restart meanwhile

    def _take_over(self, contact: Contact) -> None:
        """Begin with a machine that an earlier job may have left running or held."""
        if self._poll().state in ("Run", "Jog", "Home"):
            logger.info("The machine is still moving; waiting for it to stop.")
        while self._poll().state in ("Run", "Jog", "Home") or self._status.braking:
            self.sleep(0.2)
        if self._status.state == "Door":
            raise RobodrawError("The machine's safety door is open; close it and run again.")
        if self._status.state not in ("Idle", "Alarm"):
            self._reset()  # a held queue must never run
        build = self._run("$I")
        blocks = re.search(r"\[OPT:[^,]*,(\d+)", "".join(build))
        self._depth = int(blocks[1]) + 16 if blocks else self._depth  # and the stepper's own segments
        self._settings = grbl_reports.read_settings(self._run("$$"))
        if self._settings.get(32) == 1 and self.profile.pen.lift == "spindle":
            raise RobodrawError(
                "The firmware is in laser mode ($32=1), in which M3 may fire a laser and does not move a"
                " pen reliably; if this machine holds a pen, send it $32=0 from a serial terminal."
            )
        self.profile = grbl_reports.refined(self.profile, self._settings)
        self._tolerance += 1.5 / self.profile.motion.steps_per_mm
        self._idle_ms = self._settings.get(1, STAY_POWERED)
        self._z_limits = grbl_reports.z_limits(self._settings, "".join(build))
        self._learn_offset()
        self.origin, self.restarted = self._offset or self.origin, self._at_zero()
        if self._status.state == "Alarm":
            told = [line for line in contact.heard if line.startswith("ALARM")]
            unknown = "it has not been homed since it started, or it was stopped by a reset or a switch"
            self.alarm = grbl_reports.explain(told[-1], self._alarms) if told else unknown
        else:
            self._prepare()

    def _home(self) -> None:
        pen, motion = self.profile.pen, self.profile.motion
        if pen.lift == "z" and not motion.homes_z and not pen.driven:
            self._check_lift(pen.up)
        # Homing would drag a pen that is down. A Z that may not rise beforehand is raised by homing itself.
        may_rise = pen.lift != "z" or self._within_z_limits(pen.up)
        if may_rise and not (self.alarm and pen.raised_by_reset):
            if self.alarm:
                self.unlock()
            self.pen_up()
        self._run_homing()
        low, high = np.sort(self._bed_corners(), axis=0)[[0, -1]]
        toward_low = int(self._settings.get(23, 0))  # a bit an axis
        x, y = motion.home or [(low if toward_low >> a & 1 else high)[a] for a in (0, 1)]
        self._declare(x, y, pen.up if self._up_is_past_the_switch() else None)

    def _up_is_past_the_switch(self) -> bool:
        """Homing has taken Z to its top, which is then the only height that `pen.up` can mean."""
        pen, top = self.profile.pen, self._machine_position()[2]
        at_pull_off = abs(top + self._settings.get(27, math.inf)) < SAME_HEIGHT
        homed = self.profile.motion.homes_z and at_pull_off and pen.lift == "z" and pen.up > pen.down
        return homed and not pen.driven and pen.up + self.origin[2] > top + SAME_HEIGHT

    def _within_z_limits(self, z: float) -> bool:
        return self._z_limits[0] <= round(z + self.origin[2], 3) <= self._z_limits[1]

    def _check_lift(self, z: float) -> None:
        if not self._within_z_limits(z):
            pen = self.profile.pen
            offset = f"send it G10 L2 P1 Z{number(-max(pen.up, pen.down) - 1)} from a serial terminal"
            remedy = "set the pen lower in its holder" if pen.driven else offset
            raise RobodrawError(
                f"Lifting the pen to Z{number(z)} would trip the firmware's soft limits;"
                f" {remedy}, or turn them off with $20=0."
            )

    def _run_homing(self) -> None:
        self._homing, self.alarm = True, None
        self._run("$H")
        self._homing = False
        self._prepare()

    def _bed_corners(self) -> np.ndarray:
        return transform(self.profile.reach.outline()[:-1], self.profile.axes.from_bed)

    def _declare(self, x: float, y: float, z: float | None) -> None:
        super()._declare(x, y, z)
        status = self._poll()
        if status.machine and not status.offset:
            mx, my, mz = status.machine
            self._offset = mx - x, my - y, (self._offset or self.origin)[2] if z is None else mz - z
        self.origin = self._offset or self.origin

    def _put_back(self, origin: Vector) -> None:
        x, y, z = grbl_reports.shifted(self._machine_position(), origin, -1)
        self._declare(x, y, z if self.profile.pen.lift == "z" else None)
        self.origin = origin  # or the rounding of each report would add up

    def _at_zero(self) -> bool:
        """The sign of a restart. A greeting is none: some boards give none, and a soft reset gives one."""
        return not any(self._machine_position()[:2])

    def _longest_travel(self, longest_line: float) -> float:
        if not self._inverted:
            return super()._longest_travel(longest_line)
        costs = self.profile.costs()
        braking = costs.travel_speed**2 / (2 * costs.acceleration)
        seconds = PROMPT_QUEUE_SECONDS / TRAVEL_PIECES if self._prompt else PIECE_SECONDS
        return max(costs.travel_speed * seconds, braking / 2)

    def _expect_window(self, seconds: float) -> None:
        super()._expect_window(PIECE_SECONDS if self._inverted else seconds)

    def _has_room(self, line: Command) -> bool:
        if self._inverted and self._unanswered and any(map(_moves_servo, (line, self._unanswered[-1]))):
            return False  # the queue never holds both travel and ink
        if self._must_not_reset and line.done >= 0 and not (self._idle and not self._unanswered):
            return self._ledger.moves_waiting + len(self._unanswered) < TRAVEL_PIECES
        return super()._has_room(line)

    def _answered(self) -> None:
        if self._inverted and self._unanswered and _moves_servo(self._unanswered[0]):
            self._must_not_reset = self._unanswered[0].text == self._writer().pen(False)[0].text
        super()._answered()

    def _run_out(self) -> bool:
        """Let the little travel that is queued end. Returns whether that worked, and the pen is up."""
        try:
            self._run("", self.syntax.barrier)  # a blank line clears an error that sticks in grblHAL
            self.pen_up()
        except MachineFault as fault:
            if self._link.broken or not fault.position_kept:
                raise
            return False
        return True

    def _stop(self, fault: MachineFault | None) -> bool:
        """Hold, wait for rest, then reset. That empties the queue and keeps the position."""
        origin, lost = self.origin, self._homing or (fault is not None and not fault.position_kept)
        if fault:
            self._ledger.close()
        elif self.alarm and not lost:
            return False  # it was locked all along, so nothing is moving
        if self._must_not_reset and not (lost or self.alarm or self._link.broken) and self._run_out():
            return True
        self._outgoing, self._homing, self._must_not_reset = "", False, False
        self._link.write("!")
        if self._link.broken:  # it may still hear us, though we cannot hear it
            self._link.gather(0.5)
            self._link.write("\x18")
            return False
        if lost:
            self._ledger.void()
            self._await_reset_request()
        else:
            self._brake()
        self._reset()
        if self._status.state == "Alarm":
            self.alarm = self.alarm or "it was reset while it moved"
            if not lost:
                raise self._alarmed(self.alarm)
            return self.profile.pen.raised_by_reset
        if lost and (self.alarm or self._at_zero()):
            self.alarm = None
            return self._lift_after_restart()
        if fault:
            fault.position_kept = True  # even if it greeted: that was a soft reset, not a restart
        if self._inverted:
            self._send(self._writer().pen(False)[0])  # at once, before it can blot
        self._prepare()
        self._put_back(origin)
        self.pen_up()
        return True


def _moves_servo(line: Command) -> bool:
    return line.text.startswith(("M3", "M5"))
