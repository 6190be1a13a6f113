"""While the machine is parked and waits: what people do to the sheet."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from robodraw.core.ink import Ink, Mask
from robodraw.jobs.events import Caution
from robodraw.jobs.job import Job
from robodraw.jobs.supervisors.guard import HandGuard
from robodraw.vision import filters
from robodraw.vision.camera.sources import CameraError, Frame

READ_SECONDS = 2.0  # between two readings of the ink, when no hand has come
THINKING_SECONDS = 3.0  # a shorter absence of the hand is a pause between two lines


class ClearSheet(NamedTuple):
    """Of a sheet with nothing over it."""

    frame: Frame
    ink: Ink
    after_hand: bool
    idle_seconds: float  # since the last hand, or since the wait began


@contextmanager
def waiting(job: Job) -> Iterator[None]:
    """With the motors powered, and the pen's place on record."""
    with job.machine.holding(), job.locator.at_rest():
        yield


class SheetMonitor:
    def __init__(self, guard: HandGuard) -> None:
        self.guard, self.camera = guard, guard.camera
        self._misplaced = False

    def views(self, quiet: float) -> Iterator[ClearSheet]:
        """One whenever a hand has been gone for `quiet` seconds, and one now and then in any case."""
        guard, now = self.guard, self.camera.camera.now
        visits = guard.visits
        read_at, touched_at = -math.inf, now()
        self.camera.detector.forget_lines()
        while True:
            frame = guard.wait_until_clear(parked=True, patient=True, quiet=quiet)
            after_hand, visits = guard.visits > visits, guard.visits
            if after_hand or now() > read_at + READ_SECONDS:
                read_at, touched_at = now(), now() if after_hand else touched_at
                yield ClearSheet(frame, self.camera.ink(frame), after_hand, now() - touched_at)

    def is_in_place(self, view: ClearSheet) -> bool:
        """If the sheet is not, people are told, once for each try."""
        try:
            self.camera.check_setup(view.frame)
        except CameraError as error:
            if view.after_hand or not self._misplaced:
                self.guard.operator.tell(Caution(str(error)))
            self._misplaced = True
        else:
            self._misplaced = False
        return not self._misplaced

    def longest_mark(self, marks: Mask) -> float:
        """From end to end, in millimetres."""
        return float(filters.Blobs.of(marks).extents[1:].max(initial=0)) / self.camera.view.scale
