"""What watches a job, and may step in. A job takes any number of them."""

import math
from typing import TYPE_CHECKING

from robodraw.core.pens import Pen
from robodraw.jobs.questions import Paused

if TYPE_CHECKING:
    from robodraw.jobs.job import Job


class Supervisor:
    """Each hook does nothing until it is overridden."""

    look_seconds = math.inf  # of drawing, after which `after_pen` is also called between two strokes
    watches_travel = False  # `objection` is also asked on the way to parking places

    def before_drawing(self, job: "Job") -> None:
        """The position is known and the pen is up: at the start, on resuming, and on each new sheet."""

    def objection(self, job: "Job") -> str | None:
        """Asked before any motion and several times a second during it. A reason stops the machine."""
        return None

    def after_objection(self, job: "Job", reason: str) -> None:
        """The machine is still, its pen up. Return to carry on from there; raise to end the job."""
        job.wait_for(Paused(reason=reason))

    def after_pen(self, job: "Job", pen: Pen) -> None:
        """The machine is parked, before each pen change and after the last pen of a sheet."""

    def await_sheet(self, job: "Job") -> bool:
        """Between the sheets of a batch. Return True once a fresh one is seen; False has the user asked."""
        return False
