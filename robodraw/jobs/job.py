"""One connection to a machine, on which programs are drawn, journalled, paused and given their pens."""

import logging
import math
from contextlib import suppress
from types import TracebackType
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Drawing, Pen
from robodraw.core.errors import RobodrawError
from robodraw.core.units import format_duration
from robodraw.jobs import steps
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import ENTER, Declined, Operator
from robodraw.jobs.position import Locator, require_taught
from robodraw.jobs.steering import travel
from robodraw.machine.drivers import Port, connect
from robodraw.machine.motion.program import Program, check_reach
from robodraw.machine.motion.timing import step_seconds
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, taught_sheet
from robodraw.pipeline import summarise

log = logging.getLogger(__name__)


class Stopped(RobodrawError):
    """The job ended early, and its journal is kept."""


class Outcome(NamedTuple):
    """What was drawn on this connection."""

    strokes: int
    ink_mm: float
    seconds: float


class Supervisor:
    """Somebody who watches a job and may step in: the camera. This one sees nothing."""

    look_seconds = math.inf  # of drawing, after which `after_pen` is also called between two strokes

    def before_drawing(self, job: "Job") -> None:
        """The position is known and the pen is up."""

    def objection(self, job: "Job") -> str | None:
        """Asked several times a second, so it must not block. A reason stops the machine at once."""
        return None

    def after_objection(self, job: "Job", reason: str) -> None:
        """The machine is still, its pen up. Return to carry on from there; raise to end the job."""
        job.wait_for(reason)

    def after_pen(self, job: "Job", pen: Pen) -> None:
        """The machine is parked, before each pen change and after the last pen."""


class _Batch(NamedTuple):
    number: int
    program: Program
    clock: NDArray[np.float64]  # the time at which each step begins, then the end

    def seconds_at(self, progress: float) -> float:
        step = min(int(progress), len(self.program) - 1)
        return float(self.clock[step] + (progress - step) * (self.clock[step + 1] - self.clock[step]))


