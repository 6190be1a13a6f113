"""One connection to a machine, on which programs are drawn, journalled, paused and given their pens."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Drawing, Pen, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.units import format_duration
from robodraw.jobs import steps
from robodraw.jobs.events import DrawingBegan, DrawingEnded, Progress, SheetChanged
from robodraw.jobs.job_record import QueuedSheet
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import Declined, Request, Stopped, Unanswered
from robodraw.jobs.position import PenLocator
from robodraw.jobs.questions import ChangePen, NewSheet, Paused, Purpose, TouchPaper, Wait
from robodraw.jobs.rig import Rig
from robodraw.jobs.steering import Steering, route_to
from robodraw.jobs.supervisors import Supervisor
from robodraw.machine.drivers import Driver, LinkLost, MachineFault, connect
from robodraw.machine.motion.program import Program, check_reach
from robodraw.machine.motion.timing import step_seconds
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import scrap_sheet, taught_sheet

Interruption = Callable[[], None]  # what deals with it, once the machine is still


class Outcome(NamedTuple):
    """What was drawn on this connection."""

    strokes: int = 0
    ink_mm: float = 0.0
    seconds: float = 0.0


class TimedProgram(NamedTuple):
    """A program, with its number in the journal if it has one."""

    program: Program
    clock: NDArray[np.float64]  # the time at which each step begins, then the end
    number: int | None

    @classmethod
    def of(cls, program: Program, profile: Profile, number: int | None = None) -> "TimedProgram":
        return cls(program, np.concatenate([[0], np.cumsum(step_seconds(program, profile))]), number)

    @property
    def seconds(self) -> float:
        return float(self.clock[-1])

    def seconds_at(self, progress: float) -> float:
        step = min(int(progress), len(self.program) - 1)
        return float(self.clock[step] + (progress - step) * (self.clock[step + 1] - self.clock[step]))


@contextmanager
def connected(
    rig: Rig, journal: Journal | None = None, supervisors: Sequence[Supervisor] = ()
) -> Iterator["Job"]:
    """Open the rig's port. However the block ends, what is known of the pen and the ink is on record."""
    journal = journal or Journal.new(rig, "")
    try:
        with rig.hardware.open_port(rig.port, rig.profile.link) as port:
            job = Job(connect(port, rig.profile), rig, journal, supervisors)
            try:
                yield job
            except (Exception, KeyboardInterrupt) as error:
                with suppress(RobodrawError, OSError):  # the first failure is the one to report
                    job.locator.close(error)
                if isinstance(error, RobodrawError | KeyboardInterrupt) and job.is_under_way:
                    raise Stopped(job.parting_words(error)) from error
                raise
            job.locator.close(None)
    finally:
        journal.close()


