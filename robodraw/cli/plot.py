"""`robodraw plot` and `robodraw resume`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robodraw.cli.camera import CameraOption, findings_for_json, supervising
from robodraw.cli.session import UnlockOption, attend, chosen_port, require_someone
from robodraw.cli.shared import (
    JsonOption,
    MachineOption,
    PortOption,
    YesOption,
    chosen_profile,
    console,
    emit_json,
    with_plan_options,
)
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.units import format_duration

if TYPE_CHECKING:
    from robodraw.jobs.job import Outcome
    from robodraw.jobs.journal import Journal

GCODE_SUFFIXES = (".gcode", ".gco", ".gc", ".g", ".nc", ".ngc", ".tap")
SourceArgument = Annotated[
    Path, typer.Argument(metavar="PICTURE|FILE.gcode", help="A picture, or G-code written for this machine.")
]


@with_plan_options
def plot(
    source: SourceArgument,
    options: PlanOptions,
    machine: MachineOption = None,
    port: PortOption = None,
    camera: CameraOption = None,
    outline: Annotated[
        bool, typer.Option("--outline", help="Only trace the drawing's bounds, with the pen up.")
    ] = False,
    yes: YesOption = False,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw a picture or a G-code file. Space pauses and Ctrl-C stops; `resume` carries on."""
    from robodraw.jobs import plot as jobs
    from robodraw.jobs.journal import Journal, unfinished
    from robodraw.jobs.position import require_taught
    from robodraw.pipeline import plan_source

    profile = chosen_profile(machine, real=True)
    require_taught(profile)
    port = chosen_port(port)
    require_someone(yes)
    plan = plan_source(source, profile, options)
    program, drawing, sheet = plan.program, plan.drawing, plan.sheet
    notes = {"pen_width": options.pen_width, "camera": camera}
    journal = Journal.new(profile, port, source, drawing, sheet, notes)
    if outline:
        with attend(profile, port, yes) as (connection, _, operator):
            jobs.outline(connection, program, operator, journal, unlock=unlock)
        console.print("Traced the outline; nothing was drawn.")
        if as_json:
            emit_json({"source": source, "outline": True})
        return
    if earlier := unfinished():
        console.print(
            f"The unfinished plot of {earlier[0].record.source} is kept; see `robodraw resume --list`.",
            style="yellow",
        )
    with supervising(camera, journal) as watcher, attend(profile, port, yes) as (connection, _, operator):
        outcome = jobs.plot(connection, program, profile, operator, journal, watcher, unlock=unlock)
    _report(journal, outcome, findings_for_json(watcher, profile), as_json)


def resume(
    job: Annotated[str | None, typer.Argument(help="A job from --list. Default: the last one drawn.")] = None,
    port: Annotated[str | None, typer.Option(help="The machine's port, if it has changed.")] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="The camera, if it has changed.")
    ] = None,
    list_jobs: Annotated[bool, typer.Option("--list", help="Only list the unfinished jobs.")] = False,
    discard: Annotated[bool, typer.Option("--discard", help="Forget the job instead of drawing it.")] = False,
    yes: YesOption = False,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Carry on the last interrupted job, with its own profile and port."""
    from robodraw.jobs import plot as jobs
    from robodraw.jobs.journal import discard_job, open_journal, unfinished

    if list_jobs:
        _list(unfinished(), as_json)
        return
    folder = _job_folder(job, port)
    if discard:
        discard_job(folder)
        console.print(f"Discarded the job {folder.name}.")
        return
    journal = open_journal(folder)
    profile, port = journal.profile, port or journal.record.port
    require_someone(yes)
    with supervising(camera, journal) as watcher, attend(profile, port, yes) as (connection, name, operator):
        outcome = jobs.resume(connection, journal, operator, watcher, port_name=name, unlock=unlock)
    _report(journal, outcome, findings_for_json(watcher, profile), as_json)


def _job_folder(name: str | None, port: str | None) -> Path:
    """With two machines in use, --port also says which job is meant."""
    from robodraw.jobs.journal import job_folders, on_port

    folders = [folder for folder in job_folders() if name in (None, folder.name)]
    if not folders:
        raise RobodrawError(
            f"There is no unfinished job {name}; see `robodraw resume --list`."
            if name
            else "There is no interrupted job to resume; start one with `robodraw plot`."
        )
    there = [journal.folder for journal in on_port(port)] if port and len(folders) > 1 else []
    return next((folder for folder in folders if folder in there), folders[0])


def _list(journals: list["Journal"], as_json: bool) -> None:
    from robodraw.jobs.steps import count_ink

    rows: list[dict[str, Any]] = []
    for journal in journals:
        record, batch = journal.record, journal.record.batches[0]
        program = journal.program(batch)
        done, whole = (count_ink(program, 0, end)[1] for end in (journal.progress(batch), len(program)))
        about = {"machine": record.profile.name, "port": record.port, "source": record.source}
        rows.append({"job": journal.name, "drawn": round(done / (whole or 1), 3), **about})
    if as_json:
        emit_json({"jobs": rows})
        return
    if not rows:
        console.print("There are no unfinished jobs.")
    for row in rows:
        typer.echo("{job}  {drawn:4.0%} of the ink  {machine} on {port}  {source}".format(**row))


def _report(journal: "Journal", outcome: "Outcome", findings: dict[str, object], as_json: bool) -> None:
    console.print(f"Finished {journal.record.source} in {format_duration(outcome.seconds)}.", style="green")
    if as_json:
        figures = {name: round(figure, 2) for name, figure in outcome._asdict().items()}
        emit_json({"source": journal.record.source, "machine": journal.profile.name, **figures, **findings})
