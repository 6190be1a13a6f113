"""Finishing what a person began, at one go or in turns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robodraw.core.drawing import Drawing
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.jobs.events import JobAhead, Note
from robodraw.jobs.job import Job
from robodraw.jobs.operator import Operator, Stopped
from robodraw.jobs.questions import ChooseSubject, Start
from robodraw.jobs.supervisors.watch import CameraWatch
from robodraw.partners import Partner
from robodraw.pipeline import Plan
from robodraw.vision import filters
from robodraw.vision.camera.sources import Frame

NEW_LINE = 4.0  # mm; the least that counts as the person's turn


def agree_on_subject(partner: Partner, seen: Ink, operator: Operator) -> None:
    """Say what the new ink is taken for, and let somebody who is there pick another."""
    if partner.subject is None and (guesses := partner.guesses(seen)):
        question = ChooseSubject(options={guess: guess for guess in guesses}, default=guesses[0])
        partner.subject = str(operator.ask(question))
        operator.tell(Note(f"Taking the drawing for: {partner.subject}."))


def finish(
    job: Job, watch: CameraWatch, partner: Partner, plan_of: Callable[[Drawing], Plan], turns: int | None
) -> Plan:
    """Draw the rest, `turns` strokes at a time, on a job that has begun. Returns all that was drawn."""
    camera, frame = watch.camera, watch.observer.first_frame
    drawn = Drawing([], camera.placement.frame, "px")
    while True:
        seen = _read(job, watch, partner, frame)
        agree_on_subject(partner, seen, job.operator)
        whole = partner.respond(seen)
        part = replace(whole, strokes=whole.strokes[:turns], pens=whole.pens[:turns])
        is_first = not drawn.strokes
        drawn = replace(part, strokes=drawn.strokes + part.strokes, pens=drawn.pens + part.pens)
        if not whole.strokes:
            job.operator.tell(Note("The drawing is finished."))
            return plan_of(drawn)
        plan = plan_of(part)
        if is_first:
            job.check(plan.program)
            job.operator.tell(JobAhead(plan.summary))
            job.operator.require(Start())
        camera.expect(plan.drawing, plan.pen_width)
        watch.repair.first_look(job, watch.observer.parked_frame())
        job.draw(plan.program)
        partner.drew(part)
        if len(part.strokes) == len(whole.strokes):
            return plan_of(drawn)
        ours = render(part.strokes, seen.size, 1.0)
        with job.machine.holding(), job.locator.at_rest():
            _wait_for_their_turn(job, watch, seen.over(Ink(2 * ours.darkness)))
        frame = watch.observer.parked_frame()


def _read(job: Job, watch: CameraWatch, partner: Partner, frame: Frame) -> Ink:
    camera = watch.camera

    def hides(view: Ink) -> bool:
        behind_machine = (camera.readable & ~np.asarray(view.known)).any()
        return bool(behind_machine and partner.needs_hidden(view))

    return watch.observer.look(job, frame, lambda seen, parked: camera.ink(seen, parked=parked), hides)


def _wait_for_their_turn(job: Job, watch: CameraWatch, expected: Ink) -> None:
    """Until a hand has come over the sheet or there is a new line; the next look waits for it to go."""
    job.operator.tell(Note("Your turn: draw, and take your hand away. To pass, wave it over the sheet."))
    camera, scale = watch.camera, watch.camera.view.scale
    known = np.asarray(expected.known) & ~filters.dilate(expected.mask, filters.square(4 * scale))
    assert watch.guard
    while True:
        frame = camera.still_frame()
        if job.operator.request() in ("park", "stop"):
            raise Stopped("Stopped between turns; run `robodraw continue` again to carry on.")
        if frame is None or camera.strangers(frame, parked=True).any():
            watch.guard.wait_until_clear(parked=True, patient=True)
            return
        if (filters.Blobs.of(camera.ink(frame).mask & known).extents[1:] > NEW_LINE * scale).any():
            return
