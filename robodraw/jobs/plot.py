"""The whole jobs: plot some sheets, trace an outline, or carry on what a journal has left."""

from collections.abc import Sequence

from robodraw.core.drawing import transform
from robodraw.jobs import steps
from robodraw.jobs.events import JobAhead, Note, Resuming
from robodraw.jobs.job import Job, TimedProgram
from robodraw.jobs.job_record import QueuedSheet
from robodraw.jobs.pen_record import SAME_PLACE
from robodraw.jobs.position import InterruptedJob, Landmark
from robodraw.jobs.questions import SameMachine
from robodraw.jobs.rig import same_port
from robodraw.machine.motion.course import progress_at
from robodraw.pipeline import Plan, summarise_batch


def draw_sheets(job: Job, plans: Sequence[Plan]) -> None:
    first, *later = plans
    for plan in {id(plan): plan for plan in later}.values():
        job.check(plan.program)
    summary = summarise_batch(plans)
    job.operator.tell(JobAhead(summary))
    if (len(summary.pens) > 1 or (later and not job.rig.camera)) and not job.operator.present:
        stop = "With nobody at a terminal it will stop at each change of pen or sheet, for `robodraw resume`."
        job.operator.tell(Note(stop))
    job.begin("plot", first.program)
    queue = [(p.program, QueuedSheet(sheet=p.sheet, name=p.name, seconds=p.summary.seconds)) for p in later]
    job.draw(first.program, queue)
    job.finish_batch()


def trace_outline(job: Job, plan: Plan) -> None:
    """Go around the ink's bounds with the pen up."""
    tour = steps.outline(plan.program, job.profile, plan.sheet)
    job.operator.tell(JobAhead(plan.summary))
    job.begin("outline", plan.program)
    job.run(tour)


def carry_on(job: Job, *, vouched_for: bool = False) -> None:
    """Find the position again, and draw what is left. The user may have `vouched_for` a new port."""
    journal, record, operator = job.journal, job.journal.record, job.operator
    moved = not same_port(record.port, job.rig.port)
    if moved and not vouched_for and record.firmware not in ("", job.fingerprint):
        doubt = f"This job began on {record.firmware}, but {job.rig.port} has {job.fingerprint}"
        operator.require(SameMachine(machine=job.profile.file or job.profile.name, doubt=doubt))
    job.stack = [TimedProgram.of(journal.program(number), job.profile, number) for number in record.programs]
    queued = [journal.program(sheet.program) for sheet in record.queue]
    for program in (*(timed.program for timed in job.stack), *queued):
        job.check(program)
    program, progress = (
        (job.stack[-1].program, job.progress(job.stack[-1])) if job.stack else (queued[0], 0.0)
    )
    asked_for = job.locator.record.pen_asked_for
    paper = str(record.sheet or "its sheet")
    operator.tell(Resuming(record.source, job.share_done(), job.seconds_left(), paper, asked_for or job.pen))

    unfinished = InterruptedJob(
        is_on_path=lambda here: steps.distance_ahead(program, progress, here) <= SAME_PLACE,
        landmark=lambda: _landmark(job),
        was_handled=job.pen is None or not job.stack,
    )
    ran_on = journal.followed_at == job.locator.record.sequence and not job.profile.reach.absolute
    journal.note_rest()
    height_known = job.locator.recover(unfinished)
    if ran_on and height_known and job.stack:  # the count was kept, so it shows how much of its queue it drew
        progress = progress_at(program, job.profile, progress, job.machine.position()[:2])
        journal.advance(record.programs[-1], progress)
    journal.update(port=job.rig.port, firmware=job.fingerprint, pen_record=None)
    journal.mark_latest()
    if asked_for and operator.yes:
        job.take_pen(asked_for)
    if not job.stack:  # between two sheets, whatever lies there is not to be touched or looked at
        job.finish_batch(laid=record.sheet_asked_for and operator.yes, height_known=height_known)
        return
    job.get_ready(program, progress, height_known=height_known)
    while job.stack:
        job.finish_program()
    job.finish_batch()


def _landmark(job: Job) -> Landmark | None:
    from robodraw.jobs.landmark import find_landmark, show_landmark

    if not job.stack:
        return None
    plan, drawn = job.stack[0].program.ink(job.profile), job.drawn()
    if (point := find_landmark(drawn, plan)) is None:
        return None
    picture = job.journal.folder / "landmark.png"
    show_landmark(plan, drawn, point, picture)
    x, y = transform(point[None], job.profile.axes.from_bed)[0].tolist()
    return Landmark((x, y), picture)
