"""What a G-code file does, whatever machine it is for: its moves, and the outputs that may work a pen."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points
from robodraw.core.ink import Mask
from robodraw.core.plane import as_complex

Levels = NDArray[np.float64]

STRAIGHT = 0.02  # radians; moves that turn by less are pieces of one line

PEN_COMMENT = "; Pen: "  # with which our own files name each pen
HEIGHT = "Z"
Z_DIRECTION = "Z direction"  # of the last move of Z alone; it shows a lift whose heights drift or tilt
SPINDLE, POWER, FAN = "M3", "S", "M106"
POWERS = (SPINDLE, POWER, FAN)  # outputs that may be a laser's, for which 0 is off


class MoveKind(IntEnum):
    """The first four have the numbers of their G codes."""

    RAPID = 0
    LINE = 1
    CLOCKWISE = 2
    ANTICLOCKWISE = 3
    ARRIVE = 4  # a feed move from wherever the machine happened to be
    STILL = 5  # an output changes
    HOME = 6  # to a place that only the file's own machine knows
    PAUSE = 7


@dataclass(frozen=True)
class Toolpath:
    """One program. Each array has a row a step, and row 0 is where it starts."""

    step: NDArray[np.uint8]
    xy: Points  # when the step is over
    centre: Points  # of an arc
    feed: Levels  # mm/min
    line: Indices  # its number in the file
    signals: dict[str, Levels]  # each output's level when the step is over; NaN until the file sets it
    commands: dict[tuple[str, float], str]  # how the file sets an output to a level
    prompts: dict[int, str]  # what each pause says
    laser: bool  # it sets its power as only a laser's firmware allows
    relative_z: bool

    @cached_property
    def moves(self) -> Indices:
        """The rows that move in X or Y."""
        arcs = (self.step == MoveKind.CLOCKWISE) | (self.step == MoveKind.ANTICLOCKWISE)
        shifts = np.append(False, (self.xy[1:] != self.xy[:-1]).any(axis=1))
        return np.flatnonzero(arcs | (shifts & (self.step <= MoveKind.ARRIVE)))

    @cached_property
    def rapid(self) -> Mask:
        """Which of `moves` are G0."""
        return np.asarray(self.step[self.moves] == MoveKind.RAPID)

    @cached_property
    def turns(self) -> Mask:
        """Which of `moves` change direction, with no pause and no dot since the move before."""
        moves, points = self.moves, as_complex(self.xy)
        heading, breaks = points[moves] - points[moves - 1], np.cumsum(self.step >= MoveKind.HOME)[moves]
        turns = (np.abs(np.angle(heading[1:] * heading[:-1].conj())) > STRAIGHT) & (breaks[1:] == breaks[:-1])
        for levels in self.signals.values():
            changes = np.cumsum(np.abs(np.diff(levels, prepend=np.nan)) > 0)
            turns &= changes[moves[1:] - 1] - changes[moves[:-1]] < 2
        return np.append(False, turns)[: len(moves)]

    def command(self, signal: str, level: float) -> str:
        return self.commands.get((signal, level), f"{signal}{level:g}")
