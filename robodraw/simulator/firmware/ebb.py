"""The EBB of an AxiDraw or a NextDraw, firmware 2.5 to 3.0, as its makers document it."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from serial import SerialException

from robodraw.machine.drivers.driver import Vector
from robodraw.machine.ebb_servo import ebb_servo
from robodraw.machine.profile import Profile
from robodraw.simulator.firmware.board import SimulatedMachine, Task
from robodraw.simulator.firmware.motion import NEVER, FirmwarePlanner

USB_SECONDS = 0.0005  # each way
SUPPLY, NO_SUPPLY = 300, 21  # as QC reads them
STEPS_PER_MS = 25
SLOWEST_STEP_MS = 763  # before 3.0

_DATA_ONLY = {"V", "QG", "QM", "PI"}
_ARGUMENTS = {  # the fewest and the most
    **dict.fromkeys(("V", "QS", "CS", "QG", "QM", "QB", "QC", "QP", "QT", "QE"), (0, 0)),
    "SM": (2, 3),
    "XM": (3, 3),
    "SP": (1, 3),
    "EM": (1, 2),
    "SC": (2, 2),
    "SR": (1, 2),
    "CU": (2, 2),
    "SL": (1, 2),
    "QL": (0, 1),
    "PI": (2, 2),
    "PO": (3, 3),
    "PD": (3, 3),
    "ES": (0, 1),
}
_SINCE = {"SR": (2, 6), "QG": (2, 6, 2), "QE": (2, 8)}


class _Refused(Exception):
    pass


class TimedCommand(NamedTuple):
    seconds: float
    steps: tuple[int, int] = (0, 0)
    action: Callable[[], None] | None = None  # as it begins


class SimulatedEbb(SimulatedMachine):
    """`version` is the firmware's. `named_replies` starts it as NextDraw's software leaves it."""

    newline = "\r\n"
    resets_on_open = False
    buffer_bytes = 256

    def __init__(
        self, profile: Profile, *, version: str | None = None, named_replies: bool = False, **options: Any
    ) -> None:
        self.version = version or ("3.0.3" if profile.pen.brushless else "2.8.1")
        self._version = tuple(map(int, self.version.split(".")))
        self.supplied = True
        self.pins_driven: set[int] = set()  # by the servo; pin 1 is a NextDraw's home switch
        self.counters = (0, 0)
        super().__init__(profile, **options)
        self.named_replies = named_replies
        self.resets_on_open = False  # its USB is its own, with no line to the reset
        self._byte_seconds = 0.0

    def open(self, *, settle: bool = True) -> Any:
        self.supplied |= self._halted  # the owner has plugged it in again
        self._halted = False
        return super().open(settle=settle)

    def restart(self) -> None:
        if self.now:  # its port goes away with it
            self._port.failure = lambda: SerialException("the device has gone")
        super().restart()

    def _make_planner(self) -> FirmwarePlanner:
        return _Queue(self._begin, self._step, self.body.follow)

    def _next_arrival(self, wire: Any) -> float:
        return max(super()._next_arrival(wire), self.now + USB_SECONDS)

    def _lose_power(self) -> None:
        super()._lose_power()
        self.counters, self._microsteps, self._depth = (0, 0), 16, 1
        self._heights = {4: 12000, 5: 16000}  # up and down: the reverse of an AxiDraw's
        self._variables: dict[int, int] = {}
        self._pen_up, self._button, self.named_replies = True, False, False
        self._watches_supply = self._supply_dipped = False

    def _boot(self) -> Task:
        yield from ()

    def _trip(self) -> None:
        """The motors' supply fails. The board runs on from USB, and counts steps that no motor takes."""
        self._catch_up()
        self.supplied, self._halted, self._supply_dipped = False, True, self._watches_supply
        self._queue.stall(self.now)

    @property
    def _queue(self) -> "_Queue":
        assert isinstance(self.planner, _Queue)
        return self.planner

    def _execute(self, line: str) -> Task:
        if not line:
            return
        name, *fields = line.upper().split(",")
        try:
            numbers = self._parse(name, fields)
            if timed := self._timed(name, numbers):
                while len(self._queue.waiting) > self._depth:  # a full queue blocks the parser
                    yield
                self._queue.append(timed, self.now)
            elif name == "CU" and numbers[0] == 4:
                yield from self._synchronise()
            data = None if timed else self._immediate(name, numbers, fields)
        except _Refused as error:
            ending = "\n" if self.named_replies else "\r\nOK\r\n" if self._version >= (3,) else "\r\n"
            self._write(f"{error}{ending}")
            return
        if self.named_replies:
            self._write(name + ("" if data is None else f",{data}") + "\n")
        else:
            ending = "\n\r" if name in ("QS", "QM", "ES") else "\r\n"
            self._write(("" if data is None else data + ending) + "OK\r\n" * (name not in _DATA_ONLY))

    def _parse(self, name: str, fields: list[str]) -> list[int]:
        if name not in _ARGUMENTS or self._version < _SINCE.get(name, ()):
            raise _Refused(f"!8 Err: Unknown command '{name[:2]}'")
        fewest, most = _ARGUMENTS[name]
        if not fewest <= len(fields) <= most:
            raise _Refused(
                "!4 Err: Missing parameter(s)" if len(fields) < fewest else "!7 Err: Extra parameter"
            )
        digits = fields[name in ("PI", "PO", "PD") :]
        if not all(re.fullmatch(r"-?\d+", field) for field in digits):
            raise _Refused("!5 Err: Need comma next")
        return [int(field) for field in digits]

    def _timed(self, name: str, numbers: list[int]) -> TimedCommand | None:
        """What a command puts in the queue, if anything."""
        if name in ("SM", "XM"):
            ms, first, second = [*numbers, 0][:3]
            steps = (first + second, first - second) if name == "XM" else (first, second)
            slow = self._version < (3,) and any(0 < abs(count) * SLOWEST_STEP_MS < ms for count in steps)
            if ms < 1 or slow or max(map(abs, steps)) > STEPS_PER_MS * ms or self._refuses():
                raise _Refused("!0 Err: <axis1> step rate is out of range")
            return TimedCommand(ms / 1000, steps)
        if name == "SP":
            up, ms, pin = numbers + [0, 0, 1][len(numbers) :]
            pulse = self._heights[4 if up else 5]
            return TimedCommand(ms / 1000, action=lambda: self._move_servo(bool(up), pulse, pin))
        return TimedCommand(0.0, action=lambda: self._enable(*[*numbers, 0][:2])) if name == "EM" else None

    def _immediate(self, name: str, numbers: list[int], fields: list[str]) -> str | None:
        """Carry out a command, and return its data."""
        if name == "SC":
            self._heights[numbers[0]] = numbers[1]
        elif name == "SL":
            self._variables[[*numbers, 0][1]] = numbers[0]
        elif name == "CS":
            self.counters = (0, 0)
        elif name == "CU":
            self._configure(*numbers)
        elif name == "ES":
            busy, self.counters = bool(self.planner.blocks), self._live_counters()
            self._stop_dead()
            return str(int(busy))
        elif name not in ("SR", "PO", "PD"):
            return self._query(name, numbers, fields)
        return None

    def _query(self, name: str, numbers: list[int], fields: list[str]) -> str:
        waiting = self._queue.waiting
        steps = waiting[0].steps if waiting else (0, 0)
        flags = [int(bool(flag)) for flag in (waiting, *steps, len(waiting) > 1)]
        if name == "QS":
            return "{},{}".format(*self._live_counters())
        if name == "QC":
            return f"0394,{SUPPLY if self.supplied else NO_SUPPLY:04d}"
        if name in ("QG", "QB"):
            pressed, self._button = self._button, False
            if name == "QB":
                return str(int(pressed))
            # Before 3.0, the two top bits show pins that idle high.
            top = (0, self._supply_dipped) if self._version >= (3,) else (1, 1)
            self._supply_dipped = False
            bits = (*top, pressed, self._pen_up, *flags)
            return f"{sum(bit << place for place, bit in enumerate(reversed(bits))):02X}"
        prefix = "" if self.named_replies else f"{name},"
        if name == "PI":
            level = not self.motors_powered if fields in (["E", "0"], ["C", "1"]) else True
            return prefix + str(int(self._microsteps == 16 if fields == ["A", "6"] else level))
        return {
            "V": f"EBBv13_and_above EB Firmware Version {self.version}",
            "QM": prefix + ",".join(map(str, flags)),
            "QL": str(self._variables.get([*numbers, 0][0], 0)),
            "QP": str(int(self._pen_up)),
            "QE": ",".join([str(self._microsteps * self.motors_powered)] * 2),
            "QT": "",
        }[name]

    def _configure(self, key: int, value: int) -> None:
        if self._version < (3,) and key > 3:
            raise _Refused("!6 Err: Invalid parameter value")
        self._depth = min(value, 32) if key == 4 else self._depth
        self.named_replies = bool(value) if key == 10 else self.named_replies
        self._watches_supply = bool(value) if key == 60 else self._watches_supply

    def _enable(self, first: int, second: int) -> None:
        self.motors_powered = bool(first or second)
        self._microsteps = 32 >> first if first else self._microsteps
        self.counters = (0, 0) if self._version >= (2, 6, 2) else self.counters

    def _move_servo(self, up: bool, pulse: int, pin: int) -> None:
        servo, self._pen_up = ebb_servo(self.profile.pen), up
        self.pins_driven.add(pin)
        if pin == servo.pin and self.supplied:
            self.body.set_servo(100 * (pulse - servo.lowest) / (servo.highest - servo.lowest), self.now)

    def _begin(self, timed: TimedCommand) -> tuple[float, float]:
        """A command leaves the queue. Returns how far it will move the carriage."""
        if timed.action:
            timed.action()
        first, second = timed.steps
        self.motors_powered |= bool(first or second)
        mm = self.supplied * 16 / self._microsteps / (2 * self.profile.motion.steps_per_mm)
        return (first + second) * mm, (first - second) * mm

    def _step(self, timed: TimedCommand) -> None:
        self.counters = self.counters[0] + timed.steps[0], self.counters[1] + timed.steps[1]

    def _live_counters(self) -> tuple[int, int]:
        if not self._queue.waiting:
            return self.counters
        share, (first, second) = self._queue.share(self.now), self._queue.waiting[0].steps
        return self.counters[0] + int(first * share), self.counters[1] + int(second * share)