class Job:
    def __init__(
        self, machine: Driver, rig: Rig, journal: Journal, supervisors: Sequence[Supervisor]
    ) -> None:
        self.machine, self.rig, self.journal, self.supervisors = machine, rig, journal, supervisors
        self.operator = rig.operator
        self.locator = PenLocator(machine, rig, journal.record.port)
        self.outcome = Outcome()
        self.stack: list[TimedProgram] = []  # each later one is a repair that interrupts the one before
        self._placed = False
        self._seconds_behind = 0.0  # of the sheets that this connection has finished

    @property
    def profile(self) -> Profile:
        return self.machine.profile

    @property
    def pen(self) -> Pen | None:
        return self.locator.record.pen

    @property
    def fingerprint(self) -> str:
        """What the firmware says of itself, which another machine is unlikely to share."""
        return f"{self.machine.firmware} at {self.profile.motion.steps_per_mm:g} steps/mm"

    @property
    def is_under_way(self) -> bool:
        return self._placed and self.journal.record.is_unfinished

    def progress(self, timed: TimedProgram) -> float:
        return 0.0 if timed.number is None else self.journal.progress(timed.number)

    def drawn(self) -> Drawing:
        """What is known to be on the paper of this sheet's plan, in bed millimetres."""
        return self.stack[0].program.ink(self.profile, self.progress(self.stack[0]))

    def check(self, program: Program) -> None:
        if self.profile.pen.taught and not program.surface:
            raise RobodrawError("The paper's height is not known; teach it with `robodraw calibrate paper`.")
        check_reach(program, self.profile)  # the firmware's soft limits may have narrowed it

    def begin(self, purpose: Purpose, program: Program | None = None) -> None:
        """Ask, and settle the position of a new job."""
        if program:
            self.check(program)
        self.locator.start(purpose)
        self.get_ready(program, 0, height_known=False)

    def get_ready(self, program: Program | None, progress: float, *, height_known: bool) -> None:
        """Once the locator has done its part."""
        if self.locator.loses_height and not height_known:
            self._touch_paper(program, progress)
        self._placed = True
        if source := program or self.journal.record.sheet or taught_sheet(self.profile):
            self.machine.surface = source.surface
        self.machine.pen_up()
        for supervisor in self.supervisors:
            supervisor.before_drawing(self)

    def draw(self, program: Program, later: Sequence[tuple[Program, QueuedSheet]] = ()) -> None:
        """Draw a program to its end, and queue `later` sheets. Repair calls this from `after_pen`."""
        self.check(program)
        if not self.journal.record.programs_made:
            self.take_pen(steps.pen_runs(program)[0].pen)  # it was named before the start
            self.journal.update(firmware=self.fingerprint)
            self.journal.mark_latest()
        self.stack.append(TimedProgram.of(program, self.profile, self.journal.add_program(program, later)))
        self.finish_program()

    def finish_program(self) -> None:
        """Draw what is left of the one on top of the stack."""
        timed, is_plan = self.stack[-1], len(self.stack) == 1
        assert timed.number is not None
        between_looks = min((s.look_seconds for s in self.supervisors if is_plan), default=math.inf)
        for whole in steps.pen_runs(timed.program):
            for run in steps.split_by_time(whole, timed.program, timed.clock, between_looks):
                if self.progress(timed) < run.end:
                    if self.pen != run.pen:
                        self._change_pen(run.pen)
                    self._stream(timed, run)
                if is_plan and self.pen == run.pen and self.progress(timed) == run.end:
                    self.park()
                    for supervisor in self.supervisors:
                        supervisor.after_pen(self, run.pen)
        self.journal.finish_program(timed.number)
        self._seconds_behind += self.stack.pop().seconds * is_plan

    def finish_batch(self, *, laid: bool = False, height_known: bool = True) -> None:
        """Draw each queued sheet, once it is in place. The first may be `laid` already."""
        self._placed = True
        while queue := self.journal.record.queue:
            if (height_known or not self.locator.loses_height) and (sheet := self.journal.record.sheet):
                self.machine.surface = sheet.surface
            self.park()
            if not laid:
                self._await_sheet(queue[0])
            number, laid = self.journal.take_next_sheet(), False
            self.operator.tell(SheetChanged(queue[0].sheet))
            self.stack.append(TimedProgram.of(self.journal.program(number), self.profile, number))
            self.get_ready(self.stack[-1].program, 0, height_known=height_known)
            height_known = True
            self.finish_program()

    def run(self, program: Program) -> None:
        """Run an outline or a test pattern, which is not worth a journal."""
        self._stream(TimedProgram.of(program, self.profile), steps.PenRun(0, len(program), self.pen or Pen()))

    def park(self, at: tuple[float, float] | None = None) -> None:
        """Returns when the machine is really still."""
        machine, watchers = self.machine, [s for s in self.supervisors if s.watches_travel]
        machine.pen_up()
        while len(route := route_to(machine, at or self.profile.motion.rest)) > 1:
            if not watchers:
                for x, y in route[1:].tolist():
                    machine.move_to(x, y)
                return
            if not (interruption := self._drive(steps.trip(route, machine.surface), 0, watchers)):
                return
            interruption()

    def wait_for(self, task: Wait) -> None:
        """Keep the motors powered until somebody has done this."""
        if not self.operator.can_answer(task):
            raise Unanswered(task)
        with self.machine.holding():
            while True:
                with self.locator.at_rest():
                    answer = self.operator.ask(task)
                knows_paper = self.machine.surface is not None or not self.profile.pen.taught
                self.machine.pen_down() if answer == "lower" and knows_paper else self.machine.pen_up()
                if answer in ("done", "park"):
                    break
        if answer == "park":
            self.park()
            raise Unanswered(task)

    def take_pen(self, pen: Pen) -> None:
        self.locator.note(pen=pen, pen_asked_for=None)

    def seconds_left(self) -> float:
        under_way = sum(timed.seconds - timed.seconds_at(self.progress(timed)) for timed in self.stack)
        return under_way + sum(queued.seconds for queued in self.journal.record.queue)

    def share_done(self) -> float:
        """Of all the job's sheets."""
        record, share = self.journal.record, 1.0
        for plan in self.stack[:1]:
            share = plan.seconds_at(self.progress(plan)) / max(plan.seconds, 1e-9)
        return (record.sheet_number - 1 + share) / record.sheet_count

    def parting_words(self, error: BaseException) -> str:
        lines = [str(error) or "Interrupted."]
        if isinstance(error, MachineFault) and not error.pen_lifted:
            lines.append("The pen may still be on the paper; lift or cap it, without moving the carriage.")
        waits = isinstance(error, Unanswered) and isinstance(error.question, Wait)
        if waits and math.isfinite(held := self.machine.release_seconds):
            when = f"in {format_duration(held)}" if held >= 1 else "now"
            lines.append(f"The motors are released {when}, so take care not to push the carriage.")
        on_sheet = bool(self.journal.record.programs)
        then = "leave the sheet in place and run" if on_sheet else "lay the next sheet and run"
        lines += f"{self.share_done():.0%} is done; {then} `robodraw resume`.", self.locator.advice()
        return "\n".join(filter(None, lines))

    def _touch_paper(self, program: Program | None, progress: float) -> None:
        """Give Z its meaning again. The touch leaves a dot, so it is made where this pen's ink begins."""
        machine, sheet = self.machine, self.journal.record.sheet or scrap_sheet(self.profile)
        x, y = transform(np.ones((1, 2)), sheet.to_machine(self.profile))[0].tolist()
        machine.pen_up()
        machine.move_to(*(steps.first_ink(program, progress) if program else (x, y)))
        if Steering(machine, self.operator, bounded=True).until(TouchPaper()) == "no":
            raise Declined
        x, y, _ = machine.position()
        touching = self.profile.pen.down if self.profile.pen.touch_off else 0.0
        machine.set_position(x, y, float(np.dot(sheet.surface or (0, 0, 0), (x, y, 1))) + touching)
        self.locator.note(origin=machine.origin)

    def _change_pen(self, pen: Pen) -> None:
        self.park()
        self.locator.note(pen=None, pen_asked_for=None)
        try:
            self.wait_for(ChangePen(pen=pen))
        except Unanswered:
            # `resume --yes` takes a pen that was asked for to be in, so the request must reach somebody.
            self.locator.note(pen_asked_for=pen if self.operator.listening else None)
            raise
        self.take_pen(pen)

    def _await_sheet(self, queued: QueuedSheet) -> None:
        record = self.journal.record
        if any(supervisor.await_sheet(self) for supervisor in self.supervisors):
            return
        number, count = record.sheet_number + 1, record.sheet_count
        try:
            self.wait_for(NewSheet(number=number, count=count, paper=str(queued.sheet), name=queued.name))
        except Unanswered:
            self.journal.update(sheet_asked_for=self.operator.listening)
            raise

    def _stream(self, timed: TimedProgram, run: steps.PenRun) -> None:
        """Draw on to the end of a run, through any pauses."""
        program, done = run.of(timed.program), max(self.progress(timed) - run.first, 0.0)
        is_repair = timed.number is not None and len(self.stack) > 1
        behind, ahead = self._seconds_behind, sum(queued.seconds for queued in self.journal.record.queue)
        behind, ahead = (0.0, 0.0) if is_repair else (behind, ahead)

        def record(progress: float) -> None:
            nonlocal done
            done = max(done, progress)
            if timed.number is not None:
                self.journal.advance(timed.number, run.first + done, self.locator.record.sequence)
            seconds = behind + timed.seconds_at(run.first + done)
            self.operator.tell(Progress(run.first + done, seconds, behind + timed.seconds + ahead))

        while True:
            start = done
            if not self.profile.reach.convex:  # the way there is none of its checked moves
                self.park(steps.position_at(program, start))
            began = self.machine.now()
            self.operator.tell(DrawingBegan(timed.program, self.journal.record.sheet, run.pen, is_repair))
            try:
                interruption = self._drive(program, start, self.supervisors, record)
            finally:
                self.operator.tell(DrawingEnded())
            drawn = *steps.count_ink(program, start, done), self.machine.now() - began
            self.outcome = Outcome(*(total + more for total, more in zip(self.outcome, drawn, strict=True)))  # type: ignore[arg-type]
            if not interruption:
                return
            interruption()

    def _drive(
        self,
        program: Program,
        start: float,
        watchers: Sequence[Supervisor],
        record: Callable[[float], None] = lambda _: None,
    ) -> Interruption | None:
        """Stream to the end of a program, or return what stopped it."""
        machine, interruption = self.machine, self._interruption(watchers)
        if interruption:
            return interruption

        def watch(progress: float) -> bool:
            nonlocal interruption
            record(progress)
            interruption = interruption or self._interruption(watchers)
            return interruption is not None

        earlier = machine.progress
        try:
            finished = machine.stream(program, watch, start)
        except (Exception, KeyboardInterrupt) as error:
            if machine.progress != earlier:  # or it could be that of the program before
                record(machine.progress)
            if not isinstance(error, LinkLost):
                with suppress(RobodrawError):  # the first failure is the one to report
                    self.journal.note_rest()
            raise
        record(len(program) if finished else machine.progress)
        self.journal.note_rest()
        # With no interruption of ours, it was the machine's own pause button.
        return None if finished else interruption or partial(self._grant, "pause")

    def _interruption(self, watchers: Sequence[Supervisor]) -> Interruption | None:
        if request := self.operator.request():
            return partial(self._grant, request)
        for supervisor in watchers:
            if reason := supervisor.objection(self):
                return partial(supervisor.after_objection, self, reason)
        return None

    def _grant(self, request: Request) -> None:
        if request == "pause":
            self.wait_for(Paused())
            return
        if request == "park":
            self.park()
        raise Stopped("Parked." if request == "park" else "Stopped.")
