"""GRBL 1.1: character counting, status reports, and a stop by feed hold."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import ClassVar

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode import grbl_reports
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.grbl_reports import Status
from robodraw.machine.drivers.gcode.identify import Contact
from robodraw.machine.drivers.gcode.parser import ERRORS, Vector
from robodraw.machine.drivers.gcode.writer import Command, Syntax
from robodraw.machine.drivers.link import Link
from robodraw.machine.profile import Profile

BUFFER_BYTES = 127  # GRBL 0.9 holds no more, and every relative holds that many
POLL_SECONDS = 0.2  # its makers ask for no more than five status reports a second
SILENT_SECONDS = 5.0
BRAKING_SECONDS = 30.0
HOMING_SECONDS = 180.0

logger = logging.getLogger(__name__)


class Grbl(GcodeDriver):
    syntax = Syntax(preamble=("G21", "G90", "G17", "G94"))
    _alarms: ClassVar[dict[int, str]] = grbl_reports.ALARMS
    _still_seconds: ClassVar[float] = 0.03  # between the two reports that show the machine at rest

    def __init__(self, link: Link, profile: Profile, contact: Contact) -> None:
        super().__init__(link, profile, contact)
        self._outgoing, self._buffered = "", 0
        self._status, self._reports = Status("Idle"), 0
        self._offset: Vector | None = None  # of work from machine coordinates, once the firmware has told it
        self._polled_at, self._poll_seconds = self.now(), POLL_SECONDS
        self._idle = self._homing = False
        self._stalled_reports = 0  # in a row that found it idle, yet owing an answer
        self._was_reset = contact.greeted
        self._settings: dict[int, float] = {}
        self._depth, self._tolerance = 1024, 0.05
        self._take_over(contact)

    @property
    def can_home(self) -> bool:
        return self.profile.motion.homing and self._settings.get(22, 1) % 2 == 1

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

    @contextmanager
    def holding(self) -> Iterator[None]:
        delay = self._settings.get(1, 255)
        if delay == 255:
            yield
            return
        self.wait()
        self._run("$1=255")  # alone, as bytes can be lost while the EEPROM is written
        try:
            # Only a move powers the motors again: out toward the middle of the bed, and back.
            here = np.array(self.position()[:2])
            inward = np.where(self._bed_corners().mean(axis=0) < here, -0.1, 0.1)
            self.move_to(*(here + inward))
            self.move_to(*here)
            yield
        except BaseException:
            with suppress(MachineFault):  # the first failure is the one to report
                self._run(f"$1={delay:g}")
            raise
        self._run(f"$1={delay:g}")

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
        self._run("$I")
        blocks = re.search(r"\[OPT:[^,]*,(\d+)", "".join(self._said))
        self._depth = int(blocks[1]) + 16 if blocks else self._depth  # and the stepper's own segments
        self._settings = grbl_reports.read_settings(self._run("$$"))
        if self._settings.get(32) == 1 and self.profile.pen.lift == "spindle":
            raise RobodrawError(
                "The firmware is in laser mode ($32=1), in which M3 may fire a laser and does not move a"
                " pen reliably; if this machine holds a pen, send it $32=0 from a serial terminal."
            )
        self.profile = grbl_reports.refined(self.profile, self._settings)
        self._tolerance += 1.5 / self.profile.motion.steps_per_mm
        for _ in range(10):  # the offset comes in every tenth report
            if self._poll().offset or self._offset:
                break
        self.origin, self.restarted = self._offset or self.origin, self._at_zero()
        if self._status.state == "Alarm":
            told = [line for line in contact.heard if line.startswith("ALARM")]
            unknown = "it has not been homed since it started, or it was stopped by a reset or a switch"
            self.alarm = grbl_reports.explain(told[-1], self._alarms) if told else unknown
        else:
            self._prepare()

    def _home(self) -> None:
        pen = self.profile.pen
        # Homing would drag a pen that a reset leaves down. With soft limits on, Z cannot move unhomed.
        if not self.alarm or not (pen.raised_by_reset or (pen.lift == "z" and self._settings.get(20))):
            if self.alarm:
                self.unlock()
            self.pen_up()
        self._run_homing()
        low, high = np.sort(self._bed_corners(), axis=0)[[0, -1]]
        toward_low = int(self._settings.get(23, 0))  # a bit an axis
        x, y = self.profile.motion.home or [(low if toward_low >> a & 1 else high)[a] for a in (0, 1)]
        self._declare(x, y, None)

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

    def _put_back(self, origin: Vector, position: Vector | None = None) -> None:
        x, y, z = position or grbl_reports.shifted(self._machine_position(), origin, -1)
        self._declare(x, y, z if self.profile.pen.lift == "z" else None)

    def _machine_position(self) -> Vector:
        status = self._poll()
        return status.machine or grbl_reports.shifted(status.work, self._offset, 1)

    def _at_zero(self) -> bool:
        """The sign of a restart. A greeting is none: some boards give none, and a soft reset gives one."""
        return not any(self._machine_position()[:2])

    def _read_position(self) -> Vector:
        return self._poll().position(self._offset)

    def _has_room(self, line: Command) -> bool:
        return self._buffered + len(line.text) < BUFFER_BYTES

    def _send(self, line: Command) -> None:
        self._unanswered.append(line)
        self._buffered += len(line.text) + 1
        self._outgoing += line.text + "\n"

    def _expect_window(self, seconds: float) -> None:
        self._poll_seconds = min(max(seconds / 4, 0.05), POLL_SECONDS)

    def _only_a_barrier_confirms(self) -> bool:
        return self._idle

    def _check_link(self, now: float) -> None:
        if self._silent_seconds > (HOMING_SECONDS if self._homing else SILENT_SECONDS):
            raise self._silence()
        if now - self._polled_at >= self._poll_seconds and not self._homing:  # which answers no poll
            self._outgoing, self._polled_at = self._outgoing + "?", now
        if self._outgoing:
            text, self._outgoing = self._outgoing, ""
            self._link.write(text)

    def _poll(self) -> Status:
        with self._guard():
            seen, self._polled_at = self._reports, -np.inf
            while self._reports == seen:
                self._listen()
            return self._status

    def _hear(self, reply: str) -> None:
        self._silent_seconds = 0.0
        if reply == "ok":
            self._answered()
        elif reply[0] == "<":
            self._take_status(reply)
        elif reply.startswith("error") and self._unanswered:
            self._ledger.close()
            self._buffered -= len(self._unanswered[0].text) + 1
            if self._unanswered[0].text != "$I":  # which some relatives lack
                raise self._refusal(grbl_reports.explain(reply, ERRORS))
            self._unanswered.popleft()
        elif reply.startswith("ALARM"):
            raise self._alarmed(grbl_reports.explain(reply, self._alarms))
        elif reply[:4].lower() == "grbl":
            self._buffered, self._offset = 0, None
            raise self._restart()
        else:
            self._said.append(reply)

    def _answered(self) -> None:
        if self._unanswered:
            line = self._unanswered.popleft()
            self._buffered -= len(line.text) + 1
            self._idle, self._stalled_reports = False, 0
            # A reset makes the line that a hold was blocking answer `ok`.
            held = self._status.state in ("Hold", "Door") and line.done >= 0
            self._ledger.accept(line._replace(barrier=False) if held else line)

    def _take_status(self, reply: str) -> None:
        before = self._status.state
        status = self._status = grbl_reports.read_status(reply, inches=self._settings.get(13) == 1)
        self._reports += 1
        self._offset = status.offset or self._offset
        self._idle = status.state == "Idle"
        self._stalled_reports = self._stalled_reports + 1 if self._idle and self._unanswered else 0
        if self._stalled_reports * self._poll_seconds > SILENT_SECONDS + max(self.profile.pen_seconds):
            self._stalled_reports = 0
            raise MachineFault("A line or its answer was lost on the way; try another USB cable.")
        if status.state == "Alarm":
            if self._ledger.is_waiting and not self.alarm:
                raise self._alarmed("it gave no reason")
        elif self._ledger.is_waiting or self._unanswered:
            x, y, _ = status.position(self._offset)
            self._ledger.locate(x, y, self._tolerance, self._unanswered[0] if self._unanswered else None)
            if status.state in ("Hold", "Door") and status.state != before and not self._stopping:
                logger.warning("The machine is held by its own button or door; release it there to go on.")

    def _alarmed(self, reason: str) -> MachineFault:
        self._ledger.void()
        self.alarm = reason
        return MachineFault(
            f"The machine raised an alarm: {reason}; clear the cause, then home it or set its origin again.",
            position_kept=False,
        )

    def _stop(self, fault: MachineFault | None) -> bool:
        """Hold, wait for rest, then reset. That empties the queue and keeps the position."""
        origin, lost = self.origin, self._homing or (fault is not None and not fault.position_kept)
        self._outgoing, self._homing = "", False
        self._ledger.close()
        self._link.write("!")
        if self._link.broken:  # it may still hear us, though we cannot hear it
            self._link.gather(0.5)
            self._link.write("\x18")
            return False
        held_at = None
        if lost:
            self._ledger.void()
            self._await_reset_request()
        else:
            held_at = self._brake()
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
        if self.profile.pen.lift == "spindle":
            self._send(self._writer().pen(False)[0])  # at once, before an inverted servo reaches the paper
        self._prepare()
        self._put_back(origin, held_at)
        self.pen_up()
        return True

    def _await_reset_request(self) -> None:
        """After a limit alarm the firmware ignores a reset until it has asked for one."""
        awaited = self.alarm and self._status.state != "Alarm"  # one that reports the alarm is listening
        self._link.gather(5.0 if awaited else 0.2, re.compile("Reset to continue|to unlock").search)

    def _brake(self) -> Vector:
        """Wait for two reports from one place, since one could date from before the hold."""
        last, deadline = None, self.now() + BRAKING_SECONDS
        while self.now() < deadline:
            try:
                status = self._poll()
                here = status.position(self._offset)
                if here == last and status.state != "Run" and not status.braking:
                    return here
                last = here
                self.sleep(self._still_seconds)
            except MachineFault as fault:  # lines behind a refused one are often refused too
                if self._link.broken or not fault.position_kept:
                    raise
        raise MachineFault("The machine does not obey a feed hold; switch it off.", position_kept=False)

    def _reset(self) -> None:
        self._ledger.void()
        self._link.write("\x18")
        self._link.gather(3.0, lambda reply: reply[:4].lower() == "grbl")
        self._link.drain(0.02)  # the answers of stored start-up lines
        self._unanswered.clear()
        self._buffered, self._offset, self._silent_seconds, self._was_reset = 0, None, 0.0, True
        self._poll()
