"""Moving a plotter by hand, and checking a new one: which way its pen and its axes go, and how far."""

import logging

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.core.units import parse_paper
from robodraw.jobs.calibration.pen import Changes, change_pen, is_driven, measure_scale, tune_heights
from robodraw.jobs.job import Job
from robodraw.jobs.operator import ENTER, Declined
from robodraw.jobs.steering import ARROWS, Steering, upward
from robodraw.machine.profile import Profile

log = logging.getLogger(__name__)

TEST_MOVE = 10.0  # mm
SMALLEST_BED = 40.0  # mm


def check_plotter(job: Job) -> Changes:
    """Walk the owner through the checks, and return the keys that differ from the profile."""
    before, machine = job.profile, job.machine
    job.locator.clear_alarm()
    place = "" if machine.can_home else " Push the pen to about the middle of the bed."
    if not job.operator.agrees(
        f"Fit a pen, clear of the bed, and lay scrap paper under it.{place} Ready to move?"
    ):
        raise Declined
    job.locator.disturb()
    if homed := bool(machine.alarm):  # a locked machine does not move its pen
        job.locator.take_origin("Go on?")
    _check_pen(job)
    if machine.can_home and not homed:
        job.locator.take_origin("Go on?")
    _check_axes(job)
    if not machine.can_home:
        job.locator.take_origin("Is it there?")
    measured = _check_travel(job)
    if not before.pen.taught and job.operator.agrees("Draw a square, to check the scale with a ruler?"):
        _correct_scale(job, bed_too=measured)
    return _differences(before, job.profile)


def jog_by_keys(job: Job) -> None:
    machine, locator = job.machine, job.locator
    locator.clear_alarm()
    placed = bool(job.profile.reach.absolute or machine.alarm)  # neither moves before it is homed
    if placed:
        locator.take_origin("Go on?")
    steering = Steering(machine, job.operator, bounded=placed, before_moving=locator.disturb)
    question = f"Steer the pen. {'h: home. ' * machine.can_home}q: quit."
    while steering.until(question, ("q", ENTER, "escape", *["h"] * machine.can_home)) == "h":
        locator.take_origin("Go on?")
        steering.bounded = True
    if not is_driven(job.profile.pen):  # a driven one may have been set on the paper on purpose
        machine.pen_up()


def _check_pen(job: Job) -> None:
    machine, pen, agrees = job.machine, job.profile.pen, job.operator.agrees
    if is_driven(pen):
        machine.jog(dz=upward(job.profile))
        if not agrees("The pen has moved by 1 mm. Did it rise?"):
            change_pen(job, up=2 * pen.down - pen.up)
            machine.jog(dz=2 * upward(job.profile))
        return
    machine.pen_down()
    lowered = agrees("Is the pen down now?")
    machine.pen_up()
    raised = agrees("Is it up now?")
    if not lowered and not raised:
        log.info("Up and down are the other way round on this machine.")
        change_pen(job, up=pen.down, down=pen.up)
        machine.pen_up()
    elif lowered != raised:
        tune_heights(job)


def _check_axes(job: Job) -> None:
    """The firmware's range of X and Y stays as it is, so other directions also move the origin's corner."""
    profile = job.profile
    assert profile.bed
    far = transform(profile.reach.outline()[:4], profile.axes.from_bed).sum(axis=0)
    toward_middle = np.where(far / 4 < job.machine.position()[:2], -1, 1) if job.machine.can_home else (1, 1)
    seen = []
    for axis, sign in enumerate(toward_middle):
        move = np.eye(2)[axis] * sign * TEST_MOVE
        question = "Seen from where you stand, which way did the pen go over the paper? Press that arrow"
        key = "r"
        while key == "r":
            job.machine.jog(*move.tolist())
            key = job.operator.choose(
                f"{question} (up is away from you; r: again; n: it did not move).", (*ARROWS, "r", "n")
            )
            job.machine.jog(*(-move).tolist())
        if key == "n":
            raise RobodrawError(
                f"The {'XY'[axis]} axis does not move; check the motors' power and their plugs."
            )
        seen.append(np.multiply(ARROWS[key], sign))
    if seen[0] @ seen[1]:
        raise RobodrawError(
            "X and Y must move at right angles; if they go diagonally, the firmware needs its CoreXY build."
        )
    names = {vector: name for name, vector in ARROWS.items()}
    x, y = (names[tuple(direction.tolist())] for direction in seen)
    rightward, away = far @ np.array(seen) > 0
    corner = f"{'lower' if away else 'upper'}-{'left' if rightward else 'right'}"
    bed: Changes = {"origin": "centre" if profile.bed.origin == "centre" else corner}
    if not np.dot(ARROWS[x], ARROWS[profile.axes.x]):
        bed |= {"width": profile.bed.height, "height": profile.bed.width}
    job.machine.profile = _with_paper_that_fits(profile.changed(axes={"x": x, "y": y}, bed=bed))


def _check_travel(job: Job) -> bool:
    """Returns whether the bed was measured."""
    bed, steering = job.profile.bed, Steering(job.machine, job.operator, bounded=False)
    assert bed
    question = (
        f"Steer the pen to the far corner, as far as it safely goes, and press Enter; or press k to keep"
        f" {bed.width:g} x {bed.height:g} mm."
    )
    while (key := steering.until(question, (ENTER, "k"))) == ENTER:
        corner = job.profile.axes.to_bed(np.array([job.machine.position()[:2]]))[0]
        inward = np.sign(job.profile.reach.outline()[:4].sum(axis=0))
        width, height = (2 * np.abs(corner) if bed.origin == "centre" else corner * inward).round().tolist()
        if min(width, height) >= SMALLEST_BED:
            job.machine.profile = _with_paper_that_fits(
                job.profile.changed(bed={"width": width, "height": height})
            )
            break
        log.warning("That leaves a bed of only %g x %g mm; steer further from the origin.", width, height)
    job.park()
    return key == ENTER


def _correct_scale(job: Job, *, bed_too: bool) -> None:
    before = job.profile
    assert before.bed
    after = before.changed(axes={"scale": measure_scale(job)})
    if bed_too:  # it was measured in the machine's own, wrong millimetres
        far = transform(np.array([[before.bed.width, before.bed.height]]), before.axes.from_bed)
        width, height = np.floor(after.axes.to_bed(far)[0] + 1e-6).tolist()
        after = _with_paper_that_fits(after.changed(bed={"width": width, "height": height}))
    job.machine.profile = after


def _with_paper_that_fits(profile: Profile) -> Profile:
    assert profile.bed
    bed = profile.bed.width, profile.bed.height
    papers = profile.paper, "a4", "a4-portrait", "a5", "a5-portrait", f"{bed[0]:g}x{bed[1]:g}mm"
    paper = next(paper for paper in papers if np.less_equal(parse_paper(paper), bed).all())
    return profile.model_copy(update={"paper": paper})


def _differences(before: Profile, after: Profile) -> Changes:
    changes: Changes = {} if before.paper == after.paper else {"paper": after.paper}
    for table in ("axes", "bed", "pen"):
        old, new = (getattr(profile, table).model_dump() for profile in (before, after))
        if keys := {key: value for key, value in new.items() if value != old[key]}:
            changes[table] = keys
    return changes
