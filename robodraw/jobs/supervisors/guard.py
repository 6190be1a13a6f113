"""Keeping the machine away from a person who shares its sheet."""

import math

import numpy as np

from robodraw.core.errors import RobodrawError
from robodraw.jobs.events import Caution, Note
from robodraw.jobs.job import Job, TimedProgram
from robodraw.jobs.operator import Operator, Stopped
from robodraw.jobs.questions import Paused, ViewIsClear
from robodraw.jobs.supervisors import Supervisor
from robodraw.machine.motion.program import DRAWN, Op
from robodraw.vision.camera.capture import alike
from robodraw.vision.camera.sheet_camera import SheetCamera
from robodraw.vision.camera.sources import CameraError, Frame

HAND = "Something has entered the work area."
BLIND = "The camera has stopped sending pictures."
UNWATCHED = "Nobody has looked for a while."
PAUSED = "A pause was asked for while the machine waited."
SLOWER = "This machine brakes gently, so it draws more slowly while people share its sheet."
BLIND_SECONDS = 1.0  # or three frames of a slower camera
UNWATCHED_SECONDS = 2.0
CLEAR_SECONDS = 1.0  # that a hand must stay away
LONGEST_WAIT = 30.0  # for the sheet to be cleared, when nobody is at the terminal
SETTLED_SECONDS = 5.0  # without the least movement, after which a new outline may be a lamp's
ASK_SECONDS = 8.0  # for which a thing lies still before it might be ink


class HandGuard(Supervisor):
    """The machine starts only over a clear sheet, and stops for a hand or a lost camera."""

    watches_travel = True

    def __init__(self, camera: SheetCamera, operator: Operator, pen_width: float) -> None:
        self.camera, self.operator, self.pen_width = camera, operator, pen_width
        self.visits = 0  # looks that found something over the sheet
        self.last_of_drawing: Frame | None = None  # the last clear frame before the sheet was reached for
        self._visits_while_drawing = 0
        self._plan: TimedProgram | None = None
        self._ink_ends = 0  # the step of the plan after its last ink
        self._asked_at = self._blocked_at = -math.inf
        self._last: tuple[Frame, float] | None = None
        self._pause_wanted = self._has_told_of_speed = False

    def before_drawing(self, job: Job) -> None:
        if job.machine.stop_promptly() and not self._has_told_of_speed:
            self._has_told_of_speed = True
            self.operator.tell(Note(SLOWER))
        self._follow(job)

    def objection(self, job: Job) -> str | None:
        self._follow(job)
        if self._pause_wanted:
            return PAUSED
        frames = self.camera.camera
        now = frames.now()
        if now > self._asked_at + UNWATCHED_SECONDS:  # after a pause or a change of pen
            return UNWATCHED
        self._asked_at = now
        try:
            frame = frames.glance()
        except CameraError:
            return BLIND
        if frame is not None and not (self._last and np.array_equal(frame, self._last[0])):
            self._last = frame, now
            if not self._is_clear(frame, parked=False):
                return HAND
            if not self.was_reached_for(job):
                self.last_of_drawing = frame
            return None
        self._last = self._last or (np.zeros((0, 0, 3), np.uint8), now)
        return BLIND if now > self._last[1] + max(BLIND_SECONDS, 3 * self.camera.frame_seconds) else None

    def after_objection(self, job: Job, reason: str) -> None:
        if reason == PAUSED:
            self._pause_wanted = False
            job.wait_for(Paused())
        elif reason != UNWATCHED:
            self.operator.tell(Caution(f"{reason} The machine has stopped, with its pen up."))
        if not self.has_ink_left(job):  # whoever wants the sheet may have it
            self.camera.detector.forget_lines()
        frame = self.wait_until_clear(parked=False)
        if reason == HAND and self.has_ink_left(job):
            self.camera.require_unmoved(frame, parked=False)

    def was_reached_for(self, job: Job) -> bool:
        """Whether somebody has reached over the sheet since all of its ink was drawn."""
        return self.visits > self._visits_while_drawing and not self.has_ink_left(job)

    def wait_until_clear(self, *, parked: bool, patient: bool = False, quiet: float = CLEAR_SECONDS) -> Frame:
        """The first still frame in which, for `quiet` seconds, only the machine has been over the sheet.

        It is `patient` when it is the person's turn.
        """
        camera, operator, now = self.camera, self.operator, self.camera.camera.now
        began = unchanged_at = now()
        unchanged: Frame | None = None
        has_told = False
        while True:
            self._heed_requests()
            frame, is_still = camera.peek()
            is_clear = self._is_clear(frame, parked)
            self._blocked_at = self._blocked_at if is_still else now()
            if is_clear and is_still and now() > self._blocked_at + quiet:
                if parked:
                    camera.detector.note_clear_view(camera.obstacles(frame), parked=True)
                self._asked_at, self._last = now(), None
                return frame
            if is_clear and is_still:
                continue
            if unchanged is None or not (is_still and alike(unchanged, frame)):
                unchanged, unchanged_at = frame, now()
            seen, lain = camera.obstacles(frame), now() - unchanged_at
            if (
                lain > SETTLED_SECONDS
                and not camera.detector.intruders(seen, parked=parked, settled=True).any()
            ):
                camera.detector.note_clear_view(seen, parked=parked)
                self._blocked_at = -math.inf  # it has been quiet for long enough
            if not has_told and (not patient or (lain > ASK_SECONDS and seen.has_sheet)):
                has_told = True
                operator.tell(Note("Waiting until nothing is over the sheet."))
            if not (operator.present or patient) and now() > began + LONGEST_WAIT:
                raise RobodrawError(
                    "The camera's picture does not settle; keep the light steady and the view clear."
                    if is_clear
                    else "Something is still over the sheet, or the sheet has moved; clear it first."
                )
            if lain > ASK_SECONDS and seen.has_sheet and operator.can_answer(ViewIsClear()):
                if operator.agrees(ViewIsClear()):
                    camera.accept(frame, parked=parked)
                unchanged = None

    def _is_clear(self, frame: Frame, parked: bool) -> bool:
        if self.camera.is_clear(frame, parked=parked):
            return True
        self.visits, self._blocked_at = self.visits + 1, self.camera.camera.now()
        return False

    def _heed_requests(self) -> None:
        request = self.operator.request()
        if request in ("stop", "park"):
            raise Stopped("Stopped.")
        self._pause_wanted |= request == "pause"

    def _follow(self, job: Job) -> None:
        """Our own fills are no obstacle, also on resuming."""
        if job.stack and job.stack[0] is not self._plan:
            self._plan = plan = job.stack[0]
            inked = np.flatnonzero(np.isin(plan.program.op, [*DRAWN, Op.PEN_DOWN]))
            self._ink_ends = int(inked.max(initial=-1)) + 1
            self.camera.expect(self.camera.sheet.on_sheet(plan.program.ink(job.profile)), self.pen_width)
        if self.has_ink_left(job):
            self._visits_while_drawing = self.visits

    def has_ink_left(self, job: Job) -> bool:
        return len(job.stack) > 1 or any(job.progress(plan) < self._ink_ends for plan in job.stack)
