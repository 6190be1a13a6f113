"""A Program as the EBB's commands: short moves of whole steps, each at one speed for whole milliseconds.

Every move ends at the step nearest to a point of the plan, so rounding never adds up.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Indices, Points
from robodraw.machine.drivers.ebb.board import Steps
from robodraw.machine.ebb_servo import ebb_servo
from robodraw.machine.motion.program import Op, Program, divide
from robodraw.machine.motion.velocities import Floats, Velocities, velocities
from robodraw.machine.profile import Profile

LONGEST_MS = 15  # of any command; a stop must wait for the few that are queued
STEPS_PER_MS = 25  # the most that a motor can be given
_PART_STEPS = 500  # of a Program are planned at once, so that planning never keeps the machine waiting
_CHUNK = 2048  # moves turned into Python numbers at once


class Move(NamedTuple):
    text: str
    ms: int
    end: Steps  # the counters once it is over
    done: float  # the Program's progress then
    # For braking from there: the plan, its move, the share of that which is covered, and the speed.
    on_path: tuple[Velocities, int, float, float] | None = None


def to_steps(points: Points, steps_per_mm: float) -> Points:
    """One motor turns by x + y and the other by x - y."""
    return np.asarray(np.round(points @ np.array([[1, 1], [1, -1]]) * steps_per_mm))


def to_mm(steps: Steps, steps_per_mm: float) -> tuple[float, float]:
    return (steps[0] + steps[1]) / (2 * steps_per_mm), (steps[0] - steps[1]) / (2 * steps_per_mm)


class MoveWriter:
    def __init__(self, profile: Profile, origin: tuple[float, float]) -> None:
        self._profile, self._origin = profile, np.array(origin)
        self._longest_ms = max(LONGEST_MS, 2 * round(profile.command_seconds * 1000))

    def moves(self, program: Program, at: Steps) -> Iterator[Move]:
        """All steps but the first."""
        for first, part in _parts(program):
            plan = velocities(part, self._profile)
            plan = plan._replace(begun=plan.begun + first, done=plan.done + first)
            timed = self._timed(plan, at)
            move = next(timed, None)
            for step in [*(np.flatnonzero(part.op[1:] >= Op.PEN_DOWN) + 1).tolist(), len(part)]:
                while move and move.done <= first + step:
                    yield move
                    at, move = move.end, next(timed, None)
                if step < len(part) and part.op[step] <= Op.PEN_UP:
                    down = part.op[step] == Op.PEN_DOWN
                    yield from self.pen(down, self._profile.pen_seconds[int(down)], at, first + step)

    def braking(self, last: Move) -> Iterator[Move]:
        if last.on_path:
            plan, move, share, speed = last.on_path
            yield from self._timed(plan.braking(move, share, speed), last.end)

    def pen(self, down: bool, seconds: float, at: Steps, step: float = 0.0) -> Iterator[Move]:
        """The wait is cut up like any move, so that the queue never holds much time."""
        total = math.ceil(seconds * 1000 - 1e-6)
        count = math.ceil(total / self._longest_ms)
        for piece in range(count):
            ms = total * (piece + 1) // count - total * piece // count
            text = f"SM,{ms},0,0" if piece else f"SP,{int(not down)},{ms},{ebb_servo(self._profile.pen).pin}"
            yield Move(text, ms, at, step + (piece == count - 1))

    def _timed(self, plan: Velocities, at: Steps) -> Iterator[Move]:
        if not len(plan.step):
            return
        milliseconds, index, share, speed = _sample(plan, self._longest_ms)
        points = plan.points[index] + np.diff(plan.points, axis=0)[index] * share[:, None]
        ends = to_steps(points + self._origin, self._profile.motion.steps_per_mm).astype(np.int64)
        steps = np.diff(ends, axis=0, prepend=[at])
        milliseconds = np.maximum(milliseconds, -(-np.abs(steps).max(axis=1) // STEPS_PER_MS))
        done = plan.done[index] - (plan.done - plan.begun)[index] * (1 - share)
        columns = milliseconds, steps, ends, done, index, share, speed
        for low in range(0, len(ends), _CHUNK):
            rows = zip(*(column[low : low + _CHUNK].tolist() for column in columns), strict=True)
            for ms, (first, second), end, progress, move, covered, moving in rows:
                on_path = (plan, move, covered, moving) if moving else None
                yield Move(f"SM,{ms},{first},{second}", ms, tuple(end), progress, on_path)


def _sample(plan: Velocities, longest_ms: int) -> tuple[Indices, Indices, Floats, Floats]:
    """Cut the motion at the millisecond nearest to each corner, and evenly between those.

    Returns each piece's milliseconds and, at its end, the plan's move, the share of that, and the speed.
    """
    duration, rests = plan.seconds * 1000, plan.rests
    run: Indices = np.cumsum(rests) - rests  # from rest to rest; each begins on a whole millisecond
    run_ms = np.bincount(run, duration)
    padding = np.ceil(run_ms) - run_ms
    ends = np.cumsum(duration) + (np.cumsum(padding) - padding)[run]
    knots = np.round(ends + rests * padding[run])
    spans = np.diff(knots, prepend=0)
    owner, share = divide(np.ceil(spans / longest_ms).astype(np.int64))
    times = np.round(knots[owner] - spans[owner] * (1 - share))
    last = np.flatnonzero(rests)[run[owner]]
    index = np.minimum(np.searchsorted(ends, times), last)
    share, speed = plan.at(index, np.minimum(times - ends[index], 0) / 1000 + duration[index] / 1000)
    at_rest = times == knots[last]
    index[at_rest], share[at_rest], speed[at_rest] = last[at_rest], 1, 0
    return np.diff(times, prepend=0).astype(np.int64), index, share, speed


def _parts(program: Program) -> Iterator[tuple[int, Program]]:
    """Views of the steps, each with its first index, that overlap by one step and end where the pen lifts."""
    lifts, first = np.flatnonzero(program.op == Op.PEN_UP), 0
    while first < len(program) - 1:
        later = lifts[np.searchsorted(lifts, first + _PART_STEPS) :]
        last = int(later[0]) if len(later) else len(program) - 1
        yield first, program.rows(slice(first, last + 1))
        first = last
