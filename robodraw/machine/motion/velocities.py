"""The speed all along a Program, by GRBL's rules. This times every machine, and drives an EBB."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points
from robodraw.core.plane import Flags
from robodraw.machine.motion.program import Op, Program, divide
from robodraw.machine.profile import Profile

Floats = NDArray[np.float64]

EBB_STEP_RATE = 24_500  # steps/s of one motor: the board's 25,000, less room for rounding a short move
# In mm and radians; under both, a corner is part of a curve.
MARLIN_CURVE_MOVE, MARLIN_CURVE_TURN = 1.0, np.pi / 4


class Velocities(NamedTuple):
    """Straight moves, in the machine's mm and seconds. Each rises to its `peak` speed, and falls."""

    points: Points  # one more than there are moves
    step: Indices  # of the Program
    begun: Floats  # the Program's progress as the move begins,
    done: Floats  # and as it ends
    rests: Flags  # the machine stands still after the move
    entry: Floats
    peak: Floats
    exit: Floats
    acceleration: Floats

    @property
    def length(self) -> Floats:
        return np.asarray(np.hypot(*np.diff(self.points, axis=0).T))

    @property
    def seconds(self) -> Floats:
        lost_to_ramps = ((self.peak - self.entry) ** 2 + (self.peak - self.exit) ** 2) / (
            2 * self.acceleration
        )
        return np.asarray((self.length + lost_to_ramps) / self.peak)

    def at(self, move: Indices, seconds: Floats) -> tuple[Floats, Floats]:
        """The share of each move that is covered so long after it began, and the speed there."""
        entry, peak, leave, rate = (column[move] for column in self[5:])
        rising = np.maximum((peak - entry) / rate - seconds, 0)  # the time that is left of it
        falling = np.maximum(seconds - self.seconds[move] + (peak - leave) / rate, 0)  # and gone of it
        lost = (peak - entry) ** 2 / (2 * rate) + rate * (falling**2 - rising**2) / 2
        share = np.clip((peak * seconds - lost) / self.length[move], 0, 1)
        return share, np.maximum(peak - rate * (rising + falling), 0)

    def braking(self, move: int, share: float, speed: float) -> "Velocities":
        """The soonest stop along the same path, from part of the way through a move."""
        rate = float(self.acceleration[move])
        rows = np.arange(move, move + self.rests[move:].argmax() + 1)
        length = self.length[rows]
        start = np.cumsum(length) - length - share * length[0]  # how far ahead each move begins
        low, high = (np.clip((at - start) / length, 0, 1) for at in (0.0, speed**2 / (2 * rate)))
        kept = (high - low) * length > 1e-9
        entry, leave = (
            np.sqrt(np.maximum(speed**2 - 2 * rate * (start + s * length), 0))[kept] for s in (low, high)
        )
        rows, low, high = rows[kept], low[kept], high[kept]
        corners, ends = np.append(rows[:1], rows), np.append(low[:1], high)[:, None]
        points = self.points[corners] * (1 - ends) + self.points[corners + 1] * ends
        begun, done = (self.begun[rows] * (1 - s) + self.done[rows] * s for s in (low, high))
        rests, rates = rows == rows[-1:], self.acceleration[rows]
        return Velocities(points, self.step[rows], begun, done, rests, entry, entry, leave, rates)


