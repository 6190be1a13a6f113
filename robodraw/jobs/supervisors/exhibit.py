"""Sheet after sheet with no keyboard: wait for a visitor's drawing, answer it, and keep a picture."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import Image

from robodraw.core import storage
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Mask
from robodraw.jobs.events import Caution, Event, SheetChanged
from robodraw.jobs.job import Job
from robodraw.jobs.operator import Operator, Request, Stopped, Unanswered
from robodraw.jobs.questions import Answer, Paused, Question
from robodraw.jobs.supervisors.events import AwaitingSheet, SheetFailed, SheetFinished, YourTurn
from robodraw.jobs.supervisors.monitor import THINKING_SECONDS, ClearSheet, waiting
from robodraw.jobs.supervisors.turns import Turns
from robodraw.jobs.supervisors.watch import CameraWatch
from robodraw.machine.drivers import MachineFault
from robodraw.partners import Partner
from robodraw.pipeline import Plan
from robodraw.vision.camera.compare import SAME_SHEET, share_found
from robodraw.vision.camera.sources import Frame

log = logging.getLogger(__name__)

FIRST_LINE = 12.0  # mm; a shorter mark on a fresh sheet is dirt
PATIENCE = 30.0  # seconds that a visitor has for a turn
RETRY_SECONDS = 2.0


class Unattended(Operator):
    """Passes on what is told and requested. The only question that gets through is a pause."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    def tell(self, event: Event) -> None:
        self._operator.tell(event)

    def request(self) -> Request | None:
        return self._operator.request()

    def can_answer(self, question: Question) -> bool:
        return isinstance(question, Paused) and self._operator.can_answer(question)

    def answer(self, question: Question) -> Answer:
        return self._operator.answer(question)


class Exhibit:
    """On a job that has begun. Only a request to stop or a fault of the machine ends it."""

    def __init__(
        self,
        job: Job,
        watch: CameraWatch,
        new_partner: Callable[[], Partner],
        plan_of: Callable[[Drawing], Plan],
        strokes: int | None,
        gallery: Path,
    ) -> None:
        assert watch.guard and watch.monitor
        self.job, self.watch, self.camera = job, watch, watch.camera
        self.guard, self.monitor = watch.guard, watch.monitor
        self.new_partner, self.plan_of, self.strokes, self.gallery = new_partner, plan_of, strokes, gallery
        self.operator = job.operator = self.guard.operator = Unattended(job.operator)
        self.begun = self.finished = 0
        self._old: Mask | None = None  # ink by which the last sheet is known
        self._trouble = ""

    def run(self) -> None:
        try:
            while True:
                self._survive(self.job.park, retry=True)
                with waiting(self.job):
                    self._survive(self._await_drawing, retry=True)
                self._survive(self._answer, retry=False)
        except (Stopped, Unanswered):
            self._drop_sheet()
        except KeyboardInterrupt:
            if self.job.is_under_way:
                raise

    def _survive(self, step: Callable[[], None], *, retry: bool) -> None:
        while True:
            try:
                step()
            except Exception as error:
                is_pause = isinstance(error, Unanswered) and isinstance(error.question, Paused)
                if is_pause or isinstance(error, MachineFault | Stopped):
                    raise
                log.debug("In the exhibit:", exc_info=True)
                reason = str(error) if isinstance(error, RobodrawError | OSError) else f"A fault: {error!r}."
                self._drop_sheet()
                if not retry:
                    self._report_failure(reason)
                    return
                if reason != self._trouble:
                    self.operator.tell(Caution(reason))
                self._trouble = reason
                self.job.machine.sleep(RETRY_SECONDS)
            else:
                self._trouble = ""
                return

    def _drop_sheet(self) -> None:
        while self.job.stack:
            if (number := self.job.stack.pop().number) is not None:
                self.job.journal.finish_program(number)
        self.camera.sheet_edges = None
        self.camera.detector.forget_lines()

    def _await_drawing(self) -> None:
        if not self._trouble:
            self._invite()
        for view in self.monitor.views(THINKING_SECONDS):
            self._trouble = ""
            is_drawn_on = self.monitor.longest_mark(view.ink.mask) > FIRST_LINE
            if self._old is not None:
                if self._is_old(view) or not self.monitor.is_in_place(view):
                    continue
                self._old = None
                self.camera.new_sheet()
                self.operator.tell(SheetChanged(self.camera.sheet))
                if not is_drawn_on:
                    self._invite()
            if is_drawn_on and self.monitor.is_in_place(view):
                self._old = view.ink.mask
                return

    def _invite(self) -> None:
        nothing = Drawing([], self.camera.sheet.size)
        self.operator.tell(YourTurn(True, nothing) if self._old is None else AwaitingSheet(self.begun + 1))

    def _is_old(self, view: ClearSheet) -> bool:
        assert self._old is not None
        old = self._old & np.asarray(view.ink.known)
        return share_found(old, view.ink.mask, self.camera.view.scale) >= SAME_SHEET

    def _answer(self) -> None:
        self.begun += 1
        self.job.journal.update(sheet_edges=None)
        self.job.get_ready(None, 0, height_known=True)
        turns = Turns(self.job, self.watch, self.new_partner(), self.plan_of, self.strokes, PATIENCE)
        turns.play()
        self.finished += 1
        subject = turns.drawn.subject
        frame = self.watch.observer.last_frame if self.strokes is None else turns.frame
        if self.strokes is None and self.guard.was_reached_for(self.job):  # before the last look
            frame = self.guard.last_of_drawing
        assert frame is not None
        self.operator.tell(SheetFinished(self.begun, subject, self._keep(frame, subject or "drawing")))

    def _report_failure(self, reason: str) -> None:
        picture = None
        with suppress(RobodrawError, OSError):
            picture = self._keep(self.camera.camera.read(), "unfinished")
        self.operator.tell(SheetFailed(self.begun, reason, picture))

    def _keep(self, frame: Frame, name: str) -> Path:
        words = "".join(letter if letter.isalnum() else "-" for letter in name[:40])
        path = self.gallery / f"{datetime.now():%Y%m%d-%H%M%S}-{self.begun:04}-{words}.jpg"
        with storage.replacing(path) as scratch:
            Image.fromarray(self.camera.view(frame)).save(scratch, quality=90)
        return path
