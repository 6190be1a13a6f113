"""What people do, as calls. The command line, the web page and the Python API add only their own form.

Whatever moves a machine takes a `Rig`, asks its operator typed questions, and tells it typed events.
What needs the camera is imported where it is used, as OpenCV is slow to load.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robodraw.core.errors import RobodrawError
from robodraw.core.options.layout import LayoutOptions
from robodraw.core.options.machine import MachineOptions
from robodraw.core.units import parse_paper
from robodraw.jobs import settings
from robodraw.jobs.calibration import discovery, paper, pen, saving, scale
from robodraw.jobs.calibration.setup import check_plotter, steer_freely
from robodraw.jobs.events import Caution, Note
from robodraw.jobs.job import Outcome, connected
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import Operator
from robodraw.jobs.plot import carry_on, draw_sheets, trace_outline
from robodraw.jobs.rig import Hardware, PenAt, Rig
from robodraw.jobs.unfinished import list_jobs
from robodraw.layout import choose_sheet
from robodraw.machine.calibrations import calibration_folder, calibration_to_write
from robodraw.machine.choosing import choose_profile, overridden
from robodraw.machine.defaults import Defaults, load_defaults, save_defaults
from robodraw.machine.drivers.ports import full_port_name
from robodraw.machine.profile import Profile, load_profile
from robodraw.machine.sheet import Sheet, require_taught, save_taught_sheet, taught_sheet
from robodraw.pipeline import Plan, summarise_batch
from robodraw.result import Result
from robodraw.simulator.dry_run import (
    begun_lines,
    dry_run,
    on_taught_sheet,
)
from robodraw.sources import SourceLike

if TYPE_CHECKING:
    from robodraw.jobs.continuing import SharedSheet
    from robodraw.jobs.supervisors.watch import CameraWatch
    from robodraw.vision.camera.calibration import Calibration
    from robodraw.vision.files import PictureLike


def choose_rig(
    machine: str | Path | None,
    port: str | Path | None,
    operator: Operator,
    options: MachineOptions | None = None,
    **more: Any,
) -> Rig:
    """The named machine and port, or those that `setup` saved. `more` are other fields of the Rig."""
    profile = choose_profile(machine, options, real=True)
    if not (port := port or load_defaults().port):  # none is ever guessed: it could be another machine's
        likely = " or ".join(found.device for found in Hardware().ports() if found.likely)
        choice = likely or "with one from `robodraw ports`"
        raise RobodrawError(f"No port is chosen; run `robodraw setup`, or pass --port {choice}.")
    return Rig(profile, full_port_name(str(port)), operator, **more)


def title_of(sources: "Sequence[SourceLike | None]") -> str:
    names = [str(source) if isinstance(source, str | Path) else "a drawing" for source in sources]
    return " and ".join(names) if 0 < len(names) < 3 else f"{len(names)} files" if names else "a text"


# Drawing


def plot(rig: Rig, plans: Sequence[Plan], title: str, options: MachineOptions | None = None) -> Result:
    """Draw each plan on a sheet of its own. `options` are those with which the rig's profile was chosen."""
    require_taught(rig.profile)
    if earlier := [job for job in list_jobs() if job.state == "stopped"]:
        kept = f"The unfinished plot of {earlier[0].source} is kept; see `robodraw resume --list`."
        rig.operator.tell(Caution(kept))
    first = plans[0]
    journal = _new_journal(rig, title, first.sheet, options, kind=first.kind, pen_width=first.pen_width)
    with (
        _watching(rig, journal, len(plans)) as watch,
        connected(rig, journal, watch.supervisors if watch else ()) as job,
    ):
        draw_sheets(job, plans)
    return Result.of(summarise_batch(plans), first.drawing, **_account(journal, job.outcome, watch))


def outline(rig: Rig, plan: Plan, title: str) -> Result:
    require_taught(rig.profile)
    with connected(rig, _new_journal(rig, title, plan.sheet, None)) as job:
        trace_outline(job, plan)
    return Result.of(plan.summary, source=title, machine=rig.profile.name, outline=True)


