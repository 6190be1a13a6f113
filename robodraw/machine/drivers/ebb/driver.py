"""The driver of an EBB: it feeds timed moves, watches the counters, and brakes along the path to stop."""

import itertools
import math
from collections.abc import Callable, Iterable
from contextlib import suppress

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.driver import Driver, Progress, Vector, Watch
from robodraw.machine.drivers.ebb.board import Board
from robodraw.machine.drivers.ebb.homing import Homing
from robodraw.machine.drivers.ebb.ledger import StepLedger
from robodraw.machine.drivers.ebb.moves import Move, MoveWriter, to_mm
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.link import Link
from robodraw.machine.drivers.stopping import Stopping
from robodraw.machine.ebb_servo import ebb_servo
from robodraw.machine.motion.course import Course, course_of
from robodraw.machine.motion.program import Program, straight_to
from robodraw.machine.profile import Profile

WATCH_SECONDS = 0.04
QUERY_SECONDS = 0.012  # between queries; the counters, the button and the supply take turns
SLOWEST_ROUND_TRIP = 0.025  # seconds; over a slower link the machine would jerk to a halt after every move
IDLE_QUERY_SECONDS = 0.5


class Ebb(Stopping, Driver):
    def __init__(self, link: Link, profile: Profile, contact: Contact) -> None:
        Stopping.__init__(self, link)
        Driver.__init__(self, profile, link.now, greeted=False)
        self.identity = contact.identity
        board = self._board = Board(link, contact)
        board.settle()
        self._holding = board.kept_position()
        self.restarted = not self._holding
        if self.restarted:
            board.release_motors()  # so that the carriage can be pushed to the origin
        if not self._has_supply():
            board.release_motors()
            raise RobodrawError(
                "The machine's motors have no power; plug in its power supply"
                " (for a clone that cannot measure it, set link.check_supply = false)."
            )
        self._fit_to_link(min(board.round_trip() for _ in range(5)))
        board.prepare()
        self._ledger = StepLedger(board.steps(), 0.0)
        self._progress: Progress = 0.0
        self._course: Course | None = None  # while a job's moves are in the ledger

    @property
    def firmware(self) -> str:
        return str(self.identity)

    @property
    def progress(self) -> Progress:
        return self._course.progress(self._ledger.done) if self._course else self._progress

    @property
    def can_home(self) -> bool:
        return self.profile.motion.homing and self._board.version >= (3,)

    def home(self) -> None:
        if not self.can_home:
            raise RobodrawError(f"{self.profile.name} cannot be homed; put the pen at the origin by hand.")
        with self._guard():
            self.pen_up()
            try:
                home = Homing(self._board, self.profile, lambda: self._interrupted).find_home()
            except MachineFault as fault:
                fault.position_kept = False
                raise
            self._holding, self.origin = True, (*to_mm(home, self.profile.motion.steps_per_mm), 0.0)
            self.move_to(0.0, 0.0)

    def position(self) -> Vector:
        with self._guard():
            self._board.settle()
            x, y = to_mm(self._board.steps(), self.profile.motion.steps_per_mm)
        return x - self.origin[0], y - self.origin[1], 0.0

    def set_position(self, x: float = 0.0, y: float = 0.0, z: float | None = None) -> None:
        with self._guard():
            self._hold_motors()
            self._call_this(x, y)

    def restore_origin(self, origin: Vector) -> bool:
        if not self.restarted:
            self.origin = origin
        return not self.restarted

    def release(self) -> None:
        with self._guard():
            x, y, _ = self.position()
            self._board.release_motors()
            self._holding, self.restarted = False, True
            self._call_this(x, y)

    def pen_up(self) -> None:
        self._move_pen(down=False)

    def pen_down(self, z: float | None = None) -> None:
        self._move_pen(down=True)

    def move_to(self, x: float | None = None, y: float | None = None, z: float | None = None) -> None:
        with self._guard():
            self._hold_motors()
            here = self.position()[:2]
            way = straight_to(here, (here[0] if x is None else x, here[1] if y is None else y))
            self._begin(None)
            self._run(self._writer().moves(way, self._ledger.last.end))

    def sleep(self, seconds: float) -> None:
        deadline = self.now() + seconds
        with self._guard():
            while (left := deadline - self.now()) > 0 and not self._interrupted:
                self._link.gather(min(left, IDLE_QUERY_SECONDS))
                self._board.is_busy()
                self._confirm()

    def stream(self, program: Program, watch: Watch | None = None, start: Progress = 0.0) -> bool:
        self._course, self._progress, self.button_pressed = None, start, False
        watch = watch or (lambda _: False)

        def must_stop() -> bool:
            self.button_pressed = self._board.button
            return bool(watch(self.progress)) or self.button_pressed

        with self._guard():
            self._hold_motors()
            self.pen_up()
            finished = start >= len(program)
            if not finished:
                course = course_of(program, self.profile, self.position()[:2], start)
                self._begin(course)
                self._board.button = False  # a press from before now does not count
                finished = self._run(self._writer().moves(course.program, self._ledger.last.end), must_stop)
                if finished:
                    self._course, self._progress, self.button_pressed = None, len(program), False
                else:
                    self._halt(None)
        watch(self.progress)
        return finished

    def _run(self, moves: Iterable[Move], must_stop: Callable[[], bool] = lambda: False) -> bool:
        """Send moves, and wait for their end. Returns False at once, in motion, if `must_stop` says so."""
        board, ledger = self._board, self._ledger
        queries = itertools.cycle((lambda: ledger.locate(board.steps()), board.is_busy, self._confirm))
        watch_at = query_at = self.now()
        for move in moves:
            board.send(move.text)
            ledger.add(move)
            now = self.now()
            if self._interrupted and not self._stopping:
                raise KeyboardInterrupt
            # The move is waiting for room meanwhile, so this costs the queue nothing.
            if now >= watch_at or board.button:
                watch_at = now + WATCH_SECONDS
                if must_stop():
                    return False
            # A query could starve the queue behind the shortest moves, so it waits a little for a longer one.
            roomy = move.ms >= 2000 * self.profile.command_seconds
            if now >= query_at + (0 if roomy else QUERY_SECONDS):
                next(queries)()
                query_at = now + QUERY_SECONDS
        board.settle()
        ledger.at_rest(board.steps())
        self._confirm()
        return True

    def _stop(self, fault: MachineFault | None) -> bool:
        if self._link.broken:
            return False
        try:
            if fault is None:
                self._run(self._writer().braking(self._ledger.last))
            elif fault.position_kept:  # the queue has run out by itself
                self._board.settle()
                self._ledger.locate(self._board.steps())
                self._confirm()
        except MachineFault as second:
            if not self._link.broken:
                with suppress(MachineFault):  # the first failure is the one to report
                    second.pen_lifted = self._lift_after(second)
            raise
        return self._lift_after(fault)

    def _lift_after(self, fault: MachineFault | None) -> bool:
        if fault and not fault.position_kept:
            self._board.forget_servo()  # a restart brings back heights of its own
            self.release()
            if not self._has_supply():
                return False
        self.pen_up()
        return True

    def _begin(self, course: Course | None) -> None:
        """Start a new ledger, with the machine at rest."""
        self._progress = self.progress
        self._board.settle()
        self._course, self._ledger = course, StepLedger(self._board.steps(), 1.0)

    def _move_pen(self, *, down: bool) -> None:
        pen = self.profile.pen
        with self._guard():
            self._begin(None)
            # With new heights the servo may start from anywhere.
            distance = 100 if self._board.set_servo(pen) else None
            self._run(
                self._writer().pen(down, ebb_servo(pen).seconds(pen, distance)[down], self._ledger.last.end)
            )

    def _confirm(self) -> None:
        if not self._has_supply():
            raise MachineFault(
                "The machine's motors lost their power, and so its position; check its power supply.",
                position_kept=False,
            )
        self._ledger.confirm()

    def _has_supply(self) -> bool:
        return not self.profile.link.check_supply or self._board.had_supply()

    def _hold_motors(self) -> None:
        if not self._holding:
            x, y, _ = self.position()
            self._board.hold_motors()
            self._holding = True
            self._call_this(x, y)

    def _call_this(self, x: float, y: float) -> None:
        """Give the present place these coordinates."""
        self._begin(None)
        counted = to_mm(self._ledger.last.end, self.profile.motion.steps_per_mm)
        self.origin = counted[0] - x, counted[1] - y, 0.0

    def _fit_to_link(self, round_trip: float) -> None:
        if round_trip > SLOWEST_ROUND_TRIP:
            raise RobodrawError(
                f"This link takes {round_trip * 1000:.0f} ms to answer, too long for a machine that plans no"
                " moves of its own; connect it straight to this computer by USB."
            )
        shortest = max(
            self.profile.command_seconds, self._board.command_seconds, math.ceil(round_trip * 1000) / 1000
        )
        self.profile = self.profile.changed(link={"command_seconds": shortest})

    def _writer(self) -> MoveWriter:
        return MoveWriter(self.profile, self.origin[:2])
