"""The WLKATA Mirobot: GRBL 0.9 on six joints, which answers `ok` to a move that it drops."""

from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.grbl import Grbl
from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.drivers.gcode.writer import Command, Syntax
from robodraw.machine.motion.timing import UNHELD_MOVE_SECONDS

_DROPPED = {
    "Locked status": "the arm has not been homed",
    "GOAL OUT OF WORKSPACE": "the point is out of reach",
    "Soft limit triggered": "a joint would pass its limit",
}


class Mirobot(Grbl):
    """Its reset forgets the pose, so it is sent one short move at a time and stopped by sending no more."""

    # Without M20 the same words would be joint angles. Without A, B and C the pen's tilt would drift.
    syntax = Syntax(
        preamble=("G21",),
        travel="G1",
        travel_has_feed=True,
        move="M20 G90 {} A0 B0 C0",
        needs_spaces=True,
        arcs=False,
        end=None,
    )
    _move_seconds = UNHELD_MOVE_SECONDS

    @property
    def can_home(self) -> bool:
        return True

    def restore_origin(self, origin: Vector) -> bool:
        return False  # nothing that it reports shows whether it has been homed

    def _take_over(self, contact: Contact) -> None:
        """Its settings count in degrees, so they say nothing about the pen's speed."""
        self._dropped: str | None = None
        self._depth, self._tolerance = 64, -1.0  # between two points it does not move straight
        if self._poll().state == "Alarm":
            self.alarm = "it has not been homed since it started, or a switch was hit"

    def _home(self) -> None:
        self._run_homing()

    def _expect_window(self, seconds: float) -> None:
        self._poll_seconds = 1.0  # only for a sign of life: a report costs it as much time as a move

    def _has_room(self, line: Command) -> bool:
        return not self._unanswered

    def _seek_proof(self) -> None:
        self._send(self._barrier)

    def _hear(self, reply: str) -> None:
        self._dropped = next((reason for mark, reason in _DROPPED.items() if mark in reply), self._dropped)
        if reply.startswith("error") and self._unanswered:
            self._dropped = reply
        elif not (self._dropped and reply.endswith("ok")):  # which may be stuck to the complaint
            super()._hear(reply)
            return
        reason, self._dropped = self._dropped, None
        raise self._refusal(reason)

    def _stop(self, fault: MachineFault | None) -> bool:
        if self.alarm or self._homing:  # only a reset ends homing, or its silence after a limit alarm
            self._await_reset_request()
            self._homing = False
            self._link.write("%")
            return False
        return GcodeDriver._stop(self, fault)

    def _lift_after_restart(self) -> bool:
        return False  # its axes are locked until it is homed
