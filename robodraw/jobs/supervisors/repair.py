"""Draw, look, and draw again only what is missing."""

import math
from dataclasses import dataclass

import numpy as np

from robodraw.core.drawing import Drawing, Pen, Points, remaining
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Ink
from robodraw.core.render import render
from robodraw.jobs.events import Caution, Note, SheetChecked
from robodraw.jobs.job import Job
from robodraw.jobs.questions import ReplaceDryPen
from robodraw.jobs.supervisors import Supervisor
from robodraw.jobs.supervisors.observer import SheetObserver
from robodraw.jobs.supervisors.report import SheetReport, amount, whereabouts
from robodraw.machine.motion.program import compile_program
from robodraw.planners.continuation import spans_on_ink
from robodraw.vision.camera.compare import Inspection, coverage, find_offset, moved_back, of_pen
from robodraw.vision.camera.sheet_camera import SheetMoved
from robodraw.vision.camera.sources import Frame

LOOK_SECONDS = 180.0  # of drawing between two checks
# Lengths are in millimetres.
ROUNDS = 4  # of repair, after each check
SHORTEST_GAP = 0.9  # a shorter one may be only the pen landing late
OVERLAP = 0.5  # a gap looks shorter than it is, by the round ends of the lines on both sides
WORTH_A_SECOND_LOOK = 3.0
SLIPPED = 10.0
TELLS_A_DRY_PEN = 60.0  # any pen may skip the whole of a shorter repair by chance


@dataclass(frozen=True)
class _RepairCheck:
    gaps: Drawing  # of the strokes that may still be repaired
    too_pale: bool

    def lacks_all_of(self, drawing: Drawing) -> bool:
        return amount(self.gaps.strokes) > 0.97 * amount(drawing.strokes)


class _Unchecked(Exception):
    """Somebody is taking the finished sheet."""


class Repair(Supervisor):
    look_seconds = LOOK_SECONDS

    def __init__(self, observer: SheetObserver, pen_width: float) -> None:
        self.observer, self.camera, self.pen_width = observer, observer.camera, pen_width
        self.report: SheetReport | None = None
        self._scale = self.camera.view.scale
        self._blank = Ink(np.zeros(self.camera.readable.shape, np.float32))
        self._before = self._blank  # the sheet's contrast before the ink that is being checked
        self._unread: tuple[Frame, bool] | None = None  # a frame of that, and whether it shows the light
        self._anchor = self._blank  # the plan as of the last look
        self._offset: Points | None = None  # px; the origin is never set in quite the same place twice
        self._settled = 0  # strokes that have had their rounds
        self._repaired = 0.0
        self._told: set[Pen] = set()

    def before_drawing(self, job: Job) -> None:
        self._offset = None
        self.first_look(job, self.observer.first_frame)

    def first_look(self, job: Job, frame: Frame) -> None:
        """The machine is parked, and what it draws from now on is to be checked."""
        # Read later, so that the machine starts sooner. A resumed sheet may be too full to show the light.
        self._unread = frame, not any(map(job.progress, job.stack))
        self._anchor, self._settled = self._blank, 0

    def after_pen(self, job: Job, pen: Pen) -> None:
        if self._unread:
            (frame, shows_light), self._unread = self._unread, None
            if shows_light:
                self.camera.learn_light(frame)
            self._before = self.camera.contrast(frame, self._blank)
        try:
            self._make_good(job, pen)
        except _Unchecked:
            job.operator.tell(Note("Somebody has reached for the sheet, so its last lines are not checked."))

    def _make_good(self, job: Job, pen: Pen) -> None:
        plan = self.camera.sheet.on_sheet(job.drawn())
        if not plan.strokes:
            return
        self.camera.expect(plan, self.pen_width)
        look = self._inspect_surely(job, plan, pen, of_pen(plan, pen, self._settled))
        if look.too_pale and pen not in self._told:
            self._told.add(pen)
            unchecked = (
                f"The {pen.name} pen's line is too pale or fine for this camera, so it is not checked."
            )
            job.operator.tell(Caution(unchecked))
        rounds = 0
        while look.gaps.strokes and rounds < ROUNDS:
            gaps, rounds = look.gaps, rounds + 1
            job.operator.tell(Note(f"Repairing {len(gaps.strokes)} gaps, {gaps.ink_length:.0f} mm in all."))
            job.draw(compile_program(gaps, job.profile, self.camera.sheet))
            self._repaired += gaps.ink_length
            look = self._inspect_surely(job, plan, pen, gaps)
            if look.lacks_all_of(gaps):
                if gaps.ink_length > TELLS_A_DRY_PEN or amount(gaps.strokes) > 0.5 * amount(plan.strokes):
                    job.wait_for(
                        ReplaceDryPen(
                            pen=pen, missing_mm=look.gaps.ink_length, whereabouts=whereabouts(look.gaps)
                        )
                    )
                    look, rounds = self._inspect(job, plan, pen), 0
                elif rounds > 1:
                    break
        self._settled = len(plan.strokes)

    def _inspect_surely(self, job: Job, plan: Drawing, pen: Pen, latest: Drawing) -> _RepairCheck:
        """A camera that is further behind than any usual one also shows none of the latest ink."""
        look = self._inspect(job, plan, pen)
        return self._inspect(job, plan, pen) if look.lacks_all_of(latest) else look

    def _inspect(self, job: Job, plan: Drawing, pen: Pen) -> _RepairCheck:
        placement, width = self.camera.placement, self.pen_width * self._scale
        lines = placement.to_pixels(plan)
        planned = Ink(coverage(lines.strokes, self.camera.view.size, width))
        if (frame := self.observer.frame_to_check(job)) is None:
            raise _Unchecked

        def hides(view: Ink) -> bool:
            hidden = (planned.darkness > 0.25) & self.camera.readable & ~np.asarray(view.known)
            return bool(hidden.sum() > WORTH_A_SECOND_LOOK * self._scale * max(width, 1))

        view = self.observer.look(
            job, frame, lambda seen, parked: self.camera.contrast(seen, planned, parked=parked), hides
        )
        offset = self._register(view, planned)
        inspection = Inspection(moved_back(view, offset), planned.darkness, self._scale)

        missing: list[Points] = []
        unknown: list[Points] = []
        look, weight = _RepairCheck(Drawing([], plan.size, "mm"), False), 0.0
        for each in dict.fromkeys(plan.pens):
            own = of_pen(lines, each)
            centres = render(own.strokes, planned.size, 1.5).mask
            seen = inspection.compare(coverage(own.strokes, planned.size, width), centres, width)
            missing += self._gaps(own, seen.present, 0.0).strokes
            unknown += self._gaps(own, Ink(np.asarray(seen.present.known, np.float32)), 0.0).strokes
            if each == pen:
                look = _RepairCheck(
                    self._gaps(of_pen(lines, pen, self._settled), seen.present, OVERLAP), seen.too_pale
                )
                weight = seen.line_weight
        self.report = SheetReport(plan, missing, unknown, self._repaired, self.camera.view(frame), placement)
        job.operator.tell(SheetChecked(self.report))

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
        if self._offset is not None and math.dist(offset, last) > self.camera.sheet_play * self._scale:
            raise SheetMoved(math.dist(offset, last) / self._scale)
        self._offset = offset
        return offset

    def _gaps(self, lines: Drawing, present: Ink, overlap: float) -> Drawing:
        done = spans_on_ink(lines, present, 0.0, SHORTEST_GAP * self._scale)
        return self.camera.placement.to_paper(remaining(lines, done, overlap * self._scale))
