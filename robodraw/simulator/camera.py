"""A camera over the simulated machine, behind the same seam as a real one, and a pen that skips."""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from robodraw.core.drawing import Points, transform
from robodraw.core.render import render
from robodraw.machine.sheet import Sheet
from robodraw.simulator.camera_scene import Optics, Place, ScenePose, SceneRenderer
from robodraw.simulator.firmware import SimulatedMachine
from robodraw.simulator.paper import InkRule
from robodraw.vision.camera.rectify import sheet_placement
from robodraw.vision.camera.sources import Frame

FRAME_SECONDS = 1 / 15


class SimulatedCamera:
    """Time passes on the machine's clock. Set `hand`, `sheet_shift` and `pen_colour` to act on the scene."""

    def __init__(
        self, machine: SimulatedMachine, sheet: Sheet, pen_width: float = 0.5, optics: Optics | None = None
    ) -> None:
        self.machine, self.sheet, self.pen_width = machine, sheet, pen_width
        self.hand: Callable[[], Place | None] = lambda: None  # its fingertips, in bed mm
        self.sheet_shift: Place = (0.0, 0.0)
        self.pen_colour = "#1c1c28"
        optics = optics or Optics()
        self._scale = optics.ink_scale * min(420 / max(sheet.size), 1)
        self._placement = sheet_placement(sheet.size, self._scale)
        self._random = np.random.default_rng(0)
        self._glanced = -1  # the number of the last frame that a glance had
        self._scene_lock = threading.RLock()  # a live view asks from a thread of its own
        self._counted: tuple[object, int] = None, 0
        self._edition = self._strokes_shown = self._strokes_taken = 0
        self.new_sheet()
        self.set_up(optics)

    def set_up(self, optics: Optics) -> None:
        """Aim the camera, or change its light."""
        self.optics = optics
        arm = self.machine.profile.reach.base is not None
        self.renderer = self._small = SceneRenderer(optics, self.sheet, arm)
        if optics.glance_zoom < 1:
            self._small = SceneRenderer(optics, self.sheet, arm, optics.glance_zoom)
        self._queue: deque[tuple[ScenePose, int]] = deque(maxlen=optics.lag + 1)
        self._rendered: dict[SceneRenderer, tuple[object, Frame]] = {}
        count = 3 * math.prod(optics.size) + 100_000
        self._noise = np.rint(optics.noise * self._random.standard_normal(count, np.float32)).astype(np.int8)

    def new_sheet(self) -> None:
        width, height = self._placement.frame
        self._reflected = np.ones((int(height), int(width), 3), np.float32)
        self._strokes_shown = self._strokes_taken = len(self.machine.paper.strokes)
        self._counted = None, 0
        self._edition += 1

    def draw_by_hand(self, strokes: Sequence[Points], width: float = 0.5, colour: str = "#303040") -> None:
        """Put lines on the sheet, in its own millimetres."""
        pixels = [transform(stroke, self._placement.inverse) for stroke in strokes]
        cover = render(pixels, self._reflected.shape[1::-1], width * self._scale).darkness
        inked = cover > 0
        absorbed = 1 - np.array(ImageColor.getrgb(colour)[:3], np.float32) / 255
        self._reflected[inked] = np.minimum(self._reflected[inked], 1 - cover[inked][:, None] * absorbed)
        self._edition += 1

    def now(self) -> float:
        return self.machine.now

    def read(self) -> Frame:
        self.machine.idle(FRAME_SECONDS)
        return self.shoot()

    def shoot(self) -> Frame:
        """A frame, for a caller that keeps the machine's clock running itself."""
        self._strokes_taken = self._finished_strokes()
        pose, count = self._delayed()
        self._show_strokes(count)
        return self._expose(self.renderer, pose)

    def latest(self) -> Frame:
        """No time passes, and the job's frames stay as far behind as they were."""
        self._show_strokes(self._finished_strokes())
        return self._expose(self.renderer, self._pose())

    def glance(self) -> Frame | None:
        number = int(self.now() / FRAME_SECONDS)
        if number == self._glanced:
            return None
        for _ in range(min(number - self._glanced - 1, self.optics.lag)):
            self._delayed()
        self._glanced = number
        if self._small is self.renderer:
            return self.shoot()
        pose, _ = self._delayed()
        return self._expose(self._small, pose)

    def _finished_strokes(self) -> int:
        machine = self.machine
        if self._counted[0] != (state := (machine.body.last_moved, machine.pen_is_down)):
            self._counted = state, len(machine.paper.strokes) - machine.pen_is_down
        return self._counted[1]

    def _show_strokes(self, count: int) -> None:
        with self._scene_lock:
            if count > self._strokes_shown:
                strokes = self.machine.paper.strokes[self._strokes_shown : count]
                to_sheet = np.linalg.inv(self.sheet.to_machine(self.machine.profile)).astype(np.float64)
                new = [transform(stroke, to_sheet) - self.sheet_shift for stroke in strokes]
                self.draw_by_hand(new, self.pen_width, self.pen_colour)
                self._strokes_shown += len(strokes)

    def _pose(self) -> ScenePose:
        body, from_bed = self.machine.body, self.machine.profile.axes.from_bed
        x, y = np.linalg.solve(from_bed[:2, :2], [body.x, body.y]).round(2).tolist()
        return ScenePose((x, y), self.hand(), self.sheet_shift)

    def _delayed(self) -> tuple[ScenePose, int]:
        pose = self._pose()  # which may ask a hand that sets the camera up anew
        self._queue.append((pose, self._strokes_taken))
        return self._queue[0]

    def _expose(self, renderer: SceneRenderer, pose: ScenePose) -> Frame:
        with self._scene_lock:
            key = pose, self._edition
            if self._rendered.get(renderer, (None,))[0] != key:
                self._rendered[renderer] = key, renderer.render(pose, self._reflected, self._edition)
            clean = self._rendered[renderer][1]
        if self.optics.flicker:
            rows = np.linspace(0, self.optics.flicker_bands, len(clean)) + self._random.random()
            gains = (1 + self.optics.flicker * np.sin(math.tau * rows)).astype(np.float32)
            clean = np.minimum(clean * gains[:, None, None], 255).astype(np.uint8)
        start = self._random.integers(100_000)
        noise = self._noise[start : start + clean.size].reshape(clean.shape)
        return np.asarray(cv2.add(clean, noise, dtype=cv2.CV_8U), np.uint8)


def skipping(share: float, seed: int = 0, gap: float = 8.0) -> InkRule:
    """A pen that leaves out this share of what it draws, in gaps of about `gap` mm."""
    stretches = np.random.default_rng(seed).uniform(0.25, 1.75, (20_000, 2)) * gap * (1 / share - 1, 1)
    changes = np.cumsum(stretches.ravel())

    def takes_ink(_: Points, drawn: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.asarray(np.searchsorted(changes, drawn % changes[-1], "right") % 2 == 0)

    return takes_ink