class Job:
    def __init__(
        self,
        port: Port,
        profile: Profile,
        operator: Operator,
        journal: Journal,
        supervisor: Supervisor | None = None,
        *,
        unlock: bool = False,
    ) -> None:
        self.operator, self.journal, self.supervisor = operator, journal, supervisor or Supervisor()
        self.machine = connect(port, profile)
        self.locator = Locator(self.machine, operator, journal, unlock=unlock)
        self.outcome = Outcome(0, 0.0, 0.0)
        self._placed = False
        self._batches: list[_Batch] = []  # each later one interrupts the one before

    @property
    def profile(self) -> Profile:
        return self.machine.profile

    @property
    def pen(self) -> Pen | None:
        return self.journal.record.pen

    @property
    def position(self) -> tuple[float, float]:
        """The machine X, Y of the confirmed progress."""
        batch = self._batches[-1]
        return steps.position_at(batch.program, self.journal.progress(batch.number))

    def drawn(self) -> Drawing:
        """What is known to be on the paper of the outermost program, in bed millimetres."""
        batch = self._batches[0]
        return batch.program.ink(self.profile, self.journal.progress(batch.number))

    def begin(self, program: Program | None = None, question: str = "Start?") -> None:
        """Show what is to come, ask, and settle the position of a new job."""
        if not self.operator.rehearsal:
            require_taught(self.profile)
        if program:
            self._announce(program)
        self.locator.start(question, program)
        self._get_ready(program)

    def confirm(self, program: Program) -> None:
        self._announce(program)
        if not self.operator.confirm("Start?"):
            raise Declined

    def draw(self, program: Program) -> None:
        """Draw a program to its end. A supervisor may call this from `after_pen`."""
        self._check(program)
        if not self.journal.record.batches_made:
            self._take(steps.parts(program)[0].pen)  # it was named before the start
        self._stack(self.journal.add_batch(program), program)
        self._draw_last_batch()

    def carry_on(self) -> None:
        """Find the position again, and draw what the journal has left."""
        journal = self.journal
        for number in journal.record.batches:
            self._stack(number, journal.program(number))
            self._check(self._batches[-1].program)
        left = sum(b.clock[-1] - b.seconds_at(journal.progress(b.number)) for b in self._batches)
        pen = journal.record.pen_asked_for or self.pen
        with_pen = f", with the {pen.name} pen" if pen else ""
        source, done = journal.record.source, self._share_done()
        log.info(f"Resuming {source} at {done:.0%}{with_pen}: {format_duration(left)} to go.")
        last = self._batches[-1]
        self.locator.recover(last.program, journal.progress(last.number))
        if journal.record.pen_asked_for and self.operator.yes:
            self._take(journal.record.pen_asked_for)
        self._get_ready(last.program)
        while self._batches:
            self._draw_last_batch()

    def run(self, program: Program) -> None:
        """Run an outline or a test pattern, which is not worth a journal."""
        self._approach(program, 0)
        self.machine.stream(program)

    def park(self, at: tuple[float, float] | None = None) -> None:
        """Returns when the machine is really still."""
        self.machine.pen_up()
        travel(self.machine, at or self.profile.motion.rest)

    def wait_for(self, task: str) -> None:
        """Keep the motors powered until somebody has done this."""
        if self.operator.rehearsal:
            return
        if self.operator.present:
            question = f"{task} Press Enter to carry on, or q to park and finish later."
            with self.machine.holding():
                key = self.operator.choose(question, (ENTER, " ", "q"), fresh=True)
            if key != "q":
                return
            self.park()
        raise Stopped(task)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        drawing = self._placed and bool(self._batches)
        try:
            if isinstance(error, Exception | KeyboardInterrupt):
                with suppress(RobodrawError):  # the first failure is the one to report
                    self.locator.note_stop(error, drawing=drawing)
            if isinstance(error, RobodrawError | KeyboardInterrupt) and drawing:
                saved = (
                    f"{self._share_done():.0%} is done; leave the sheet in place and run `robodraw resume`."
                )
                lines = str(error) or "Interrupted.", saved, self.locator.advice()
                raise Stopped("\n".join(filter(None, lines))) from error
        finally:
            self.journal.close()

    def _check(self, program: Program) -> None:
        if self.profile.pen.taught and not program.surface and not self.operator.rehearsal:
            raise RobodrawError("The paper's height is not known; teach it with `robodraw calibrate paper`.")
        if self.profile.reach != self.journal.profile.reach:  # the firmware's soft limits narrowed it
            check_reach(program, self.profile)

    def _announce(self, program: Program) -> None:
        self._check(program)
        if self.operator.rehearsal:
            return
        log.info(
            "%s.",
            summarise(
                program.ink(self.profile), program, self.profile, Sheet(size=(1, 1), corner=(0, 0)), "vector"
            ),
        )
        pens = [part.pen for part in steps.parts(program)]
        if pens != [Pen()]:
            log.info("It starts with the %s pen.", pens[0].name)
        if len(pens) > 1 and not self.operator.present:
            log.info("With nobody at a terminal it will stop at each pen change, for `robodraw resume`.")

    def _get_ready(self, program: Program | None) -> None:
        self._placed = True
        if source := program or self.journal.record.sheet or taught_sheet(self.profile):
            self.machine.surface = source.surface
        self.machine.pen_up()
        self.supervisor.before_drawing(self)

    def _take(self, pen: Pen) -> None:
        self.journal.update(pen=pen, pen_asked_for=None)
        for other in self.locator.neighbours:
            if other.record.pen != pen:
                other.update(pen=None, pen_asked_for=None)

    def _change_pen(self, pen: Pen) -> None:
        self.park()
        # `resume --yes` takes a pen that was asked for to be in, so the request must reach somebody.
        self.journal.update(pen=None, pen_asked_for=pen if self.operator.listening else None)
        self.wait_for(f"Put in the {pen.name} pen.")
        self._take(pen)

    def _stack(self, number: int, program: Program) -> None:
        clock = np.concatenate([[0], np.cumsum(step_seconds(program, self.profile))])
        self._batches.append(_Batch(number, program, clock))

    def _draw_last_batch(self) -> None:
        batch, outermost = self._batches[-1], len(self._batches) == 1
        between_looks = self.supervisor.look_seconds if outermost else math.inf
        for whole in steps.parts(batch.program):
            for part in steps.split_by_time(whole, batch.program, batch.clock, between_looks):
                if self.journal.progress(batch.number) < part.end:
                    if self.pen != part.pen:
                        self._change_pen(part.pen)
                    while reason := self._stream(batch, part):
                        self._attend_to(reason)
                if outermost and self.pen == part.pen and self.journal.progress(batch.number) == part.end:
                    self.park()
                    self.supervisor.after_pen(self, part.pen)
        self.journal.finish_batch(batch.number)
        self._batches.pop()

    def _stream(self, batch: _Batch, part: steps.PenRun) -> str | None:
        """Draw on to the end of a part, or return why not: a request, or an objection."""
        machine, journal, program = self.machine, self.journal, part.of(batch.program)
        start, began = max(journal.progress(batch.number) - part.first, 0.0), machine.now()
        reason: str | None = None

        def record(progress: float) -> None:
            journal.advance(batch.number, part.first + progress)
            self.operator.progress(batch.seconds_at(part.first + progress), float(batch.clock[-1]))

        def watch(progress: float) -> bool:
            nonlocal reason
            record(progress)
            reason = reason or self.operator.request() or self.supervisor.objection(self)
            return reason is not None

        self._approach(program, start)
        with self.operator.watching():
            earlier = machine.progress
            try:
                finished = machine.stream(program, watch, start)
            except (Exception, KeyboardInterrupt):
                if machine.progress != earlier:  # or it could be that of the program before
                    record(machine.progress)
                raise
            record(len(program) if finished else machine.progress)
        strokes, ink_mm = steps.count_ink(program, start, journal.progress(batch.number) - part.first)
        before, seconds = self.outcome, machine.now() - began
        self.outcome = Outcome(before.strokes + strokes, before.ink_mm + ink_mm, before.seconds + seconds)
        return None if finished else reason

    def _approach(self, program: Program, start: float) -> None:
        """The way to a program is none of its checked moves, and could cross the hole in an arm's reach."""
        if not self.profile.reach.convex:
            self.park(steps.position_at(program, start))

    def _attend_to(self, reason: str) -> None:
        if reason == "park":
            self.park()
            raise Stopped("Parked.")
        if reason == "pause":
            self.wait_for("Paused, with the pen up.")
        else:
            self.supervisor.after_objection(self, reason)

    def _share_done(self) -> float:
        batch = self._batches[0]
        return batch.seconds_at(self.journal.progress(batch.number)) / max(float(batch.clock[-1]), 1e-9)