def resume(
    folder: Path,
    operator: Operator,
    *,
    machine: str | Path | None = None,
    port: str | None = None,
    camera: str | None = None,
    no_camera: bool = False,
    options: MachineOptions | None = None,
    pen_at: PenAt | None = None,
    unlock: bool = False,
    hardware: Hardware | None = None,
) -> Result:
    """Carry on the job in a folder from `find_job`. What is left out is as the job had it."""
    journal = Journal.open(folder)
    journal.claim()
    try:
        record = journal.record
        overrides = settings.merged_overrides(record.overrides, options)
        profile = load_profile(machine) if machine else settings.present_profile(record, operator)
        camera = None if no_camera else camera or record.camera
        port = full_port_name(port) if port else record.port
        rig = Rig(
            overridden(profile, overrides), port, operator, camera, unlock, pen_at, hardware or Hardware()
        )
        if not machine:
            settings.require_same_machine(record, rig)
        settings.bring_up_to_date(journal, rig)
        journal.update(overrides=overrides, camera=camera or record.camera)
        if record.shared and not camera:
            operator.tell(Caution("Without the camera nothing stops the machine for a hand; keep clear."))
        with (
            _watching(rig, journal, record.sheet_count) as watch,
            connected(rig, journal, watch.supervisors if watch else ()) as job,
        ):
            carry_on(job, vouched_for=bool(machine))
    finally:
        journal.close()
    paper_mm = record.sheet.size if record.sheet else None
    sheets = len(record.queue) + bool(record.programs)
    return Result(kind=record.kind, paper_mm=paper_mm, sheets=sheets, **_account(journal, job.outcome, watch))


def continue_drawing(rig: Rig, shared: "SharedSheet", photo: "PictureLike | None" = None) -> Result:
    """Finish what a person began, as seen in a photo or else by the rig's camera."""
    require_taught(rig.profile)
    title, options = title_of([shared.picture]), shared.options
    if photo is not None:
        plan = answer(shared, rig, photo)
        return (
            plot(rig, [plan], title, options)
            if plan.drawing.strokes
            else Result.of(plan.summary, plan.drawing)
        )
    journal = _new_journal(rig, title, shared.sheet, options, pen_width=options.pen_width, shared=True)
    with _watching(rig, journal) as watch:
        assert watch
        plan, outcome = shared.draw(rig, watch, journal)
    summary = plan.summary._replace(sheets=shared.sheets_finished)
    return Result.of(summary, plan.drawing, **_account(journal, outcome, watch))


def answer(shared: "SharedSheet", rig: Rig, photo: "PictureLike | None" = None) -> Plan:
    """What `continue_drawing` would draw. The rig's port is not opened."""
    from robodraw.jobs.continuing import NOTHING_TO_DO
    from robodraw.jobs.supervisors.watch import camera_watch

    if photo is not None:
        plan = shared.answer_photo(photo, rig.operator)
    else:
        with camera_watch(rig, shared.sheet, shared.options.pen_width, shared=True) as watch:
            plan = shared.answer_camera(watch, rig.operator)
    if not plan.drawing.strokes:
        rig.operator.tell(Note(NOTHING_TO_DO))
    return plan


def _new_journal(rig: Rig, title: str, sheet: Sheet, options: MachineOptions | None, **about: Any) -> Journal:
    taught = taught_sheet(rig.profile)
    return Journal.new(
        rig,
        title,
        sheet=sheet,
        on_taught_sheet=taught is not None,
        overrides=settings.merged_overrides(MachineOptions(), options),
        tuned=settings.tuned_variant(rig.profile),
        **about,
    )


