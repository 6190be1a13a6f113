"""Draw, look, and draw again only what is missing."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from robodraw.core.drawing import Drawing, Pen, Points, remaining, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.jobs.job import Job, Stopped
from robodraw.jobs.supervisors.guard import SHEET_PLAY, Lookout, shifted
from robodraw.jobs.supervisors.inspection import Findings, amount, whereabouts
from robodraw.machine.motion.program import compile_program
from robodraw.planners.continuation import spans_on_ink
from robodraw.vision.camera.compare import Inspection, coverage, find_offset, moved_back, of_pen
from robodraw.vision.camera.sheet_camera import SheetCamera
from robodraw.vision.camera.sources import Frame

log = logging.getLogger(__name__)

BATCH_SECONDS = 180.0
# Lengths are in millimetres.
ROUNDS = 4  # of repair, for each batch and pen
SHORTEST_GAP = 0.9  # a shorter one may be only the pen landing late
OVERLAP = 0.5  # a gap looks shorter than it is, by the round ends of the lines on both sides
WORTH_A_SECOND_LOOK = 3.0
SLIPPED = 10.0
TELLS_A_DRY_PEN = 60.0  # any pen may skip the whole of a shorter repair by chance


@dataclass(frozen=True)
class _Look:
    gaps: Drawing  # of the strokes that may still be repaired
    too_pale: bool

    def lacks_all_of(self, drawing: Drawing) -> bool:
        return amount(self.gaps.strokes) > 0.97 * amount(drawing.strokes)


class Mender(Lookout):
    def __init__(self, eye: SheetCamera, pen_width: float, *, shared: bool = False) -> None:
        super().__init__(eye, shared=shared)
        self.pen_width = pen_width
        # The trip to park between batches is not watched, so a shared sheet is drawn in one.
        self.look_seconds = math.inf if shared else BATCH_SECONDS
        self.findings: Findings | None = None
        self._scale = eye.view.scale
        self._blank = Ink(np.zeros(eye.readable.shape, np.float32))
        self._before = self._blank  # the sheet's contrast before the ink that is being checked
        self._anchor = self._blank  # the plan as of the last look
        self._offset: Points | None = None  # px; the origin is never set in quite the same place twice
        self._settled = 0  # strokes that have had their rounds
        self._repaired = 0.0
        self._told: set[Pen] = set()

    def before_drawing(self, job: Job) -> None:
        for batch in job.journal.record.batches[:1]:  # on resuming, our own fills are no obstacle
            self.eye.expect(self._on_sheet(job.journal.program(batch).ink(job.profile)), self.pen_width)
        super().before_drawing(job)

    def first_look(self, job: Job, frame: Frame) -> None:
        if not job.journal.record.batches:  # a resumed sheet may be too full
            self.eye.learn_light(frame)
        self._before, self._anchor, self._settled = self.eye.contrast(frame, self._blank), self._blank, 0

    def after_pen(self, job: Job, pen: Pen) -> None:
        plan = self._on_sheet(job.drawn())
        if not plan.strokes:
            return
        self.eye.expect(plan, self.pen_width)
        look = self._inspect_surely(job, plan, pen, of_pen(plan, pen, self._settled))
        if look.too_pale and pen not in self._told:
            self._told.add(pen)
            log.warning(
                "The %s pen's line is too pale or fine for this camera, so it is not checked.", pen.name
            )
        rounds = 0
        while look.gaps.strokes and rounds < ROUNDS:
            gaps, rounds = look.gaps, rounds + 1
            log.info("Repairing %d gaps, %.0f mm in all.", len(gaps.strokes), gaps.ink_length)
            job.draw(compile_program(gaps, job.profile, self.eye.sheet))
            self._repaired += gaps.ink_length
            look = self._inspect_surely(job, plan, pen, gaps)
            if look.lacks_all_of(gaps):
                if gaps.ink_length > TELLS_A_DRY_PEN or amount(gaps.strokes) > 0.5 * amount(plan.strokes):
                    self._ask_for_a_pen(job, pen, look.gaps)
                    look, rounds = self._inspect(job, plan, pen), 0
                elif rounds > 1:
                    break
        self._settled = len(plan.strokes)

    def _on_sheet(self, drawing: Drawing) -> Drawing:
        to_sheet = np.linalg.inv(self.eye.sheet.to_bed).astype(np.float64)
        return replace(drawing.mapped(lambda bed: transform(bed, to_sheet)), size=self.eye.sheet.size)

    def _ask_for_a_pen(self, job: Job, pen: Pen, gaps: Drawing) -> None:
        task = (
            f"The repair added no ink: {gaps.ink_length:.0f} mm are still missing {whereabouts(gaps)},"
            f" so the pen is dry or does not touch the paper there; put in another {pen.name} pen,"
            " or level the sheet."
        )
        if job.operator.rehearsal:
            raise Stopped(task)
        job.wait_for(task)

    def _inspect_surely(self, job: Job, plan: Drawing, pen: Pen, latest: Drawing) -> _Look:
        """A camera that is further behind than any usual one also shows none of the latest ink."""
        look = self._inspect(job, plan, pen)
        return self._inspect(job, plan, pen) if look.lacks_all_of(latest) else look

    def _inspect(self, job: Job, plan: Drawing, pen: Pen) -> _Look:
        placement, width = self.eye.placement, self.pen_width * self._scale
        lines = placement.to_pixels(plan)
        planned = Ink(coverage(lines.strokes, self.eye.view.size, width))
        frame = self.parked_frame(job)

        def hides(view: Ink) -> bool:
            hidden = (planned.darkness > 0.25) & self.eye.readable & ~np.asarray(view.known)
            return bool(hidden.sum() > WORTH_A_SECOND_LOOK * self._scale * max(width, 1))

        view = self.look(
            job, frame, lambda seen, parked: self.eye.contrast(seen, planned, parked=parked), hides
        )
        offset = self._register(view, planned)
        inspection = Inspection(moved_back(view, offset), planned.darkness, self._scale)

        missing: list[Points] = []
        unknown: list[Points] = []
        look, weight = _Look(Drawing([], plan.size, "mm"), False), 0.0
        for each in dict.fromkeys(plan.pens):
            own = of_pen(lines, each)
            centres = render(own.strokes, planned.size, 1.5).mask
            seen = inspection.compare(coverage(own.strokes, planned.size, width), centres, width)
            missing += self._gaps(own, seen.present, 0.0).strokes
            unknown += self._gaps(own, Ink(np.asarray(seen.present.known, np.float32)), 0.0).strokes
            if each == pen:
                look = _Look(
                    self._gaps(of_pen(lines, pen, self._settled), seen.present, OVERLAP), seen.too_pale
                )
                weight = seen.line_weight
        self.findings = Findings(plan, missing, unknown, self._repaired, self.eye.view(frame), placement)

        # Ink that skipped is nowhere. Ink that is missing here and present elsewhere has slipped.
        elsewhere = inspection.unexplained(moved_back(self._before, offset), weight)
        if weight and amount(missing) > SLIPPED and elsewhere > max(0.3 * amount(missing), SLIPPED):
            raise RobodrawError(
                "Lines lie beside their places, so the sheet has shifted or the machine has lost steps;"
                " tape the sheet down, check the belts and start again."
            )
        return look

    def _register(self, view: Ink, planned: Ink) -> Points:
        last = np.zeros(2) if self._offset is None else self._offset
        new_ink = (view.darkness - self._before.darkness) * np.asarray(view.known)
        # Ink that has been seen before moves with the sheet; the latest may have been drawn after the move.
        anchor = planned if self._offset is None else self._anchor
        offset = find_offset(new_ink, anchor.darkness * np.asarray(view.known), self._scale, last)
        self._anchor = planned
        if offset is None:
            return last
        if self._offset is not None and math.dist(offset, last) > SHEET_PLAY * self._scale:
            raise shifted(math.dist(offset, last) / self._scale)
        self._offset = offset
        return offset

    def _gaps(self, lines: Drawing, present: Ink, overlap: float) -> Drawing:
        done = spans_on_ink(lines, present, 0.0, SHORTEST_GAP * self._scale)
        return self.eye.placement.to_paper(remaining(lines, done, overlap * self._scale))
