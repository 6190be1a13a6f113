"""Finish what a person began, at one go or in turns."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robodraw.core.drawing import Drawing, remaining
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.jobs.job import Job, Stopped
from robodraw.jobs.supervisors.repair import WORTH_A_SECOND_LOOK, Mender
from robodraw.layout import Layout
from robodraw.machine.placement import Placement
from robodraw.pipeline import Plan, plan_layers
from robodraw.planners.continuation import POOR_FIT, Fit, fit_target, spans_on_ink
from robodraw.vision import filters
from robodraw.vision.camera.rectify import inside
from robodraw.vision.camera.sheet_camera import EDGE_BAND, SheetCamera
from robodraw.vision.camera.sources import Frame

log = logging.getLogger(__name__)

UPRIGHT_BONUS = 0.1  # of fit, for a photo taken the way up that the sheet lies
NEW_LINE = 4.0  # mm; the least that counts as the person's turn


class Continuation:
    """A picture that is laid out on a sheet, and a view of that sheet in which it is to be finished."""

    def __init__(self, layout: Layout, placement: Placement, least_fit: float | None = None) -> None:
        self.layout, self.placement = layout, placement
        self.least_fit = POOR_FIT if least_fit is None else least_fit
        self._context = layout.context(placement)

    def fit(self, views: Sequence[Ink]) -> Fit:
        """The best fit to any of these views, which are the ways round that the sheet might lie."""
        placed = self.placement.inverse @ self.layout.placement.matrix
        fits = [fit_target(self.layout.layers, view, self._context.pen_width, placed) for view in views]
        fit = max(fits, key=lambda fit: fit.score + UPRIGHT_BONUS * (fit is fits[0]))
        if fit.score < self.least_fit:
            raise RobodrawError(
                f"What is on the sheet does not match the picture (fit {fit.score:.2f}, where"
                f" {self.least_fit:.2f} is needed); check the picture and which way up the sheet lies,"
                " or lower --least-fit."
            )
        return fit

    def hides(self, fit: Fit) -> bool:
        return fit.hidden * self.placement.mm_per_pixel > WORTH_A_SECOND_LOOK

    def plan(self, fit: Fit) -> Plan:
        """What is left to draw, in the sheet's millimetres."""
        layout = self.layout
        if fit.blank and not self.hides(fit):
            log.info("The sheet is blank, so the whole picture is drawn.")
            whole = layout.placement.to_paper(plan_layers(layout.layers, None, layout.context()))
            return Plan(replace(whole, fit=fit.score), layout.sheet, layout.profile, layout.options.pen_width)
        planned = Drawing([], self.placement.frame, "px")
        if fit.layers:
            planned = plan_layers(fit.layers, fit.drawn, self._context)
        room = inside(self.placement, self._border() + self.placement.mm_per_pixel)
        drawing = remaining(planned, spans_on_ink(planned, Ink(np.zeros(room.shape, np.float32), room), 0.0))
        lost = (fit.hidden + planned.ink_length - drawing.ink_length) * self.placement.mm_per_pixel
        if lost > WORTH_A_SECOND_LOOK:
            log.warning(
                "%.0f mm of the picture are left out, as they would be off the sheet or out of sight.", lost
            )
        return Plan(
            replace(self.placement.to_paper(drawing), fit=fit.score),
            layout.sheet,
            layout.profile,
            layout.options.pen_width,
        )

    def _border(self) -> float:
        """A copy that is a little large may run into the margin, as far as the pen reaches."""
        sheet, margin = self.layout.sheet, self.layout.options.margin
        edge = sheet.outline(EDGE_BAND)
        in_reach = self.layout.profile.reach.overshoot(edge[:-1], edge[1:]).max() <= 0
        return min(margin, EDGE_BAND) if in_reach else margin


def sharing(eye: SheetCamera, layout: Layout) -> Mender:
    """The supervisor for a sheet on which the picture's fills and shading may be drawn already."""
    for layer in layout.layers:
        if isinstance(layer.content, Drawing):
            drawing = replace(layer.content, pens=[layer.pen] * len(layer.content.strokes))
            eye.expect(layout.placement.to_paper(drawing), layout.options.pen_width)
    return Mender(eye, layout.options.pen_width, shared=True)


def finish(job: Job, mender: Mender, continuation: Continuation, turns: int | None = None) -> Plan:
    """Draw the rest, `turns` strokes at a time, on a job that has begun. Returns the last plan."""
    eye, frame = mender.eye, mender.first_frame
    first = True
    while True:
        view, fit = _read(job, mender, continuation, frame)
        plan = continuation.plan(fit)
        whole = plan.drawing
        if not whole.strokes:
            log.info("The drawing is finished.")
            return plan
        part = replace(whole, strokes=whole.strokes[:turns], pens=whole.pens[:turns])
        program = replace(plan, drawing=part).program
        if first:
            job.confirm(program)
        eye.expect(part, mender.pen_width)
        mender.first_look(job, mender.parked_frame(job))
        job.draw(program)
        if len(part.strokes) == len(whole.strokes):
            return plan
        ours = render(eye.placement.to_pixels(part).strokes, view.size, 1.0)
        with job.machine.holding():
            _wait_for_their_turn(job, mender, Ink(np.maximum(view.darkness, 2 * ours.darkness), view.known))
        frame, first = mender.parked_frame(job), False


def _read(job: Job, mender: Mender, continuation: Continuation, frame: Frame) -> tuple[Ink, Fit]:
    eye = mender.eye
    fits: list[tuple[Ink, Fit]] = []

    def hides(view: Ink) -> bool:
        fits.append((view, continuation.fit([view])))
        behind_machine = (eye.readable & ~np.asarray(view.known)).any()
        return bool(behind_machine and continuation.hides(fits[0][1]))

    view = mender.look(job, frame, lambda seen, parked: eye.ink(seen, parked=parked), hides)
    return fits[0] if view is fits[0][0] else (view, continuation.fit([view]))


def _wait_for_their_turn(job: Job, mender: Mender, expected: Ink) -> None:
    """Until a hand has come over the sheet or there is a new line; the next look waits for it to go."""
    log.info("Your turn: draw, and take your hand away. To pass, wave it over the sheet.")
    eye = mender.eye
    known = np.asarray(expected.known) & ~filters.dilate(expected.mask, filters.square(4 * eye.view.scale))
    while True:
        with job.operator.watching():
            frame, request = mender.still_frame(), job.operator.request()
        if request == "park":
            raise Stopped("Stopped between turns; run `robodraw continue` again to carry on.")
        if frame is None or eye.strangers(frame, parked=True).any():
            mender.wait_until_clear(job.operator, parked=True, patient=True)
            return
        if (filters.Blobs.of(eye.ink(frame).mask & known).extents[1:] > NEW_LINE * eye.view.scale).any():
            return
