"""Finishing what a person began, at one go or in turns."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.jobs.events import Caution, JobAhead, Note
from robodraw.jobs.job import Job
from robodraw.jobs.operator import Operator, Stopped
from robodraw.jobs.questions import ChooseSubject, Start
from robodraw.jobs.supervisors.events import Answering, YourTurn
from robodraw.jobs.supervisors.monitor import THINKING_SECONDS, waiting
from robodraw.jobs.supervisors.watch import CameraWatch
from robodraw.partners import Partner
from robodraw.pipeline import Plan
from robodraw.vision import filters
from robodraw.vision.camera.compare import SAME_SHEET, share_found
from robodraw.vision.camera.sources import Frame

NEW_LINE = 4.0  # mm; the least that counts as the person's turn
LINE_PLAY = 2.0  # mm beside a known line, where ink is not new
IDLE_SECONDS = 60.0  # after which a person who could add to a finished drawing has left

Move = Literal["drew", "passed", "left", "took the sheet"]


def agree_on_subject(partner: Partner, seen: Ink, operator: Operator) -> None:
    """Say what the new ink is taken for, and let somebody who is there pick another."""
    if partner.subject is None and (guesses := partner.guesses(seen)):
        question = ChooseSubject(options={guess: guess for guess in guesses}, default=guesses[0])
        partner.subject = str(operator.ask(question))
        operator.tell(Note(f"Taking the drawing for: {partner.subject}."))


class Turns:
    """One sheet, on a job that has begun. Without `strokes` a turn, the machine has one turn and draws all.

    A person who does nothing for `patience` seconds has the machine finish alone.
    """

    def __init__(
        self,
        job: Job,
        watch: CameraWatch,
        partner: Partner,
        plan_of: Callable[[Drawing], Plan],
        strokes: int | None,
        patience: float = math.inf,
    ) -> None:
        self.job, self.watch, self.partner, self.plan_of = job, watch, partner, plan_of
        self.strokes, self.patience = strokes, patience
        self.drawn = Drawing([], watch.camera.placement.frame, "px")
        self.seen: Ink | None = None  # the sheet before the machine's latest turn
        self.frame: Frame | None = None  # the latest clear one of this sheet, with the machine parked

    def play(self) -> Plan:
        """Returns all that the machine drew."""
        self.frame, is_first = self.watch.observer.first_frame, True
        while True:
            whole = self._respond(self.frame, is_first)
            count, is_first = len(whole.strokes) if self.strokes is None else self.strokes, False
            part = replace(whole, strokes=whole.strokes[:count], pens=whole.pens[:count])
            rest = replace(whole, strokes=whole.strokes[count:], pens=whole.pens[count:])
            self._draw(part)
            if self.strokes is None:
                break
            move = self._their_turn(part, rest)
            if move == "took the sheet" or (move != "drew" and not rest.strokes):
                break
            if move == "left":
                self.strokes = None
            self.frame = self.watch.observer.parked_frame()
        if not self.drawn.strokes:
            self.job.operator.tell(Note("The drawing is finished."))
        return self.plan_of(self.drawn)

    def _respond(self, frame: Frame, is_first: bool) -> Drawing:
        job, camera = self.job, self.watch.camera

        def hides(view: Ink) -> bool:
            behind_machine = (camera.readable & ~np.asarray(view.known)).any()
            return bool(behind_machine and self._matters(view))

        self.seen = self.watch.observer.look(
            job, frame, lambda at, parked: camera.ink(at, parked=parked), hides
        )
        try:
            agree_on_subject(self.partner, self.seen, job.operator)
            return self.partner.respond(self.seen)
        except RobodrawError as error:
            if is_first:
                raise
            job.operator.tell(Caution(str(error)))  # one idea that cannot be answered does not end the game
            return replace(self.drawn, strokes=[], pens=[])

    def _matters(self, view: Ink) -> bool:
        try:
            return self.partner.needs_hidden(view)
        except RobodrawError:  # `respond` will say so
            return False

    def _draw(self, part: Drawing) -> None:
        job, before = self.job, self.drawn
        subject = before.subject or part.subject
        whole = replace(part, strokes=before.strokes + part.strokes, pens=before.pens + part.pens)
        if part.strokes:
            plan = self.plan_of(part)
            if not before.strokes:
                job.check(plan.program)
                job.operator.tell(JobAhead(plan.summary))
                job.operator.require(Start())
            job.operator.tell(Answering(part.subject))
            self.watch.repair.first_look(job, self.watch.observer.parked_frame())
            job.draw(plan.program)
            self.partner.drew(part)
        self.drawn = replace(whole, subject=subject)

    def _their_turn(self, part: Drawing, rest: Drawing) -> Move:
        camera, monitor, seen = self.watch.camera, self.watch.monitor, self.seen
        assert monitor and seen
        scale = camera.view.scale
        expected = seen.mask | render(part.strokes, seen.size, 1.5).mask
        bare = np.asarray(seen.known) & ~filters.dilate(expected, filters.square(2 * LINE_PLAY * scale))
        old = seen.mask if seen.mask.any() else expected  # our own pen may be too pale to go by
        patience = self.patience if rest.strokes else min(self.patience, IDLE_SECONDS)
        with waiting(self.job):
            self.job.operator.tell(YourTurn(False, camera.placement.to_paper(rest)))
            try:
                for view in monitor.views(THINKING_SECONDS):
                    if share_found(old & np.asarray(view.ink.known), view.ink.mask, scale) < SAME_SHEET:
                        return "took the sheet"
                    self.frame = view.frame
                    if monitor.longest_mark(view.ink.mask & bare) > NEW_LINE:
                        return "drew"
                    if view.after_hand:
                        return "passed"
                    if view.idle_seconds > patience:
                        break
            except Stopped:
                if rest.strokes or math.isfinite(self.patience):
                    raise Stopped("Stopped between turns; `robodraw continue` carries on.") from None
        return "left"
