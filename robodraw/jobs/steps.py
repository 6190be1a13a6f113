"""Views of a Program that jobs need: each pen's run of steps, its ink and its outline."""

import dataclasses
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Pen, Points, transform
from robodraw.core.plane import distances_from_origin
from robodraw.machine.drivers import Vector
from robodraw.machine.motion.course import LONGEST_RUN_ON
from robodraw.machine.motion.program import DRAWN, Op, Program, check_reach
from robodraw.machine.profile import Profile
from robodraw.machine.reach import rectangle
from robodraw.machine.sheet import Sheet


class PenRun(NamedTuple):
    """The steps from `first` up to `end`, which one pen draws."""

    first: int
    end: int
    pen: Pen

    def of(self, program: Program) -> Program:
        return _rows(program, self.first, self.end)


def pen_runs(program: Program) -> list[PenRun]:
    edges = [0, *np.flatnonzero(program.op == Op.CHANGE_PEN).tolist(), len(program)]
    pens = [*program.pens, program.pens[-1] if program.pens else Pen()]
    return [PenRun(first, end, pens[program.stroke[first]]) for first, end in pairwise(edges)]


def split_by_time(run: PenRun, program: Program, clock: NDArray[np.float64], seconds: float) -> list[PenRun]:
    """Cut a run between strokes, each time that `seconds` have passed. `clock` has each step's start."""
    op = program.op[run.first : run.end]
    lifts = run.first + np.flatnonzero((op[:-2] == Op.PEN_UP) & (op[2:] == Op.PEN_DOWN))
    times, pieces, first = clock[lifts], [], run.first
    while (later := np.searchsorted(times, clock[first] + seconds, "right")) < len(lifts):
        pieces.append(PenRun(first, int(lifts[later]) + 1, run.pen))  # the lift also begins the next piece
        first = int(lifts[later])
    return [*pieces, PenRun(first, run.end, run.pen)]


def distance_ahead(program: Program, steps: float, point: tuple[float, float]) -> float:
    """How far a point is from the moves that a machine may have had in its queue after this many steps."""
    first = max(int(steps) - 2, 0)
    path = _rows(program, first, first + LONGEST_RUN_ON).chords()[0] - point
    return float(distances_from_origin(path[:-1], path[1:]).min())


def position_at(program: Program, steps: float) -> tuple[float, float]:
    """Where the pen is after this many steps; on an arc, the point on its chord."""
    step = min(int(steps), len(program) - 1)
    before = program.xy[max(step - 1, 0)]
    x, y = (before + (steps - step) * (program.xy[step] - before)).tolist()
    return x, y


def first_ink(program: Program, steps: float) -> tuple[float, float]:
    """Where the pen that is in use after this many steps first comes down."""
    first = max(run.first for run in pen_runs(program) if run.first < max(steps, 1))
    x, y = program.xy[first + (program.op[first:] == Op.PEN_DOWN).argmax()].tolist()
    return x, y


def count_ink(program: Program, start: float, end: float) -> tuple[int, float]:
    """The strokes begun and the millimetres drawn between two amounts of progress."""
    drawn = np.cumsum(np.diff(program.along, prepend=0) * np.isin(program.op, DRAWN))
    before, after = np.interp([start, end], np.arange(1, len(program) + 1), drawn)
    return int((program.op[int(start) : int(end)] == Op.PEN_DOWN).sum()), float(after - before)


def outline(program: Program, profile: Profile, sheet: Sheet | None) -> Program:
    """Once around the ink with the pen up, square to the sheet."""
    frame = sheet.to_bed if sheet else np.eye(3)
    on_sheet = program.ink(profile).mapped(lambda bed: transform(bed, np.linalg.inv(frame).astype(float)))
    (left, bottom), (right, top) = on_sheet.bounds.tolist()
    corners = transform(rectangle((left, bottom), (right, top)), profile.axes.from_bed @ frame)
    rest = profile.motion.rest
    tour = trip(np.vstack([rest, corners, rest]), program.surface)
    check_reach(tour, profile)
    return tour


def trip(path: Points, surface: Vector | None) -> Program:
    """Along the machine's X and Y in `path`, with the pen up."""
    xy = np.vstack([path, path[-1]])
    op = np.array([Op.PEN_UP, *[Op.TRAVEL] * (len(path) - 1), Op.BARRIER], np.uint8)
    return Program(op, xy, np.zeros_like(xy), np.zeros(len(xy), np.int64), np.zeros(len(xy)), [], surface)


def _rows(program: Program, first: int, end: int) -> Program:
    """Some steps as a program of their own, which begins with PEN_UP as each must."""
    part = program.rows(slice(first, end))
    return dataclasses.replace(part, op=np.append(np.uint8(Op.PEN_UP), part.op[1:]))
