"""How much of a job is known to be on the paper. An `ok` alone proves nothing: it means queued."""

import math
from collections import deque

from robodraw.machine.drivers.gcode.parser import arc_sweep
from robodraw.machine.drivers.gcode.writer import Command

_SURE_BLOCK = 0.2  # mm; a shorter move may round to no steps, and then takes no place in the planner


class Ledger:
    """Three things are proof: an answered barrier, a position on the path, and a planner of known depth."""

    def __init__(self, start: Command, depth: int) -> None:
        self.done, self.ink = start.done, start.ink
        self._depth = depth
        self._behind = self._last = start  # the last line confirmed, and the last accepted
        self._share = 0.0  # how much of the first queued line is confirmed
        self._queued: deque[Command] = deque()
        self._blocks: deque[Command] = deque()  # those of them that surely took a place in the planner
        self._open = True

    def accept(self, line: Command) -> None:
        """The firmware has answered `ok` to this line."""
        if not self._open:
            return
        if line.done >= 0:
            self._queued.append(line)
            if abs(line.x - self._last.x) + abs(line.y - self._last.y) > _SURE_BLOCK:
                self._blocks.append(line)
            self._last = line
        if self._queued and (line.barrier or not self._depth):
            self._confirm(self._last)
        elif len(self._blocks) > self._depth:
            self._confirm(self._blocks[0])

    def close(self) -> None:
        """After a failure, later lines run from the wrong place, and an `ok` may be false."""
        self._open = False

    def void(self) -> None:
        """The queue is gone or the position is lost, so nothing more can be confirmed."""
        self.close()
        self._queued.clear()

    @property
    def is_waiting(self) -> bool:
        return bool(self._queued)

    @property
    def moves_waiting(self) -> int:
        return len(self._blocks)

    def locate(self, x: float, y: float, tolerance: float, running: Command | None = None) -> None:
        """The pen is here. Where the path passes here twice, believe the earlier time.

        `running` is the line still unanswered, since a long arc is under way before its `ok`.
        """
        lines = [*self._queued, running] if self._open and running and running.arc else self._queued
        before, least = self._behind, self._share
        for line in lines:
            share = share_at(before, line, x, y, least, tolerance)
            if share is not None:
                if before is not self._behind:
                    self._confirm(before)
                self._share = share
                self.done = before.done + (line.done - before.done) * min(share, 0.999999)
                self.ink = before.ink + (line.ink - before.ink) * share
                return
            before, least = line, 0.0

    def _confirm(self, line: Command) -> None:
        while self._behind is not line:
            self._behind = self._queued.popleft()
            if self._blocks and self._blocks[0] is self._behind:
                self._blocks.popleft()
        self.done, self.ink, self._share = line.done, line.ink, 0.0


def share_at(
    before: Command, line: Command, x: float, y: float, least: float, tolerance: float
) -> float | None:
    """How far along a move the point is, from `least` to 1, if it is on that part of the move at all."""
    dx, dy = line.x - before.x, line.y - before.y
    if line.arc:
        *centre, sweep = line.arc
        radius = math.dist((line.x, line.y), centre)
        if abs(math.dist((x, y), centre) - radius) > tolerance:
            return None
        slack = min(tolerance / radius, 1.0)
        angle = abs(arc_sweep((before.x, before.y), (x, y), centre, sweep < 0))
        angle -= math.tau if angle > math.tau - slack else 0.0
        inside = least * abs(sweep) - slack <= angle <= abs(sweep) + slack
        return min(max(angle / abs(sweep), least), 1.0) if inside else None
    squared = dx * dx + dy * dy
    share = min(max(((x - before.x) * dx + (y - before.y) * dy) / squared, least), 1.0) if squared else 0.0
    return share if math.hypot(before.x + dx * share - x, before.y + dy * share - y) <= tolerance else None
