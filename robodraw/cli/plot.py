"""`robodraw plot` and `robodraw resume`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import robodraw
from robodraw.cli.shared import (
    CameraOption,
    JsonOption,
    MachineOption,
    PenAtOption,
    PortOption,
    SourcesArgument,
    UnlockOption,
    WebcamOption,
    YesOption,
    console,
    emit_json,
    with_options,
)
from robodraw.core.options import PlanOptions
from robodraw.core.units import format_duration

if TYPE_CHECKING:
    from robodraw.result import Result


@with_options(PlanOptions)
def plot(
    options: dict[str, Any],
    sources: SourcesArgument = None,
    machine: MachineOption = None,
    port: PortOption = None,
    camera: CameraOption = None,
    outline: Annotated[
        bool, typer.Option("--outline", help="Only trace the drawing's bounds, with the pen up.")
    ] = False,
    yes: YesOption = False,
    pen_at: PenAtOption = None,
    unlock: UnlockOption = False,
    webcam: WebcamOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw on the machine. Space pauses and Ctrl-C stops; `resume` carries on."""
    from robodraw.cli.terminal import at_terminal

    options |= {"camera": camera, "outline": outline, "pen_at": pen_at, "unlock": unlock}
    with at_terminal(yes) as operator:
        result = robodraw.plot(
            list(sources or ()), machine, port, webcam=webcam, operator=operator, **options
        )
    report(result, as_json, "Traced the outline; nothing was drawn." if outline else "")


def resume(
    job: Annotated[str | None, typer.Argument(help="A job from --list. Default: the last one drawn.")] = None,
    port: Annotated[str | None, typer.Option(help="The machine's port, if it has changed.")] = None,
    machine: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="The machine's profile, if that has moved or is in doubt."),
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="The camera, if it has changed.")
    ] = None,
    no_camera: Annotated[
        bool, typer.Option("--no-camera", help="Carry on without the job's camera.")
    ] = False,
    speed: Annotated[
        str | None, typer.Option("--speed", metavar="SPEED", help="Another drawing speed, in mm/s.")
    ] = None,
    pen_up: Annotated[float | None, typer.Option(help="Another raised value or height for the pen.")] = None,
    pen_down: Annotated[
        float | None, typer.Option(help="Another lowered value or height for the pen.")
    ] = None,
    list_jobs: Annotated[bool, typer.Option("--list", help="Only list the unfinished jobs.")] = False,
    discard: Annotated[bool, typer.Option("--discard", help="Forget the job instead of drawing it.")] = False,
    yes: YesOption = False,
    pen_at: PenAtOption = None,
    unlock: UnlockOption = False,
    as_json: JsonOption = False,
) -> None:
    """Carry on the last interrupted job."""
    from robodraw.cli.terminal import at_terminal
    from robodraw.jobs.unfinished import discard_job, find_job

    if list_jobs:
        _list(as_json)
        return
    folder = find_job(job, port)
    if discard:
        discard_job(folder)
        console.print(f"Discarded the job {folder.name}.")
        return
    changes: dict[str, Any] = {"port": port, "machine": machine, "camera": camera, "no_camera": no_camera}
    changes |= {"speed": speed, "pen_up": pen_up, "pen_down": pen_down, "pen_at": pen_at, "unlock": unlock}
    with at_terminal(yes) as operator:
        result = robodraw.resume(folder.name, operator=operator, **changes)
    report(result, as_json)


def report(result: "Result", as_json: bool, words: str = "") -> None:
    """`words` stand in for the usual ones."""
    if words:
        console.print(words)
    elif result.output:
        console.print(f"Wrote {result.output}: {result}.")
    elif result.strokes or result.ink_mm:
        console.print(f"Finished {result.source} in {format_duration(result.seconds)}.", style="green")
    if as_json:
        emit_json(result.as_json())


def _list(as_json: bool) -> None:
    from robodraw.jobs.unfinished import list_jobs

    jobs = list_jobs()
    if as_json:
        emit_json({"jobs": [job._asdict() for job in jobs]})
        return
    if not jobs:
        console.print("There are no unfinished jobs.")
    for job in jobs:
        about = job.problem or f"{job.drawn:4.0%} of the ink  {job.machine} on {job.port}  {job.source}"
        typer.echo(f"{job.job}  {job.state}  {about}")
