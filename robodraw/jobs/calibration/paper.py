"""Teaching where the paper is: the user jogs the pen to its corners, and a sheet is fitted to them."""

import logging
import math

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.core.options.layout import LayoutOptions
from robodraw.jobs.calibration.questions import SheetCorner
from robodraw.jobs.events import Caution, Note
from robodraw.jobs.job import Job
from robodraw.jobs.operator import Declined
from robodraw.jobs.rig import Rig
from robodraw.jobs.steering import Steering
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, lay_sheet, overshoot

log = logging.getLogger(__name__)

WORST_FIT = 3.0  # mm by which a taught point may miss the fitted sheet
WORST_WARP = 0.5  # mm by which one may lie off the fitted plane
STEEPEST = 3.0  # degrees
CLOSEST_POINTS = 20.0  # mm


def teach_sheet(job: Job, size: tuple[float, float], inset: float) -> Sheet:
    """Three or four corners, or points `inset` inside them where the corners are out of reach."""
    job.locator.start("corners")
    steering = Steering(job.machine, job.operator, bounded=True)
    left, bottom, right, top = inset, inset, size[0] - inset, size[1] - inset
    corners = {
        "lower left": (left, bottom),
        "lower right": (right, bottom),
        "upper right": (right, top),
        "upper left": (left, top),
    }
    on_sheet: list[tuple[float, float]] = []
    touched: list[tuple[float, float, float]] = []
    for asked, (name, corner) in enumerate(corners.items()):
        key = steering.until(SheetCorner(corner=name, inset=inset, may_skip=len(touched) == asked))
        if key == "done":
            on_sheet.append(corner)
            touched.append(job.machine.position())
        if key != "skip":
            steering.lift()
        if key == "no":
            raise Declined
    if not job.profile.reach.absolute:
        job.park()  # so that the pen is at the origin for the next job
    return fit_sheet(job.profile, size, np.array(on_sheet), np.array(touched))


def fit_sheet(
    profile: Profile, size: tuple[float, float], on_sheet: Points, touched: NDArray[np.float64]
) -> Sheet:
    """The sheet whose points `on_sheet` lie nearest to the machine's X, Y, Z in `touched`."""
    ideal, found = on_sheet @ (1, 1j), profile.axes.to_bed(touched[:, :2]) @ (1, 1j)
    turn = np.exp(1j * np.angle(((found - found.mean()) * (ideal - ideal.mean()).conj()).sum()))
    corner = found.mean() - turn * ideal.mean()
    miss = float(np.abs(corner + turn * ideal - found).max())
    if miss > WORST_FIT:
        raise RobodrawError(
            f"The points miss the corners of a {size[0]:g} x {size[1]:g} mm sheet by {miss:.0f} mm; check"
            " --paper and the corners' order, or the axes and the scale with `robodraw setup`."
        )
    log.info("The points fit the sheet to within %.1f mm.", miss)
    return Sheet(
        size=size,
        corner=(float(corner.real), float(corner.imag)),
        angle=float(np.angle(turn, deg=True)),
        surface=_fit_surface(profile, touched) if profile.pen.taught or profile.pen.touch_off else None,
    )


def _fit_surface(profile: Profile, touched: NDArray[np.float64]) -> tuple[float, float, float]:
    terms = np.column_stack([touched[:, :2], np.ones(len(touched))])
    plane = np.linalg.lstsq(terms, touched[:, 2])[0]
    a, b, c = plane.tolist()
    warp, tilt = np.abs(terms @ plane - touched[:, 2]).max(), math.degrees(math.atan(math.hypot(a, b)))
    if warp > WORST_WARP or tilt > STEEPEST:
        fault = f"lie {warp:.1f} mm off any plane" if warp > WORST_WARP else f"slope by {tilt:.1f} degrees"
        raise RobodrawError(
            f"The taught heights {fault}; lay the sheet flat, and teach it again with the pen just touching."
        )
    if profile.pen.touch_off:  # each job finds the height at the origin again, so only the tilt is kept
        c = -a * profile.motion.rest[0] - b * profile.motion.rest[1]
    return a, b, c


def say_where(rig: Rig, size: tuple[float, float], inset: float) -> None:
    """Refuse a sheet that fits nowhere, and tell an arm's owner where to fix it."""
    if min(size) < 2 * inset + CLOSEST_POINTS:
        raise RobodrawError(
            f"The points to teach would be under {CLOSEST_POINTS:g} mm apart; use a smaller --inset."
        )
    where = lay_sheet(rig.profile, size, inset)
    if rig.profile.reach.base:
        near, turned = where.outline()[:, 1].min(), ", its lower edge on the right" * bool(where.angle)
        rig.operator.tell(
            Note(f"Fix the sheet straight ahead of the arm{turned}, {near:.0f} mm from the base's centre.")
        )
        rig.operator.tell(Note("Left, right and the arrows are as seen from the base, looking out."))


def warn_of_overshoot(rig: Rig, sheet: Sheet) -> None:
    margin = LayoutOptions().margin
    if (beyond := round(overshoot(rig.profile, sheet, margin), 1)) > 0:
        words = f"Even inside a {margin:g} mm margin it goes {beyond:g} mm out of reach"
        rig.operator.tell(Caution(f"{words}; move it and teach it again, or plot with a wider --margin."))