@contextmanager
def _watching(rig: Rig, journal: Journal, sheets: int = 1) -> Iterator["CameraWatch | None"]:
    if not rig.camera:
        yield None
        return
    from robodraw.jobs.supervisors.watch import camera_watch
    from robodraw.vision.camera.sources import CameraError

    record = journal.record
    try:
        with camera_watch(rig, record.sheet, record.pen_width, shared=record.shared or sheets > 1) as watch:
            yield watch
    except RobodrawError as error:
        if journal.record.is_unfinished and any(isinstance(e, CameraError) for e in (error, error.__cause__)):
            raise type(error)(
                f"{error}\n`robodraw resume --no-camera` carries on without the camera."
            ) from error
        raise


def _account(journal: Journal, outcome: Outcome, watch: "CameraWatch | None") -> dict[str, Any]:
    """What was really drawn, for a Result."""
    figures: dict[str, Any] = {name: round(figure, 2) for name, figure in outcome._asdict().items()}
    if watch and watch.repair.report:
        from robodraw.jobs.supervisors.report import picture_path

        figures |= watch.repair.report.figures() | {"picture": picture_path(journal.record.profile)}
    return figures | {"source": journal.record.source, "machine": journal.record.profile.name}


# Dry runs: the same jobs, on a simulated rig


def simulate(
    plans: Sequence[Plan], title: str, previews: Sequence[Path] = (), skip: float | None = None
) -> Result:
    """With `skip`, the pen leaves out that share of its ink, and a camera has it repaired."""
    plans = [on_taught_sheet(plan) for plan in plans]
    first = plans[0]
    with dry_run(first.profile, first.sheet, first.pen_width, skip, camera=skip is not None) as run:
        result = plot(run.rig, plans, title)
    summary = summarise_batch(plans)
    result = replace(
        result, strokes=summary.strokes, ink_mm=summary.ink_mm, seconds=run.seconds, picture=None
    )
    # By number, as the previews' font lacks many letters of people's names.
    each = [f"Sheet {n}: {plan.summary}" for n, plan in enumerate(plans, 1)]
    sheets, captions = [plan.sheet for plan in plans], each if len(plans) > 1 else [str(result)]
    written = run.save_previews(previews, sheets, captions, Path(title).name, first.paper_colour)
    return replace(result, outputs=written)


def simulate_continuing(
    shared: "SharedSheet",
    drawn: "Sequence[PictureLike]",
    previews: Sequence[Path] = (),
    skip: float | None = None,
) -> Result:
    """On a sheet that shows the lines of the first picture `drawn`. The person adds another at each turn."""
    options, placement = shared.options, shared.layout.picture_placement if shared.layout else None
    if shared.sharing.exhibit:
        raise RobodrawError(
            "An exhibit has no end to simulate; rehearse it with `robodraw serve --simulate`."
        )
    if len(drawn) > 1 and not shared.sharing.turns:
        raise RobodrawError("Each further --drawn is what the person adds at a turn; add --turns.")
    start, *ideas = (begun_lines(picture, placement, shared.sheet, options.margin) for picture in drawn)
    with dry_run(shared.profile, shared.sheet, options.pen_width, skip, camera=True) as run:
        person = run.operator.person
        assert person
        person.draw(start)
        person.ideas += ideas
        shared.sheet = run.sheet
        result = replace(continue_drawing(run.rig, shared), seconds=run.seconds, picture=None)
    title = Path(result.source or "").name
    written = run.save_previews(previews, [shared.sheet], [str(result)], title, options.paper_shown)
    return replace(result, outputs=written)


# Setting up and calibrating


