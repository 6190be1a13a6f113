"""Looking at the sheet during a job, with the machine out of the way, and noticing if it has moved."""

import math
from collections.abc import Callable

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.jobs.job import Job
from robodraw.jobs.supervisors import Supervisor
from robodraw.jobs.supervisors.guard import HandGuard
from robodraw.vision.camera.movement import Edges
from robodraw.vision.camera.sheet_camera import SheetCamera, merged
from robodraw.vision.camera.sources import Frame

RESTLESS_TRIES = 7
SHEET_PLAY = 1.0  # mm


class SheetObserver(Supervisor):
    """With a `guard`, it looks only once the sheet is clear."""

    def __init__(self, camera: SheetCamera, pen_width: float, guard: HandGuard | None = None) -> None:
        self.camera, self.pen_width, self.guard = camera, pen_width, guard
        self.first_frame = np.zeros((0, 0, 3), np.uint8)  # of the parked machine, once the job has begun
        self._edges: Edges | None = None

    def preview(self, *, parked: bool) -> Ink:
        """The ink on the sheet, seen before the machine is connected."""
        self.camera.check_setup(
            self.camera.capture(), in_full_view=False
        )  # or the desk would pass for a hand
        frame = self._clear_frame(parked=parked)
        if parked:
            self.camera.check_setup(frame)
        return self.camera.ink(frame, parked=parked)

    def before_drawing(self, job: Job) -> None:
        for plan in job.stack[:1]:  # on resuming, our own fills are no obstacle
            self.camera.expect(self.camera.sheet.on_sheet(plan.program.ink(job.profile)), self.pen_width)
        job.park()
        noted = job.journal.record.sheet_edges
        self._edges = np.array(noted) if noted else None
        frame = self.first_frame = self.parked_frame()
        if self._edges is None:
            self.camera.check_setup(frame)
            self._edges = self.camera.edges.measure(frame)
            job.journal.update(sheet_edges=self._edges.tolist())

    def parked_frame(self) -> Frame:
        """A frame of the sheet, which must not have moved since the job began."""
        for _ in range(2):  # a passing sleeve also hides edges
            frame = self._clear_frame(parked=True)
            shift = 0.0 if self._edges is None else self.camera.edges.shift(self._edges, frame)
            if shift <= SHEET_PLAY:
                return frame
        raise shifted(shift)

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


def shifted(distance: float) -> RobodrawError:
    by = f" by {distance:.1f} mm" if math.isfinite(distance) else ""
    return RobodrawError(
        f"The sheet or the camera has shifted{by} since the job began, so more lines would not meet the ones"
        " drawn; put it back exactly, and tape it down."
    )
