"""Looking at the sheet during a job, and keeping the machine away from a person who shares it."""

import logging
import math
from collections.abc import Callable

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.jobs.job import Job, Stopped, Supervisor
from robodraw.jobs.operator import Operator
from robodraw.machine.motion.program import Op, Program
from robodraw.vision.camera.capture import Restless, alike
from robodraw.vision.camera.movement import Edges
from robodraw.vision.camera.sheet_camera import SheetCamera, merged
from robodraw.vision.camera.sources import CameraError, Frame

log = logging.getLogger(__name__)

HAND = "Something has entered the work area."
BLIND = "The camera has stopped sending pictures."
UNWATCHED = "Nobody has looked for a while."
BLIND_SECONDS = 1.0  # or three frames of a slower camera
UNWATCHED_SECONDS = 2.0
CLEAR_SECONDS = 1.0  # that a hand must stay away
LONGEST_WAIT = 30.0  # for the sheet to be cleared, when nobody is at the terminal
RESTLESS_TRIES = 7
ASK_SECONDS = 8.0  # for which a thing lies still before it might be ink or a shadow
SHEET_PLAY = 1.0  # mm


class Lookout(Supervisor):
    """With `shared`, the machine starts only over a clear sheet, and stops for a hand or a lost camera."""

    def __init__(self, eye: SheetCamera, *, shared: bool) -> None:
        self.eye, self.shared = eye, shared
        self.first_frame = np.zeros((0, 0, 3), np.uint8)  # of the parked machine, once the job has begun
        self._edges: Edges | None = None
        self._asked_at = -math.inf
        self._last: tuple[Frame, float] | None = None

    def preview(self, operator: Operator, *, parked: bool) -> Ink:
        """The ink on the sheet, seen before the machine is connected."""
        self.eye.check_setup(self.eye.capture(), in_full_view=False)  # or the desk would pass for a hand
        frame = self.wait_until_clear(operator, parked=parked)
        if parked:
            self.eye.check_setup(frame)
        return self.eye.ink(frame, parked=parked)

    def before_drawing(self, job: Job) -> None:
        if self.shared and math.dist(job.machine.position()[:2], job.profile.motion.rest) > 1:
            self.wait_until_clear(job.operator, parked=False)
        self.go_to(job, job.profile.motion.rest)
        if noted := job.journal.record.notes.get("sheet_edges"):
            self._edges = np.array(noted)
        frame = self.first_frame = self.parked_frame(job)
        if self._edges is None:
            self.eye.check_setup(frame)
            self._edges = self.eye.edges.measure(frame)
            job.journal.note(sheet_edges=self._edges.tolist(), shared=self.shared)
        self.first_look(job, frame)

    def first_look(self, job: Job, frame: Frame) -> None:
        """The sheet is in its place and the machine parked; nothing is drawn yet on this connection."""

    def objection(self, job: Job) -> str | None:
        if not self.shared:
            return None
        now = self.eye.camera.now()
        if now > self._asked_at + UNWATCHED_SECONDS:  # after a pause or a change of pen
            return UNWATCHED
        self._asked_at = now
        try:
            frame = self.eye.camera.glance()
        except CameraError:
            return BLIND
        if frame is not None and not (self._last and np.array_equal(frame, self._last[0])):
            self._last = frame, now
            return HAND if self.eye.strangers(frame, parked=False).any() else None
        self._last = self._last or (np.zeros((0, 0, 3), np.uint8), now)
        return BLIND if now > self._last[1] + max(BLIND_SECONDS, 3 * self.eye.frame_seconds) else None

    def after_objection(self, job: Job, reason: str) -> None:
        if reason != UNWATCHED:
            log.warning("%s The machine has stopped, with its pen up.", reason)
        self.wait_until_clear(job.operator, parked=False)

    def wait_until_clear(self, operator: Operator, *, parked: bool, patient: bool = False) -> Frame:
        """The first frame in which nothing but the machine is over the sheet."""
        camera, began = self.eye.camera, self.eye.camera.now()
        blocked_at = -math.inf
        unchanged: Frame | None = None
        unchanged_at = began
        while True:
            frame = self.still_frame()
            if frame is not None and not self.eye.strangers(frame, parked=parked).any():
                if camera.now() > blocked_at + CLEAR_SECONDS:
                    self._asked_at, self._last = camera.now(), None
                    return frame
                continue
            if blocked_at < began:
                log.info("Waiting until nothing is over the sheet.")
            blocked_at = camera.now()
            if frame is None or unchanged is None or not alike(unchanged, frame):
                unchanged, unchanged_at = frame, blocked_at
            if not (operator.present or patient) and blocked_at > began + LONGEST_WAIT:
                raise Stopped("Something is still over the sheet, or the sheet has moved; clear it first.")
            if unchanged is not None and blocked_at > unchanged_at + ASK_SECONDS and not operator.yes:
                if operator.agrees("Is there nothing over the sheet but the machine, ink and shadows?"):
                    self.eye.accept(unchanged, parked=parked)
                unchanged = None

    def still_frame(self) -> Frame | None:
        """None while somebody keeps moving in view."""
        try:
            return self.eye.capture()
        except Restless:
            return None

    def _patient_frame(self) -> Frame:
        """A long plot should outlast somebody who leans over to admire it."""
        for _ in range(RESTLESS_TRIES):
            if (frame := self.still_frame()) is not None:
                return frame
        return self.eye.capture()

    def parked_frame(self, job: Job) -> Frame:
        """A frame of the sheet, which must not have moved since the job began."""
        for _ in range(2):  # a passing sleeve also hides edges
            frame = self.wait_until_clear(job.operator, parked=True) if self.shared else self._patient_frame()
            shift = 0.0 if self._edges is None else self.eye.edges.shift(self._edges, frame)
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
        self.go_to(job, self._far_corner(job))
        other = self.eye.capture()
        self.go_to(job, job.profile.motion.rest)
        return merged([view, read(other, False)])

    def go_to(self, job: Job, target: tuple[float, float]) -> None:
        """Park there, as watchfully as when drawing."""
        machine, profile = job.machine, job.profile
        if not self.shared:
            job.park(target)
            return
        while math.dist(here := machine.position()[:2], target) > 0.05:
            if self.eye.camera.now() > self._asked_at + UNWATCHED_SECONDS / 2:
                self.wait_until_clear(job.operator, parked=False)
            route = transform(
                profile.reach.route(*profile.axes.to_bed(np.array([here, target]))), profile.axes.from_bed
            )
            xy = np.vstack([here, route, target])
            op = np.array([Op.PEN_UP, *[Op.TRAVEL] * len(route), Op.BARRIER], np.uint8)
            strokes, along = np.zeros(len(xy), np.int64), np.zeros(len(xy))
            trip = Program(op, xy, np.zeros_like(xy), strokes, along, [], self.eye.sheet.surface)
            if machine.stream(trip, lambda _: self.objection(job) is not None):
                return
            self.wait_until_clear(job.operator, parked=False)

    def _far_corner(self, job: Job) -> tuple[float, float]:
        sheet, profile = self.eye.sheet, job.profile
        places = np.vstack([sheet.outline(inset * min(sheet.size)) for inset in (0.02, 0.05, 0.15, 0.5)])
        places = transform(places[profile.reach.overshoot(places, places) <= 0], profile.axes.from_bed)
        x, y = max(
            places.tolist(),
            key=lambda place: math.dist(place, profile.motion.rest),
            default=profile.motion.rest,
        )
        return x, y


def shifted(distance: float) -> RobodrawError:
    by = f" by {distance:.1f} mm" if math.isfinite(distance) else ""
    return RobodrawError(
        f"The sheet or the camera has shifted{by} since the job began, so more lines would not meet the ones"
        " drawn; put it back exactly, and tape it down."
    )
