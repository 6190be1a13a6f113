"""The uArm Swift Pro, firmware 4: numbered requests, each answered when it has been carried out."""

import re

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.drivers.gcode.writer import Command, Syntax
from robodraw.machine.drivers.link import Link
from robodraw.machine.profile import Profile

PATIENCE_SECONDS = 60.0  # it says nothing during a move

_ERRORS = {
    "E20": "the command is unknown",
    "E21": "a value is bad",
    "E22": "the point is out of reach",
    "E23": "its queue is full",
    "E24": "its motors have no power",
    "E25": "the command failed",
    "E26": "a joint encoder has failed",
    "E27": "its motors are off",
}
_POSITION = re.compile(r"X(-?[\d.]+) Y(-?[\d.]+) Z(-?[\d.]+)")


class UArm(GcodeDriver):
    """One line at a time: a refusal comes only when the arm is at rest, too late to hold back another."""

    syntax = Syntax(
        preamble=("G90",),
        travel="G1",  # its G0 moves in joint space
        travel_has_feed=True,
        needs_spaces=True,
        barrier="G90",
        dwell="G2004 P",
        dwell_units=1000,
        arcs=False,
        end=None,
    )
    _depth = 0
    _move_seconds = 1.0

    def __init__(self, link: Link, profile: Profile, contact: Contact) -> None:
        super().__init__(link, profile, contact)
        self._number = 1  # which went to making contact
        if "V3" not in "".join(self._run("P2400")):  # asking first spares the stored settings a write
            self._run("M2400 S3")  # the pen holder
        self._run("M17")
        self._prepare()

    @property
    def can_home(self) -> bool:
        return False

    def restore_origin(self, origin: Vector) -> bool:
        return True  # its joints have absolute encoders

    def _home(self) -> None:
        pass

    def _read_position(self) -> Vector:
        match = _POSITION.search("".join(self._run("P2220")))
        if not match:
            raise RobodrawError("The arm does not know its position; calibrate it with its maker's software.")
        return float(match[1]), float(match[2]), float(match[3])

    def _send(self, line: Command) -> None:
        self._number = max((self._number + 1) % 100, 2)
        self._unanswered.append(line)
        self._link.write(f"#{self._number} {line.text}\n")  # at most 45 of the 49 characters that it holds

    def _check_link(self, now: float) -> None:
        if not self._unanswered:
            self._silent_seconds = 0.0
        elif self._silent_seconds > PATIENCE_SECONDS:
            raise self._link.silence()

    def _hear(self, reply: str) -> None:
        tag, _, answer = reply.partition(" ")
        self._silent_seconds = 0.0
        if reply == "@1":
            self._restart()
            raise MachineFault("The arm's controller restarted; check its power supply and USB cable.")
        if reply == "@5 V0":
            self._ledger.void()
            self.alarm = "its motors have lost power"
            raise MachineFault("The arm's motors have lost power; check its supply.")
        if tag == f"${self._number}" and self._unanswered:
            if not answer.startswith("ok"):
                raise self._refusal(
                    f"{_ERRORS[answer]} ({answer})" if answer in _ERRORS else "it is not valid"
                )
            self._said.append(answer)
            self._answered()
