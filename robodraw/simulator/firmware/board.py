"""What every simulated controller has: a clock, a serial line, a planner, a body, and faults to inject."""

import math
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from typing import ClassVar

from robodraw.machine.drivers.gcode.parser import Modes, Vector
from robodraw.machine.profile import Profile
from robodraw.simulator.firmware.body import Body
from robodraw.simulator.firmware.motion import NEVER, FirmwarePlanner, MarlinPlanner
from robodraw.simulator.firmware.port import Fault, HostKilled, SimulatedPort
from robodraw.simulator.paper import Paper

Task = Iterator[None]  # firmware code: it yields whenever it has to wait, and goes on after the next event

ARM_HEIGHT = 40.0  # mm above the paper at which an arm is found


class SimulatedMachine(ABC):
    buffer_bytes: ClassVar[int] = 128
    newline: ClassVar[str] = "\r\n"
    resets_on_open: bool = True
    _packets: ClassVar[re.Pattern[str]] = re.compile(r"[^\r\n]*[\r\n]|[^\r\n]+")

    def __init__(
        self,
        profile: Profile,
        *,
        start: tuple[float, float] | None = None,
        pen_down: bool = False,
        gain: tuple[float, float] = (1.0, 1.0),
        backlash: float = 0.0,
        pen_seconds: float | None = None,
        resets_on_open: bool | None = None,
        paper: Paper | None = None,
        surface: Vector | None = None,
        delay: float = 0.0,
    ) -> None:
        self.profile, self.paper = profile, paper or Paper()
        self.resets_on_open = self.resets_on_open if resets_on_open is None else resets_on_open
        self.now = 0.0
        self.delay = delay  # seconds that the link takes each way, as over Wi-Fi or Bluetooth
        self.bytes_received = self.overflows = 0
        self.record = False
        self.lines: list[str] = []  # what the firmware took in, while `record` is set
        self.motors_powered = False
        self.body = Body(profile, self.paper, surface or (0.0, 0.0, 0.0), gain, backlash, pen_seconds)
        motion, pen = profile.motion, profile.pen
        self.planner = self._make_planner()
        self.modes = Modes()
        self._button = False  # latched until the host asks
        self._port = SimulatedPort(self)
        self._byte_seconds = 10 / profile.link.baud
        self._incoming: deque[tuple[float, str | Fault]] = deque()
        self._outgoing: deque[tuple[float, bytes]] = deque()
        self._faults: list[Fault] = []
        self._received, self._deaf, self._refuse_next = "", False, False
        self._wake, self._halted = NEVER, False
        x, y = start or motion.rest
        height = ARM_HEIGHT if pen.taught else pen.down if pen.touch_off else pen.up
        self.body.place(x, y, self.body.paper_height(x, y) + (pen.down if pen_down else height), 0.0)
        self.restart()
        self.settle()
        if pen_down and pen.lift != "z":
            self.body.touching = True
            self._leave_servo_down()

    @abstractmethod
    def _boot(self) -> Task:
        """Greet, with everything as it is after a restart."""

    @abstractmethod
    def _execute(self, line: str) -> Task: ...

    @abstractmethod
    def _trip(self) -> None:
        """The worst that this firmware reports: a limit switch, a halt, a lost supply."""

    def _make_planner(self) -> FirmwarePlanner:
        motion, pen = self.profile.motion, self.profile.pen
        return (MarlinPlanner if self.profile.runs_marlin else FirmwarePlanner)(
            (motion.travel_feed / 60, motion.travel_feed / 60, pen.feed / 60),
            (motion.acceleration, motion.acceleration, pen.acceleration or motion.acceleration),
            motion.junction_deviation,
            motion.steps_per_mm,
            motion.lookahead,
            self.body.follow,
        )

    def _leave_servo_down(self) -> None:
        """An earlier job ended badly."""
        self.body.servo_due = NEVER

    @property
    def true_position(self) -> tuple[float, float]:
        self._catch_up()
        return self.body.x, self.body.y

    @property
    def pen_is_down(self) -> bool:
        return self.body.touching

    @property
    def deepest(self) -> float:
        return self.body.deepest

    @property
    def job_seconds(self) -> float:
        """From the first motion to the last."""
        return max(self.body.last_moved - self.body.first_moved, 0.0)

    def open(self, *, settle: bool = True) -> SimulatedPort:
        """Connect, by default after the machine has finished what an earlier host left it."""
        self._port.close()
        if settle:
            self.settle()
        self._outgoing.clear()
        self._port = SimulatedPort(self)
        if self.resets_on_open or self._halted:  # the owner of a halted one switches it off and on
            self.restart()
        return self._port

    def restart(self) -> None:
        """The power fails and returns, or DTR resets the board."""
        self._task = self._power_on()
        next(self._task)

    def inject(self, fault: Fault) -> None:
        self._faults.append(Fault(fault.kind, self.bytes_received + fault.after_bytes))
        self._faults.sort(key=lambda fault: fault.after_bytes)

    def place(self, x: float, y: float) -> None:
        """The user moves the pen by hand, and touches it to the paper if the profile asks for that."""
        self.settle()
        pen = self.profile.pen
        paper = self.body.paper_height(x, y) + pen.down
        # A hand sets a pen down on the paper, never into it, also where the sheet lies higher.
        would_dig = pen.taught and (paper - self.body.z) * (pen.up - pen.down) > 0
        z = paper if pen.touch_off or would_dig else self.body.z
        self.body.place(x, y, z, self.now)

    def press_button(self) -> None:
        """The pause button, on a machine that has one."""
        self._button = True

    def idle(self, seconds: float) -> None:
        self.run_until(self.now + seconds)

    def settle(self) -> None:
        """Let time pass until nothing more would happen without the host."""
        while self._incoming or min(self.planner.due, self.body.servo_due, self._wake) < NEVER:
            self.idle(0.5)

    def carry(self, data: bytes) -> None:
        """Put the host's bytes on the wire."""
        while self._faults and (at := self._faults[0].after_bytes - self.bytes_received) < len(data):
            fault = self._faults.pop(0)
            self._transmit(data[:at])
            data = data[at:]
            if fault.kind == "damage":
                data = bytes([data[0] ^ 1 << fault.after_bytes % 7]) + data[1:]
            elif fault.kind in ("link", "kill"):
                self._port.close()
                self._port.failure = HostKilled if fault.kind == "kill" else self._port.failure
                return
            else:
                self._incoming.append((self._next_arrival(self._incoming), fault))
        self._transmit(data)

    def run_until(self, time: float, *, until_reply: bool = False) -> None:
        planner, body, incoming, outgoing = self.planner, self.body, self._incoming, self._outgoing
        while True:
            arrives = incoming[0][0] if incoming else NEVER
            replies = outgoing[0][0] if outgoing else NEVER
            now = min(arrives, replies, planner.due, body.servo_due, self._wake)
            if now > time:
                self.now = max(time, self.now)
                return
            self.now = now
            if now == replies:
                self._port.arrived += outgoing.popleft()[1]
                if until_reply:
                    return
                continue
            if now == planner.due:
                planner.finish_block()
                if planner.due == NEVER:
                    self._came_to_rest()
            elif now == arrives:
                self._arrive(incoming.popleft()[1])
            elif now == body.servo_due:
                self._catch_up()
                body.finish_servo()
            else:
                self._wake = NEVER
            next(self._task)

    def say(self, *lines: str) -> None:
        for line in lines:
            self._write(line + self.newline)

    def _write(self, text: str) -> None:
        free = self._next_arrival(self._outgoing)
        self._outgoing.append((free + len(text) * self._byte_seconds, text.encode("latin-1")))

    def _transmit(self, data: bytes) -> None:
        self.bytes_received += len(data)
        time = self._next_arrival(self._incoming)
        for packet in self._packets.findall(data.decode("latin-1")):
            time += len(packet) * self._byte_seconds
            self._incoming.append((time, packet))

    def _next_arrival(self, wire: Sequence[tuple[float, object]]) -> float:
        """The earliest that something put on this wire now reaches its other end."""
        return max(wire[-1][0] if wire else 0.0, self.now + self.delay)

    def _arrive(self, packet: str | Fault) -> None:
        if isinstance(packet, str):
            if not self._deaf:
                self._receive(packet)
        elif packet.kind == "reset":
            self.restart()
        elif packet.kind == "alarm":
            self._trip()
        else:
            self._refuse_next = True

    def _receive(self, packet: str) -> None:
        self._received += packet
        if len(self._received) > self.buffer_bytes:
            self._received = self._received[: self.buffer_bytes]
            self.overflows += 1

    def _power_on(self) -> Task:
        self._stop_dead()
        self._deaf, self.motors_powered = True, False
        while self._outgoing and self._outgoing[-1][0] > self.now + self.delay:  # it had yet to leave
            self._outgoing.pop()
        self._lose_power()
        yield from self._sleep_through_boot()
        self._deaf, self._received = False, ""
        yield from self._boot()
        yield from self._serve()

    def _sleep_through_boot(self) -> Task:
        return self._sleep(0.3)

    def _lose_power(self) -> None:
        """Steppers count from zero again. A Z that is really a servo, or a spring, goes back to zero too."""
        body, pen = self.body, self.profile.pen
        if pen.lift == "z" and not (pen.taught or pen.touch_off):
            body.place(body.x, body.y, body.paper_height(body.x, body.y), self.now)
        self._believe((0.0, 0.0, 0.0))
        self.modes = Modes()

    def _serve(self) -> Task:
        line = ""
        while True:
            while not self._received:
                yield
            text, end, self._received = self._received.replace("\r", "\n").partition("\n")
            line += text
            if end:
                if self.record:
                    self.lines.append(line)
                yield from self._execute(line)
                line = ""

    def _sleep(self, seconds: float) -> Task:
        until = self.now + seconds
        while self.now < until:
            self._wake = until
            yield

    def _synchronise(self) -> Task:
        while self.planner.blocks:
            yield

    def _move(self, path: list[Vector], speed: float) -> Task:
        planner = self.planner
        for point in path:
            while len(planner.blocks) >= planner.size:
                yield
            self.motors_powered = True
            planner.add(point, speed, self.now)

    def _seek(self, x: float, y: float, z: float, believed: Vector) -> Task:
        """Home: go to a physical place, and call it `believed`."""
        yield from self._synchronise()
        body, (bx, by, bz) = self.body, self.planner.target
        target = bx + (x - body.x) / body.gain[0], by + (y - body.y) / body.gain[1], bz + z - body.z
        yield from self._move([(bx, by, target[2]), target], math.inf)
        yield from self._synchronise()
        self._believe(believed)

    def _believe(self, position: Vector) -> None:
        self.planner.target = self.modes.position = position
        self.body.believe(position)

    def _stop_dead(self) -> None:
        self.planner.drop(self.now)
        self._wake = NEVER

    def _catch_up(self) -> None:
        self.body.follow(self.planner.position(self.now), self.now)

    def _came_to_rest(self) -> None:  # noqa: B027 - most firmware keeps its motors powered
        pass

    def _refuses(self) -> bool:
        """Whether an injected error falls on this line."""
        refuse, self._refuse_next = self._refuse_next, False
        return refuse

    def _out_of_reach(self, point: Vector) -> bool:
        arm, belts = self.profile.arm, self.profile.bed and self.profile.bed.belts
        if belts:
            return any(
                math.dist(point[:2], (x, belts.top)) > belts.length + 1 for x in (belts.left, belts.right)
            )
        return bool(arm and not arm.inner_radius - 1 <= math.hypot(*point[:2]) <= arm.outer_radius + 1)
