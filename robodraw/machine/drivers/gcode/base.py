"""The driver that all G-code dialects share."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.driver import Driver, Progress, Vector, Watch
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.gcode.dialogue import Dialogue
from robodraw.machine.drivers.gcode.ledger import Ledger
from robodraw.machine.drivers.gcode.refusals import must_be_answered
from robodraw.machine.drivers.gcode.short_queue import ShortQueue
from robodraw.machine.drivers.gcode.writer import Command, Writer, number
from robodraw.machine.drivers.link import Link
from robodraw.machine.motion.course import Course, course_of
from robodraw.machine.motion.program import Program, check_reach, straight_to
from robodraw.machine.motion.timing import unrecorded_window
from robodraw.machine.profile import Profile

WATCH_SECONDS = 0.075


class GcodeDriver(Dialogue, Driver):
    # The most moves that can be answered and still undrawn.
    _depth: int
    # A machine that cannot be held stops when its queue has run out, so its moves are cut to this duration.
    _move_seconds: ClassVar[float] = math.inf

    def __init__(self, link: Link, profile: Profile, contact: Contact) -> None:
        Dialogue.__init__(self, link)
        Driver.__init__(self, profile, link.now, greeted=contact.greeted)
        self.identity = contact.identity
        self._known_up = False
        self._has_moved = False  # until then, a fault is no reason to move a pen that was set with care
        self._course: Course | None = None  # along which the ledger counts
        self._homed_z = 0.0  # where homing left the pen

    @abstractmethod
    def _read_position(self) -> Vector: ...

    @abstractmethod
    def _home(self) -> None: ...

    @property
    def firmware(self) -> str:
        return str(self.identity)

    @property
    def progress(self) -> Progress:
        return self._course.progress(self._ledger.done) if self._course else self._ledger.done

    def home(self) -> None:
        self._has_moved = True
        with self._guard():
            self._home()
            self._known_up = False
            if self.profile.pen.driven and not self.profile.reach.absolute:
                self.knows_height, self._homed_z = False, self.position()[2]
            self.pen_up()

    def position(self) -> Vector:
        with self._guard():
            self.wait()
            return self._read_position()

    def set_position(self, x: float = 0.0, y: float = 0.0, z: float | None = None) -> None:
        if self.profile.reach.absolute:
            return
        if z is None and self.profile.pen.lift == "z" and self.profile.pen.touch_off:
            z, self._known_up = self.profile.pen.down, False
        self.wait()
        self._declare(x, y, z)
        self.knows_height |= z is not None

    def pen_up(self) -> None:
        pen, writer = self.profile.pen, self._writer()
        x = y = paper = 0.0
        if self._stopping and pen.driven and not self._has_moved:
            return
        self._has_moved = True
        with self._guard():
            if pen.lift == "z":
                x, y, z = self.position()
                if not self.knows_height:
                    if (z - self._homed_z) * (pen.up - pen.down) < 0:
                        self.move_to(z=self._homed_z)
                    return
                paper = writer.height(x, y)
                if pen.taught and self.surface is None:  # the paper could be right under the pen
                    paper = z - (pen.up if self._known_up else pen.down)
                if (z - paper - pen.up) * (pen.up - pen.down) > -1e-3:
                    return
                self._check_lift(paper + pen.up)
            self._run(*writer.pen(False, (x, y), paper), self.syntax.barrier)
            self._known_up = True

    def pen_down(self, z: float | None = None) -> None:
        self._known_up, self._has_moved = False, True
        self._run(*self._writer().pen(True, self.position()[:2], z), self.syntax.barrier)

    def move_to(self, x: float | None = None, y: float | None = None, z: float | None = None) -> None:
        axes = {name: value for name, value in zip("xyz", (x, y, z), strict=True) if value is not None}
        self._known_up &= z is None
        self._has_moved = True
        if self.profile.reach.absolute:
            axes = dict(zip("xyz", self.position(), strict=True)) | axes
        if axes:
            self._run(self._writer().travel(**axes), self.syntax.barrier)

    def wait(self) -> None:
        """Return when all motion has really ended."""
        self._run(self.syntax.barrier)

    def sleep(self, seconds: float) -> None:
        deadline = self.now() + seconds
        with self._guard():
            while self.now() < deadline:
                self._listen()

    def stream(self, program: Program, watch: Watch | None = None, start: Progress = 0.0) -> bool:
        self._course, self._ledger = None, Ledger(Command("", done=start), self._depth)
        self.button_pressed = False
        if not self.knows_height:
            raise RobodrawError("The paper's height is not known since homing; lower the pen to it first.")
        self.surface = program.surface or (0.0, 0.0, 0.0)
        watch = watch or (lambda _: False)
        window, end = unrecorded_window(program), len(program)
        with self._guard():
            self.pen_up()
            finished = start >= end or self._stream(program, start, window, watch)
            if not finished:
                self._halt(None)
        watch(self.progress)
        return finished

    def _stream(self, program: Program, start: float, window: float, watch: Watch) -> bool:
        x, y, _ = self.position()
        if start > 1 and not self.profile.reach.convex:  # the way back could cross an arm's inner hole
            check_reach(straight_to((x, y), program.xy[int(start)].tolist()), self.profile)
        course = self._course = course_of(program, self.profile, (x, y), start)
        ledger = self._ledger = Ledger(Command("", done=1.0, x=x, y=y), self._depth)
        speed = self.profile.costs().draw_speed
        self._expect_window(window / speed)
        self._known_up = False
        longest = min(window / 4 if self._depth else window * 0.99, speed * self._move_seconds)
        lines = self._lines(course.program, longest)
        if self._depth and self._move_seconds < math.inf:
            lines = self._resting_between_strokes(lines, window / 2)
        sent, line, waits = Command("", done=1.0, x=x, y=y), next(lines, None), False
        recorded_ink, report_at = 0.0, self.now()
        while line or self._unanswered or ledger.done < len(course.program):
            if self.now() >= report_at or (line and recorded_ink + window < line.ink <= ledger.ink + window):
                recorded_ink, report_at = ledger.ink, self.now() + (0 if self._prompt else WATCH_SECONDS)
                if watch(self.progress) or self.button_pressed:
                    return False
            while line and line.ink <= recorded_ink + window and self._has_room(line):
                if waits and any(other.done >= 0 for other in self._unanswered):  # polls do not count
                    break
                self._send(line)
                before, sent, line = sent, line, next(lines, None)
                waits = line is not None and must_be_answered(course.program, before, sent, line)
            if not self._unanswered and line is None:
                self._send(self._barrier)
            elif not self._unanswered and line and line.ink > ledger.ink + window:
                self._seek_proof()
            self._listen()
        self._known_up = True
        return True

    def _lines(self, program: Program, longest: float) -> Iterator[Command]:
        writer, motion, travel = self._writer(), self.profile.motion, self._longest_travel(longest)
        if self._prompt and program.feed is not None:
            program = replace(program, feed=np.minimum(program.feed, motion.travel_feed))
        if not self._prompt or self._move_seconds == math.inf:
            return writer.lines(program, longest, travel)
        queue = ShortQueue(program, self.profile, motion.lookahead + 1 if self._depth else 1)
        return queue.with_rests(writer.lines(program, longest, travel, queue.pieces), self._barrier)

    def _longest_travel(self, longest_line: float) -> float:
        """Travel is cut only for a machine that is not held in mid-move."""
        return longest_line * 2 if self._move_seconds < math.inf else math.inf

    def _check_lift(self, z: float) -> None:
        """Refuse a height that the firmware would not go to."""

    def _expect_window(self, seconds: float) -> None:
        """Progress must be confirmed several times in so many seconds, or the machine will wait for lines."""

    @property
    def _barrier(self) -> Command:
        return Command(self.syntax.barrier, barrier=True)

    @property
    def _locates(self) -> bool:
        """Whether the firmware tells where the pen is as it moves, so that ink is confirmed with no stop."""
        return False

    def _seek_proof(self) -> None:
        """No more may be sent until some of the lines that are answered have been confirmed."""
        self._send(self._barrier)

    def _resting_between_strokes(self, lines: Iterator[Command], every: float) -> Iterator[Command]:
        """Add barriers just after lifts, so that few are needed in a stroke, where a stop leaves a dot."""
        confirmed = ink = 0.0
        for line in lines:
            yield line
            if line.barrier:
                confirmed = line.ink
            elif line.ink == ink > confirmed + every and not self._locates:
                confirmed = ink
                yield self._barrier
            ink = line.ink

    def _stop(self, fault: MachineFault | None) -> bool:
        """With no way to hold the machine, let its short queue run out."""
        if self._link.broken or self.alarm:
            return False
        if fault and not fault.position_kept:
            return self._lift_after_restart()
        self.wait()
        self.pen_up()
        return True

    def _lift_after_restart(self) -> bool:
        """Z now counts from wherever the pen was, so lift it as if that were the paper."""
        self._link.drain(0.5)
        self._prepare()
        if self.profile.pen.driven and not self._has_moved:
            return True
        x, y, z = self._read_position()
        self._run(*self._writer().pen(False, (x, y), z - self.profile.pen.down), self.syntax.barrier)
        return True

    def _prepare(self) -> None:
        self._run(*self.syntax.preamble)

    def _declare(self, x: float, y: float, z: float | None) -> None:
        self._run(f"G92 X{number(x)} Y{number(y)}" + ("" if z is None else f" Z{number(z)}"))

    def _writer(self) -> Writer:
        uneven = self.surface if self.surface and any(self.surface) else None
        return Writer(self.profile, self.syntax, uneven, compact=True)
