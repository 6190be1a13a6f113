"""How much of a job an EBB's step counters prove to be on the paper."""

from collections import deque

from robodraw.machine.drivers.ebb.board import Steps
from robodraw.machine.drivers.ebb.moves import Move
from robodraw.machine.drivers.fault import MachineFault

_OFF_PATH = 2.0  # steps; the two motors do not step at the same instants


class StepLedger:
    """The counters run on when the motors have no power, so a place is proof only once that is checked."""

    def __init__(self, at: Steps, done: float) -> None:
        self.done = done
        self.last = self._passed = Move("", 0, at, done)  # the last move sent, and the last that is over
        self._queued: deque[Move] = deque()

    def add(self, move: Move) -> None:
        self._queued.append(move)
        self.last = move

    def locate(self, counters: Steps) -> None:
        """Where the path passes here twice, believe the earlier time."""
        here, before = complex(*counters), self._passed
        for passed, move in enumerate(self._queued or [before]):
            start = complex(*before.end)
            way = complex(*move.end) - start
            share = min(max(((here - start) / way).real, 0.0), 1.0) if way else 0.0
            if abs(start + way * share - here) <= _OFF_PATH:
                for _ in range(passed):
                    self._passed = self._queued.popleft()
                return
            before = move
        raise _miscount()

    def at_rest(self, counters: Steps) -> None:
        """The queue has run out, and no move was refused."""
        if counters != self.last.end:
            raise _miscount()
        self._queued.clear()
        self._passed = self.last

    def confirm(self) -> None:
        self.done = self._passed.done


def _miscount() -> MachineFault:
    return MachineFault(
        "The machine's step counters do not match the moves that it was sent, so it has lost its position;"
        " check its USB cable and its power.",
        position_kept=False,
    )
