"""The dialogue with GRBL 1.1: character counting, status reports, the feed hold and the reset."""

import logging
import math
import re
from typing import ClassVar

from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode import grbl_reports
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.grbl_reports import Status
from robodraw.machine.drivers.gcode.parser import ERRORS, Vector
from robodraw.machine.drivers.gcode.writer import Command
from robodraw.machine.drivers.link import READ_SECONDS, Link
from robodraw.machine.profile import Profile

BUFFER_BYTES = 127  # GRBL 0.9 holds no more, and every relative holds that many
POLL_SECONDS = 0.2  # its makers ask for no more than five status reports a second
FASTEST_POLL_SECONDS = 0.05
STILL_SECONDS = 0.15  # in one place, to show rest where `Hold` has no sub-code
SILENT_SECONDS = 5.0
BRAKING_SECONDS = 30.0
HOMING_SECONDS = 180.0

logger = logging.getLogger(__name__)


class GrblDialogue(GcodeDriver):
    _alarms: ClassVar[dict[int, str]] = grbl_reports.ALARMS
    _optional: ClassVar[tuple[str, ...]] = ("$I",)  # how the questions begin that a build may lack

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

    def _machine_position(self) -> Vector:
        status = self._poll()
        return status.machine or grbl_reports.shifted(status.work, self._offset, 1)

    def _read_position(self) -> Vector:
        return self._poll().position(self._offset)

    def _has_room(self, line: Command) -> bool:
        return self._buffered + len(line.text) < BUFFER_BYTES

    def _send(self, line: Command) -> None:
        self._unanswered.append(line)
        self._buffered += len(line.text) + 1
        self._outgoing += line.text + "\n"

    def _expect_window(self, seconds: float) -> None:
        self._poll_seconds = min(max(seconds / 4, FASTEST_POLL_SECONDS), POLL_SECONDS)

    def _seek_proof(self) -> None:
        if self._idle:  # until then, the status reports bring it
            self._send(self._barrier)

    def _check_link(self, now: float) -> None:
        if self._silent_seconds > (HOMING_SECONDS if self._homing else SILENT_SECONDS):
            raise self._link.silence()
        if now - self._polled_at >= self._poll_seconds and not self._homing:  # which answers no poll
            self._outgoing, self._polled_at = self._outgoing + "?", now
        if self._outgoing:
            text, self._outgoing = self._outgoing, ""
            self._link.write(text)

    def _poll(self) -> Status:
        with self._guard():
            seen, self._polled_at = self._reports, -math.inf
            while self._reports == seen:
                self._listen()
            return self._status

    def _learn_offset(self) -> None:
        for _ in range(10):  # it comes in every tenth report
            if self._poll().offset or self._offset:
                return

    def _hear(self, reply: str) -> None:
        self._silent_seconds = 0.0
        if reply == "ok":
            self._answered()
        elif reply[0] == "<":
            self._take_status(reply)
        elif reply.startswith("error") and self._unanswered:
            self._buffered -= len(self._unanswered[0].text) + 1
            if not self._unanswered[0].text.startswith(self._optional):
                self._ledger.close()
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

    def _await_reset_request(self) -> None:
        """After a limit alarm the firmware ignores a reset until it has asked for one."""
        awaited = self.alarm and self._status.state != "Alarm"  # one that reports the alarm is listening
        self._link.gather(5.0 if awaited else 0.2, re.compile("Reset to continue|to unlock").search)

    def _brake(self) -> None:
        """Wait for rest. Only `Hold` shows it: an `Idle` may be a dwell, from before the hold arrived."""
        place, since, deadline = None, self.now(), self.now() + BRAKING_SECONDS
        while self.now() < deadline:
            try:
                status = self._poll()
                if status.state in ("Idle", "Run", "Jog"):
                    self._outgoing += "!"  # in case the first was lost
                elif status.braking is False or status.state not in ("Hold", "Door"):
                    return
                elif status.braking or status.machine != place:
                    place, since = status.machine, self.now()
                elif self.now() - since >= STILL_SECONDS:
                    return
                self.sleep(READ_SECONDS)
            except MachineFault as fault:  # lines behind a refused one are often refused too
                if self._link.broken or not fault.position_kept:
                    raise
        raise MachineFault("The machine does not obey a feed hold; switch it off.", position_kept=False)

    def _run_all_or_none(self, *lines: str) -> None:
        """Lines that fit the buffer, which a host that dies cannot leave half done.

        They wait behind a feed hold, and the last byte sent releases it. So none is still on the wire, where
        it could be lost, when one of them writes the EEPROM.
        """
        with self._guard():
            self._brake()
            for line in lines:
                self._send(Command(line))
            self._outgoing += "~"
            self._run()

    def _reset(self) -> None:
        self._ledger.void()
        self._link.write("\x18")
        self._link.gather(3.0, lambda reply: reply[:4].lower() == "grbl")
        self._link.drain(0.02)  # the answers of stored start-up lines
        self._unanswered.clear()
        self._buffered, self._offset, self._silent_seconds, self._was_reset = 0, None, 0.0, True
        self._learn_offset()
