"""The simulated camera as a job meets it behind the page."""

import threading
from collections.abc import Callable

from robodraw.simulator.camera import FRAME_SECONDS, SimulatedCamera
from robodraw.vision.camera.sources import Frame
from robodraw.web.simulation.pacing import Pace

FRAME_STRIDE = 2  # one frame in so many is made, so that a modest computer keeps up with the clock


class PacedCamera:
    """Frames come in real time at any speed of the machine, since a job that reads them waits for a person.

    `camera` gives the present one: a sheet of another size has it aimed anew.
    """

    def __init__(self, camera: Callable[[], SimulatedCamera], lock: threading.RLock) -> None:
        self._camera, self._lock, self._pace = camera, lock, Pace(1.0)

    def read(self) -> Frame:
        self._pace.spend(FRAME_SECONDS * FRAME_STRIDE)
        with self._lock:
            camera = self._camera()
            camera.machine.idle(FRAME_SECONDS * (FRAME_STRIDE - 1))
            return camera.read()

    def glance(self) -> Frame | None:
        with self._lock:
            return self._camera().glance()

    def latest(self) -> Frame | None:
        with self._lock:
            return self._camera().latest()

    def now(self) -> float:
        return self._camera().now()
