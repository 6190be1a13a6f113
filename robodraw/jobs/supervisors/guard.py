"""Keeping the machine away from a person who shares its sheet."""

import math

import numpy as np

from robodraw.jobs.events import Caution, Note
from robodraw.jobs.job import Job
from robodraw.jobs.operator import Operator, Stopped
from robodraw.jobs.questions import ViewIsClear
from robodraw.jobs.supervisors import Supervisor
from robodraw.vision.camera.capture import alike
from robodraw.vision.camera.sheet_camera import SheetCamera
from robodraw.vision.camera.sources import CameraError, Frame

HAND = "Something has entered the work area."
BLIND = "The camera has stopped sending pictures."
UNWATCHED = "Nobody has looked for a while."
BLIND_SECONDS = 1.0  # or three frames of a slower camera
UNWATCHED_SECONDS = 2.0
CLEAR_SECONDS = 1.0  # that a hand must stay away
LONGEST_WAIT = 30.0  # for the sheet to be cleared, when nobody is at the terminal
ASK_SECONDS = 8.0  # for which a thing lies still before it might be ink or a shadow


class HandGuard(Supervisor):
    """The machine starts only over a clear sheet, and stops for a hand or a lost camera."""

    watches_travel = True

    def __init__(self, camera: SheetCamera, operator: Operator) -> None:
        self.camera, self.operator = camera, operator
        self._asked_at = -math.inf
        self._last: tuple[Frame, float] | None = None

    def objection(self, job: Job) -> str | None:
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
            return HAND if self.camera.strangers(frame, parked=False).any() else None
        self._last = self._last or (np.zeros((0, 0, 3), np.uint8), now)
        return BLIND if now > self._last[1] + max(BLIND_SECONDS, 3 * self.camera.frame_seconds) else None

    def after_objection(self, job: Job, reason: str) -> None:
        if reason != UNWATCHED:
            self.operator.tell(Caution(f"{reason} The machine has stopped, with its pen up."))
        self.wait_until_clear(parked=False)

    def wait_until_clear(self, *, parked: bool, patient: bool = False) -> Frame:
        """The first frame in which nothing but the machine is over the sheet."""
        camera, operator, now = self.camera, self.operator, self.camera.camera.now
        began = unchanged_at = now()
        blocked_at = -math.inf
        unchanged: Frame | None = None
        while True:
            if operator.request() in ("stop", "park"):
                raise Stopped("Stopped.")
            frame = camera.still_frame()
            if frame is not None and not camera.strangers(frame, parked=parked).any():
                if now() > blocked_at + CLEAR_SECONDS:
                    self._asked_at, self._last = now(), None
                    return frame
                continue
            if blocked_at < began:
                operator.tell(Note("Waiting until nothing is over the sheet."))
            blocked_at = now()
            if frame is None or unchanged is None or not alike(unchanged, frame):
                unchanged, unchanged_at = frame, blocked_at
            if not (operator.present or patient) and blocked_at > began + LONGEST_WAIT:
                raise Stopped("Something is still over the sheet, or the sheet has moved; clear it first.")
            lies_still = unchanged is not None and blocked_at > unchanged_at + ASK_SECONDS
            if unchanged is not None and lies_still and operator.can_answer(ViewIsClear()):
                if operator.agrees(ViewIsClear()):
                    camera.accept(unchanged, parked=parked)
                unchanged = None