def velocities(program: Program, profile: Profile) -> Velocities:
    """The quickest motion within the profile's limits. It comes to rest for each pen move and barrier."""
    motion = profile.motion
    points, step = program.chords()
    counts = np.bincount(step)
    done = step + divide(counts)[1]
    if not profile.host_plans:  # firmware plans between whole steps, which makes small corners
        points = np.round(points * motion.steps_per_mm) / motion.steps_per_mm
    ends = np.flatnonzero(np.abs(np.diff(points, axis=0)).max(axis=1) > 1e-6) + 1
    points, step, begun, done = points[np.append(0, ends)], step[ends], done[ends - 1], done[ends]
    if not len(step):
        return Velocities(points, step, begun, done, np.zeros(0, bool), *[np.zeros(0)] * 4)

    vectors = np.diff(points, axis=0)
    length = np.hypot(*vectors.T)
    heading, travels = vectors / length[:, None], program.op[step] == Op.TRAVEL
    gain = _axis_gain if profile.limits_each_axis else lambda vectors: np.ones(len(vectors))
    rate = np.where(travels, motion.travel_acceleration or motion.acceleration, motion.acceleration)
    drawing = motion.draw_feed if program.feed is None else program.feed[step]
    cruise = np.minimum(np.where(travels, np.inf, drawing), motion.travel_feed * gain(heading)) / 60
    if profile.host_plans:  # it is sent every chord, and its motors turn by x + y and x - y
        cruise = np.minimum(cruise, length / profile.command_seconds)
        cruise = np.minimum(cruise, EBB_STEP_RATE / motion.steps_per_mm / np.abs(heading).sum(axis=1))
    else:
        cruise = np.minimum(cruise, length * counts[step] / profile.command_seconds)

    # Junction deviation: the speed of a circle that touches both moves and passes that near the corner.
    half_sine = np.sqrt(np.clip((1 + (heading[:-1] * heading[1:]).sum(axis=1)) / 2, 0, 1 - 1e-12))
    radius = motion.junction_deviation * half_sine / (1 - half_sine)
    corner = rate[1:] * gain(np.diff(heading, axis=0)) * radius
    if profile.runs_marlin:  # which takes short moves for a curve, and limits the acceleration round that
        turn = np.maximum(2 * np.arccos(half_sine), 1e-9)
        curve = (length[1:] < MARLIN_CURVE_MOVE) & (turn < MARLIN_CURVE_TURN)
        corner = np.where(curve, np.minimum(corner, rate[1:] * length[1:] / turn), corner)
    rests = np.diff(np.cumsum(program.op >= Op.PEN_DOWN)[step]) > 0
    # That rule lets the velocity jump by up to sqrt(8 a d). Where we plan, so may a start or a stop.
    leap = 8 * motion.acceleration * motion.junction_deviation * profile.host_plans
    limit = np.concatenate([[leap], np.where(rests, leap, corner), [leap]])
    limit = np.minimum(limit, np.minimum(np.append(cruise, np.inf), np.append(np.inf, cruise)) ** 2)

    acceleration = rate * gain(heading)
    speeds = _junction_speeds(
        limit, 2 * acceleration * length, None if profile.host_plans else motion.lookahead
    )
    entry, leave = speeds[:-1], speeds[1:]
    peak = np.minimum(cruise, np.sqrt(acceleration * length + (entry**2 + leave**2) / 2))
    return Velocities(
        points, step, begun, done, np.append(rests, True) | (leave == 0), entry, peak, leave, acceleration
    )


def _junction_speeds(limit: Floats, change: Floats, lookahead: int | None) -> Floats:
    """`limit` bounds the squared speed at each junction, and `change` how much a move can alter that."""
    budget = np.concatenate([[0], np.cumsum(change)])  # against this, each pass is a running minimum
    if lookahead:  # firmware must be able to stop within the moves that it knows
        horizon = np.minimum(np.arange(len(budget)) + lookahead - 1, len(change))
        limit = np.minimum(limit, budget[horizon] - budget)
    squared = np.minimum.accumulate((budget + limit)[::-1])[::-1] - budget
    squared = budget + np.minimum.accumulate(squared - budget)
    return np.asarray(np.sqrt(np.clip(squared, 0, limit)))


def _axis_gain(vectors: Points) -> Floats:
    """Where limits hold for each axis, a diagonal may go faster than either."""
    return np.asarray((np.hypot(*vectors.T) + 1e-12) / (np.abs(vectors).max(axis=1) + 1e-12))
