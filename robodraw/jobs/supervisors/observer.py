"""Looking at the sheet during a job, with the machine out of the way, and noticing if it has moved."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.ink import Ink
from robodraw.jobs.job import Job
from robodraw.jobs.supervisors import Supervisor
from robodraw.jobs.supervisors.guard import HandGuard
from robodraw.vision.camera.sheet_camera import SheetCamera, SheetMoved, merged
from robodraw.vision.camera.sources import Frame

RESTLESS_TRIES = 7


class SheetObserver(Supervisor):
    """With a `guard`, it looks only once the sheet is clear."""

    def __init__(self, camera: SheetCamera, guard: HandGuard | None = None) -> None:
        self.camera, self.guard = camera, guard
        self.first_frame = np.zeros((0, 0, 3), np.uint8)  # of the parked machine, once the job has begun
        self.last_frame = self.first_frame

    def preview(self, *, parked: bool) -> Ink:
        """The ink on the sheet, seen before the machine is connected."""
        # With the camera or the sheet out of place, the desk would pass for a hand.
        self.camera.check_setup(self.camera.capture(), in_full_view=False)
        frame = self._clear_frame(parked=parked)
        if parked:
            self.camera.check_setup(frame)
        return self.camera.ink(frame, parked=parked)

    def before_drawing(self, job: Job) -> None:
        camera, noted = self.camera, job.journal.record.sheet_edges
        camera.detector.forget_lines()
        job.park()
        camera.sheet_edges = np.array(noted) if noted else None
        frame = self.first_frame = self.parked_frame()
        if camera.sheet_edges is None:
            camera.check_setup(frame)
            camera.sheet_edges = camera.edges.measure(frame)
            job.journal.update(sheet_edges=camera.sheet_edges.tolist())

    def parked_frame(self) -> Frame:
        """A frame of the sheet, which must not have moved since the job began."""
        with suppress(SheetMoved):  # a passing sleeve also hides edges
            return self._unmoved(self._clear_frame(parked=True))
        return self._unmoved(self._clear_frame(parked=True))

    def frame_to_check(self, job: Job) -> Frame | None:
        """None if somebody has reached for the finished sheet, as it may be another by now."""
        if not self.guard:
            return self.parked_frame()
        if not self.guard.has_ink_left(job):
            self.camera.detector.forget_lines()
        frame = self._clear_frame(parked=True)
        return None if self.guard.was_reached_for(job) else self._unmoved(frame)

    def look(
        self, job: Job, frame: Frame, read: Callable[[Frame, bool], Ink], hides: Callable[[Ink], bool]
    ) -> Ink:
        """Read a parked frame, and if that `hides` too much, another with the machine moved aside."""
        view = read(frame, True)
        if not hides(view):
            return view
        job.park(self._far_corner(job))
        other = self.camera.capture()
        job.park()
        return merged([view, read(other, False)])

    def _unmoved(self, frame: Frame) -> Frame:
        self.camera.require_unmoved(frame, parked=True)
        self.last_frame = frame
        if self.guard:
            self.camera.detector.note_lines(self.camera.obstacles(frame))
        return frame

    def _clear_frame(self, *, parked: bool) -> Frame:
        if self.guard:
            return self.guard.wait_until_clear(parked=parked)
        for _ in range(RESTLESS_TRIES):  # a long plot should outlast somebody who leans over to admire it
            if (frame := self.camera.still_frame()) is not None:
                return frame
        return self.camera.capture()

    def _far_corner(self, job: Job) -> tuple[float, float]:
        sheet, profile = self.camera.sheet, job.profile
        places = np.vstack([sheet.outline(inset * min(sheet.size)) for inset in (0.02, 0.05, 0.15, 0.5)])
        places = transform(places[profile.reach.overshoot(places, places) <= 0], profile.axes.from_bed)
        rest = profile.motion.rest
        x, y = max(places.tolist(), key=lambda place: math.dist(place, rest), default=rest)
        return x, y
