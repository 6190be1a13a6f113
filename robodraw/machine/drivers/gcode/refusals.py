"""Which lines may have others in flight behind them.

Firmware drops a line that it refuses and runs on, and the hold comes a round trip later. So the next line
is sent early only where the paper would look the same without this one.
"""

from robodraw.machine.drivers.gcode.ledger import share_at
from robodraw.machine.drivers.gcode.writer import Command
from robodraw.machine.motion.program import Op, Program

HARMLESS = 0.08  # mm off the path; with the motors' rounding, under half the finest pen's line


def must_be_answered(program: Program, before: Command, line: Command, after: Command) -> bool:
    """Whether `after` must wait for the answer to `line`."""
    if before.ink < line.ink < after.ink:
        # An arc that starts from the wrong place is refused in its turn, so it always waits.
        return bool(line.arc or after.arc) or share_at(before, after, line.x, line.y, 0.0, HARMLESS) is None
    step = int(line.done)
    if not before.done < line.done == step < len(program):
        return False
    # The pen could land without its travel, or travel without its lift.
    return bool(program.op[step] == Op.PEN_DOWN or program.op[step - 1] == Op.PEN_UP)
