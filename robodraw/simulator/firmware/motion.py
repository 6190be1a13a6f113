"""GRBL's look-ahead planner, run against a virtual clock. Lengths are in mm and times in seconds."""

import math
from collections import deque
from collections.abc import Callable

from robodraw.machine.drivers.gcode.parser import Vector
from robodraw.machine.motion.timing import MARLIN_START_MOVES, MARLIN_START_SECONDS
from robodraw.machine.motion.velocities import MARLIN_CURVE_MOVE, MARLIN_CURVE_TURN

NEVER = math.inf


class _Block:
    __slots__ = ("acceleration", "corner", "direction", "end", "entry", "gain", "length", "speed")

    end: Vector
    direction: Vector
    length: float  # still to go, from the moment when the block was last planned
    speed: float
    acceleration: float
    gain: float  # how much the squared speed can change along the block
    corner: float  # the highest squared entry speed that the corner before it allows
    entry: float  # the same, lowered so that the machine can stop within the blocks that it knows


class FirmwarePlanner:
    """Queues straight moves and tells `reached` each point that the motors pass, with the time."""

    def __init__(
        self,
        top_speeds: Vector,
        accelerations: Vector,
        junction_deviation: float,
        steps_per_mm: float,
        size: int,
        reached: Callable[[Vector, float], None],
    ) -> None:
        self.top_speeds, self.accelerations = top_speeds, accelerations
        self.junction_deviation, self.steps_per_mm, self.size = junction_deviation, steps_per_mm, size
        self.blocks: deque[_Block] = deque()
        self.target: Vector = (0.0, 0.0, 0.0)  # where the queued motion ends
        self.held = False
        self.due = NEVER  # when the running block ends, or the hold comes to rest
        self._reached = reached
        # The running block's speed profile: when it began, its entry, top and exit speeds, and its length.
        self._began = self._entry = self._peak = self._exit = self._span = 0.0

    def add(self, target: Vector, speed: float, now: float) -> None:
        start, end = self.target, self.on_steps(target)
        length = math.dist(start, end)
        if length < 1e-9:
            return
        self.target = end
        block = _Block()
        block.end, block.length = end, length
        block.direction = x, y, z = (
            (end[0] - start[0]) / length,
            (end[1] - start[1]) / length,
            (end[2] - start[2]) / length,
        )
        block.speed = min(speed, _limit(self.top_speeds, x, y, z))
        block.acceleration = self._acceleration(x, y, z)
        block.gain = 2 * block.acceleration * length
        block.corner = self._corner(self.blocks[-1], block) if self.blocks else 0.0
        block.entry = -1.0
        self.blocks.append(block)
        if len(self.blocks) == 1:
            self._exit = 0.0
            if not self.held:
                self._reached(start, now)
                self._plan(now, 0.0)
        elif self._look_back() and not self.held:
            self._replan(now)

    def finish_block(self) -> None:
        """Call at the time `due`."""
        now, block = self.due, self.blocks[0]
        self.due = NEVER
        block.length -= self._span
        if block.length > 1e-9:
            self._reached(self.position(now), now)
            return
        self._reached(self.blocks.popleft().end, now)
        if self.blocks and (self._exit or not self.held):
            self._plan(now, self._exit)

    def hold(self, now: float) -> None:
        self.held = True
        if self.due != NEVER:
            self._replan(now)

    def release(self, now: float) -> None:
        self.held = False
        if self.blocks:
            self._reached(self.position(now), now)
            self._replan(now)

    def drop(self, now: float) -> None:
        """Stop dead and forget the queue."""
        self.target = self.on_steps(self.position(now))
        if self.due != NEVER:
            self._reached(self.target, now)
        self.blocks.clear()
        self.held, self.due = False, NEVER

    def position(self, now: float) -> Vector:
        if not self.blocks:
            return self.target
        block = self.blocks[0]
        left = block.length - self.travelled(now)[0]
        (x, y, z), (dx, dy, dz) = block.end, block.direction
        return x - dx * left, y - dy * left, z - dz * left

    def travelled(self, now: float) -> tuple[float, float]:
        """The distance since the running block was last planned, and the speed."""
        if self.due == NEVER:
            return 0.0, 0.0
        rate, since, until = self.blocks[0].acceleration, now - self._began, self.due - now
        if self._exit + rate * until < self._peak:
            return self._span - (self._exit + rate * until / 2) * until, self._exit + rate * until
        rising = min(since, (self._peak - self._entry) / rate)
        distance = (self._entry + rate * rising / 2) * rising + self._peak * (since - rising)
        return distance, self._entry + rate * rising

    def on_steps(self, point: Vector) -> Vector:
        (x, y, z), steps = point, self.steps_per_mm
        return round(x * steps) / steps, round(y * steps) / steps, round(z * steps) / steps

    def _acceleration(self, x: float, y: float, z: float) -> float:
        return _limit(self.accelerations, x, y, z)

    def _corner(self, before: _Block, after: _Block) -> float:
        (a, b, c), (x, y, z) = before.direction, after.direction
        straight = a * x + b * y + c * z
        cruise = min(before.speed, after.speed) ** 2
        if abs(straight) > 0.999999:
            return cruise if straight > 0 else 0.0
        sine = math.sqrt((1 + straight) / 2)
        size = math.sqrt(2 - 2 * straight)
        rate = self._acceleration((x - a) / size, (y - b) / size, (z - c) / size)
        return min(cruise, rate * self.junction_deviation * sine / (1 - sine))

    def _look_back(self) -> bool:
        """Raise entry speeds from the last block back. True if the running block may now end faster."""
        running, following = self.blocks[0], 0.0
        for block in reversed(self.blocks):
            if block is running:
                break
            following += block.gain
            if following > block.corner:
                following = block.corner
            if following == block.entry:
                return False
            block.entry = following
        return True

    def _replan(self, now: float) -> None:
        distance, speed = self.travelled(now)
        self.blocks[0].length -= distance
        self._plan(now, speed)

    def _plan(self, now: float, entry: float) -> None:
        block = self.blocks[0]
        rate, span = block.acceleration, max(block.length, 0.0)
        gain, squared = 2 * rate * span, entry * entry
        if self.held:
            span = min(span, squared / (2 * rate))
            peak, leave = entry, math.sqrt(max(squared - gain, 0.0))
        else:
            leave = math.sqrt(min(self.blocks[1].entry, squared + gain)) if len(self.blocks) > 1 else 0.0
            peak = max(min(block.speed, math.sqrt((gain + squared + leave * leave) / 2)), entry)
        ramps = (2 * peak * peak - squared - leave * leave) / (2 * rate)
        self._began, self._entry, self._peak, self._exit, self._span = now, entry, peak, leave, span
        self.due = now + (2 * peak - entry - leave) / rate + ((span - ramps) / peak if span > ramps else 0.0)


