"""Simulated paper for a server that runs for days."""

import itertools

from robodraw.core.drawing import Points
from robodraw.core.pens import Pen
from robodraw.simulator.paper import Paper

SKIP_STRIDE = 137.0  # mm along a skipping pen's pattern between strokes, so that no two skip alike


class InkOnlyPaper(Paper):
    """Keeps the ink and its colour, and none of the pen's travel or timing."""

    def __init__(self) -> None:
        super().__init__()
        self.colour = Pen().colour
        self._ink: list[Points] = []
        self._colours: list[str] = []
        self._under_way: Paper | None = None  # holds the one stroke that is being drawn
        self._offsets = itertools.count(0.0, SKIP_STRIDE)

    def clear(self) -> None:
        self._ink, self._colours = [], []

    def trace(self, x: float, y: float, time: float) -> None:
        if self._under_way:
            self._under_way.trace(x, y, time)

    def touch(self, x: float, y: float, time: float, touching: bool) -> None:
        if self._under_way:
            self._under_way.touch(x, y, time, False)
            finished, self._under_way = self._under_way.strokes, None
            self._ink += finished
            self._colours += [self.colour] * len(finished)
        if touching:
            rule, offset = self.takes_ink, next(self._offsets)
            self._under_way = Paper(rule and (lambda points, drawn: rule(points, drawn + offset)))
            self._under_way.touch(x, y, time, True)

    @property
    def strokes(self) -> list[Points]:
        return self._ink + self._unfinished()

    @property
    def colours(self) -> list[str]:
        return self._colours + [self.colour] * len(self._unfinished())

    def _unfinished(self) -> list[Points]:
        return self._under_way.strokes if self._under_way else []
