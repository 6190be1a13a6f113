"""Somebody under the simulated camera, who lays sheets and takes turns with the machine."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from robodraw.core.drawing import Points, resample, transform
from robodraw.jobs.events import Event
from robodraw.jobs.supervisors.events import AwaitingSheet, YourTurn
from robodraw.simulator.camera import SimulatedCamera
from robodraw.simulator.camera_scene import Place

HAND_SPEED = 500.0  # mm/s
REACTION_SECONDS = 0.5
BUSY_SECONDS = 1.0  # for which the hand stays
WOBBLE = 0.5  # mm by which their line strays from the machine's


class Gesture(NamedTuple):
    """The hand comes in, does something, and goes."""

    start: float
    outside: Points
    target: Points  # in bed millimetres
    busy: float

    @property
    def way(self) -> float:
        return math.dist(self.outside, self.target) / HAND_SPEED

    @property
    def end(self) -> float:
        return self.start + 2 * self.way + self.busy

    def place(self, now: float) -> Place:
        share = min(min(now - self.start, self.end - now) / self.way, 1.0)
        x, y = (self.outside + share * (self.target - self.outside)).tolist()
        return x, y


class SimulatedPerson:
    """At each turn they add one of their `ideas`, or else a line that the machine had planned, or pass."""

    def __init__(self, camera: SimulatedCamera, ideas: Iterable[Sequence[Points]] = ()) -> None:
        self.camera, self.ideas = camera, deque(ideas)
        self.lines: list[Points] = []  # all that they have drawn on this sheet, in its millimetres
        self._reaches: deque[Gesture] = deque()
        self._deeds: deque[tuple[float, Callable[[], None]]] = deque()
        self._random = np.random.default_rng(0)

    @property
    def busy_until(self) -> float:
        return max([self.camera.now(), *(reach.end for reach in self._reaches)])

    def tell(self, event: Event) -> None:
        if isinstance(event, AwaitingSheet):
            self.reach(deed=self.swap_sheet)
        elif isinstance(event, YourTurn):
            lines = self.ideas.popleft() if self.ideas else [self._by_hand(s) for s in event.rest.strokes[:1]]
            self.reach(lines[0][0] if lines else None, lambda: self.draw(lines))

    def reach(
        self,
        to: Points | None = None,
        deed: Callable[[], None] | None = None,
        after: float = REACTION_SECONDS,
        busy: float = BUSY_SECONDS,
    ) -> None:
        """To a place on the sheet or else its middle, `after` so many seconds from their last reach."""
        camera, sheet = self.camera, self.camera.sheet
        target = transform(np.array([np.divide(sheet.size, 2) if to is None else to]), sheet.to_bed)[0]
        angle = math.radians(camera.optics.reach_from)
        outside = target + np.array([math.sin(angle), -math.cos(angle)]) * (max(sheet.size) + 60)
        start = self.busy_until + after
        self._reaches.append(reach := Gesture(start, outside, target, busy))
        if deed:
            self._deeds.append((start + reach.way + busy / 2, deed))
        camera.hand = self._hand

    def draw(self, lines: Sequence[Points]) -> None:
        self.lines += lines
        self.camera.draw_by_hand(lines, max(self.camera.pen_width, 0.5))

    def swap_sheet(self) -> None:
        self.lines = []
        self.camera.new_sheet()

    def _hand(self) -> Place | None:
        now = self.camera.now()
        while self._deeds and self._deeds[0][0] <= now:
            self._deeds.popleft()[1]()
        while self._reaches and self._reaches[0].end <= now:
            self._reaches.popleft()
        return self._reaches[0].place(now) if self._reaches and self._reaches[0].start <= now else None

    def _by_hand(self, stroke: Points) -> Points:
        line = resample(stroke, 2.0)
        waves = np.arange(len(line))[:, None] / 8 + self._random.uniform(0, math.tau, 2)
        return np.asarray(line + WOBBLE * np.sin(waves))
