"""How long a Program takes."""

import numpy as np
from numpy.typing import NDArray

from robodraw.machine.motion.course import course_of
from robodraw.machine.motion.program import Op, Program
from robodraw.machine.motion.velocities import velocities
from robodraw.machine.profile import Profile


def estimate_seconds(program: Program, profile: Profile) -> float:
    return float(step_seconds(program, profile).sum())


def step_seconds(program: Program, profile: Profile) -> NDArray[np.float64]:
    """The time of each step, without the waits for a person to change pens."""
    seconds = np.zeros(len(program))
    course = course_of(program, profile, program.xy[0].tolist())
    for first, part in course.program.chunks():
        moves = velocities(part, profile)
        np.add.at(seconds, course.steps(first + moves.step), moves.seconds)
    seconds[program.op == Op.PEN_UP], seconds[program.op == Op.PEN_DOWN] = profile.pen_seconds
    return seconds