def setup(
    operator: Operator, machine: str | None, port: str | None, hardware: Hardware | None = None
) -> Defaults:
    """Find a machine, check it unless the operator said --yes, and make it the default."""
    hardware = hardware or Hardware()
    if operator.yes and not machine:
        raise RobodrawError("A profile is never guessed; with --yes, name one with --machine.")
    if machine:
        load_profile(machine)
    port = full_port_name(port or discovery.find_port(operator, hardware))
    machine, baud = (machine, None) if machine else discovery.find_profile(port, operator, hardware)
    rig = Rig(load_profile(machine), port, operator, hardware=hardware)
    if tuned := saving.already_tuned(rig):
        operator.tell(
            Note(f"Going on from {tuned.name}, which holds what you set up for {rig.profile.name}.")
        )
        rig = replace(rig, profile=tuned)
    changes = {"link": {"baud": baud}} if baud and baud != rig.profile.link.baud else {}
    with connected(replace(rig, profile=rig.profile.changed(**changes))) as job:
        operator.tell(Note(f"Connected to {job.machine.firmware} as {rig.profile.name}."))
        if not operator.yes and not rig.profile.reach.absolute:  # or its maker has fixed directions and reach
            changes |= check_plotter(job)
    profile = saving.save_changes(rig, changes) if changes else rig.profile
    save_defaults(defaults := Defaults(machine=profile.file or profile.name, port=port))
    next_step = "calibrate paper" if profile.pen.taught else "plot PICTURE"
    operator.tell(Note(f"{defaults.machine} on {port} is now the default. Next: `robodraw {next_step}`."))
    return defaults


def jog(rig: Rig) -> None:
    with connected(rig) as job:
        steer_freely(job)


def calibrate_pen(rig: Rig) -> Profile:
    """Returns the profile that holds the result."""
    require_taught(rig.profile)
    with connected(rig) as job:
        job.begin("pen")
        keys = pen.tune_heights(job) | pen.tune_wait(job)
    return saving.save_changes(rig, {"pen": keys})


def calibrate_scale(rig: Rig) -> Profile:
    """Returns the profile that holds the result."""
    if rig.profile.reach.absolute:
        raise RobodrawError("An arm's size errors are in its joints; calibrate it with its maker's software.")
    require_taught(rig.profile)
    with connected(rig) as job:
        job.begin("square")
        backlash = scale.measure_backlash(job)
        found = scale.measure_scale(job)
    profile = saving.save_changes(rig, {"axes": {"scale": found, "backlash": backlash}})
    if found != rig.profile.axes.scale and any(calibration_folder(profile).glob("*.json")):
        rig.operator.tell(
            Caution("The paper and the camera were calibrated at the old scale; do those again.")
        )
    return profile


def calibrate_paper(rig: Rig, size: tuple[float, float] | None = None, inset: float = 0.0) -> Sheet:
    size = size or parse_paper(rig.profile.paper)
    paper.say_where(rig, size, inset)
    with connected(rig) as job:
        sheet = paper.teach_sheet(job, size, inset)
    path = save_taught_sheet(rig.profile, sheet)
    rig.operator.tell(Note(f"Saved {path}: the sheet is turned by {sheet.angle:.1f} degrees."))
    paper.warn_of_overshoot(rig, sheet)
    return sheet


def calibrate_camera(rig: Rig, options: LayoutOptions) -> "Calibration":
    """The picture of what it saw is beside `calibration_path`."""
    from robodraw.jobs.calibration.camera import draw_and_solve
    from robodraw.vision.camera.calibration import save_calibration
    from robodraw.vision.camera.capture import capture

    assert rig.camera
    require_taught(rig.profile)
    sheet, picture = choose_sheet(rig.profile, options), calibration_to_write(rig.profile, "camera.jpg")
    with rig.hardware.open_camera(rig.camera, None) as camera:
        capture(camera)  # a camera that gives no picture should cost no sheet
        with connected(rig, _new_journal(rig, "the camera's rings", sheet, None)) as job:
            found = draw_and_solve(job, camera, sheet, options.margin, picture)
    save_calibration(rig.profile, found)
    errors = f"{found.error_mm:.3f} mm, and {found.worst_mm:.3f} mm at worst, over {found.rings} rings"
    rig.operator.tell(
        Note(f"Calibrated for {rig.profile.name}: the error is {errors}. What it saw is in {picture}.")
    )
    return found
