"""A prompt stop on firmware that has no feed hold, and so stops only when its queue has run out.

It answers no line while its planner is full, so short moves make a short queue.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from robodraw.machine.drivers.driver import PROMPT_QUEUE_SECONDS
from robodraw.machine.drivers.gcode.writer import Command
from robodraw.machine.motion.program import Op, Program
from robodraw.machine.motion.velocities import velocities
from robodraw.machine.profile import Profile

SHORTEST_PIECE = 6.2  # motor steps; Marlin merges a move of under six into the next
LONGEST_QUEUE = 1.2 * PROMPT_QUEUE_SECONDS  # that is let pass where moves cannot be cut finely enough


class ShortQueue:
    def __init__(self, program: Program, profile: Profile, moves_held: int) -> None:
        seconds, length = np.zeros((2, len(program)))
        for first, part in program.chunks():
            moves = velocities(part, profile)
            np.add.at(seconds, first + moves.step, moves.seconds)
            np.add.at(length, first + moves.step, moves.length)
        if profile.pen.lift == "z":
            for op, taken in zip((Op.PEN_UP, Op.PEN_DOWN), profile.pen_seconds, strict=True):
                seconds[program.op == op] = taken
                length[program.op == op] = abs(profile.pen.up - profile.pen.down)
        wanted = np.ceil(seconds * moves_held / PROMPT_QUEUE_SECONDS)
        possible = length * profile.motion.steps_per_mm // SHORTEST_PIECE
        self.pieces = np.maximum(np.minimum(wanted, possible), 1).astype(np.int64)  # of each step
        self._piece_seconds, self._moves_held = seconds / self.pieces, moves_held
        if profile.runs_marlin:
            # Rounding to motor steps makes a curve of short moves, and none of those is quicker than this.
            least = (profile.motion.acceleration * profile.motion.steps_per_mm) ** -0.5
            np.maximum(self._piece_seconds, least * (program.op < Op.PEN_DOWN), out=self._piece_seconds)

    def with_rests(self, lines: Iterator[Command], barrier: Command) -> Iterator[Command]:
        """Let the queue run out wherever it would still hold too much time."""
        held: deque[float] = deque(maxlen=self._moves_held)
        step = 1
        for line in lines:
            seconds = float(self._piece_seconds[step])
            held.append(seconds)
            if line.barrier:
                held.clear()
            elif sum(held) > max(LONGEST_QUEUE, seconds):
                yield barrier
                held = deque([seconds], self._moves_held)
            yield line
            step = int(line.done)
