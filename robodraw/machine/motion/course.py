"""What the motors really run for a Program: the way back into a stopped job, and the take-up of backlash."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, transform
from robodraw.core.plane import as_complex
from robodraw.machine.motion.program import DRAWN, Op, Program, divide
from robodraw.machine.profile import Profile

RUN_UP = 0.2  # mm past the backlash, from which the first stroke is approached
LONGEST_RUN_ON = 1200  # steps of a Program that a machine may hold in its queue
_ON_PATH = 3.0  # motor steps; the ends of each move are rounded, and so is a report
_STILL = 1e-6  # mm; an axis that moves less keeps its direction


class Course(NamedTuple):
    """Its program begins where the pen is, raised, and is run from step 1."""

    program: Program
    marks: NDArray[np.float64] | None = None  # the job's progress before each step and after the last

    def progress(self, own: float) -> float:
        """The job's progress, from the progress along this course."""
        if self.marks is None:
            return own
        step = min(int(own), len(self.marks) - 2)
        before, after = self.marks[step : step + 2].tolist()
        return float(after if own >= step + 1 else before + (after - before) * (own - step))

    def steps(self, own: Indices) -> Indices:
        """The job's step that each of these belongs to."""
        return own if self.marks is None else self.marks[own].astype(np.int64)


def course_of(program: Program, profile: Profile, at: Sequence[float], start: float = 1.0) -> Course:
    """The course for a raised pen `at` a machine X, Y, when the program is done up to `start`."""
    course = Course(program)
    if start > 1 or program.xy[0].tolist() != list(at):
        course = _from(program, np.array(at, float), max(start, 1.0))
    if any(profile.axes.backlash) and (course.program.op == Op.PEN_DOWN).any():
        return _compensated(course, profile)
    return course


def progress_at(program: Program, profile: Profile, start: float, at: Sequence[float]) -> float:
    """How far a machine has come that ran on from `start` by itself, and now stands `at` an X, Y.

    Where the path passes there twice, it is the earlier time. Where it does not pass there, it is `start`.
    """
    first = int(start)
    if not 0 < first < len(program) or any(profile.axes.backlash):  # which leads the motors off the path
        return start
    points, step = next(program.rows(slice(first - 1, None)).chunks(LONGEST_RUN_ON))[1].chords()
    ends = first - 1 + step + divide(np.bincount(step))[1]
    path = as_complex(points) - complex(*at)
    way, span = np.diff(path), np.diff(ends)
    least = np.clip((start - ends[:-1]) / span, 0, 1)
    share = np.clip((-path[:-1] * way.conj()).real / np.maximum(np.abs(way) ** 2, _STILL**2), least, 1)
    passes = (np.abs(path[:-1] + way * share) < _ON_PATH / profile.motion.steps_per_mm) & (ends[1:] > start)
    return float((ends[:-1] + span * share)[passes.argmax()]) if passes.any() else start


def _from(program: Program, at: Points, start: float) -> Course:
    first = int(start)
    lead: list[tuple[Op, Points]] = [(Op.PEN_UP, at)]
    if program.op[first] in DRAWN:  # back into the middle of a stroke
        point = _point_at(program, first, start % 1)
        lead += [(Op.TRAVEL, point), (Op.PEN_DOWN, point)]
    elif program.op[first] == Op.PEN_DOWN:
        lead.append((Op.TRAVEL, program.xy[first]))
    rest = program.rows(np.append(np.full(len(lead), first), np.arange(first, len(program))))
    for row, (op, point) in enumerate(lead):
        rest.op[row], rest.xy[row] = op, point
    row = len(lead)
    if rest.op[row] in DRAWN and start % 1 > 0.5 and np.abs(rest.xy[row] - rest.xy[row - 1]).max() < 1e-3:
        rest.op[row] = Op.LINE  # the last of an arc, which would pass for a full circle
    while row < len(rest) and rest.op[row] >= Op.PEN_DOWN:  # these happen wherever the pen is
        rest.xy[row] = rest.xy[row - 1]
        row += 1
    return Course(rest, np.append(np.full(len(lead) + 1, start), np.arange(first + 1, len(program) + 1)))


def _point_at(program: Program, step: int, share: float) -> Points:
    """Part of the way through a line or an arc."""
    before, after, centre = (complex(*xy) for xy in (*program.xy[step - 1 : step + 1], program.centre[step]))
    point = before + (after - before) * share
    if program.op[step] != Op.LINE:
        point = centre + (before - centre) * np.exp(1j * program.sweeps(np.array([step]))[0] * share)
    return np.array([point.real, point.imag])


def _compensated(course: Course, profile: Profile) -> Course:
    """Each motor leads the pen by half its backlash, and crosses all of it where its axis reverses."""
    points, step = course.program.chords()
    marks = np.append(0, step + divide(np.bincount(step))[1])
    if course.marks is not None:
        marks = np.interp(marks, np.arange(len(course.marks)), course.marks)
    op = course.program.op[step]
    op[np.isin(op, DRAWN)] = Op.LINE
    half = np.array(profile.axes.backlash) / 2
    corners = transform(profile.reach.outline(), profile.axes.from_bed)
    low, high = corners.min(axis=0), corners.max(axis=0)

    # How the slack lies at the start is unknown, so the first stroke is approached from a known side.
    first = int(np.argmax(op == Op.PEN_DOWN))
    run_up = points[first] + np.where(points[first] < (low + high) / 2, 1, -1) * (2 * half + RUN_UP) * (
        half > 0
    )
    kept = np.insert(np.arange(len(op)), first, [first - 1] * 2)
    points, op, step, marks = points[kept], op[kept], step[kept], np.append(marks[0], marks[kept + 1])
    points[first], op[first : first + 2] = run_up, Op.TRAVEL

    lead = _directions(points) * half
    # Away from ink the motors go to the true place, so that an origin set there later is not shifted.
    last = len(op) - 1 - int(np.argmax(np.isin(op[::-1], (Op.LINE, Op.PEN_DOWN))))
    lead[: first + 1] = 0
    lead[last + 1 :][np.cumsum(op[last + 1 :] == Op.TRAVEL) > 0] = 0
    reverses = np.append(False, np.diff(lead, axis=0).any(axis=1)) & (op == Op.LINE)
    rows = np.repeat(np.arange(len(op)), 1 + reverses)
    takes_up = np.append(np.diff(rows) == 0, False)  # a move of the motors alone, with the pen at rest
    xy = np.clip(points[rows - takes_up] + lead[rows], low, high)
    program = replace(course.program.rows(step[rows]), op=op[rows], xy=xy)
    return Course(program, np.append(marks[0], marks[rows + 1 - takes_up]))


def _directions(points: Points) -> Points:
    """The way that each axis last moved on reaching each point: 1, -1, or 0 before it has moved."""
    moves = np.diff(points, axis=0, prepend=points[:1])
    latest = np.maximum.accumulate(np.arange(len(points))[:, None] * (np.abs(moves) > _STILL), axis=0)
    return np.asarray(np.sign(np.take_along_axis(moves, latest, axis=0)))
