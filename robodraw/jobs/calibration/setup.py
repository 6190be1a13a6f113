"""Moving a plotter by hand, and checking a new one: which way its pen and its axes go, and how far."""

import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.errors import RobodrawError
from robodraw.core.units import parse_paper
from robodraw.jobs.calibration.pen import Changes, change_pen, tune_heights
from robodraw.jobs.calibration.questions import (
    CheckScale,
    FarCorner,
    PenIs,
    PenRose,
    ReadyToMove,
    SteerFreely,
    WhichWay,
)
from robodraw.jobs.calibration.scale import measure_scale
from robodraw.jobs.events import Caution, Note
from robodraw.jobs.job import Job
from robodraw.jobs.questions import Answer
from robodraw.jobs.steering import Steering, upward
from robodraw.machine.profile import Profile

DIRECTIONS = {"right": (1, 0), "left": (-1, 0), "up": (0, 1), "down": (0, -1)}
TEST_MOVE = 10.0  # mm
SMALLEST_BED = 40.0  # mm


def check_plotter(job: Job) -> Changes:
    """Walk the owner through the checks, and return the keys that differ from the profile."""
    before, machine = job.profile, job.machine
    job.locator.offer_homing()
    job.locator.clear_alarm()
    homes = job.locator.finds_itself
    if not homes:
        job.locator.release()
    job.operator.require(ReadyToMove(homes=homes))
    job.locator.lose()
    if homed := bool(machine.alarm):  # a locked machine does not move its pen
        job.locator.home("move")
    _check_pen(job)
    if homes and not homed:
        job.locator.home("move")
    _check_axes(job)
    if not homes:
        job.locator.find("move")
    measured = _check_travel(job)
    if not before.pen.taught and job.operator.agrees(CheckScale()):
        job.get_ready(None, 0, height_known=False)
        _correct_scale(job, bed_too=measured)
    return _differences(before, job.profile) | (
        {"motion": {"homing": True}} if homes and not before.motion.homing else {}
    )


def steer_freely(job: Job) -> None:
    machine, locator = job.machine, job.locator
    if machine.alarm:
        locator.offer_homing()
    locator.clear_alarm()
    placed = bool(job.profile.reach.absolute or machine.alarm)  # neither moves before it is homed
    locator.home("move") if placed else locator.follow()
    steering = Steering(machine, job.operator, placed, locator.before_jogging)
    while steering.until(SteerFreely(can_home=machine.can_home)) == "home":
        locator.home("move")
        steering.bounded = True
    if not job.profile.pen.driven:  # a driven one may have been set on the paper on purpose
        machine.pen_up()


def _check_pen(job: Job) -> None:
    machine, pen, agrees = job.machine, job.profile.pen, job.operator.agrees
    if pen.driven:
        machine.jog(dz=upward(job.profile))
        if not agrees(PenRose()):
            change_pen(job, up=2 * pen.down - pen.up)
            machine.jog(dz=2 * upward(job.profile))
        return
    machine.pen_down()
    lowered = agrees(PenIs(height="down"))
    machine.pen_up()
    raised = agrees(PenIs(height="up"))
    if not lowered and not raised:
        job.operator.tell(Note("Up and down are the other way round on this machine."))
        change_pen(job, up=pen.down, down=pen.up)
        machine.pen_up()
    elif lowered != raised:
        tune_heights(job)


def _check_axes(job: Job) -> None:
    """The firmware's range of X and Y stays as it is, so other directions also move the origin's corner."""
    profile = job.profile
    assert profile.bed
    far = transform(profile.reach.outline()[:4], profile.axes.from_bed).sum(axis=0)
    toward_middle = (
        np.where(far / 4 < job.machine.position()[:2], -1, 1) if job.locator.finds_itself else (1, 1)
    )
    seen = []
    for axis, sign in enumerate(toward_middle):
        move = np.eye(2)[axis] * sign * TEST_MOVE
        key: Answer = "again"
        while key == "again":
            job.machine.jog(*move.tolist())
            key = job.operator.ask(WhichWay())
            job.machine.jog(*(-move).tolist())
        if key == "no":
            raise RobodrawError(
                f"The {'XY'[axis]} axis does not move; check the motors' power and their plugs."
            )
        seen.append(np.multiply(DIRECTIONS[str(key)], sign))
    if seen[0] @ seen[1]:
        raise RobodrawError(
            "X and Y must move at right angles; if they go diagonally, the firmware needs its CoreXY build."
        )
    names = {vector: name for name, vector in DIRECTIONS.items()}
    x, y = (names[tuple(direction.tolist())] for direction in seen)
    rightward, away = far @ np.array(seen) > 0
    corner = f"{'lower' if away else 'upper'}-{'left' if rightward else 'right'}"
    bed: Changes = {"origin": "centre" if profile.bed.origin == "centre" else corner}
    if not np.dot(DIRECTIONS[x], DIRECTIONS[profile.axes.x]):
        bed |= {"width": profile.bed.height, "height": profile.bed.width}
    job.machine.profile = _with_paper_that_fits(profile.changed(axes={"x": x, "y": y}, bed=bed))


def _check_travel(job: Job) -> bool:
    """Returns whether the bed was measured."""
    bed, steering = job.profile.bed, Steering(job.machine, job.operator, bounded=False)
    assert bed
    while (key := steering.until(FarCorner(bed=(bed.width, bed.height)))) == "done":
        corner = job.profile.axes.to_bed(np.array([job.machine.position()[:2]]))[0]
        inward = np.sign(job.profile.reach.outline()[:4].sum(axis=0))
        width, height = (2 * np.abs(corner) if bed.origin == "centre" else corner * inward).round().tolist()
        if min(width, height) >= SMALLEST_BED:
            job.machine.profile = _with_paper_that_fits(
                job.profile.changed(bed={"width": width, "height": height})
            )
            break
        job.operator.tell(Caution(f"That leaves a bed of only {width:g} x {height:g} mm; steer further."))
    job.park()
    return key == "done"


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
