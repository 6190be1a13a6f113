"""How long a Program takes, by the rules of GRBL's planner."""

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.machine.motion.program import Op, Program
from robodraw.machine.profile import Motion, Profile

_LINE_BYTES = 16  # a typical move on the wire; at 10 bits a byte this bounds the rate of tiny moves


def estimate_seconds(program: Program, profile: Profile) -> float:
    return float(step_seconds(program, profile).sum())


def step_seconds(program: Program, profile: Profile) -> NDArray[np.float64]:
    """The time of each step, without the waits for a person to change pens."""
    seconds = np.zeros(len(program))
    for first, part in program.chunks():
        seconds[first : first + len(part)] += _motion_seconds(part, profile)
    seconds[program.op == Op.PEN_UP], seconds[program.op == Op.PEN_DOWN] = profile.pen_seconds
    return seconds


def _motion_seconds(program: Program, profile: Profile) -> NDArray[np.float64]:
    points, step = program.chords()
    points = np.round(points * profile.motion.steps_per_mm) / profile.motion.steps_per_mm
    vectors, step = np.diff(points, axis=0), step[1:]
    moving = np.abs(vectors).max(axis=1) > 1e-6
    vectors, step = vectors[moving], step[moving]
    seconds = np.zeros(len(program))
    if len(step):
        stops_so_far = np.cumsum(program.op >= Op.PEN_DOWN)[step]
        drawing = profile.motion.draw_feed if program.feed is None else program.feed[step]
        feed = np.where(program.op[step] == Op.TRAVEL, np.inf, drawing / 60)
        on_the_wire = _LINE_BYTES * 10 / profile.link.baud / np.bincount(step)[step]
        feed = np.minimum(feed, np.hypot(*vectors.T) / on_the_wire)
        seconds += np.bincount(
            step, _move_seconds(vectors, feed, np.diff(stops_so_far) > 0, profile.motion), len(program)
        )
    return seconds


def _move_seconds(
    vectors: Points, feed: NDArray[np.float64], stops_between: NDArray[np.bool_], motion: Motion
) -> NDArray[np.float64]:
    length = np.hypot(*vectors.T)
    heading = vectors / length[:, None]
    acceleration = motion.acceleration * _axis_gain(heading)
    cruise = np.minimum(feed, motion.travel_feed / 60 * _axis_gain(heading))

    # Junction deviation: the speed of a circle that touches both moves and passes that near the corner.
    half_sine = np.sqrt(np.clip((1 + (heading[:-1] * heading[1:]).sum(axis=1)) / 2, 0, 1 - 1e-12))
    radius = motion.junction_deviation * half_sine / (1 - half_sine)
    corner = motion.acceleration * _axis_gain(np.diff(heading, axis=0)) * radius
    limit = np.where(stops_between, 0, np.minimum(corner, np.minimum(cruise[:-1], cruise[1:]) ** 2))
    squared = np.concatenate([[0], limit, [0]])  # the speed at each junction, squared

    # v^2 changes by at most 2aL a move. Against the running sum of that, each pass is a running minimum.
    budget = np.concatenate([[0], np.cumsum(2 * acceleration * length)])
    horizon = np.minimum(np.arange(len(budget)) + motion.lookahead - 1, len(length))
    squared = np.minimum(squared, budget[horizon] - budget)  # it must be able to stop within what it knows
    squared = np.minimum.accumulate((budget + squared)[::-1])[::-1] - budget
    squared = np.maximum(budget + np.minimum.accumulate(squared - budget), 0)

    enter, leave = np.sqrt(squared[:-1]), np.sqrt(squared[1:])
    peak = np.minimum(cruise, np.sqrt(acceleration * length + (enter**2 + leave**2) / 2))
    lost_to_ramps = ((peak - enter) ** 2 + (peak - leave) ** 2) / (2 * acceleration * peak)
    return np.asarray(length / peak + lost_to_ramps)


def _axis_gain(vectors: Points) -> NDArray[np.float64]:
    """Limits hold for each axis, so a diagonal may go faster than either."""
    return np.asarray((np.hypot(*vectors.T) + 1e-12) / (np.abs(vectors).max(axis=1) + 1e-12))
