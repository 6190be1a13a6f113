"""Finding how far a machine really moves, with a square and a ruler."""

from typing import Literal

from robodraw.jobs.calibration.pen import in_the_middle
from robodraw.jobs.calibration.questions import CheckBacklash, LengthIsRight, MeasureLength, PairInLine
from robodraw.jobs.events import Note
from robodraw.jobs.job import Job
from robodraw.machine.motion.backlash_gauge import PAIR_STEP, PAIRS, backlash_gauge
from robodraw.machine.reach import rectangle
from robodraw.machine.sheet import SCRAP_MARGIN, scrap_sheet

SQUARE = 100.0  # mm
LIKELY = (0.7, 1.4)  # of the right length; outside this, a slip of the finger is likelier


def measure_backlash(job: Job) -> tuple[float, float]:
    """Return `axes.backlash`, which the job then uses. It comes before the square, which backlash shrinks."""
    profile = job.profile
    if not job.operator.agrees(CheckBacklash()):
        return profile.axes.backlash
    job.machine.profile = profile.changed(axes={"backlash": (0.0, 0.0)})
    job.run(in_the_middle(backlash_gauge(), job.profile))
    ways: tuple[Literal["from left to right", "from near to far"], ...] = (
        "from left to right",
        "from near to far",
    )
    pairs = [job.operator.ask(PairInLine(pairs=PAIRS, way=way)) for way in ways]
    x, y = (
        before if pair == "no" else min(round(int(str(pair)) * PAIR_STEP * scale, 3), 2.0)
        for pair, before, scale in zip(
            pairs if profile.axes.x in ("left", "right") else pairs[::-1],
            profile.axes.backlash,
            profile.axes.scale,
            strict=True,
        )
    )
    job.machine.profile = profile.changed(axes={"backlash": (x, y)})
    return x, y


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