class MarlinPlanner(FirmwarePlanner):
    """It also limits acceleration along the path and round curves, and from rest it waits for more moves."""

    path_acceleration = math.inf
    _starting = False

    def add(self, target: Vector, speed: float, now: float) -> None:
        if not self.blocks:
            self.held = True
        super().add(target, speed, now)
        if len(self.blocks) == 1 and self.held and not self._starting:
            self._starting, self.due = True, now + MARLIN_START_SECONDS
        elif self._starting and len(self.blocks) >= MARLIN_START_MOVES:
            self._start(now)

    def finish_block(self) -> None:
        if self._starting:
            self._start(self.due)
        else:
            super().finish_block()

    def drop(self, now: float) -> None:
        super().drop(now)
        self._starting = False

    def travelled(self, now: float) -> tuple[float, float]:
        return (0.0, 0.0) if self._starting else super().travelled(now)

    def _start(self, now: float) -> None:
        self._starting, self.due = False, NEVER
        self.release(now)

    def _acceleration(self, x: float, y: float, z: float) -> float:
        return min(super()._acceleration(x, y, z), self.path_acceleration)

    def _corner(self, before: _Block, after: _Block) -> float:
        turn = 2 * math.asin(min(math.dist(before.direction, after.direction) / 2, 1.0))
        curve = after.length < MARLIN_CURVE_MOVE and 0 < turn < MARLIN_CURVE_TURN
        return min(
            super()._corner(before, after), after.acceleration * after.length / turn if curve else NEVER
        )


def _limit(limits: Vector, x: float, y: float, z: float) -> float:
    """The most that the axes' limits allow along a direction."""
    return 1 / max(abs(x) / limits[0], abs(y) / limits[1], abs(z) / limits[2])
