"""Teaching where the paper is: the user jogs the pen to its corners, and a sheet is fitted to them."""

import logging
import math

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.jobs.job import Job
from robodraw.jobs.operator import ENTER, Declined
from robodraw.jobs.steering import Steering
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet

log = logging.getLogger(__name__)

WORST_FIT = 3.0  # mm by which a taught point may miss the fitted sheet
WORST_WARP = 0.5  # mm by which one may lie off the fitted plane
STEEPEST = 3.0  # degrees


def teach_sheet(job: Job, size: tuple[float, float], inset: float) -> Sheet:
    """Three or four corners, or points `inset` inside them where the corners are out of reach."""
    job.locator.clear_alarm()
    job.locator.take_origin("Then you steer the pen to the sheet's corners. Go on?")
    steering = Steering(job.machine, job.operator, bounded=True)
    left, bottom, right, top = inset, inset, size[0] - inset, size[1] - inset
    corners = {
        "lower left": (left, bottom),
        "lower right": (right, bottom),
        "upper right": (right, top),
        "upper left": (left, top),
    }
    action = "Lower the pen until it just touches" if job.profile.pen.lift == "z" else "Bring the pen over"
    inside = f"the point {inset:g} mm inside both edges at " if inset else ""
    on_sheet: list[tuple[float, float]] = []
    touched: list[tuple[float, float, float]] = []
    for asked, (name, corner) in enumerate(corners.items()):
        may_skip = len(touched) == asked
        question = f"{action} {inside}the sheet's {name} corner, then press Enter"
        question += f" ({'s: skip this one; ' * may_skip}n: cancel)."
        key = steering.until(question, (ENTER, "n", "s") if may_skip else (ENTER, "n"))
        if key == ENTER:
            on_sheet.append(corner)
            touched.append(job.machine.position())
        if key != "s":
            steering.lift()
        if key == "n":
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
