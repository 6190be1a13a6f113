"""Marlin 2: one numbered line at a time, sent again when it arrives damaged."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import xor

from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.base import GcodeDriver
from robodraw.machine.drivers.gcode.marlin_counts import POSITION, TOLERANCE, Point, StepCounts
from robodraw.machine.drivers.gcode.parser import Vector, clean, parse
from robodraw.machine.drivers.gcode.writer import Command, Syntax, number
from robodraw.machine.drivers.link import Link
from robodraw.machine.motion.timing import UNHELD_MOVE_SECONDS
from robodraw.machine.profile import Profile
from robodraw.machine.profile_tables import Belts

PROBE_SECONDS = 5.0  # of silence; a busy Marlin usually speaks every 2 s
PATIENCE_SECONDS = 40.0
HOMING_SECONDS = 180.0
RESENDS = 10
RELEASE_SECONDS = 120.0  # Marlin's default; it does not report its own
POLL_SECONDS = 0.02  # between questions about the counts, while lines are held back
STALLED_SECONDS = 0.5  # with the same counts, after which they will bring no more news

_PROBE = Command("M115")
_AT_REST = Command("M114")
_IN_MOTION = Command("G92 E0")  # which changes nothing for a pen, and waits for nothing
_OPTIONAL = {"G21", "G92.1", "G92 E0", "M211 S0", "M503"}  # which some builds lack
_REFUSED = re.compile(r"Error:|echo:Unknown command|echo:Home .*First|.*beyond limit|.*Send M1112")
_DAMAGED = re.compile(r"Error:.*Last Line")
_RESEND = re.compile(r"(?:Resend:|rs) *N?(\d+)")


def checksummed(text: str) -> str:
    return f"{text}*{reduce(xor, text.encode())}"


class Marlin(GcodeDriver):
    syntax = Syntax(travel_has_feed=True, needs_spaces=True, barrier="M400", dwell_units=1000, end=None)
    _depth = 64  # the largest planner that it can be built with
    _move_seconds = UNHELD_MOVE_SECONDS

    def __init__(self, link: Link, profile: Profile, contact: Contact) -> None:
        super().__init__(link, profile, contact)
        self._number = self._resends = 0  # the last line's number, and how often in a row one was damaged
        self._resend_from: int | None = None
        self._complaint: str | None = None  # why the `ok` to come is no success
        self._patience = PATIENCE_SECONDS
        self._counts, self._release_seconds = StepCounts(None), RELEASE_SECONDS
        self._seen: Point | None = None  # the last place in motion that the counts gave
        self._polled_at = self._moved_at = -math.inf
        self._rested = False  # the last line sent was a barrier
        self._stalled = False  # so the next proof is a barrier
        self._run("M110 N0")
        self._refine(self._run("M503"))
        self._prepare()
        self.restarted |= not any(self._read_position()[:2])

    @property
    def release_seconds(self) -> float:
        return self._release_seconds

    def restore_origin(self, origin: Vector) -> bool:
        """G92 lasts until a restart. With switches, homing is surer: idle motors are released."""
        return not (self.restarted or self.can_home)

    @contextmanager
    def holding(self) -> Iterator[None]:
        self._run("M84 S0", "M17")  # left in force: released motors would drop a hanging plotter's pen
        self._release_seconds = math.inf
        yield

    def _refine(self, report: list[str]) -> None:
        found = (re.search(r"M(?:20[135]|665|92) [-A-Z\d. ]+$", line) for line in report)
        limits = {block.m[0]: block.words for block in (parse(clean(match[0])) for match in found if match)}
        speeds, rates = limits.get(203, {}), limits.get(201, {})
        motion, pen, steps = self.profile.motion, self.profile.pen, limits.get(92, {})
        if steps.get("X") and steps.get("Y") and not self.profile.confirms_by_stopping:
            self._counts = StepCounts((steps["X"], steps["Y"]))
        self.profile = self.profile.changed(
            motion={
                "travel_feed": min([motion.travel_feed, *(speeds[a] * 60 for a in "XY" if speeds.get(a))]),
                "acceleration": min([motion.acceleration, *(rates[a] for a in "XY" if rates.get(a))]),
                "junction_deviation": limits.get(205, {}).get("J", motion.junction_deviation),
            },
            pen={
                "feed": min(pen.feed, speeds.get("Z", 0) * 60 or pen.feed),
                "acceleration": rates.get("Z") or pen.acceleration,
            },
        )
        if (
            self.profile.bed
            and self.profile.bed.belts
            and (frame := limits.get(665, {})).keys() >= set("LRTH")
        ):
            belts = Belts(left=frame["L"], right=frame["R"], top=frame["T"], length=frame["H"])
            self.profile = self.profile.changed(bed={"belts": belts})

    def _prepare(self) -> None:
        acceleration = number(self.profile.motion.acceleration)
        self._run("M110 N0", *self.syntax.preamble, f"M204 P{acceleration} T{acceleration}")
        # Marlin 1, as on a stock Ender-3, silently clamps even unhomed axes at where it stood on starting.
        unhomed_axis = self.profile.pen.lift == "z" or not self.can_home
        if unhomed_axis and not self.identity.version.startswith(("2.", "bugfix-2")):
            self._run("M211 S0")

    def _home(self) -> None:
        with suppress(MachineFault):  # some builds move no axis before homing, not even Z
            self.pen_up()
        self._run_slowly("G28 X Y")  # a bare G28 would also push the pen into the bed
        if self.profile.motion.home:
            self._declare(*self.profile.motion.home, None)

    def _run_slowly(self, *lines: str) -> None:
        self._patience = HOMING_SECONDS
        try:
            self._run(*lines)
        finally:
            self._patience = PATIENCE_SECONDS

    def _read_position(self) -> Vector:
        self._counts.forget_place()
        match = POSITION.search("\n".join(self._run(_AT_REST)))
        if not match:
            raise MachineFault("The machine does not report its position; check that the profile suits it.")
        return float(match[1]), float(match[2]), float(match[3] or 0)

    @property
    def _locates(self) -> bool:
        return self._counts.verified and self._seen is not None

    def _has_room(self, line: Command) -> bool:
        """A rest in the job is the chance to check the counts."""
        if self._rested and line.done >= 0 and not self._unanswered and self._counts.unverified:
            self._send(_AT_REST)
        return not self._unanswered

    def _seek_proof(self) -> None:
        if self._stalled or not self._counts.verified:
            self._stalled = False
            self._send(self._barrier)
        elif self.now() - self._polled_at >= POLL_SECONDS:
            self._polled_at, self._stalled = self.now(), True  # unless the answer brings news
            self._send(_IN_MOTION)

    def _take_counts(self, report: str) -> None:
        """Counts at the end of the queue prove nothing: some builds may always give those."""
        here, end = self._counts.position(report), POSITION.match(report)
        if here and end and math.dist(here, (float(end[1]), float(end[2]))) > TOLERANCE:
            self._moved_at = self._moved_at if here == self._seen else self.now()
            self._seen, self._stalled = here, self.now() - self._moved_at > STALLED_SECONDS
            self._ledger.locate(*here, TOLERANCE)

    def _send(self, line: Command) -> None:
        self._number = 0 if line.text.startswith("M110") else self._number + 1
        self._unanswered.append(line)
        self._rested = line.barrier
        self._link.write(checksummed(f"N{self._number} {line.text}") + "\n")

    def _check_link(self, now: float) -> None:
        if self._resend_from is not None:
            self._send_again(self._resend_from)
        elif not self._unanswered:
            self._silent_seconds = 0.0
        elif self._silent_seconds > self._patience:
            raise self._link.silence()
        elif self._silent_seconds > PROBE_SECONDS * len(self._unanswered) and len(self._unanswered) < 3:
            # A line or its `ok` may be lost. Marlin ignores a repeat, but a new line shows which it was.
            self._send(_PROBE)

    def _hear(self, reply: str) -> None:
        if reply != "wait":  # which says that it is idle, so an awaited `ok` will not come
            self._silent_seconds = 0.0
        if reply.startswith("ok"):
            self._answered()
        elif resend := _RESEND.match(reply):
            self._resend_from = int(resend[1])
        elif reply.startswith("FIRMWARE_NAME"):
            while _PROBE in self._unanswered and self._unanswered[0] is not _PROBE:
                self._answered()
        elif reply.endswith("start"):
            self._resend_from = self._complaint = None
            raise self._restart()
        elif "kill()" in reply or "halted" in reply or "stopped due to errors" in reply:
            self._ledger.void()
            self.alarm = "the firmware has halted"
            raise MachineFault("The firmware has halted; switch the machine off and on.", position_kept=False)
        elif _REFUSED.match(reply) and not _DAMAGED.match(reply):
            self._complaint = reply
        else:
            self._said.append(reply)
            if POSITION.match(reply) and self._unanswered and self._unanswered[0] is _AT_REST:
                self._counts.at_rest(reply)
            elif self._unanswered and self._unanswered[0] is _IN_MOTION:
                self._take_counts(reply)

    def _answered(self) -> None:
        complaint, self._complaint = self._complaint, None
        if self._resend_from is not None or not self._unanswered:
            return
        if not complaint or self._unanswered[0].text in _OPTIONAL:
            self._resends = 0
            super()._answered()
        elif (unknown := re.search(r'"(.*)"', complaint)) and unknown[1] not in self._unanswered[0].text:
            self._resend_from = self._number + 1 - len(self._unanswered)  # its N was damaged
        else:
            raise self._refusal(complaint.removeprefix("echo:").removeprefix("Error:"))

    def _send_again(self, first: int) -> None:
        """The pieces of a damaged line may each get an `ok`, so let those pass before starting over."""
        self._resends += 1
        if self._resends > RESENDS:
            self._link.broken = True
            raise MachineFault("Lines keep reaching the machine damaged; try another USB cable.")
        for reply in self._link.drain(0.1):
            self._hear(reply)
        count = self._number + 1 - first
        if not 0 < count <= len(self._unanswered):  # it lost count, or has yet to be given one
            count = len(self._unanswered)
        lines = [self._unanswered.pop() for _ in range(count)]
        self._number, self._resend_from, self._complaint = first - 1, None, None
        for line in reversed(lines):
            self._send(line)