class _Queue(FirmwarePlanner):
    """In place of a planner: each command runs for its own time, at one speed."""

    def __init__(
        self,
        begin: Callable[[TimedCommand], tuple[float, float]],
        finish: Callable[[TimedCommand], None],
        reached: Callable[[Vector, float], None],
    ) -> None:
        self.waiting: deque[TimedCommand] = deque()  # the first is running
        self.blocks = self.waiting  # type: ignore[assignment]
        self.target, self.due = (0.0, 0.0, 0.0), NEVER  # `target` is where the running command began
        self._begin, self._finish, self._reached = begin, finish, reached
        self._way = (0.0, 0.0)

    def append(self, timed: TimedCommand, now: float) -> None:
        self.waiting.append(timed)
        if len(self.waiting) == 1:
            self._reached(self.target, now)
            self._start(now)

    def finish_block(self) -> None:
        now, self.target = self.due, self.position(self.due)
        self._finish(self.waiting.popleft())
        self._reached(self.target, now)
        self.due = NEVER
        if self.waiting:
            self._start(now)

    def stall(self, now: float) -> None:
        """The carriage stays where it is, while the command runs on."""
        self.target, self._way = self.position(now), (0.0, 0.0)

    def drop(self, now: float) -> None:
        self.stall(now)
        self._reached(self.target, now)
        self.waiting.clear()
        self.due = NEVER

    def share(self, now: float) -> float:
        seconds = self.waiting[0].seconds if self.waiting else 0.0
        return 1 - (self.due - now) / seconds if seconds else 0.0

    def position(self, now: float) -> Vector:
        share, (x, y, z) = self.share(now), self.target
        return x + self._way[0] * share, y + self._way[1] * share, z

    def _start(self, now: float) -> None:
        self._way, self.due = self._begin(self.waiting[0]), now + self.waiting[0].seconds
