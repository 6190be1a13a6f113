"""Between the sheets of a batch: going on by itself once a fresh one lies there and the hand has gone."""

from robodraw.core.drawing import Drawing, Pen
from robodraw.core.ink import Mask
from robodraw.core.render import render
from robodraw.jobs.job import Job
from robodraw.jobs.supervisors import Supervisor
from robodraw.jobs.supervisors.events import AwaitingSheet
from robodraw.jobs.supervisors.monitor import SheetMonitor, waiting
from robodraw.jobs.supervisors.observer import SheetObserver
from robodraw.vision import filters
from robodraw.vision.camera.compare import LARGEST_OFFSET, share_found

LAYING_SECONDS = 2.0  # that the hand must stay away; people smooth a sheet once more
# Shares of the last sheet's plan:
SHOWS = 0.5  # that the camera must have seen, to know its absence
LEFT_OVER = 0.1  # a sheet with fewer new marks than this is fresh


class SheetFeed(Supervisor):
    """Where the camera could not tell a fresh sheet from the old one, the user is asked as usual."""

    def __init__(self, observer: SheetObserver, monitor: SheetMonitor) -> None:
        self.observer, self.monitor, self.camera = observer, monitor, observer.camera
        self._plan: Drawing | None = None
        self._visible: set[frozenset[Pen]] = set()

    def before_drawing(self, job: Job) -> None:
        self._plan = None

    def after_pen(self, job: Job, pen: Pen) -> None:
        if job.journal.record.queue:
            self._plan = self.camera.sheet.on_sheet(job.drawn())

    def await_sheet(self, job: Job) -> bool:
        is_fresh = self._wait(job)
        self.camera.new_sheet()
        return is_fresh

    def _wait(self, job: Job) -> bool:
        camera, record, plan = self.camera, job.journal.record, self._plan
        if plan is None or record.queue[0].sheet != camera.sheet:
            return False
        scale, pens = camera.view.scale, frozenset(plan.pens)
        ours = render(camera.placement.to_pixels(plan).strokes, camera.view.size, 1.5).mask & camera.readable
        # Every sheet may have the same print on it. On resuming, the first look had our own ink too.
        near = filters.square(2 * LARGEST_OFFSET * scale)
        printed = camera.ink(self.observer.first_frame).mask & ~filters.dilate(ours, near)
        unprinted = ~filters.dilate(printed, filters.square(8 * scale))

        def shows_ours(marks: Mask) -> bool:
            return share_found(ours, marks, scale) > SHOWS

        if pens not in self._visible and not shows_ours(camera.ink(self.observer.last_frame).mask):
            return False
        self._visible.add(pens)
        job.operator.tell(AwaitingSheet(record.sheet_number + 1, record.sheet_count, record.queue[0].name))
        with waiting(job):
            for view in self.monitor.views(LAYING_SECONDS):
                marks = view.ink.mask & unprinted
                if marks.sum() < LEFT_OVER * ours.sum():
                    if self.monitor.is_in_place(view):
                        return True
                elif job.operator.present and not shows_ours(marks):
                    break  # another print, or the old sheet turned round
        return False
