"""Finding how far a machine really moves, with a square and a ruler."""

from typing import Literal

from robodraw.jobs.calibration.pen import in_the_middle
from robodraw.jobs.calibration.questions import LengthIsRight, MeasureLength
from robodraw.jobs.events import Note
from robodraw.jobs.job import Job
from robodraw.machine.reach import rectangle
from robodraw.machine.sheet import SCRAP_MARGIN, scrap_sheet

SQUARE = 100.0  # mm
LIKELY = (0.7, 1.4)  # of the right length; outside this, a slip of the finger is likelier


def measure_scale(job: Job) -> tuple[float, float]:
    """Draw a square, have it measured, and return the `axes.scale` that makes it true."""
    profile = job.profile
    side = min(SQUARE, (min(scrap_sheet(profile).size) - 2 * SCRAP_MARGIN) // 10 * 10)
    job.run(in_the_middle([rectangle((-side / 2, -side / 2), (side / 2, side / 2))], profile))
    across, away = _measured(job, "from left to right", side), _measured(job, "from near to far", side)
    job.operator.tell(
        Note(f"The machine draws {across:.3f} of the right width and {away:.3f} of the right height.")
    )
    x, y = (across, away) if profile.axes.x in ("left", "right") else (away, across)
    return round(profile.axes.scale[0] / x, 5), round(profile.axes.scale[1] / y, 5)


def _measured(job: Job, way: Literal["from left to right", "from near to far"], side: float) -> float:
    """As a share of the right length."""
    while True:
        length = job.operator.ask(MeasureLength(expected=side, way=way))
        if not isinstance(length, float | int) or length <= 0:
            continue
        if LIKELY[0] < length / side < LIKELY[1] or job.operator.agrees(LengthIsRight(length=length)):
            return length / side
