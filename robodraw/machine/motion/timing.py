"""How long a Program takes."""

import numpy as np
from numpy.typing import NDArray

from robodraw.machine.motion.course import course_of
from robodraw.machine.motion.program import Op, Program
from robodraw.machine.motion.velocities import Velocities, velocities
from robodraw.machine.profile import Profile

# A machine whose host has died draws all that it was sent, and a resume draws that again. So the ink that
# is sent beyond what the journal has been told of stays within a window: this share of the job.
UNRECORDED_SHARE = 0.03
LEAST_WINDOW = 9.0  # mm; with less, a plotter would brake between two reports of its position
UNHELD_MOVE_SECONDS = 0.1  # the longest move for a machine that can be stopped only by sending no more
MARLIN_START_SECONDS, MARLIN_START_MOVES = 0.1, 3  # from rest it waits so long, or until it has so many moves
_WINDOW_USED = 0.9  # on average, as whole moves do not fill it


def unrecorded_window(program: Program) -> float:
    return max(program.ink_length() * UNRECORDED_SHARE, LEAST_WINDOW)


def estimate_seconds(program: Program, profile: Profile) -> float:
    return float(step_seconds(program, profile).sum())


def step_seconds(program: Program, profile: Profile) -> NDArray[np.float64]:
    """The time of each step, without the waits for a person to change pens."""
    seconds = np.zeros(len(program))
    course = course_of(program, profile, program.xy[0].tolist())
    window = unrecorded_window(program) if profile.runs_marlin or profile.confirms_by_stopping else 0.0
    for first, part in course.program.chunks():
        moves = velocities(part, profile)
        taken = moves.seconds
        if profile.confirms_by_stopping:
            taken += _stopping_seconds(part, moves, _WINDOW_USED * window)
        if profile.runs_marlin and profile.pen.lift == "servo":  # whose queue is emptied at each pen move
            longest = min(window / 4, profile.costs().draw_speed * UNHELD_MOVE_SECONDS)
            taken += _starting_seconds(part, moves, longest)
        np.add.at(seconds, course.steps(first + moves.step), taken)
    seconds[program.op == Op.PEN_UP], seconds[program.op == Op.PEN_DOWN] = profile.pen_seconds
    if profile.host_plans:  # from the first move, as in a dry run and in the makers' estimate
        seconds[0] = 0
    return seconds


def _starting_seconds(program: Program, moves: Velocities, longest: float) -> NDArray[np.float64]:
    """Marlin's wait before a run of few moves. Lines are cut to `longest`, and travel to twice that."""
    run = np.cumsum(program.op >= Op.PEN_DOWN)[moves.step]
    pieces = np.ceil(moves.length / (longest * (1 + (program.op[moves.step] == Op.TRAVEL))))
    waits = (np.bincount(run, pieces)[run] < MARLIN_START_MOVES) & (np.diff(run, prepend=-1) > 0)
    return np.asarray(waits * MARLIN_START_SECONDS)


def _stopping_seconds(program: Program, moves: Velocities, every: float) -> NDArray[np.float64]:
    """What each move loses to the stops that confirm ink, one `every` so many mm of a stroke."""
    stroke, ink = program.stroke[moves.step], moves.length * (program.op[moves.step] != Op.TRAVEL)
    length = np.bincount(stroke, ink)[stroke]
    stops = np.floor(length / every) * ink / np.maximum(length, every)
    speed = np.minimum(moves.length / moves.seconds, np.sqrt(moves.acceleration * every))
    # Between two stops it cannot exceed that speed, and each stop costs the time to regain it.
    held_back = (ink / speed - moves.seconds) * (stops > 0)
    return np.asarray(np.maximum(held_back, 0) + stops * speed / moves.acceleration)
