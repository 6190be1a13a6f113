"""Homing a NextDraw, which has one switch, at X0, and only a stop at Y0.

While motor 2 turns freely, motor 1 draws the carriage diagonally towards home, and then along the stop until
the switch trips. The distances and speeds are those of the makers' software.
"""

import math
from collections.abc import Callable

from robodraw.machine.drivers.ebb.board import Board, Steps
from robodraw.machine.drivers.ebb.moves import LONGEST_MS
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.profile import Profile

FAST, SLOW = 50.0, 6.0  # mm/s of a belt
CLEAR = 6.0  # mm from the switch, where it has surely let go
RUN_UP = 2.5  # mm before the switch, from which it is approached slowly
SPARE = 13.0  # mm that a search goes on past where the switch can be
_CHECK = (
    "check that it is a NextDraw of the model chosen, that its power is on and that nothing is in its way"
)


class Homing:
    def __init__(self, board: Board, profile: Profile, interrupted: Callable[[], bool]) -> None:
        assert profile.bed
        self._board, self._bed, self._interrupted = board, profile.bed, interrupted
        self._steps_per_mm = profile.motion.steps_per_mm

    def find_home(self) -> Steps:
        """Leave the motors holding near home, and return what their counters will read there."""
        self._board.release_motors()
        self._board.prepare_homing()
        height = self._bed.height
        if not self._board.on_switch():
            height -= self._slide(self._bed.width + height + SPARE, FAST) / 2
        if not self._reaches_stop():  # the diagonal met the switch first, so take a longer one
            height = max(height, CLEAR)
            self._board.power_motors(True, True)
            self._turn(height, height, FAST)
            self._slide(2 * height + SPARE, FAST)
            if not self._reaches_stop():
                raise _failure(f"the carriage does not reach its corner; {_CHECK}")
        return self._zero_second_motor()

    def _reaches_stop(self) -> bool:
        """Leave the switch and slide back. Short of the stop, the diagonal takes twice the belt."""
        self._board.power_motors(True, True)
        self._turn(CLEAR, CLEAR, FAST)
        self._turn(RUN_UP - CLEAR, RUN_UP - CLEAR, FAST)
        return self._slide(2 * RUN_UP + 2, SLOW) < 1.5 * RUN_UP

    def _zero_second_motor(self) -> Steps:
        """A motor jumps a little as it is powered again. Its true zero is found with both holding."""
        self._board.hold_motors()
        self._turn(2 * CLEAR, 0, FAST)
        self._turn(0, -CLEAR, FAST)
        self._seek(0, -2 * CLEAR, SLOW)
        first, second = self._board.steps()
        return 0, first + second  # at the switch X is zero, and so is the sum of the true counts

    def _slide(self, most: float, speed: float) -> float:
        """Draw the carriage to the switch with motor 1 alone. Returns the mm of belt that it took."""
        self._board.power_motors(True, False)
        self._seek(-most, 0, speed)
        return -self._board.steps()[0] / self._steps_per_mm

    def _seek(self, first: float, second: float, speed: float) -> None:
        if self._board.on_switch():
            raise _failure(f"the home switch does not let go; {_CHECK}")
        self._board.stop_at_switch(True)
        self._turn(first, second, speed)
        found = self._board.switch_tripped
        self._board.stop_at_switch(False)
        if not found:
            raise _failure(f"the home switch was not found; {_CHECK}")

    def _turn(self, first: float, second: float, speed: float) -> None:
        """Move the belts by so many mm, in commands short enough to be stopped at any time."""
        count = math.ceil(max(abs(first), abs(second)) / speed * 1000 / LONGEST_MS)
        for piece in range(count):
            self._board.is_busy()
            if self._interrupted() or self._board.button:
                raise _failure("it was interrupted; run the command again")
            if self._board.switch_tripped:
                break
            a, b = (
                round(steps * (piece + 1) / count) - round(steps * piece / count)
                for steps in (first * self._steps_per_mm, second * self._steps_per_mm)
            )
            self._board.ask(f"SM,{LONGEST_MS},{a},{b}")
        self._board.settle()


def _failure(words: str) -> MachineFault:
    return MachineFault(f"Homing failed, as {words}.", position_kept=False)
