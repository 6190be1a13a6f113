"""A job as the machine's steps. Reach checks, timing and every dialect read this and nothing else."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Drawing, Indices, Pen, Points, pack, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.plane import as_complex, as_points, count_up
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import REACH_TOLERANCE, Sheet

ARC_TOLERANCE = 0.002  # mm between an arc and its chords, as GRBL's $12


class Op(IntEnum):
    TRAVEL = 0
    LINE = 1
    CLOCKWISE = 2
    ANTICLOCKWISE = 3
    PEN_DOWN = 4
    PEN_UP = 5
    CHANGE_PEN = 6  # parked, pen up: wait for `pens[stroke]`
    BARRIER = 7  # wait until all motion has ended


DRAWN = (Op.LINE, Op.CLOCKWISE, Op.ANTICLOCKWISE)


@dataclass(frozen=True)
class Program:
    """Each array has a row a step. A program begins with PEN_UP at the position where it starts."""

    op: NDArray[np.uint8]
    xy: Points  # the machine's X and Y when the step is over
    centre: Points  # of an arc
    stroke: Indices  # the stroke that the step draws or leads to; `len(pens)` after the last
    along: NDArray[np.float64]  # how far along that stroke of the plan the step ends
    pens: list[Pen]  # one a stroke
    surface: tuple[float, float, float] | None = None  # see `Sheet.surface`
    feed: NDArray[np.float64] | None = None  # mm/min of each drawn move, where a G-code file gave its own

    def __len__(self) -> int:
        return len(self.op)

    def chunks(self, size: int = 20_000) -> Iterator[tuple[int, "Program"]]:
        """Views of the steps, each with its first index, so that work on a huge job needs little memory.

        A part begins with the step before it, made a BARRIER, which gives its starting point.
        """
        for first in range(0, len(self) - 1, size):
            part = self.rows(slice(first, first + size + 1))
            yield first, replace(part, op=np.append(np.uint8(Op.BARRIER), part.op[1:]))

    def rows(self, rows: slice | Indices) -> "Program":
        columns = self.op[rows], self.xy[rows], self.centre[rows], self.stroke[rows], self.along[rows]
        feed = None if self.feed is None else self.feed[rows]
        return Program(*columns, self.pens, self.surface, feed)

    def ink_length(self) -> float:
        total = 0.0
        for _, part in self.chunks():
            points, step = part.chords()
            total += np.hypot(*np.diff(points, axis=0).T)[np.isin(part.op, DRAWN)[step[1:]]].sum()
        return float(total)

    def ink(self, profile: Profile, steps: float = math.inf) -> Drawing:
        """What the first `steps` whole steps draw, in bed millimetres."""
        points, step = self.chords()
        points = profile.axes.to_bed(points)
        pen_moves = np.flatnonzero((self.op == Op.PEN_DOWN) | (self.op == Op.PEN_UP))
        lowers = self.op[pen_moves] == Op.PEN_DOWN
        end = int(min(steps, len(self)))
        starts, stops = pen_moves[lowers], np.minimum(np.append(pen_moves[1:], end)[lowers], end)
        starts, stops = starts[starts < end], stops[starts < end]
        strokes = [points[a:b] for a, b in np.searchsorted(step, np.stack([starts, stops], axis=1)).tolist()]
        return Drawing(strokes, (0, 0), "mm", [self.pens[stroke] for stroke in self.stroke[starts]])

    def sweeps(self, arcs: Indices) -> NDArray[np.float64]:
        """The angles of these steps, which are arcs, in radians anticlockwise."""
        before, after = (as_complex(self.xy[at] - self.centre[arcs]) for at in (arcs - 1, arcs))
        sign = np.where(self.op[arcs] == Op.CLOCKWISE, -1, 1)
        sweep = (sign * np.angle(after * before.conj())) % math.tau
        return np.asarray(sign * np.where(sweep < 5e-7, math.tau, sweep))  # equal ends mean a full circle

    def chords(self) -> tuple[Points, Indices]:
        """The path with its arcs cut into lines, as the firmware cuts them, and the step of each point."""
        arcs = np.flatnonzero((self.op == Op.CLOCKWISE) | (self.op == Op.ANTICLOCKWISE))
        before, sweep = as_complex(self.xy[arcs - 1] - self.centre[arcs]), self.sweeps(arcs)
        radius = np.maximum(np.abs(before), ARC_TOLERANCE)
        counts = np.ones(len(self), np.int64)
        counts[arcs] = np.maximum(
            np.abs(sweep) * radius / 2 / np.sqrt(ARC_TOLERANCE * (2 * radius - ARC_TOLERANCE)), 1
        )
        step, share = divide(counts)
        points = self.xy[step]
        inner = share < 1
        arc = np.searchsorted(arcs, step[inner])
        spoke = before[arc] * np.exp(1j * sweep[arc] * share[inner])
        points[inner] = self.centre[step[inner]] + as_points(spoke)
        return points, step


def straight_to(start: Sequence[float], end: Sequence[float]) -> Program:
    """One travel, with the pen as it is."""
    op, xy = np.array([Op.BARRIER, Op.TRAVEL], np.uint8), np.array([start, end], float)
    return Program(op, xy, xy, np.zeros(2, np.int64), np.zeros(2), [])


def compile_program(
    drawing: Drawing, profile: Profile, sheet: Sheet, start: tuple[float, float] | None = None
) -> Program:
    """The checked steps for a drawing in the sheet's mm: from `start` (machine X, Y), back to the rest."""
    from robodraw.machine.motion.curves import fit_moves

    motion = profile.motion
    points, offsets = pack(drawing.strokes)
    scale = np.array(profile.axes.scale)
    # An arc stays one only on a level sheet, with both axes to one scale and no backlash to take up.
    plain = not (motion.longest_move or sheet.surface or any(profile.axes.backlash) or profile.host_plans)
    arcs = motion.arcs and plain and scale[0] == scale[1]
    true_size = transform(points, sheet.to_machine(profile)) / scale  # so that `along` is in the plan's mm
    lookahead, shortest = (math.inf, profile.command_seconds) if profile.host_plans else (motion.lookahead, 0)
    moves = fit_moves(
        true_size, offsets, profile.costs(), arcs=bool(arcs), lookahead=lookahead, shortest=shortest
    )
    count, sizes = len(drawing.strokes), np.diff(moves.offsets)
    changes = np.array([i > 0 and pen != drawing.pens[i - 1] for i, pen in enumerate(drawing.pens)], bool)
    # A stroke is: [park, change pen,] travel to its first point, pen down, its other points, pen up.
    steps = sizes + 2 + 2 * changes
    lift = np.cumsum(steps)
    arrive = lift - sizes - 1
    owner = np.repeat(np.arange(count), sizes)
    rows = np.arange(len(moves.points)) - moves.offsets[owner] + arrive[owner] + 1
    total = int(steps.sum()) + 3

    op = np.full(total, Op.TRAVEL, np.uint8)
    op[rows] = np.array([Op.LINE, Op.ANTICLOCKWISE, Op.CLOCKWISE])[moves.turn]
    op[arrive + 1], op[lift], op[arrive[changes] - 1] = Op.PEN_DOWN, Op.PEN_UP, Op.CHANGE_PEN
    op[0], op[-1] = Op.PEN_UP, Op.BARRIER
    xy, centre, along = (
        np.tile(np.array(motion.rest, float), (total, 1)),
        np.zeros((total, 2)),
        np.zeros(total),
    )
    xy[rows], centre[rows], along[rows] = moves.points * scale, moves.centres * scale, moves.along
    xy[0], xy[arrive], xy[lift] = start or motion.rest, xy[arrive + 1], xy[lift - 1]
    along[lift] = along[lift - 1]
    stroke = np.concatenate([[0], np.repeat(np.arange(count), steps), [count, count]]).astype(np.int64)

    program = Program(op, xy, centre, stroke, along, drawing.pens, sheet.surface)
    check_reach(program, profile)
    return program


def check_reach(program: Program, profile: Profile, source: Callable[[int], str] = lambda _: "") -> None:
    """Refuse the whole job if any part of any move is out of reach. `source` says where a step came from."""
    worst, worst_step = 0.0, 0
    for first, part in program.chunks():
        points, step = part.chords()
        if not np.isfinite(points).all():
            raise RobodrawError("The job holds a position that is not a number; check the input file.")
        bed = profile.axes.to_bed(points)
        overshoot = profile.reach.overshoot(bed[:-1], bed[1:])
        if overshoot.max() > worst:
            worst, worst_step = overshoot.max(), first + int(step[overshoot.argmax() + 1])
    if worst > REACH_TOLERANCE:
        x, y = program.xy[worst_step]
        raise RobodrawError(
            f"The move to X{x:.1f} Y{y:.1f}{source(worst_step)} goes {worst:.2f} mm beyond the reach of"
            f" {profile.name}; make the drawing smaller or move it."
        )


def divide(counts: Indices) -> tuple[Indices, NDArray[np.float64]]:
    """Cut each row into `counts` pieces: the row of every piece, and the share of it where that ends."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, (count_up(counts) + 1) / counts[row]
